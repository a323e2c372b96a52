import type * as k8s from "@kubernetes/client-node";
import type { KubeObject, ObjectMeta, Resource } from "./objects.ts";

/** A client-node model as it travels: times are strings, and `_from` and `_default` have their real names. */
export type Raw<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Raw<Item>[]
    : T extends object
      ? { [K in keyof T as K extends `_${infer Name}` ? Name : K]: Raw<T[K]> }
      : T;

type Stored<T> = Omit<Raw<T>, "metadata"> & { metadata: ObjectMeta };

const namespaced = <T extends KubeObject>(apiVersion: string, kind: string, plural: string): Resource<T> => ({
  apiVersion,
  kind,
  plural,
  namespaced: true,
});

const clusterWide = <T extends KubeObject>(apiVersion: string, kind: string, plural: string): Resource<T> => ({
  ...namespaced<T>(apiVersion, kind, plural),
  namespaced: false,
});

export type Container = Raw<k8s.V1Container>;
export type PodSpec = Raw<k8s.V1PodSpec>;
export type Volume = Raw<k8s.V1Volume>;
export type EnvVar = Raw<k8s.V1EnvVar>;
export type LabelSelector = Raw<k8s.V1LabelSelector>;
export type NetworkPeer = Raw<k8s.V1NetworkPolicyPeer>;
export type IngressRule = Raw<k8s.V1NetworkPolicyIngressRule>;
export type EgressRule = Raw<k8s.V1NetworkPolicyEgressRule>;

export type ConfigMap = Stored<k8s.V1ConfigMap>;
export type Event = Stored<k8s.CoreV1Event>;
export type Namespace = Stored<k8s.V1Namespace>;
export type Pod = Stored<k8s.V1Pod>;
export type ResourceQuota = Stored<k8s.V1ResourceQuota>;
export type Secret = Stored<k8s.V1Secret>;
export type Service = Stored<k8s.V1Service>;
export type ServiceAccount = Stored<k8s.V1ServiceAccount>;
export type Deployment = Stored<k8s.V1Deployment>;
export type HorizontalPodAutoscaler = Stored<k8s.V2HorizontalPodAutoscaler>;
export type PodDisruptionBudget = Stored<k8s.V1PodDisruptionBudget>;
export type NetworkPolicy = Stored<k8s.V1NetworkPolicy>;
export type EndpointSlice = Stored<k8s.V1EndpointSlice>;
export type Lease = Stored<k8s.V1Lease>;
export type RoleBinding = Stored<k8s.V1RoleBinding>;
export type CustomResourceDefinition = Stored<k8s.V1CustomResourceDefinition>;

const RBAC = "rbac.authorization.k8s.io/v1";

export const configMaps = namespaced<ConfigMap>("v1", "ConfigMap", "configmaps");
export const events = namespaced<Event>("v1", "Event", "events");
export const namespaces = clusterWide<Namespace>("v1", "Namespace", "namespaces");
export const pods = namespaced<Pod>("v1", "Pod", "pods");
export const resourceQuotas = namespaced<ResourceQuota>("v1", "ResourceQuota", "resourcequotas");
export const secrets = namespaced<Secret>("v1", "Secret", "secrets");
export const services = namespaced<Service>("v1", "Service", "services");
export const serviceAccounts = namespaced<ServiceAccount>("v1", "ServiceAccount", "serviceaccounts");
export const deployments = namespaced<Deployment>("apps/v1", "Deployment", "deployments");
export const autoscalers = namespaced<HorizontalPodAutoscaler>(
  "autoscaling/v2",
  "HorizontalPodAutoscaler",
  "horizontalpodautoscalers",
);
export const disruptionBudgets = namespaced<PodDisruptionBudget>(
  "policy/v1",
  "PodDisruptionBudget",
  "poddisruptionbudgets",
);
export const networkPolicies = namespaced<NetworkPolicy>("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies");
export const endpointSlices = namespaced<EndpointSlice>("discovery.k8s.io/v1", "EndpointSlice", "endpointslices");
export const leases = namespaced<Lease>("coordination.k8s.io/v1", "Lease", "leases");
export const roleBindings = namespaced<RoleBinding>(RBAC, "RoleBinding", "rolebindings");
export const clusterRoleBindings = clusterWide<RoleBinding>(RBAC, "ClusterRoleBinding", "clusterrolebindings");
export const customResourceDefinitions = clusterWide<CustomResourceDefinition>(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
  "customresourcedefinitions",
);
