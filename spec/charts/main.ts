import { and, type Chart, chart, crd, equals, not, type Policy, text, when } from "actions-gateway/spec";
import { Markers } from "../constants.ts";
import { v1Kinds } from "../index.ts";
import { network, workload } from "./gmc.ts";
import { images } from "./images.ts";
import { partOf, VERSION } from "./objects.ts";
import { rbac } from "./rbac.ts";
import { inputs, release, values } from "./values.ts";

export function mainChart(policies: Policy[]): Chart {
  return chart({
    name: "actions-gateway",
    version: VERSION,
    appVersion: VERSION,
    description: "Self-hosted GitHub Actions runners for many tenants: the GMC, its RBAC, the policies and the v1 CRDs",
    inputs,
    refusals: [
      ...Object.values(images).map(({ refusal }) => refusal),
      {
        when: values.priorityClassAllowlist.configMapName,
        message: "priorityClassAllowlist.configMapName is not supported: list the classes in allowedPriorityClasses",
      },
      {
        when: values.egressDestinationAllowlist.configMapName,
        message:
          "egressDestinationAllowlist.configMapName is not supported: list the destinations in allowedEgressFQDNs and allowedEgressCIDRs",
      },
      {
        when: and(not(values.leaderElection.enabled), values.replicaCount, not(equals(values.replicaCount, 1))),
        message: "several replicas need leaderElection.enabled: turn it on, or set replicaCount to 1",
      },
    ],
    templates: {
      crds: v1Kinds.map((kind) => crd(kind, { labels: partOf })),
      rbac,
      gmc: workload,
      network,
      policies: when(values.admissionPolicy.enabled, policies),
    },
    notes: text`The GMC is installed in ${release.namespace}. For the v2 API, apply its CRDs:

  helm template actions-gateway-crds-v2 CHART --namespace ${release.namespace} | kubectl apply --server-side -f -

Then make a namespace a tenant:

  kubectl label namespace NAME ${Markers.tenant.key}=${Markers.tenant.value}`,
  });
}
