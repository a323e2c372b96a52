import { BlockList, isIPv6 } from "node:net";

// What NetworkPolicies mean, as the Kubernetes API reference defines it. No CNI here enforces them.

export interface PodEnd {
  namespace: string;
  labels: Record<string, string>;
}

/** A pod, or an address outside the cluster. */
export type End = PodEnd | string;

export function selects(selector, labels: Record<string, string> = {}): boolean {
  const matches = ({ key, operator, values }) =>
    ({
      In: () => values.includes(labels[key]),
      NotIn: () => !values.includes(labels[key]),
      Exists: () => key in labels,
      DoesNotExist: () => !(key in labels),
    })[operator]();
  const equal = Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels[key] === value);
  return equal && (selector.matchExpressions ?? []).every(matches);
}

function inRange(cidr: string, address: string): boolean {
  const family = (text: string) => (isIPv6(text) ? "ipv6" : "ipv4");
  const [network, length] = cidr.split("/");
  const list = new BlockList();
  list.addSubnet(network, Number(length), family(network));
  return list.check(address, family(address));
}

/** Gives a function that says whether a connection would get through these policies. */
export function reachability(policies, namespaces) {
  const labelsOf = (name: string) => namespaces.find(({ metadata }) => metadata.name === name)?.metadata.labels;
  function isPeer({ ipBlock, namespaceSelector, podSelector }, home: string, other: End): boolean {
    if (typeof other === "string") {
      return !!ipBlock && inRange(ipBlock.cidr, other) && !ipBlock.except?.some((cidr) => inRange(cidr, other));
    }
    if (ipBlock) return false;
    const inScope = namespaceSelector
      ? selects(namespaceSelector, labelsOf(other.namespace))
      : other.namespace === home;
    return inScope && selects(podSelector ?? {}, other.labels);
  }
  function lets(direction: "Ingress" | "Egress", end: End, other: End, port: number, protocol: string): boolean {
    if (typeof end === "string") return true;
    const isolating = policies.filter(
      ({ metadata, spec }) =>
        metadata.namespace === end.namespace &&
        spec.policyTypes.includes(direction) &&
        selects(spec.podSelector, end.labels),
    );
    const admits = (rule) => {
      const peers = rule.from ?? rule.to ?? [];
      const ports = rule.ports ?? [];
      const onPort =
        ports.length === 0 || ports.some((each) => each.protocol === protocol && (each.port ?? port) === port);
      return onPort && (peers.length === 0 || peers.some((peer) => isPeer(peer, end.namespace, other)));
    };
    return isolating.length === 0 || isolating.some(({ spec }) => spec[direction.toLowerCase()]?.some(admits));
  }
  return (from: End, to: End, port: number, protocol = "TCP") =>
    lets("Egress", from, to, port, protocol) && lets("Ingress", to, from, port, protocol);
}
