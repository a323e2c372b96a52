import { type Case, DELETE, specs } from "./case.ts";
import {
  ALPHA,
  BETA,
  clusterTemplate,
  gateway,
  group,
  pod,
  proxy,
  runner,
  runnerGroup,
  runnerSet,
  template,
  tier,
  v1Gateway,
} from "./objects.ts";

const memoryLimit = (memory: string | number) => ({ resources: { limits: { memory } } });

/** What the policies are rendered with for these cases. */
export const values = {
  allowedPriorityClasses: ["build"],
  allowedInfraPriorityClasses: ["infra"],
  allowedEgressFQDNs: ["*.Example.com.", "registry.npmjs.org"],
  allowedEgressCIDRs: ["10.8.0.0/16", "fd00::/32"],
};

const relabelled = { metadata: { labels: { touched: "yes" } } };
const privileged = { name: "dind", securityContext: { privileged: true } };

function by(policy: string, says: string, warns?: true) {
  const make =
    (stored?: true) =>
    (promise: string, object, admitted, refused): Case => ({
      promise,
      object,
      stored,
      admitted,
      refused,
      by: { policy, warns },
      says,
    });
  return { onCreate: make(), onUpdate: make(true) };
}

const workerClass = by("priorityclass-allowlist-guard", "allowedPriorityClasses");
const infraClass = by("infra-priorityclass-guard", "allowedInfraPriorityClasses");
const proxyEnv = by("runner-template-guard", "reserved for the AGC");
const privilege = by("runner-template-guard", "privileged container");
const reserved = by("reserved-namespace-guard", "this one is reserved");
const backend = by("egress-proxy-guard", "needs a backend");
const domains = by("egress-proxy-guard", "allowedEgressFQDNs");
const ranges = by("egress-proxy-guard", "allowedEgressCIDRs");
const bypass = by("egress-proxy-guard", "around the proxy");

const tiers = (...names: string[]) => ({ priorityTiers: names.map((name, index) => tier(name, index + 1)) });
const podClass = (priorityClassName: string) => pod({ priorityClassName });
const scheduled = (priorityClassName: string) => ({ scheduling: { priorityClassName } });
const withEnv = (...names: string[]) => ({ ...runner, env: names.map((name) => ({ name })) });
const lists = (field: string, ...entries: string[]) => specs(...entries.map((entry) => ({ [field]: [entry] })));
const inNamespace = (...names: string[]) => names.map((namespace) => ({ metadata: { namespace } }));

const HARMLESS = [
  "10.0.0.0/8",
  "10.1.2.3",
  "fd00::/8",
  "::1",
  ".svc",
  "hub.com",
  "notgithub.com",
  "x.api.github.com",
  "",
];
const BYPASSING = [
  "github.com",
  " .GitHub.com",
  "com",
  "githubusercontent.com",
  "ghcr.io",
  "*",
  "*.github.com",
  "github.com:443",
  "a.test,github.com",
];

const reservedCase = (object) =>
  reserved.onCreate(
    "stays out of system namespaces",
    object,
    inNamespace("default"),
    inNamespace("kube-system", "kube-public", "gmc-system"),
  );

