import { readFileSync } from "node:fs";
import { canonicalJson } from "../../../codegen/json/index.ts";
import { eventually } from "../../testbed/process.ts";
import { podNeeds } from "./builtins.ts";
import { inParallel, Judge, type Tally } from "./judge.ts";
import { GROUP, PARAM_KINDS, policyAndBindings, randomPolicy } from "./policy-generator.ts";
import { type Random, seeded } from "./random.ts";
import { randomBuiltin } from "./workloads.ts";

const RBAC = "rbac.authorization.k8s.io";
const FAILURE = "validation.policy.admission.k8s.io/validation_failure";
const USERS = [
  { username: "alice", groups: ["writers", "system:authenticated"] },
  { username: "bob", groups: ["writers", "devs", "system:authenticated"] },
  { username: "root", groups: ["system:masters", "system:authenticated"] },
];

/** Has the server log the audit annotations of these users' requests. */
export const AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [{ level: "Metadata", users: ["admin"], verbs: ["create", "update", "delete"], namespaces: ["red", "blue"] }],
};

function definition(kind: string, scope: string) {
  const counted = { type: "object", properties: { replicas: { type: "integer", default: 1 } } };
  const data = { type: "object", additionalProperties: { type: "string" } };
  const schema = {
    openAPIV3Schema: { type: "object", properties: { spec: { ...counted, default: {} }, status: counted, data } },
  };
  const subresources = {
    status: {},
    scale: { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" },
  };
  const versions = ["v1", "v2"].map((name) => ({ name, served: true, storage: name === "v1", schema, subresources }));
  const names = { kind, plural: `${kind.toLowerCase()}s` };
  const metadata = { name: `${names.plural}.${GROUP}` };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata,
    spec: { group: GROUP, scope, names, versions },
  };
}

function grant(name: string, namespace: string | undefined, subjects: object[], role?: object) {
  const [apiVersion, kind] = [`${RBAC}/v1`, namespace ? "Role" : "ClusterRole"];
  const metadata = { name, namespace };
  const binding = { apiVersion, kind: `${kind}Binding`, metadata, subjects, roleRef: { apiGroup: RBAC, kind, name } };
  return role ? [{ apiVersion, kind, metadata, ...role }, binding] : [binding];
}

function fixtures() {
  const [alice, devs, writers] = [
    { kind: "User", name: "alice" },
    { kind: "Group", name: "devs" },
    { kind: "Group", name: "writers" },
  ];
  const secrets = { apiGroups: [""], resources: ["secrets"], verbs: ["get"] };
  const params = (type: object, namespace?: string) =>
    ["one", "two"].map((name, index) => ({
      ...type,
      metadata: { name, namespace, labels: { param: "yes" } },
      data: { banned: "ab"[index] },
    }));
  return [
    definition("Widget", "Namespaced"),
    definition("Gadget", "Cluster"),
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "red", labels: { env: "prod" } } },
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "blue" } },
    ...["red", "blue"].flatMap(podNeeds),
    ...grant("writers", undefined, [writers], {
      rules: [{ apiGroups: ["*"], resources: ["*"], verbs: ["create", "update", "delete"] }],
    }),
    ...grant("secrets", "red", [alice, { kind: "ServiceAccount", name: "robot" }], { rules: [secrets] }),
    ...grant("one-secret", "blue", [devs], { rules: [{ ...secrets, resourceNames: ["one"] }] }),
    ...grant("dangling", "blue", [alice]),
    ...grant("extras", undefined, [devs], {
      rules: [
        { apiGroups: ["apps", GROUP], resources: ["*/scale", "widgets"], verbs: ["patch", "approve"] },
        { nonResourceURLs: ["/custom/*"], verbs: ["get"] },
      ],
    }),
    ...params(PARAM_KINDS[0], "red"),
    ...params(PARAM_KINDS[1]),
  ];
}

const onSecrets = {
  resourceRules: [
    {
      apiGroups: [""],
      apiVersions: ["v1"],
      resources: ["secrets"],
      operations: ["CREATE"],
      resourceNames: ["sentinel"],
    },
  ],
};

/** Policies take effect a moment after they are written. These, written last, show when, and keep params loaded. */
async function awaitPolicies(api, round: string) {
  for (const [index, paramKind] of PARAM_KINDS.entries()) {
    const spec = { paramKind, matchConstraints: onSecrets, validations: [{ expression: "false", message: round }] };
    const binding = { validationActions: ["Warn"], paramRef: { name: "one", parameterNotFoundAction: "Deny" } };
    const matchResources = { objectSelector: { matchLabels: { round } } };
    await api.apply(...policyAndBindings(`sentinel${index}`, spec, [{ ...binding, matchResources }]));
  }
  const secret = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "sentinel", namespace: "red", labels: { round } },
  };
  await eventually(async () => {
    const { ok, warnings } = await api.create(secret, { query: { dryRun: "All" } });
    return ok && warnings.filter((each) => each.includes(round)).length === PARAM_KINDS.length;
  });
}

