import { isDeepStrictEqual } from "node:util";
import { Annotations, DataKeys, Install } from "../../../generated/constants.ts";
import * as builtin from "../../kube/builtin.ts";
import type { KubeObject, Resource } from "../../kube/objects.ts";
import { RunnerGroup, type Verdict } from "../api.ts";
import { type TlsFacts, tlsFacts } from "../certificates.ts";

/** The little that reconcilers read from a child. The rest of it is held only as a digest. */
export interface Facts {
  pods?: { wanted: number; existing: number; ready: number; quotaRefusal?: string };
  tls?: TlsFacts;
  verdict?: Verdict;
}

/** How one kind of child is compared and rewritten. */
export interface ChildKind<T extends KubeObject = KubeObject> {
  resource: Resource<T>;
  /** The part that the GMC dictates. Any difference in it, added fields included, is drift. */
  dictated(object: T): unknown;
  /** What to store in place of `live`. Without this, the desired top-level fields replace the live ones. */
  merge?(live: T, desired: T): T;
  /** When an immutable field differs: how to delete the live object. */
  replacement?(live: T, desired: T): "Background" | "Orphan" | undefined;
  facts?(object: T): Facts | undefined;
  /** It belongs to an add-on that the cluster may lack. */
  optional?: boolean;
  pageSize?: number;
}

const kind = <T extends KubeObject>(definition: ChildKind<T>) => definition;
const bySpec = <T extends KubeObject & { spec?: unknown }>(resource: Resource<T>): ChildKind<T> => ({
  resource,
  dictated: (object) => object.spec,
});

const custom = (apiVersion: string, name: string, plural: string) => ({
  ...bySpec<KubeObject & { spec?: object }>({ apiVersion, kind: name, plural, namespaced: true }),
  optional: true,
});

const binding = (resource: Resource<builtin.RoleBinding>) =>
  kind({
    resource,
    dictated: ({ roleRef, subjects }) => ({ roleRef, subjects }),
    replacement: (live, desired) => (isDeepStrictEqual(live.roleRef, desired.roleRef) ? undefined : "Background"),
  });

function withTemplateAnnotation(spec: builtin.Deployment["spec"], key: string, value: string | undefined) {
  if (!spec) return spec;
  const { [key]: _, ...others } = spec.template.metadata?.annotations ?? {};
  const annotations = value === undefined ? others : { ...others, [key]: value };
  const metadata = {
    ...spec.template.metadata,
    annotations: Object.keys(annotations).length ? annotations : undefined,
  };
  return { ...spec, template: { ...spec.template, metadata } };
}

/** Who sets a Deployment's replica count, as the value of `Annotations.replicas`. */
export type Scaling = "fixed" | "autoscaled" | "external";

/** The part of the count that is the GMC's: all, only that it is not zero (where an HPA gives up), or none. */
function dictatedReplicas({ metadata, spec }: builtin.Deployment) {
  const scaling = metadata.annotations?.[Annotations.replicas];
  return [scaling, scaling === "fixed" ? spec?.replicas : scaling === "autoscaled" && spec?.replicas !== 0];
}

const deployment = kind({
  resource: builtin.deployments,
  dictated: (object) => ({
    ...withTemplateAnnotation(object.spec, Annotations.restartedAt, undefined),
    replicas: dictatedReplicas(object),
  }),
  merge(live, desired) {
    const restartedAt = live.spec?.template.metadata?.annotations?.[Annotations.restartedAt];
    const spec = withTemplateAnnotation(desired.spec, Annotations.restartedAt, restartedAt);
    const asItIs = dictatedReplicas({ ...live, metadata: desired.metadata });
    const replicas = (isDeepStrictEqual(asItIs, dictatedReplicas(desired)) ? live : desired).spec?.replicas;
    return { ...desired, spec: spec && { ...spec, replicas } };
  },
  replacement(live, desired) {
    if (isDeepStrictEqual(live.spec?.selector, desired.spec?.selector)) return undefined;
    const labels = live.spec?.template.metadata?.labels ?? {};
    const adoptable = Object.entries(desired.spec?.selector.matchLabels ?? {}).every(([k, v]) => labels[k] === v);
    // Orphaned pods serve on until the new Deployment has adopted their ReplicaSet and rolled it.
    return adoptable && live.status?.readyReplicas ? "Orphan" : "Background";
  },
  facts({ spec, status }) {
    const failure = status?.conditions?.find((each) => each.type === "ReplicaFailure" && each.status === "True");
    const quotaRefusal = /exceeded quota: [^,]*/.exec(failure?.message ?? "")?.[0];
    return {
      pods: {
        wanted: spec?.replicas ?? 0,
        existing: status?.replicas ?? 0,
        ready: status?.readyReplicas ?? 0,
        quotaRefusal,
      },
    };
  },
  pageSize: 200,
});

function readVerdict({ metadata, data }: builtin.ConfigMap): Facts | undefined {
  const text = metadata.name.startsWith(Install.configMapPrefix) ? data?.[DataKeys.verdict] : undefined;
  try {
    const verdict = JSON.parse(text ?? "null") as Verdict | null;
    return Array.isArray(verdict?.sets) && Array.isArray(verdict.routes) ? { verdict } : undefined;
  } catch {
    return undefined;
  }
}

export const Kinds = {
  deployment,
  // Annotations and pull secrets that a tenant adds to an account are the tenant's.
  serviceAccount: kind({ resource: builtin.serviceAccounts, dictated: () => null }),
  roleBinding: binding(builtin.roleBindings),
  clusterRoleBinding: binding(builtin.clusterRoleBindings),
  service: kind({
    resource: builtin.services,
    dictated: ({ spec }) => [
      spec?.type,
      spec?.selector,
      spec?.ports,
      spec?.externalIPs,
      spec?.publishNotReadyAddresses,
    ],
  }),
  secret: kind({
    resource: builtin.secrets,
    dictated: () => null,
    merge: (live, desired) => ({ ...desired, type: live.type }),
    facts: ({ data }) => ({ tls: tlsFacts(data) }),
    pageSize: 200,
  }),
  configMap: kind({
    resource: builtin.configMaps,
    dictated: ({ data, binaryData, immutable }) => [data, binaryData, immutable],
    merge: (_, desired) => ({ ...desired, binaryData: undefined, immutable: undefined }),
    replacement: (live) => (live.immutable ? "Background" : undefined),
    facts: readVerdict,
    pageSize: 100,
  }),
  networkPolicy: { ...bySpec(builtin.networkPolicies), pageSize: 25 },
  autoscaler: bySpec(builtin.autoscalers),
  disruptionBudget: bySpec(builtin.disruptionBudgets),
  runnerGroup: { ...bySpec(RunnerGroup), pageSize: 100 },
  serviceMonitor: custom("monitoring.coreos.com/v1", "ServiceMonitor", "servicemonitors"),
  cilium: custom("cilium.io/v2", "CiliumNetworkPolicy", "ciliumnetworkpolicies"),
  calico: custom("projectcalico.org/v3", "NetworkPolicy", "networkpolicies"),
  gke: custom("networking.gke.io/v1alpha1", "FQDNNetworkPolicy", "fqdnnetworkpolicies"),
};
