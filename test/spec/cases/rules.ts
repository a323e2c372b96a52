import { type Case, specs } from "./case.ts";
import {
  ALPHA,
  BETA,
  clusterTemplate,
  gateway,
  group,
  pod,
  proxy,
  runnerGroup,
  runnerSet,
  template,
  tier,
  v1Gateway,
} from "./objects.ts";

type Wrap = (fields: object) => object;

/** A case whose patches are of the spec, or of the part of it that `wrap` places them in. */
function rulesOf(object, at = "spec", wrap: Wrap = (fields) => fields) {
  return (field: string, says: string, admitted: object[], refused: object[], stored?: true): Case => ({
    promise: says,
    object,
    stored,
    admitted: specs(...admitted.map(wrap)),
    refused: specs(...refused.map(wrap)),
    by: { field: field ? `${at}.${field}` : at },
    says,
  });
}

const each = (field: string, ...values: unknown[]) => values.map((value) => ({ [field]: value }));

function tuning(rule: ReturnType<typeof rulesOf>): Case[] {
  const tiers = [tier("build", 9), tier("build", 5)];
  return [
    rule(
      "",
      "must equal the threshold",
      [{ maxWorkers: 5, priorityTiers: tiers }, { maxWorkers: 3, priorityTiers: [] }, { priorityTiers: tiers }],
      [{ maxWorkers: 9, priorityTiers: tiers }],
    ),
    ...["evictionRetryDelay", "quotaRetryDelay", "pendingPodDeadline"].map((field) =>
      rule(field, "at least 1s", each(field, "1s", "1h30m"), each(field, "999ms", "-5s", "soon", "1d")),
    ),
    ...["completedPodTTL", "maxWorkerLifetime"].map((field) =>
      rule(field, "at least 0s", each(field, "0s", "0", "5m"), each(field, "-1s", "")),
    ),
  ];
}

const pool = (rule: ReturnType<typeof rulesOf>) =>
  rule(
    "",
    "must not exceed maxReplicas",
    [{ minReplicas: 10 }, { maxReplicas: 2 }],
    [{ minReplicas: 11 }, { maxReplicas: 1 }],
  );

const url = (rule: ReturnType<typeof rulesOf>, field: string) =>
  rule(
    field,
    "must be an https URL",
    each(field, "https://github.com/acme/repo/", "https://ghes.corp:8443/enterprises/x", "https://[fd00::1]/acme"),
    each(
      field,
      "https://github.com",
      "https://github.com//",
      "https:///acme",
      "https://github.com?a=/b",
      "https://a b/c",
    ),
  );

function credentials(version: string): Case[] {
  const vault = { address: "https://vault", keyName: "app", auth: { role: "agc" } };
  const signer = { provider: "Vault", vault };
  const workloadIdentity = { appId: 1, installationId: 2, signer };
  const identity = { type: "WorkloadIdentity", githubApp: null, workloadIdentity };
  const union = rulesOf(gateway(version), "spec.credentials", (credentials) => ({ credentials }));
  const signers = rulesOf(gateway(version), "spec.credentials.workloadIdentity.signer", (fields) => ({
    credentials: { ...identity, workloadIdentity: { ...workloadIdentity, signer: fields } },
  }));
  const peers = (...list: object[]) => list.map((networkPolicy) => ({ ...signer, vault: { ...vault, networkPolicy } }));
  const cidr = "10.0.0.0/8";
  return [
    union(
      "",
      "githubApp must be set",
      [{}, identity],
      [{ githubApp: null }, { type: "WorkloadIdentity", workloadIdentity }],
    ),
    union(
      "",
      "workloadIdentity must be set",
      [identity],
      [{ workloadIdentity }, { ...identity, workloadIdentity: null }],
    ),
    signers("", "vault must be set", [signer], [{ provider: "Vault" }]),
    signers(
      "vault.networkPolicy",
      "set either cidr",
      peers({ cidr }, { cidr: "fd00::/64" }, { podSelector: {} }, { podSelector: {}, namespaceSelector: {} }),
      peers({}, { port: 8200 }, { cidr, podSelector: {} }, { cidr, namespaceSelector: {} }),
    ),
  ];
}

