import { and, type Chart, chart, crd, equals, not, or, type Policy, text, when } from "actions-gateway/spec";
import { Markers } from "../constants.ts";
import { v1Kinds } from "../index.ts";
import { network, workload } from "./gmc.ts";
import { images } from "./images.ts";
import { partOf, VERSION } from "./objects.ts";
import { rbac } from "./rbac.ts";
import { inputs, release, values } from "./values.ts";

const OWN_CERTIFICATES = "remove it, and the GMC issues its own certificates";

/** Values of the Go implementation's chart that have no meaning here, and what takes their place. */
const replaced = (
  [
    [
      values.wrapper,
      "wrapper",
      "remove it and the Go programs' gmc.image, agc.image and proxy.image, and set image, which holds all three",
    ],
    [
      values.priorityClassAllowlist.configMapName,
      "priorityClassAllowlist.configMapName",
      "list the classes in allowedPriorityClasses",
    ],
    [
      values.egressDestinationAllowlist.configMapName,
      "egressDestinationAllowlist.configMapName",
      "list the destinations in allowedEgressFQDNs and allowedEgressCIDRs",
    ],
    [
      or(values.certManager.enabled, values.certManager.selfSignedCertDurationDays),
      "certManager",
      `${OWN_CERTIFICATES}; to supply one, pass --webhook-cert-path in gmc.extraArgs`,
    ],
    [
      values.metrics.tls.certManager.enabled,
      "metrics.tls.certManager",
      `${OWN_CERTIFICATES}; to supply one, pass --metrics-cert-path in gmc.extraArgs`,
    ],
    [values.sampleGateway.create, "sampleGateway", "apply examples/minimal or examples/v1"],
    [values.vpa.enabled, "vpa", "set resources, or apply a VerticalPodAutoscaler of your own"],
  ] as const
).map(([given, name, replacement]) => ({ when: given, message: `${name} is not supported: ${replacement}` }));

export function mainChart(policies: Policy[]): Chart {
  return chart({
    name: "actions-gateway",
    version: VERSION,
    appVersion: VERSION,
    description: "Self-hosted GitHub Actions runners for many tenants: the GMC, its RBAC, the policies and the v1 CRDs",
    inputs,
    refusals: [
      ...Object.values(images).map(({ refusal }) => refusal),
      ...replaced,
      {
        when: and(values.metrics.serviceMonitor.enabled, not(values.metrics.enabled)),
        message: "metrics.serviceMonitor.enabled needs metrics.enabled",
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