function v2(version: string): Case[] {
  const byName = proxy(version, { egressPolicyMode: "CalicoFQDN" });
  return [
    ...[gateway(version), proxy(version)].flatMap((object) => [
      reservedCase(object),
      infraClass.onCreate(
        "names only an infra class",
        object,
        specs(scheduled("infra"), scheduled("")),
        specs(scheduled("build")),
      ),
    ]),
    reserved.onUpdate(
      "already in a system namespace can be edited",
      gateway(version, {}, { namespace: "kube-system" }),
      [relabelled, DELETE],
      [],
    ),
    infraClass.onUpdate(
      "keeps a class it had",
      proxy(version, scheduled("old")),
      specs({ maxReplicas: 3 }),
      specs(scheduled("new")),
    ),

    workerClass.onCreate(
      "names only worker classes",
      runnerSet(version),
      specs(tiers("build")),
      specs(tiers("infra"), tiers("build", "x")),
    ),
    workerClass.onCreate(
      "names only a worker class",
      template(version),
      specs(podClass("build"), podClass("")),
      specs(podClass("x")),
    ),
    workerClass.onCreate("may name any class", clusterTemplate(version), specs(podClass("x")), []),
    workerClass.onUpdate(
      "keeps a class it had, and gains no other",
      runnerSet(version, tiers("old")),
      [relabelled, ...specs({ completedPodTTL: "1m" }, tiers("old", "build")), DELETE],
      specs(tiers("old", "new")),
    ),

    ...[template(version), clusterTemplate(version)].flatMap((object) => [
      proxyEnv.onCreate(
        "leaves the proxy variables alone",
        object,
        specs(pod({ containers: [withEnv("ALL_PROXY", "MY_HTTP_PROXY")] })),
        specs(
          ...["HTTP_PROXY", "https_proxy", "No_Proxy", "PROXY_CA_CERT_PATH"].map((name) =>
            pod({ containers: [withEnv("A", name)] }),
          ),
          pod({ initContainers: [withEnv("HTTP_PROXY")] }),
        ),
      ),
      by("runner-template-advice", "may keep the pod running", true).onCreate(
        "is warned of a sidecar",
        object,
        [
          { spec: pod({ initContainers: [{ name: "dind", restartPolicy: "Always" }] }) },
          {
            metadata: { annotations: { "actions-gateway.com/self-exiting-sidecars": "a, b" } },
            spec: pod({ containers: [runner, { name: "b" }] }),
          },
        ],
        specs(pod({ containers: [runner, { name: "b" }] })),
      ),
    ]),
    proxyEnv.onUpdate(
      "keeps a variable it had",
      template(version, pod({ containers: [withEnv("NO_PROXY")] })),
      specs({ workerImage: "new" }),
      specs(pod({ containers: [withEnv("NO_PROXY", "HTTP_PROXY")] })),
    ),
    privilege.onCreate(
      "is not privileged",
      template(version),
      specs(pod({ containers: [{ ...runner, securityContext: { privileged: false } }] })),
      specs(pod({ containers: [privileged] }), pod({ initContainers: [privileged] })),
    ),
    privilege.onCreate("may be privileged", clusterTemplate(version), specs(pod({ initContainers: [privileged] })), []),
    privilege.onUpdate(
      "keeps a privileged container it had",
      template(version, pod({ initContainers: [privileged] })),
      [...specs({ workerImage: "new" }), DELETE],
      specs(pod({ containers: [{ ...privileged, ...runner }] })),
    ),

    backend.onCreate("needs a backend for FQDN", proxy(version), specs({}), specs({ egressPolicyMode: "FQDN" })),
    backend.onUpdate(
      "stays FQDN without a backend",
      proxy(version, { egressPolicyMode: "FQDN" }),
      specs({ maxReplicas: 3 }),
      [],
    ),
    by("egress-proxy-advice", "are deprecated", true).onCreate(
      "is warned of a deprecated mode",
      proxy(version),
      specs({ egressPolicyMode: "CIDR" }),
      specs({ egressPolicyMode: "CiliumFQDN" }, { egressPolicyMode: "CalicoFQDN" }),
    ),
    by("egress-proxy-advice", "may be killed under load", true).onCreate(
      "is warned of too little memory",
      proxy(version),
      specs({}, ...["96Mi", "1G", 200_000_000].map(memoryLimit)),
      specs(...["64Mi", 1000].map(memoryLimit)),
    ),
    domains.onCreate(
      "asks only for allowed domains",
      byName,
      lists("destinationFQDNs", "example.com", "*.a.EXAMPLE.com.", ".example.com", "registry.npmjs.org"),
      lists(
        "destinationFQDNs",
        "badexample.com",
        "npmjs.org",
        "example.com.evil.test",
        "evil.test,a.example.com",
        "*",
        "",
      ),
    ),
    ranges.onCreate(
      "asks only for allowed ranges",
      proxy(version),
      lists("destinationCIDRs", "10.8.0.0/16", "10.8.3.4/32", "10.8.3.4/24", "fd00:0:1::/48"),
      lists(
        "destinationCIDRs",
        "10.8.0.0/15",
        "10.9.0.0/24",
        "0.0.0.0/0",
        "::/0",
        "10.8.0.1",
        "nonsense",
        "::ffff:10.8.0.0/112",
      ),
    ),
    ranges.onUpdate(
      "keeps a range it had",
      proxy(version, { destinationCIDRs: ["1.0.0.0/8"] }),
      specs({ destinationCIDRs: ["10.8.0.0/24", "1.0.0.0/8"] }),
      specs({ destinationCIDRs: ["1.0.0.0/8", "2.0.0.0/8"] }),
    ),
    bypass.onCreate(
      "keeps GitHub on the proxy",
      proxy(version),
      lists("noProxyCIDRs", ...HARMLESS),
      lists("noProxyCIDRs", ...BYPASSING),
    ),
    bypass.onUpdate(
      "keeps an entry it had",
      proxy(version, { noProxyCIDRs: ["*"] }),
      specs({ maxReplicas: 3 }),
      lists("noProxyCIDRs", "com"),
    ),
  ];
}

