import { Annotations, Finalizers, Labels, Markers, PodSecurity, RunnerDefaults } from "../../generated/constants.ts";
import { namespaces, resourceQuotas } from "../kube/builtin.ts";
import { Cache } from "../kube/cache.ts";
import type { Client } from "../kube/client.ts";
import { type KubeObject, keyOf, type Log, type ObjectMeta, type Resource } from "../kube/objects.ts";
import {
  ClusterRunnerTemplate,
  EgressProxy,
  Gateway,
  RunnerGroup,
  RunnerSet,
  RunnerTemplate,
  V1Gateway,
} from "./api.ts";
import { ChildStore } from "./children/store.ts";

type Marker = { key: string; value: string };

export const hasMarker = (map: Record<string, string> | undefined, ...markers: Marker[]): boolean =>
  markers.some(({ key, value }) => map?.[key] === value);

export const isTenant = (namespace: KubeObject | undefined): boolean =>
  hasMarker(namespace?.metadata.labels, Markers.tenant, Markers.tenantV1);

export const hasFinalizer = (object: KubeObject, finalizer: string): boolean =>
  object.metadata.finalizers?.includes(finalizer) ?? false;

/** The key of an object in the same namespace. */
export const beside = ({ metadata }: KubeObject, name: string | undefined): string | undefined =>
  name ? keyOf({ namespace: metadata.namespace, name }) : undefined;

export const gatewayKeyOf = (set: RunnerSet) => beside(set, set.spec?.gatewayRef.name);

export const proxyKey = (referrer: KubeObject, ref: { name: string; namespace?: string } | undefined) =>
  ref && keyOf({ namespace: ref.namespace || referrer.metadata.namespace, name: ref.name });

/** A cluster template's key has no namespace. */
export const templateKey = (referrer: KubeObject, ref: { name: string; kind?: string } | undefined) =>
  ref && ((ref.kind ?? RunnerDefaults.templateKind) === RunnerTemplate.kind ? beside(referrer, ref.name) : ref.name);

/** In place of a template's key: whichever is the cluster's default. */
export const CLUSTER_DEFAULT = "*";

const READ_ANNOTATIONS: string[] = [Annotations.acquisitionProtocol, Markers.defaultTemplate.key];

/** Drops the other annotations, among which kubectl keeps a second copy of the whole object. */
function slim<T extends KubeObject>(object: T): T {
  const kept = Object.entries(object.metadata.annotations ?? {}).filter(([key]) => READ_ANNOTATIONS.includes(key));
  const metadata: ObjectMeta = {
    ...object.metadata,
    annotations: kept.length > 0 ? Object.fromEntries(kept) : undefined,
  };
  return { ...object, metadata };
}

const withoutSpec = <T extends KubeObject & { spec?: unknown }>(object: T): T => ({ ...slim(object), spec: undefined });

const namespaceOf = ({ metadata }: KubeObject) => [metadata.namespace];

/** Everything that the GMC reads, held in memory. The v2 kinds count as empty until their CRDs are installed. */
export function createState(client: Client, log: Log) {
  const watch = <T extends KubeObject>(resource: Resource<T>, keep: (object: T) => T = slim, pageSize?: number) =>
    new Cache(client, resource, { log, optional: true, keep, pageSize });
  const caches = {
    gateways: watch(Gateway),
    sets: watch(RunnerSet),
    proxies: watch(EgressProxy),
    templates: watch(RunnerTemplate, withoutSpec, 100),
    clusterTemplates: watch(ClusterRunnerTemplate, withoutSpec, 100),
    v1Gateways: watch(V1Gateway, slim, 100),
    groups: watch(RunnerGroup, withoutSpec, 100),
    quotas: watch(resourceQuotas),
    namespaces: new Cache(client, namespaces, { log, metadataOnly: true, keep: slim }),
  };
  const { gateways, sets, proxies, clusterTemplates, v1Gateways, groups, quotas } = caches;
  const children = new ChildStore(client, log);
  const v1GatewaysIn = v1Gateways.index(namespaceOf);
  const seniority = (gateway: V1Gateway) =>
    `${hasFinalizer(gateway, Finalizers.gatewayV1) ? 0 : 1} ${gateway.metadata.creationTimestamp} ${gateway.metadata.name}`;
  const defaultTemplates = clusterTemplates.index(({ metadata }) =>
    hasMarker(metadata.annotations, Markers.defaultTemplate) ? [CLUSTER_DEFAULT] : [],
  );
  return {
    ...caches,
    children,
    gatewaysIn: gateways.index(namespaceOf),
    gatewaysByProxy: gateways.index((gateway) => [proxyKey(gateway, gateway.spec?.defaultProxyRef)]),
    gatewaysByTemplate: gateways.index((gateway) => [templateKey(gateway, gateway.spec?.defaultTemplateRef)]),
    gatewaysBySecret: gateways.index((gateway) => [beside(gateway, gateway.spec?.credentials.githubApp?.name)]),
    gatewaysByCaBundle: gateways.index((gateway) => [beside(gateway, gateway.spec?.githubCABundleRef?.name)]),
    setsIn: sets.index(namespaceOf),
    setsOf: sets.index((set) => [gatewayKeyOf(set)]),
    setsByProxy: sets.index((set) => [proxyKey(set, set.spec?.proxyRef)]),
    setsByTemplate: sets.index((set) => [templateKey(set, set.spec?.templateRef) ?? CLUSTER_DEFAULT]),
    proxiesIn: proxies.index(namespaceOf),
    groupsIn: groups.index(namespaceOf),
    quotasIn: quotas.index(namespaceOf),
    defaultTemplates: () => defaultTemplates(CLUSTER_DEFAULT),
    v1GatewaysIn,
    /** v1 children have fixed names, so one gateway has the namespace: the one that is provisioned, or else the oldest. */
    v1GatewayOf: (namespace: string): V1Gateway | undefined =>
      v1GatewaysIn(namespace).sort((a, b) => (seniority(a) < seniority(b) ? -1 : 1))[0],
    async start(signal: AbortSignal): Promise<void> {
      await Promise.all([children, ...Object.values(caches)].map((each) => each.start(signal)));
    },
  };
}

export type State = ReturnType<typeof createState>;

export type Profile = (typeof PodSecurity.profiles)[number];

export const grantsPrivileged = (namespace: KubeObject | undefined): boolean =>
  hasMarker(namespace?.metadata.labels, Markers.privilegedGrant, Markers.privilegedGrantV1);

/** The strictest of what the namespace's label and its v1 gateway ask for, or `undefined` when neither asks. */
export function statedProfile(state: State, name: string): Profile | undefined {
  const namespace = state.namespaces.get(name);
  const v1 = state.v1GatewayOf(name);
  const asked = [namespace?.metadata.labels?.[Labels.securityProfile], v1?.spec?.securityProfile];
  const strictest = PodSecurity.profiles.findLast((profile) => asked.includes(profile));
  return strictest === "privileged" && !grantsPrivileged(namespace) ? PodSecurity.defaultProfile : strictest;
}
