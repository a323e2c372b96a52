import { derivedName, type Slug } from "actions-gateway/spec";
import { Install, Limits } from "./constants.ts";

const labelSlug: Slug = { keep: 40, digits: 7, fallback: "label" };
const jobSlug: Slug = { ...labelSlug, fallback: "job" };
const objectLimit = { length: Limits.nameLength, digits: 6 };
/** These names are label values too. */
const labelLimit = { length: 63, digits: 10 };
/** GitHub's limit for a runner's name. */
const runnerLimit = { length: 64, digits: 10 };

export const names = {
  agc: derivedName("{gateway}-agc", "An AGC's Deployment, Service, ServiceAccount, RoleBinding and NetworkPolicy."),
  workerAccount: derivedName("{gateway}-worker", "The ServiceAccount of a gateway's workers."),
  workloadPolicy: derivedName("{gateway}-workload", "The NetworkPolicy that closes all but DNS to workers."),
  agcMetricsTls: derivedName("{gateway}-agc-metrics-tls", "The Secret of an AGC's metrics server."),
  agcMetricsClient: derivedName("{gateway}-agc-metrics-client", "The Secret for scraping an AGC."),
  agcState: derivedName("{gateway}-agc-state", "The ConfigMap in which an AGC keeps its sessions and re-runs."),
  templateReaderBinding: derivedName(
    `${Install.templateReaderRole}.{namespace}.{gateway}`,
    "The ClusterRoleBinding that lets an AGC read cluster templates.",
  ),
  verdict: derivedName(
    `${Install.configMapPrefix}verdict.{gateway}`,
    "The ConfigMap in which the GMC tells an AGC what it decided across namespaces.",
  ),

  proxy: derivedName("{proxy}-proxy", "A pool's Deployment, Service, HPA, PDB and NetworkPolicy."),
  proxyTls: derivedName("{proxy}-proxy-tls", "A pool's TLS Secret."),
  proxyMetricsTls: derivedName("{proxy}-metrics-tls", "The Secret of a pool's metrics server."),
  proxyMetricsClient: derivedName("{proxy}-metrics-client", "The Secret for scraping a pool."),
  proxyFqdnPolicy: derivedName("{proxy}-proxy-fqdn", "A pool's Cilium, Calico or GKE policy."),
  proxyAllowlist: derivedName(
    `${Install.configMapPrefix}allowlist.{proxy}`,
    "The ConfigMap with a pool's destinations.",
  ),
  route: derivedName("{proxyKey}", "The id of the route through the EgressProxy `namespace/name`.", {
    slugs: { proxyKey: { ...labelSlug, digits: 10 } },
  }),
  routePolicy: derivedName(
    "{gateway}-workload-{route}",
    "The NetworkPolicy that opens one route to a gateway's workers.",
  ),
  proxyCa: derivedName(
    `${Install.configMapPrefix}proxy-ca.{gateway}.{route}`,
    "The ConfigMap with a pool's certificate, beside each gateway that uses the pool.",
  ),
  serviceMonitor: derivedName("{service}-metrics", "The ServiceMonitor of a Service."),
  serviceHost: derivedName("{service}.{namespace}.svc.cluster.local", "A Service's name in cluster DNS."),

  runnerGroup: derivedName("{gateway}-{firstLabel}", "The RunnerGroup made from an entry of `spec.runnerGroups`.", {
    slugs: { firstLabel: labelSlug },
    limit: labelLimit,
  }),
  workerPod: derivedName("runner-{owner}-{id}", "A worker pod of a set or group.", {
    slugs: { owner: jobSlug, id: jobSlug },
    limit: labelLimit,
  }),
  scaleSetSecret: derivedName("job-ss-{id}", "The Secret of a scale set's worker.", { slugs: { id: jobSlug } }),
  classicSecret: derivedName("job-{id}", "The Secret of a Classic job's worker.", { slugs: { id: jobSlug } }),
  classicClaim: derivedName("claim-{job}", "The Secret by which one AGC in a namespace takes a Classic job.", {
    slugs: { job: { ...jobSlug, digits: 16 } },
  }),
  groupAgent: derivedName("{group}-{index}", "A RunnerGroup's Classic runner, at GitHub.", { limit: runnerLimit }),
  groupAgentSecret: derivedName("agentpool-{group}-{index}", "The Secret with that runner's credentials."),
  setAgent: derivedName("rs-{set}-{index}", "A RunnerSet's Classic runner, at GitHub.", { limit: runnerLimit }),
  spareAgent: derivedName("{runner}-{gatewayKey}", "A Classic runner whose usual name is in use by another.", {
    slugs: { gatewayKey: { ...labelSlug, keep: 20 } },
    limit: runnerLimit,
  }),
  setAgentSecret: derivedName("agentpool-rs-{set}-{index}", "The Secret with that runner's credentials."),

  migrated: derivedName("{name}", "A v1 object's name in v2.", { limit: objectLimit }),
  migratedProxy: derivedName("{gateway}-egress", "The EgressProxy made from a v1 gateway.", { limit: objectLimit }),
  migratedTemplate: derivedName("rt-{digest}", "The RunnerTemplate made from a v1 pod template."),
  migratedEnv: derivedName(
    "crt-env-{digest}",
    "The Secret with the literal env values of a privileged v1 pod template.",
  ),
  migratedClusterTemplate: derivedName(
    "crt-{namespace}-{digest}",
    "The ClusterRunnerTemplate made from a privileged v1 pod template.",
    { limit: objectLimit },
  ),
};
