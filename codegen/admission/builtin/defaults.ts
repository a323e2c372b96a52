import type * as k8s from "@kubernetes/client-node";
import { setKey } from "../../json/access.ts";
import { cloneJson } from "../../json/clone.ts";
import { NAME_LABEL } from "../namespaces.ts";
import { defaultPod, pullPolicyFor } from "./pod.ts";

const RBAC = "rbac.authorization.k8s.io";

/** Sets each field that is unset. */
function fill<T extends object>(target: T, defaults: Partial<T>): T {
  for (const key in defaults) target[key] ??= cloneJson(defaults[key]) as T[typeof key];
  return target;
}

const filling =
  <T extends object>(defaults: Partial<T>) =>
  (target: T): T =>
    fill(target, defaults);

function container(target: k8s.V1Container): void {
  target.imagePullPolicy ??= pullPolicyFor(target.image);
  target.terminationMessagePath ??= "/dev/termination-log";
  target.terminationMessagePolicy ??= "File";
}

const fileMode = filling<{ defaultMode?: number }>({ defaultMode: 0o644 });

function rollout(strategy: { type?: string; rollingUpdate?: object } | undefined, rollingUpdate: object): void {
  if (!strategy) return;
  strategy.type ??= "RollingUpdate";
  if (strategy.type === "RollingUpdate") strategy.rollingUpdate = { ...rollingUpdate, ...strategy.rollingUpdate };
}

function service({ spec = {} }: k8s.V1Service): void {
  fill(spec, { sessionAffinity: "None", type: "ClusterIP" });
  if (spec.sessionAffinity === "None") delete spec.sessionAffinityConfig;
  if (spec.sessionAffinity === "ClientIP") {
    spec.sessionAffinityConfig = {
      clientIP: fill(spec.sessionAffinityConfig?.clientIP ?? {}, { timeoutSeconds: 10800 }),
    };
  }
  for (const port of spec.ports ?? []) port.targetPort ||= port.port;
  const isExposed = spec.type === "NodePort" || spec.type === "LoadBalancer";
  if (isExposed || (spec.type === "ClusterIP" && spec.externalIPs)) spec.externalTrafficPolicy ??= "Cluster";
  if (isExposed || spec.type === "ClusterIP") spec.internalTrafficPolicy ??= "Cluster";
  if (spec.type === "LoadBalancer") spec.allocateLoadBalancerNodePorts ??= true;
}

function job({ metadata = {}, spec }: k8s.V1Job): void {
  if (!spec) return;
  if (spec.parallelism === undefined) spec.completions ??= 1;
  fill(spec, {
    parallelism: 1,
    backoffLimit: spec.backoffLimitPerIndex === undefined ? 6 : 2 ** 31 - 1,
    completionMode: "NonIndexed",
    suspend: false,
    manualSelector: false,
    podReplacementPolicy: spec.podFailurePolicy ? "Failed" : "TerminatingOrFailed",
  });
  // The server shares one map here, so labels added to the template later show on the Job too.
  if (spec.template.metadata?.labels) metadata.labels ??= spec.template.metadata.labels;
}

function statefulSet(spec: k8s.V1StatefulSetSpec): void {
  fill(spec, { replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: "OrderedReady" });
  const { updateStrategy = {}, persistentVolumeClaimRetentionPolicy: retention } = spec;
  if (!updateStrategy.type || updateStrategy.rollingUpdate) rollout(updateStrategy, { partition: 0 });
  delete updateStrategy.rollingUpdate?.maxUnavailable;
  spec.persistentVolumeClaimRetentionPolicy = fill(retention ?? {}, { whenDeleted: "Retain", whenScaled: "Retain" });
  for (const claim of spec.volumeClaimTemplates ?? [])
    Object.assign(claim, { apiVersion: "v1", kind: "PersistentVolumeClaim" });
}

function secret(target: k8s.V1Secret): void {
  target.type ??= "Opaque";
  for (const [key, text] of Object.entries(target.stringData ?? {})) {
    target.data ??= {};
    setKey(target.data, key, Buffer.from(text).toString("base64"));
  }
  delete target.stringData;
}

function limitRangeItem(item: Omit<k8s.V1LimitRangeItem, "_default"> & { default?: Record<string, string> }): void {
  if (item.type !== "Container") return;
  if (item.max) item.default = { ...item.max, ...item.default };
  if (item.default || item.min) item.defaultRequest = { ...item.min, ...item.default, ...item.defaultRequest };
}

