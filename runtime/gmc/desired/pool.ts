import { settings } from "../../../generated/components/proxy.ts";
import {
  AppLabels,
  Containers,
  DataKeys,
  Image,
  Labels,
  Paths,
  PodDefaults,
  Ports,
  V1Names,
} from "../../../generated/constants.ts";
import { Names } from "../../../generated/names.ts";
import type { EgressRule, NetworkPeer } from "../../kube/builtin.ts";
import { mergeCidrs } from "../../process/ip.ts";
import type { EnterpriseHost } from "../addresses/enterprise.ts";
import type { PoolSpec } from "../api.ts";
import { Kinds } from "../children/kinds.ts";
import type { Owner } from "../children/owner.ts";
import { type Child, child } from "../children/writer.ts";
import type { Config } from "../config.ts";
import { type FqdnBackend, fqdnPolicy } from "./fqdn.ts";
import { blocksOf, egressTo, ingressFrom, isolate, scrapeIngress } from "./network.ts";
import { configMapMount, envOf, overlayResources, secretMount, type Workload } from "./workload.ts";

/** What shapes a proxy pool: an EgressProxy, or a v1 gateway's inline one. */
export interface Pool {
  owner: Owner;
  /** With its defaults, and holding only what the platform allows. */
  spec: PoolSpec;
  /** What confines the pool's traffic to GitHub. With `none`, nothing gets out. */
  enforcement: "cidr" | FqdnBackend | "none";
  clients: NetworkPeer[];
  enterprise: EnterpriseHost[];
}

export function poolNames({ type, name }: Pick<Owner, "type" | "name">) {
  const selector: Record<string, string> =
    type === "v1" ? { [Labels.app]: V1Names.proxy } : { [Labels.egressProxy]: name };
  if (type === "v1") return { ...V1Names, selector };
  return {
    proxy: Names.proxy(name),
    proxyTls: Names.proxyTls(name),
    proxyAllowlist: Names.proxyAllowlist(name),
    metricsTls: Names.proxyMetricsTls(name),
    metricsClient: Names.proxyMetricsClient(name),
    selector,
  };
}

export function poolWorkload({ owner, spec }: Pool, config: Config): Workload {
  const names = poolNames(owner);
  const values = {
    tlsCertFile: `${Paths.proxyTls}/${DataKeys.certificate}`,
    tlsKeyFile: `${Paths.proxyTls}/${DataKeys.certificateKey}`,
    metricsCertFile: `${Paths.metricsTls}/${DataKeys.certificate}`,
    metricsKeyFile: `${Paths.metricsTls}/${DataKeys.certificateKey}`,
    metricsClientCaFile: `${Paths.metricsTls}/${DataKeys.ca}`,
    allowlistFile: `${Paths.proxyAllowlist}/${DataKeys.allowlist}`,
    logLevel: spec.logLevel,
  };
  const spread = {
    labelSelector: { matchLabels: names.selector },
    topologyKey: "kubernetes.io/hostname",
    // A new pod may start beside the one it replaces, or a pool with a pod on every node could never roll.
    matchLabelKeys: ["pod-template-hash"],
  };
  const affinity = {
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [spread] },
    ...spec.scheduling?.affinity,
  };
  return {
    name: names.proxy,
    labels: AppLabels.proxy,
    selector: names.selector,
    podLabels: owner.labels,
    replicas: spec.minReplicas,
    scaling: spec.managedAutoscaling ? "autoscaled" : "external",
    strategy: {
      type: "RollingUpdate",
      rollingUpdate: { maxSurge: "25%", maxUnavailable: spec.minReplicas > 1 ? 1 : 0 },
    },
    container: {
      name: Containers.proxy,
      image: config.proxyImage,
      command: [...Image.proxy],
      env: envOf(settings, values),
      resources: overlayResources(PodDefaults.proxyResources, spec.resources),
    },
    pullSecrets: config.tenantImagePullSecrets,
    ports: ["proxy", "metrics"],
    mounts: [
      secretMount(Paths.proxyTls, names.proxyTls),
      secretMount(Paths.metricsTls, names.metricsTls),
      configMapMount(Paths.proxyAllowlist, names.proxyAllowlist),
    ],
    scheduling: { ...spec.scheduling, affinity },
  };
}

/** The HPA and the PDB. */
export function poolScaling({ owner, spec }: Pool): Child[] {
  const { proxy: name, selector } = poolNames(owner);
  const target = { type: "Utilization", averageUtilization: spec.targetCPUUtilizationPercentage };
  const autoscaler = {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
    minReplicas: spec.minReplicas,
    maxReplicas: spec.maxReplicas,
    metrics: [{ type: "Resource", resource: { name: "cpu", target } }],
  };
  return [
    child(Kinds.disruptionBudget, name, AppLabels.proxy, {
      spec: { minAvailable: 1, selector: { matchLabels: selector } },
    }),
    ...(spec.managedAutoscaling ? [child(Kinds.autoscaler, name, AppLabels.proxy, { spec: autoscaler })] : []),
  ];
}

export interface GitHubEgress {
  cidrs: string[];
  /** To those ranges and to the pool's enterprise hosts. */
  rules: EgressRule[];
  /** Called when a policy that holds them was written. */
  written?: () => void;
}

/** Where the pool may connect, said twice: to the network, and to the proxy itself, since a CNI may enforce nothing. */
export function poolConfinement(
  { owner, spec, enforcement, clients, enterprise }: Pool,
  github: GitHubEgress,
): Child[] {
  const names = poolNames(owner);
  const hosts = spec.destinationFQDNs ?? [];
  const cidrs = mergeCidrs(spec.destinationCIDRs ?? []);
  const allowlist = {
    hosts,
    cidrs,
    githubRanges: github.cidrs,
    enterpriseHosts: enterprise.map((each) => each.authority),
  };
  const policy = isolate(
    { matchLabels: names.selector },
    {
      ingress: [...ingressFrom(clients, Ports.proxy), ...scrapeIngress],
      egress: spec.managedNetworkPolicy ? [...github.rules, ...egressTo(blocksOf(cidrs), 443)] : [],
    },
  );
  const children = [
    child(Kinds.networkPolicy, names.proxy, AppLabels.proxy, policy, { written: github.written }),
    child(Kinds.configMap, names.proxyAllowlist, AppLabels.proxy, {
      data: { [DataKeys.allowlist]: JSON.stringify(allowlist) },
    }),
  ];
  if (!spec.managedNetworkPolicy || enforcement === "cidr" || enforcement === "none") return children;
  const content = { spec: fqdnPolicy(enforcement, names.selector, hosts, enterprise) };
  return [...children, child(Kinds[enforcement], Names.proxyFqdnPolicy(owner.name), AppLabels.proxy, content)];
}