const PROTOCOL = "conversion.actions-gateway.com/acquisition-protocol";
const LISTENERS = "conversion.actions-gateway.com/max-listeners";
const annotated = (key: string, ...texts: (string | null)[]) =>
  texts.map((text) => ({ metadata: { annotations: { [key]: text } } }));
const conversion = (says: string) => by("runnerset-conversion-guard", says);

const conversionCases = [
  conversion("must be Classic or ScaleSet").onCreate(
    "names a real protocol",
    runnerSet(BETA),
    annotated(PROTOCOL, "Classic"),
    annotated(PROTOCOL, "classic"),
  ),
  conversion("is immutable").onUpdate(
    "cannot become Classic",
    runnerSet(BETA),
    annotated(PROTOCOL, "ScaleSet"),
    annotated(PROTOCOL, "Classic"),
  ),
  conversion("is immutable").onUpdate(
    "cannot stop being Classic",
    runnerSet(BETA, {}, { annotations: { [PROTOCOL]: "Classic" } }),
    [relabelled],
    annotated(PROTOCOL, "ScaleSet", null),
  ),
  conversion("positive integer").onCreate(
    "has a listener count that converts",
    runnerSet(BETA),
    annotated(LISTENERS, "1", "2147483647"),
    annotated(LISTENERS, "ten", "0", "1.5", "", "2147483648"),
  ),
];

const v1 = (says: string) => by("v1-gateway-guard", says);
const profile = (securityProfile: string | null) => ({ securityProfile });
const groups = (...list: object[]) => ({ runnerGroups: list.map((fields) => ({ ...group, ...fields })) });
const noProxy = (...entries: string[]) => entries.map((entry) => ({ spec: { proxy: { noProxyCIDRs: [entry] } } }));
const downgrade = (key: string, value: string) => ({
  metadata: { annotations: { [key]: value } },
  spec: profile("baseline"),
});
const dind = pod({ initContainers: [privileged] });

