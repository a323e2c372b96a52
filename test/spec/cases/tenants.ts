import { type Case, DELETE, specs } from "./case.ts";
import { ALPHA, BETA, clusterTemplate, gateway, pod, proxy, runner, runnerSet, template } from "./objects.ts";
import {
  BYPASSING,
  backend,
  by,
  bypass,
  domains,
  HARMLESS,
  infraClass,
  lists,
  many,
  memoryLimit,
  podClass,
  privilege,
  privileged,
  proxyEnv,
  ranges,
  relabelled,
  reserved,
  reservedCase,
  scheduled,
  tiers,
  withEnv,
  workerClass,
} from "./tenant-parts.ts";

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
      lists("destinationFQDNs", "example.com", "*.a.EXAMPLE.com.", ".example.com", "registry.packages.test"),
      lists(
        "destinationFQDNs",
        "badexample.com",
        "packages.test",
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

const busy = (index: number) => ({ ...withEnv(...many(100, (each) => `VARIABLE_${each}`)), name: `c${index}` });
const largeCase = proxyEnv.onCreate(
  "with 10,000 variables is judged within the cost limit",
  template(BETA),
  specs(pod({ initContainers: many(100, busy) })),
  specs(pod({ initContainers: [...many(100, busy), withEnv("NO_PROXY")] })),
);

export const tenantCases: Case[] = [...v2(ALPHA), ...v2(BETA), ...conversionCases, largeCase];
