import { isIP } from "node:net";
import { GitHub } from "../../../generated/constants.ts";
import type { EnterpriseHost } from "../addresses/enterprise.ts";
import { DNS, NAMESPACE_LABEL } from "./network.ts";

export type FqdnBackend = keyof typeof POLICIES;

/** Names, with `*.` for subdomains, that may be reached on one port. */
interface Destination {
  names: string[];
  port: number;
}

type Selector = Record<string, string>;

const isPattern = (name: string) => name.startsWith("*");

const POLICIES = {
  cilium: (matchLabels: Selector, destinations: Destination[]) => ({
    endpointSelector: { matchLabels },
    egress: [
      // Cilium learns a name's addresses only from lookups that pass through its DNS proxy.
      {
        toEndpoints: DNS.apps.map((app) => ({
          matchLabels: { "k8s:io.kubernetes.pod.namespace": DNS.namespace, [DNS.label]: app },
        })),
        toPorts: [{ ports: [{ port: String(DNS.port), protocol: "ANY" }], rules: { dns: [{ matchPattern: "*" }] } }],
      },
      ...destinations.map(({ names, port }) => ({
        toFQDNs: names.map((name) => (isPattern(name) ? { matchPattern: name } : { matchName: name })),
        toPorts: [{ ports: [{ port: String(port), protocol: "TCP" }] }],
      })),
    ],
  }),
  calico: (selector: Selector, destinations: Destination[]) => ({
    // Label values hold no quotes.
    selector: Object.entries(selector)
      .map(([key, value]) => `${key} == '${value}'`)
      .join(" && "),
    types: ["Egress"],
    egress: [
      ...["UDP", "TCP"].map((protocol) => ({
        action: "Allow",
        protocol,
        destination: {
          namespaceSelector: `${NAMESPACE_LABEL} == '${DNS.namespace}'`,
          selector: `${DNS.label} in {${DNS.apps.map((app) => `'${app}'`).join(", ")}}`,
          ports: [DNS.port],
        },
      })),
      ...destinations.map(({ names, port }) => ({
        action: "Allow",
        protocol: "TCP",
        destination: { domains: names, ports: [port] },
      })),
    ],
  }),
  gke: (matchLabels: Selector, destinations: Destination[]) => ({
    podSelector: { matchLabels },
    egress: destinations.map(({ names, port }) => ({
      matches: names.map((name) => (isPattern(name) ? { pattern: name } : { name })),
      ports: [{ protocol: "TCP", port }],
    })),
  }),
};

const withSubdomains = (domain: string) => [domain, `*.${domain}`];

/** The spec of the CNI's own policy: GitHub's names, the granted domains and the enterprise hosts. */
export function fqdnPolicy(
  backend: FqdnBackend,
  pods: Selector,
  domains: string[],
  enterprise: EnterpriseHost[],
): object {
  const named = enterprise.filter(({ name }) => !isIP(name) && /^[a-z0-9.-]+$/.test(name));
  return POLICIES[backend](pods, [
    { names: [...new Set([...GitHub.hosts, ...domains.flatMap(withSubdomains)])], port: 443 },
    ...named.map(({ name, port }) => ({ names: withSubdomains(name), port })),
  ]);
}