function templates(object): Case[] {
  const rule = rulesOf(object, "spec.podTemplate");
  const metadata = (field: string, ...keys: string[]) =>
    keys.map((key) => ({ podTemplate: { metadata: { [field]: { [key]: "x" } } } }));
  const reserved = ["actions-gateway/component", "actions-gateway.com/runner-set", "actions-gateway.github.com/tenant"];
  return [
    rule("spec", "needs a spec", [{}], [{ podTemplate: { spec: null } }]),
    rule(
      "spec.serviceAccountName",
      "is reserved",
      [pod({ serviceAccountName: "" })],
      [pod({ serviceAccountName: "admin" })],
    ),
    ...["automountServiceAccountToken", "hostPID", "hostNetwork", "hostIPC"].map((field) =>
      rule(`spec.${field}`, "is reserved", [pod({ [field]: false })], [pod({ [field]: true })]),
    ),
    ...["labels", "annotations"].flatMap((field) => [
      rule(
        `metadata.${field}`,
        "each key must be",
        metadata(field, "team", "example.com/a_b"),
        metadata(field, "a b", "a/b/c", ""),
      ),
      rule(
        `metadata.${field}`,
        "are reserved",
        metadata(field, "actions-gateway.example.com/x", "app.kubernetes.io/name"),
        metadata(field, ...reserved, ...(field === "labels" ? ["app"] : [])),
      ),
    ]),
  ];
}

const shortName = (object): Case => ({
  promise: "a name has at most 52 characters",
  object,
  admitted: [{ metadata: { name: "a".repeat(52) } }],
  refused: [{ metadata: { name: "a".repeat(53) } }],
  by: { field: "" },
  says: "at most 52 characters",
});

function v2(version: string): Case[] {
  const [gateways, sets, proxies] = [gateway, runnerSet, proxy].map((make) => rulesOf(make(version)));
  const names = ["example.com"];
  return [
    ...[gateway, runnerSet, template, clusterTemplate, proxy].map((make) => shortName(make(version))),
    url(gateways, "githubURL"),
    gateways(
      "githubURL",
      "is immutable",
      [{ credentials: { githubApp: { name: "new" } } }],
      each("githubURL", "https://github.com/other"),
      true,
    ),
    ...credentials(version),
    ...tuning(sets),
    sets(
      "",
      "must not exceed maxWorkers",
      [{ minRunners: 2, maxWorkers: 2 }, { minRunners: 2 }],
      [{ minRunners: 3, maxWorkers: 2 }],
    ),
    sets(
      "",
      "must not exceed the threshold",
      [{ minRunners: 5, priorityTiers: [tier("build", 5)] }],
      [{ minRunners: 6, priorityTiers: [tier("build", 5)] }],
    ),
    ...templates(template(version)),
    ...templates(clusterTemplate(version)),
    pool(proxies),
    proxies(
      "",
      "needs an FQDN",
      [{ destinationFQDNs: [] }, { destinationFQDNs: names, egressPolicyMode: "CiliumFQDN" }],
      [{ destinationFQDNs: names }],
    ),
  ];
}

const two = { runnerLabels: ["self-hosted", "linux"] };
const classic = { acquisitionProtocol: "Classic" };

export const ruleCases: Case[] = [
  ...v2(ALPHA),
  ...v2(BETA),
  rulesOf(runnerSet(ALPHA))("", "exactly one runner label", [{}, { ...two, ...classic }], [two]),
  rulesOf(runnerSet(ALPHA))("acquisitionProtocol", "is immutable", [{ maxListeners: 3 }], [classic], true),
  rulesOf(runnerSet(BETA))("runnerLabels", "exactly one runner label", [{}], [two]),
  rulesOf(runnerSet(BETA))("runnerLabels", "exactly one runner label", each("runnerLabels", ["arm"]), [two], true),

  ...tuning(rulesOf(runnerGroup())),
  ...tuning(rulesOf(v1Gateway(), "spec.runnerGroups[0]", (fields) => ({ runnerGroups: [{ ...group, ...fields }] }))),
  pool(rulesOf(v1Gateway(), "spec.proxy", (fields) => ({ proxy: fields }))),
  url(rulesOf(v1Gateway()), "gitHubURL"),
  rulesOf(v1Gateway())(
    "gitHubAppRef.namespace",
    "must be empty",
    each("gitHubAppRef", { namespace: "" }),
    each("gitHubAppRef", { namespace: "tenant" }),
  ),
];
