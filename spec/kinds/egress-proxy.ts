import { cel, column, s, version } from "actions-gateway/spec";
import { logLevel, readyColumns, scheduling, statusWith, withShortName } from "../shapes/common.ts";
import { pool } from "../shapes/pool.ts";
import { referencedBy } from "../shapes/references.ts";
import { v2Kind } from "./v2.ts";

const spec = pool
  .extend({
    egressPolicyMode: s
      .enum("CIDR", "FQDN", "CiliumFQDN", "CalicoFQDN")
      .default("CIDR")
      .doc(
        "How the network confines the pool. CIDR uses GitHub's published ranges and works with any CNI.",
        "FQDN uses host names, through the platform's `fqdnPolicyBackend`. CiliumFQDN and CalicoFQDN are deprecated.",
      ),
    destinationFQDNs: s
      .list(s.string())
      .maxItems(64)
      .doc("Domains to allow besides GitHub's. Each must be in or under `allowedEgressFQDNs`."),
    destinationCIDRs: s
      .list(s.string())
      .maxItems(64)
      .doc("Ranges to allow besides GitHub's. Each must lie within `allowedEgressCIDRs`."),
    managedAutoscaling: s
      .boolean()
      .default(true)
      .doc("When false, the pool gets no HorizontalPodAutoscaler, and you scale its Deployment yourself."),
    logLevel: logLevel.doc("How much the proxies log."),
    scheduling: scheduling.doc("Where the proxy pods run. Unless it has a `podAntiAffinity`, each needs its own node."),
    sharing: s
      .object({ allowedNamespaces: s.set(s.string()).doc("The namespaces whose gateways and sets may use this pool.") })
      .doc("Consent for other namespaces. All who share a pool have the same addresses and destinations."),
  })
  .rule(
    cel`!has(self.destinationFQDNs) || size(self.destinationFQDNs) == 0 || self.egressPolicyMode != 'CIDR'`,
    "destinationFQDNs needs an FQDN egressPolicyMode",
  )
  .doc("The pool's size, destinations and users.");

export const egressProxy = v2Kind(
  {
    kind: "EgressProxy",
    plural: "egressproxies",
    singular: "egressproxy",
    shortNames: ["ep"],
    doc: "A pool of HTTPS proxies that gives its users' traffic to GitHub addresses of their own.",
  },
  version("v2alpha1", {
    spec,
    status: statusWith({ readyReplicas: s.int32().doc("Ready proxy pods."), referencedBy }),
    root: withShortName,
    columns: [
      column("Min", ".spec.minReplicas"),
      column("Max", ".spec.maxReplicas"),
      column("ReadyReplicas", ".status.readyReplicas"),
      ...readyColumns,
      column.age(),
    ],
  }),
);