function randomObject(random: Random, type: string, name: string, namespace: string) {
  const metadata = { name, namespace, ...random.maybe({ labels: { tier: random.pick(["x", "y"]) } }, 0.7) };
  if (!type.startsWith(GROUP)) return randomBuiltin(random, type, metadata);
  const [apiVersion, kind] = type.split(" ");
  return { apiVersion, kind, metadata, ...random.maybe({ spec: { replicas: random.int(0, 4) }, status: {} }) };
}

const STORED_TYPES = [`${GROUP}/v1 Widget`, `${GROUP}/v2 Widget`, `${GROUP}/v2 Gadget`, "apps/v1 Deployment"];

async function randomRequest(random: Random, api, stored) {
  const userInfo = random.pick(USERS);
  if (random.chance(0.5)) {
    const type = random.pick([...STORED_TYPES, "v1 Pod", "v1 Pod", "v1 Namespace"]);
    const object = randomObject(random, type, random.pick(["a", "b"]), random.pick(["red", "blue"]));
    return { path: await api.collection(object), request: { operation: "CREATE", object, userInfo } };
  }
  const old = random.pick(stored);
  const { name, namespace, resourceVersion } = old.metadata;
  const apiVersion = old.kind === "Deployment" ? old.apiVersion : `${GROUP}/${random.pick(["v1", "v2"])}`;
  const [group, version] = apiVersion.split("/");
  const target = { name, namespace, userInfo, resource: { group, version, resource: `${old.kind.toLowerCase()}s` } };
  const path = await api.path({ ...old, apiVersion });
  if (random.chance(0.2)) return { path, request: { ...target, operation: "DELETE" } };
  const subResource = random.pick([undefined, undefined, "status", "scale"]);
  const object =
    subResource === "scale"
      ? {
          apiVersion: "autoscaling/v1",
          kind: "Scale",
          metadata: { name, namespace },
          spec: { replicas: random.int(0, 4) },
        }
      : randomObject(random, `${apiVersion} ${old.kind}`, name, namespace);
  object.metadata.resourceVersion = resourceVersion;
  return {
    path: subResource ? `${path}/${subResource}` : path,
    request: { ...target, operation: "UPDATE", subResource, object },
  };
}

/** With several failures to audit, the server keeps the first it happens to meet. */
function comparableAnnotations(annotations: Record<string, string>) {
  const ours = Object.entries(annotations).filter(([key]) => key === FAILURE || key.endsWith("/note"));
  const entries = ours.map(([key, value]) => [key, key === FAILURE ? Object.keys(JSON.parse(value)[0]) : value]);
  return canonicalJson(Object.fromEntries(entries));
}

async function compareAudit(judge: Judge, auditLog: string, expected: Map<string, Record<string, string>>) {
  const events = await eventually(() => {
    const lines = readFileSync(auditLog, "utf8")
      .split("\n")
      .slice(-expected.size * 10, -1);
    const found = lines
      .map((line) => JSON.parse(line))
      .map((event) => [/fieldManager=([\w-]+)/.exec(event.requestURI)?.[1], event]);
    const wanted = new Map(found.filter(([id]) => expected.has(id)));
    return wanted.size === expected.size && wanted;
  });
  for (const [id, { annotations = {}, requestURI }] of events) {
    const [server, engine] = [annotations, expected.get(id)].map(comparableAnnotations);
    if (server !== engine) judge.disagree({ what: "audit annotations", server, engine, path: requestURI });
  }
}

/** Compares about `size` requests, `perRound` for each generated set of policies. */
export async function comparePolicies(
  api,
  auditLog: string,
  tally: Tally,
  seed: number,
  size: number,
  perRound: number,
) {
  const setup = new Judge(api, tally, "policies");
  const state = fixtures();
  await setup.install(...state);
  const stored = [];
  for (const [index, type] of STORED_TYPES.entries()) {
    const object = randomObject(seeded(seed, type), type, "stored", index === 1 ? "blue" : "red");
    stored.push(await setup.write("POST", await api.collection(object), object));
  }
  for (let round = 0; round * perRound < size; round++) {
    const random = seeded(seed, `policies ${round}`);
    const judge = new Judge(api, tally, "policies");
    for (const object of [...state, ...stored]) judge.cluster.add(object);
    const policies = JSON.parse(
      JSON.stringify(random.times(4, 7, (index) => randomPolicy(random, `r${round}p${index}`)).flat()),
    );
    await judge.install(...policies);
    await awaitPolicies(api, `round${round}`);
    const audited = new Map();
    const jobs: (() => Promise<void>)[] = [];
    const before = tally.disagreements.length;
    while (jobs.length < perRound) {
      const { path, request } = await randomRequest(random, api, stored);
      const fieldManager = `r${round}-${jobs.length}`;
      jobs.push(async () => {
        const verdict = await judge.compare(path, { ...request, fieldManager }, { warnings: /^Validation failed/ });
        if (/\/namespaces\/(red|blue)\//.test(path)) audited.set(fieldManager, verdict.auditAnnotations);
      });
    }
    await inParallel(jobs);
    await compareAudit(judge, auditLog, audited);
    for (const each of tally.disagreements.slice(before)) if (each.scenario === "policies") each.definition = policies;
    for (const policy of policies) await api.delete(policy);
  }
  await awaitPolicies(api, "none");
}
