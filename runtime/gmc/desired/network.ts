import { Labels, Markers, Ports } from "../../../generated/constants.ts";
import type { EgressRule, IngressRule, LabelSelector, NetworkPeer, NetworkPolicy } from "../../kube/builtin.ts";

export const NAMESPACE_LABEL = "kubernetes.io/metadata.name";
export const DNS = { namespace: "kube-system", label: "k8s-app", apps: ["kube-dns", "node-local-dns"], port: 53 };

const tcp = (port: number) => ({ protocol: "TCP", port });

export const blocksOf = (cidrs: readonly string[]): NetworkPeer[] => cidrs.map((cidr) => ({ ipBlock: { cidr } }));

export const oneOf = (key: string, values: string[]) => ({ key, operator: "In", values });

/** Gives no rule for no peers, because a rule without peers admits every address. */
export const egressTo = (to: NetworkPeer[], ...ports: number[]): EgressRule[] =>
  to.length > 0 ? [{ to, ports: ports.map(tcp) }] : [];

export const ingressFrom = (from: NetworkPeer[], port: number): IngressRule[] =>
  from.length > 0 ? [{ from, ports: [tcp(port)] }] : [];

export const dnsEgress: EgressRule = {
  to: [
    {
      namespaceSelector: { matchLabels: { [NAMESPACE_LABEL]: DNS.namespace } },
      podSelector: { matchExpressions: [oneOf(DNS.label, DNS.apps)] },
    },
    // A node-local cache listens on a link-local address.
    ...blocksOf(["169.254.0.0/16"]),
  ],
  ports: [{ protocol: "UDP", port: DNS.port }, tcp(DNS.port)],
};

export const scrapeIngress = ingressFrom(
  [{ namespaceSelector: { matchLabels: { [Markers.metricsScraper.key]: Markers.metricsScraper.value } } }],
  Ports.metrics,
);

/** Every AGC and worker pod of a namespace. */
export const workloads: LabelSelector = { matchLabels: { [Markers.workload.key]: Markers.workload.value } };

export const workersOf = (sets: string[]): LabelSelector => ({
  ...workloads,
  matchExpressions: [oneOf(Labels.runnerSet, sets)],
});

/** The v1 gateway's AGC and workers, and not those of v2 gateways beside it. */
export const v1Workloads: LabelSelector = {
  ...workloads,
  matchExpressions: [Labels.gateway, Labels.runnerSet].map((key) => ({ key, operator: "DoesNotExist" })),
};

export const proxyEgress = (matchLabels: Record<string, string>, namespace: string): EgressRule[] =>
  egressTo(
    [{ namespaceSelector: { matchLabels: { [NAMESPACE_LABEL]: namespace } }, podSelector: { matchLabels } }],
    Ports.proxy,
  );

/** Closes the selected pods in both directions, except for DNS and these rules. */
export function isolate(
  podSelector: LabelSelector,
  { ingress = [], egress = [] }: { ingress?: IngressRule[]; egress?: EgressRule[] } = {},
): Pick<NetworkPolicy, "spec"> {
  return { spec: { podSelector, policyTypes: ["Ingress", "Egress"], ingress, egress: [dnsEgress, ...egress] } };
}
