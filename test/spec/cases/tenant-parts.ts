import { type Case, specs } from "./case.ts";
import { pod, runner, tier } from "./objects.ts";

export const memoryLimit = (memory: string | number) => ({ resources: { limits: { memory } } });

/** What the policies are rendered with for these cases. */
export const values = {
  allowedPriorityClasses: ["build"],
  allowedInfraPriorityClasses: ["infra"],
  allowedEgressFQDNs: ["*.Example.com.", "registry.packages.test"],
  allowedEgressCIDRs: ["10.8.0.0/16", "fd00::/32"],
};

export const relabelled = { metadata: { labels: { touched: "yes" } } };
export const privileged = { name: "dind", securityContext: { privileged: true } };

export function by(policy: string, says: string, warns?: true) {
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

export const workerClass = by("priorityclass-allowlist-guard", "allowedPriorityClasses");
export const infraClass = by("infra-priorityclass-guard", "allowedInfraPriorityClasses");
export const proxyEnv = by("runner-template-guard", "reserved for the AGC");
export const privilege = by("runner-template-guard", "privileged container");
export const reserved = by("reserved-namespace-guard", "this one is reserved");
export const backend = by("egress-proxy-guard", "needs a backend");
export const domains = by("egress-proxy-guard", "allowedEgressFQDNs");
export const ranges = by("egress-proxy-guard", "allowedEgressCIDRs");
export const bypass = by("egress-proxy-guard", "around the proxy");

export const tiers = (...names: string[]) => ({ priorityTiers: names.map((name, index) => tier(name, index + 1)) });
export const podClass = (priorityClassName: string) => pod({ priorityClassName });
export const scheduled = (priorityClassName: string) => ({ scheduling: { priorityClassName } });
export const withEnv = (...names: string[]) => ({ ...runner, env: names.map((name) => ({ name })) });
export const lists = (field: string, ...entries: string[]) => specs(...entries.map((entry) => ({ [field]: [entry] })));
export const inNamespace = (...names: string[]) => names.map((namespace) => ({ metadata: { namespace } }));

export const HARMLESS = [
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
export const BYPASSING = [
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

export const reservedCase = (object) =>
  reserved.onCreate(
    "stays out of system namespaces",
    object,
    inNamespace("default"),
    inNamespace("kube-system", "kube-public", "gmc-system"),
  );

export const many = (count: number, make: (index: number) => unknown) =>
  Array.from({ length: count }, (_, index) => make(index));