const v1Cases = [
  reservedCase(v1Gateway()),
  workerClass.onCreate(
    "names only worker classes",
    runnerGroup(),
    specs(tiers("build"), podClass("build")),
    specs(tiers("x"), tiers(""), podClass("x")),
  ),
  v1("needs the namespace label").onCreate(
    "is privileged only with a grant, in either domain",
    v1Gateway(profile("privileged")),
    inNamespace("granted", "granted-v1"),
    inNamespace("tenant"),
  ),
  v1("needs the namespace label").onUpdate(
    "stays editable when its grant is gone",
    v1Gateway(profile("privileged")),
    specs({ logLevel: "debug" }),
    [],
  ),
  v1("a downgrade").onUpdate(
    "lowers its profile only on purpose",
    v1Gateway(profile("restricted")),
    [
      downgrade("actions-gateway.com/allow-profile-downgrade", "allowed"),
      downgrade("actions-gateway.github.com/allow-profile-downgrade", "true"),
      DELETE,
    ],
    [
      ...specs(profile("baseline"), profile(null)),
      downgrade("actions-gateway.com/allow-profile-downgrade", "no"),
      { spec: null },
    ],
  ),
  v1("a downgrade").onUpdate(
    "raises its profile freely",
    v1Gateway({}, { namespace: "granted" }),
    specs(profile("restricted")),
    specs(profile("privileged")),
  ),
  v1("a privileged container").onCreate(
    "has privileged containers only under that profile",
    v1Gateway({}, { namespace: "granted" }),
    specs({ ...groups(dind), ...profile("privileged") }),
    specs(groups({}, dind), groups(pod({ containers: [privileged] }))),
  ),
  v1("a privileged container").onUpdate(
    "cannot leave the privileged profile and keep its containers",
    v1Gateway({ ...groups(dind), ...profile("privileged") }),
    specs({ ...groups({}), ...profile("baseline") }),
    specs(profile("baseline")),
  ),
  v1("allowedPriorityClasses").onCreate(
    "names only worker classes",
    v1Gateway(),
    specs(groups(tiers("build"))),
    specs(groups({}, tiers("x")), groups(podClass("x"))),
  ),
  v1("allowedPriorityClasses").onUpdate(
    "keeps a class only in the group that had it",
    v1Gateway(groups(tiers("old"))),
    specs(groups({ runnerLabels: ["arm"] }, tiers("old"))),
    specs(groups(tiers("old"), { runnerLabels: ["arm"], ...tiers("old") })),
  ),
  v1("around the proxy").onCreate(
    "keeps its own GitHub host on the proxy",
    v1Gateway({ gitHubURL: "https://GHES.corp.test:8443/acme" }),
    noProxy(...HARMLESS, "other.corp.test"),
    noProxy(...BYPASSING, "ghes.corp.test", ".corp.test"),
  ),
  v1("around the proxy").onUpdate(
    "cannot move under an entry it had",
    v1Gateway({ proxy: { noProxyCIDRs: ["corp.test"] } }),
    specs({ gitHubURL: "https://github.com/other" }),
    specs({ gitHubURL: "https://ghes.corp.test/acme" }),
  ),
  by("v1-gateway-advice", "may be killed under load", true).onCreate(
    "is warned of too little memory",
    v1Gateway(),
    specs({}, { proxy: memoryLimit("96Mi") }),
    specs({ proxy: memoryLimit("64Mi") }),
  ),
  by("v1-gateway-advice", "has no cpu", true).onCreate(
    "is warned of requests without a CPU",
    v1Gateway(),
    specs(
      {},
      { proxy: { resources: { requests: { cpu: 1 } } } },
      { proxy: { resources: { limits: { memory: "1Gi" } } } },
    ),
    specs({ proxy: { resources: { requests: { memory: "1Gi" } } } }),
  ),
];

const many = (count: number, make: (index: number) => unknown) =>
  Array.from({ length: count }, (_, index) => make(index));
const busy = (index: number) => ({ ...withEnv(...many(100, (each) => `VARIABLE_${each}`)), name: `c${index}` });
const domainList = (...last: string[]) => [...many(2000, (index) => `host-${index}.corp.test`), ...last];
const groupList = (...last: object[]) =>
  groups(...many(500, (index) => ({ runnerLabels: [`l${index}`], ...tiers("build") })), ...last);

const largeCases = [
  proxyEnv.onCreate(
    "with 10,000 variables is judged within the cost limit",
    template(BETA),
    specs(pod({ initContainers: many(100, busy) })),
    specs(pod({ initContainers: [...many(100, busy), withEnv("NO_PROXY")] })),
  ),
  v1("around the proxy").onCreate(
    "with 2,000 entries is judged within the cost limit",
    v1Gateway(),
    specs({ proxy: { noProxyCIDRs: domainList() } }),
    specs({ proxy: { noProxyCIDRs: domainList("github.com") } }),
  ),
  v1("allowedPriorityClasses").onCreate(
    "with 500 groups is judged within the cost limit",
    v1Gateway(),
    specs(groupList()),
    specs(groupList(tiers("x"))),
  ),
];

export const tenantCases: Case[] = [...v2(ALPHA), ...v2(BETA), ...conversionCases, ...v1Cases, ...largeCases];
