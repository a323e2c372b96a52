import type { GoField } from "../schema/go-decode.ts";
import type { Structure } from "./structures.ts";

// Whether Go keeps a field that is empty depends on its Go type, which OpenAPI does not record.
// These are the fields that the usual guess gets wrong: `Type.field`, or a field name in any type.
const names = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

const KEPT_WHEN_EMPTY = names(`
  appProtocol hostnameOverride initiatorName localhostProfile storageClassName volumeAttributesClassName
  runtimeClassName ingressClassName loadBalancerClass trafficDistribution timeZone managedBy holderIdentity
  preferredHolder resourceClaimName resourceClaimTemplateName runAsUserName gmsaCredentialSpec gmsaCredentialSpecName
  mountPropagation recursiveReadOnly procMount preemptionPolicy fsGroupChangePolicy seLinuxChangePolicy
  supplementalGroupsPolicy nodeAffinityPolicy nodeTaintsPolicy stopSignal volumeMode completionMode
  podReplacementPolicy internalTrafficPolicy ipFamilyPolicy reclaimPolicy volumeBindingMode fsGroupPolicy
  failurePolicy matchPolicy reinvocationPolicy parameterNotFoundAction selectPolicy unhealthyPodEvictionPolicy
  deprecationWarning labelSelectorPath x-kubernetes-list-type x-kubernetes-map-type $ref dependencies
  HostPathVolumeSource.type PodDNSConfigOption.value Container.restartPolicy EphemeralContainer.restartPolicy
  CSIVolumeSource.fsType LocalVolumeSource.fsType AzureDiskVolumeSource.fsType AzureDiskVolumeSource.readOnly
  FileKeySelector.optional ClusterTrustBundleProjection.name ClusterTrustBundleProjection.signerName
  TypedObjectReference.namespace PodFailurePolicyOnExitCodesRequirement.containerName NetworkPolicyPort.protocol
  Endpoint.hostname Endpoint.nodeName Endpoint.zone EndpointAddress.nodeName NamedRuleWithOperations.scope
  RuleWithOperations.scope Validation.reason ValidationRule.reason ServiceReference.path WebhookClientConfig.url
`);

const DROPPED_WHEN_ZERO = names(`
  minReadySeconds observedGeneration availableReplicas readyReplicas updatedReplicas unavailableReplicas
  currentReplicas fullyLabeledReplicas numberAvailable numberUnavailable updatedNumberScheduled partition
  hostPort nodePort healthCheckNodePort stdin stdinOnce tty hostIPC hostNetwork hostPID paused unschedulable readOnly
  chapAuthDiscovery chapAuthSession sslEnabled publishNotReadyAddresses globalDefault clusterScope
  exclusiveMaximum exclusiveMinimum uniqueItems nullable deprecated preserveUnknownFields
  x-kubernetes-embedded-resource x-kubernetes-int-or-string CustomResourceColumnDefinition.priority
  DeploymentStatus.replicas JobStatus.active JobStatus.failed JobStatus.succeeded ServiceBackendPort.number
  Probe.failureThreshold Probe.initialDelaySeconds Probe.periodSeconds Probe.successThreshold Probe.timeoutSeconds
  Event.count EventSeries.count DeviceSubRequest.count ExactDeviceRequest.count
  ConfigMapEnvSource.name ConfigMapKeySelector.name ConfigMapProjection.name ConfigMapVolumeSource.name
  LocalObjectReference.name SecretEnvSource.name SecretKeySelector.name SecretProjection.name
`);

const ALWAYS_WRITTEN = names(`
  lastTransitionTime lastUpdateTime lastProbeTime lastHeartbeatTime startedAt finishedAt
  ResourceFieldSelector.divisor ServicePort.targetPort ControllerRevision.data ProjectedVolumeSource.sources
  ClusterRole.rules Role.rules EndpointSlice.ports HorizontalPodAutoscalerStatus.currentMetrics
  StatefulSetStatus.availableReplicas
  Event.eventTime Event.firstTimestamp Event.lastTimestamp Event.deprecatedFirstTimestamp
  Event.deprecatedLastTimestamp ResourcePolicyRule.namespaces DeviceClaim.requests
  CustomResourceDefinitionStatus.conditions CustomResourceDefinitionStatus.storedVersions
`);

const NULL_WHEN_UNSET = names(`
  DaemonSetSpec.selector DeploymentSpec.selector ReplicaSetSpec.selector StatefulSetSpec.selector sideEffects pathType
  TypedLocalObjectReference.apiGroup TypedObjectReference.apiGroup IngressClassParametersReference.scope
  GRPCAction.service ScaleIOVolumeSource.secretRef ScaleIOPersistentVolumeSource.secretRef
  AzureFilePersistentVolumeSource.secretNamespace
`);

const POINTERS_DESPITE_NAME = names(`
  CSIVolumeSource.readOnly FlowSchemaSpec.paused HorizontalPodAutoscalerStatus.observedGeneration
`);

/** When Go writes a field of a built-in type. */
export function presence(type: string, key: string, field: Structure, isRequired: boolean): GoField["written"] {
  const listed = (list: Set<string>) => list.has(`${type}.${key}`) || list.has(key);
  const isCollection = field.type === "array" || field.type === "object";
  const hasZeroDefault = field.default !== undefined && (!field.default || typeof field.default === "object");
  if (listed(NULL_WHEN_UNSET)) return "orNull";
  if (listed(POINTERS_DESPITE_NAME) || (listed(KEPT_WHEN_EMPTY) && !isRequired)) return "set";
  if (listed(ALWAYS_WRITTEN)) return "always";
  if (listed(DROPPED_WHEN_ZERO) && !isRequired) return "nonEmpty";
  if (hasZeroDefault) return "always";
  if (isRequired && (isCollection || /(Quantity|IntOrString|Time|RawExtension)$/.test(field.$ref ?? "")))
    return "always";
  return isCollection || field.type === "string" ? "nonEmpty" : "set";
}