function webhook(target: k8s.V1ValidatingWebhook): void {
  fill(target, { failurePolicy: "Fail", matchPolicy: "Equivalent", timeoutSeconds: 10 });
  fill(target, { namespaceSelector: {}, objectSelector: {} });
}

function autoscaler(spec: k8s.V2HorizontalPodAutoscalerSpec): void {
  const cpu = { name: "cpu", target: { type: "Utilization", averageUtilization: 80 } };
  fill(spec, { minReplicas: 1, metrics: [{ type: "Resource", resource: cpu }] });
  if (!spec.behavior) return;
  const policy = (type: string, value: number) => ({ type, value, periodSeconds: 15 });
  const { scaleUp, scaleDown } = spec.behavior;
  const upward = [policy("Pods", 4), policy("Percent", 100)];
  spec.behavior.scaleUp = fill(scaleUp ?? {}, { selectPolicy: "Max", stabilizationWindowSeconds: 0, policies: upward });
  spec.behavior.scaleDown = fill(scaleDown ?? {}, { selectPolicy: "Max", policies: [policy("Percent", 100)] });
}

const anyScope = filling<{ scope?: string }>({ scope: "*" });
const httpsPort = filling<{ port?: number }>({ port: 443 });

/** The server's handwritten defaults, by API group and type. Each runs after those of the type's fields. */
export const DEFAULTS: Readonly<Record<string, (value: never) => void>> = {
  "core.Pod": defaultPod,
  "core.PodSpec": (spec: k8s.V1PodSpec) => {
    fill(spec, { dnsPolicy: "ClusterFirst", restartPolicy: "Always", schedulerName: "default-scheduler" });
    fill(spec, { securityContext: {}, terminationGracePeriodSeconds: 30 });
    const account = spec.serviceAccountName ?? spec.serviceAccount;
    if (account) Object.assign(spec, { serviceAccountName: account, serviceAccount: account });
  },
  "core.Container": container,
  "core.EphemeralContainer": container,
  "core.Probe": filling<k8s.V1Probe>({
    timeoutSeconds: 1,
    periodSeconds: 10,
    successThreshold: 1,
    failureThreshold: 3,
  }),
  "core.HTTPGetAction": filling<k8s.V1HTTPGetAction>({ path: "/", scheme: "HTTP" }),
  "core.GRPCAction": filling<k8s.V1GRPCAction>({ service: "" }),
  "core.ObjectFieldSelector": filling<k8s.V1ObjectFieldSelector>({ apiVersion: "v1" }),
  "core.Volume": (volume: k8s.V1Volume) => {
    if (Object.keys(volume).length === 1) volume.emptyDir = {};
  },
  "core.HostPathVolumeSource": filling<k8s.V1HostPathVolumeSource>({ type: "" }),
  "core.AzureDiskVolumeSource": filling<k8s.V1AzureDiskVolumeSource>({ readOnly: false }),
  "core.SecretVolumeSource": fileMode,
  "core.ConfigMapVolumeSource": fileMode,
  "core.DownwardAPIVolumeSource": fileMode,
  "core.ProjectedVolumeSource": fileMode,
  "core.ServiceAccountTokenProjection": filling<k8s.V1ServiceAccountTokenProjection>({ expirationSeconds: 3600 }),
  "core.Service": service,
  "core.EndpointPort": filling<k8s.CoreV1EndpointPort>({ protocol: "TCP" }),
  "core.Secret": secret,
  "core.LimitRangeItem": limitRangeItem,
  "core.Namespace": ({ metadata = {} }: k8s.V1Namespace) => {
    if (metadata.name) metadata.labels = { ...metadata.labels, [NAME_LABEL]: metadata.name };
  },
  "core.NamespaceStatus": filling<k8s.V1NamespaceStatus>({ phase: "Active" }),
  "core.PersistentVolumeClaimSpec": filling<k8s.V1PersistentVolumeClaimSpec>({ volumeMode: "Filesystem" }),
  "core.PersistentVolumeClaimStatus": filling<k8s.V1PersistentVolumeClaimStatus>({ phase: "Pending" }),
  "core.PersistentVolumeSpec": filling<k8s.V1PersistentVolumeSpec>({
    volumeMode: "Filesystem",
    persistentVolumeReclaimPolicy: "Retain",
  }),
  "core.PersistentVolumeStatus": filling<k8s.V1PersistentVolumeStatus>({ phase: "Pending" }),
  "core.ReplicationController": ({ metadata = {}, spec = {} }: k8s.V1ReplicationController) => {
    const labels = spec.template?.metadata?.labels;
    if (labels) fill(spec, { selector: labels });
    if (labels) fill(metadata, { labels });
  },
  "apps.DeploymentSpec": (spec: k8s.V1DeploymentSpec) => {
    fill(spec, { replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 });
    rollout(spec.strategy, { maxUnavailable: "25%", maxSurge: "25%" });
  },
  "apps.DaemonSetSpec": (spec: k8s.V1DaemonSetSpec) => {
    spec.revisionHistoryLimit ??= 10;
    rollout(spec.updateStrategy, { maxUnavailable: 1, maxSurge: 0 });
  },
  "apps.ReplicaSetSpec": filling<k8s.V1ReplicaSetSpec>({ replicas: 1 }),
  "apps.StatefulSetSpec": statefulSet,
  "batch.Job": job,
  "batch.PodFailurePolicyOnPodConditionsPattern": (pattern: k8s.V1PodFailurePolicyOnPodConditionsPattern) => {
    pattern.status ||= "True";
  },
  "batch.CronJobSpec": filling<k8s.V1CronJobSpec>({
    concurrencyPolicy: "Allow",
    suspend: false,
    successfulJobsHistoryLimit: 3,
    failedJobsHistoryLimit: 1,
  }),
  "autoscaling.HorizontalPodAutoscalerSpec": filling<k8s.V1HorizontalPodAutoscalerSpec>({ minReplicas: 1 }),
  "autoscaling.HorizontalPodAutoscaler": ({ apiVersion, spec }: k8s.V2HorizontalPodAutoscaler) => {
    if (spec && apiVersion === "autoscaling/v2") autoscaler(spec);
  },
  "rbac.RoleRef": (ref: k8s.V1RoleRef) => {
    ref.apiGroup ||= RBAC;
  },
  "rbac.Subject": (subject: k8s.RbacV1Subject) => {
    if (subject.kind === "User" || subject.kind === "Group") subject.apiGroup ??= RBAC;
  },
  "networking.NetworkPolicyPort": filling<k8s.V1NetworkPolicyPort>({ protocol: "TCP" }),
  "networking.NetworkPolicySpec": (spec: k8s.V1NetworkPolicySpec) => {
    spec.policyTypes ??= spec.egress ? ["Ingress", "Egress"] : ["Ingress"];
  },
  "networking.IngressClassParametersReference": filling<k8s.V1IngressClassParametersReference>({ scope: "Cluster" }),
  "discovery.EndpointPort": filling<k8s.DiscoveryV1EndpointPort>({ name: "", protocol: "TCP" }),
  "scheduling.PriorityClass": filling<k8s.V1PriorityClass>({ preemptionPolicy: "PreemptLowerPriority" }),
  "storage.StorageClass": filling<k8s.V1StorageClass>({ reclaimPolicy: "Delete", volumeBindingMode: "Immediate" }),
  "admissionregistration.ValidatingAdmissionPolicySpec": filling<{ failurePolicy?: string }>({ failurePolicy: "Fail" }),
  "admissionregistration.MatchResources": filling<k8s.V1MatchResources>({
    matchPolicy: "Equivalent",
    namespaceSelector: {},
    objectSelector: {},
  }),
  "admissionregistration.NamedRuleWithOperations": anyScope,
  "admissionregistration.RuleWithOperations": anyScope,
  "admissionregistration.ServiceReference": httpsPort,
  "admissionregistration.ValidatingWebhook": webhook,
  "admissionregistration.MutatingWebhook": (target: k8s.V1MutatingWebhook) => {
    webhook(target);
    target.reinvocationPolicy ??= "Never";
  },
  "apiextensions.ServiceReference": httpsPort,
  "apiextensions.CustomResourceDefinitionSpec": (spec: k8s.V1CustomResourceDefinitionSpec) => {
    const { kind } = spec.names;
    if (kind) fill(spec.names, { singular: kind.toLowerCase(), listKind: `${kind}List` });
    spec.conversion ??= { strategy: "None" };
  },
};
