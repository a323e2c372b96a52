import type * as k8s from "@kubernetes/client-node";
import { jsonEqual } from "../../json/equal.ts";
import type { Json } from "../../json/value.ts";
import { now } from "../kind.ts";
import { PLACEHOLDER_UID } from "../policies/inputs.ts";
import { CARRIED } from "./conversions.ts";
import { prepareNewPod } from "./pod.ts";

const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

function job({ metadata = {}, spec }: k8s.V1Job, old: k8s.V1Job | undefined): void {
  if (!spec || spec.manualSelector) return;
  // The generated selector and labels are the server's, so a manifest that lacks them keeps them.
  spec.selector ??= old?.spec?.selector;
  const uid = old?.spec?.template.metadata?.labels?.["controller-uid"] ?? PLACEHOLDER_UID;
  const template = spec.template.metadata ?? {};
  const sharesLabels = !old && template.labels !== undefined && metadata.labels === template.labels;
  const generated = { "job-name": metadata.name ?? "", "controller-uid": uid };
  for (const [key, value] of Object.entries(generated)) {
    template.labels = { [key]: value, [`batch.kubernetes.io/${key}`]: value, ...template.labels };
  }
  if (sharesLabels) metadata.labels = template.labels;
  if (old) return;
  const matchLabels = { "batch.kubernetes.io/controller-uid": uid, ...spec.selector?.matchLabels };
  spec.selector = Object.assign(spec.selector ?? {}, { matchLabels });
}

/** Addresses and ports that the server allocates get placeholders from the usual ranges. */
function service({ spec }: k8s.V1Service, old: k8s.V1Service | undefined): void {
  if (!spec || spec.type === "ExternalName") return;
  const before = old?.spec ?? {};
  spec.clusterIP ??= spec.clusterIPs?.[0] ?? before.clusterIP ?? "10.96.0.0";
  spec.clusterIPs ??= spec.clusterIP === before.clusterIP && before.clusterIPs ? before.clusterIPs : [spec.clusterIP];
  const isUnbacked = spec.clusterIP === "None" && !spec.selector;
  spec.ipFamilyPolicy ??= before.ipFamilyPolicy ?? (isUnbacked ? "RequireDualStack" : "SingleStack");
  const isDual = isUnbacked && spec.ipFamilyPolicy !== "SingleStack";
  spec.ipFamilies ??=
    before.ipFamilies ?? (isDual ? ["IPv4", "IPv6"] : [spec.clusterIP.includes(":") ? "IPv6" : "IPv4"]);
  const isBalanced = spec.type === "LoadBalancer";
  if (spec.type === "NodePort" || (isBalanced && spec.allocateLoadBalancerNodePorts)) {
    for (const [index, port] of (spec.ports ?? []).entries()) {
      port.nodePort ??= before.ports?.find(({ name }) => name === port.name)?.nodePort ?? 30000 + index;
    }
  }
  if (isBalanced && spec.externalTrafficPolicy === "Local")
    spec.healthCheckNodePort ??= before.healthCheckNodePort ?? 32767;
}

/** What the server sets on a create or update of a kind, beyond status and generation. */
export const STRATEGIES: Readonly<Record<string, (object: never, old: never) => void>> = {
  Pod(pod: k8s.V1Pod, old: k8s.V1Pod | undefined) {
    if (!old) prepareNewPod(pod);
  },
  PersistentVolume({ status }: k8s.V1PersistentVolume, old: k8s.V1PersistentVolume | undefined) {
    if (status && !old) Object.assign(status, { lastPhaseTransitionTime: now() });
  },
  HorizontalPodAutoscaler({ apiVersion, metadata, spec }: k8s.V1HorizontalPodAutoscaler) {
    if (spec && apiVersion === "autoscaling/v1" && !metadata?.annotations?.[`${CARRIED}metrics`])
      spec.targetCPUUtilizationPercentage ??= 80;
  },
  Job: job,
  Service: service,
  Namespace(namespace: k8s.V1Namespace, old: k8s.V1Namespace | undefined) {
    const given = (old ?? namespace).spec?.finalizers ?? [];
    namespace.spec = { finalizers: [...new Set([...given, "kubernetes"])] };
  },
  DaemonSet({ metadata = {}, spec }: k8s.V1DaemonSet, old: k8s.V1DaemonSet | undefined) {
    const changed = old !== undefined && !jsonEqual(spec?.template as Json, old.spec?.template as Json);
    const generation = Number((old?.metadata ?? metadata).annotations?.[TEMPLATE_GENERATION]) || 1;
    metadata.annotations = { ...metadata.annotations, [TEMPLATE_GENERATION]: `${generation + Number(changed)}` };
  },
  CustomResourceDefinition({ spec, status = {} }: k8s.V1CustomResourceDefinition) {
    const stored = (spec.versions ?? []).filter(({ storage }) => storage).map(({ name }) => name);
    status.storedVersions = [...new Set([...(status.storedVersions ?? []), ...stored.slice(0, 1)])];
  },
};

/** The kinds whose `metadata.generation` counts changes. */
export const COUNTS_GENERATIONS = new Set(
  `Pod PodTemplate ReplicationController Deployment ReplicaSet DaemonSet StatefulSet Job CronJob Ingress IngressClass
  NetworkPolicy PodDisruptionBudget EndpointSlice PriorityClass FlowSchema PriorityLevelConfiguration DeviceClass
  ResourceSlice CustomResourceDefinition ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
  ValidatingWebhookConfiguration MutatingWebhookConfiguration`.split(/\s+/),
);
