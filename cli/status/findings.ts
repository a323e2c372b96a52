import { HealthyStatus, Reason, Remedies } from "../../generated/conditions.ts";
import { Impairment } from "../../generated/constants.ts";
import type { Deployment, Event, Pod } from "../../runtime/kube/builtin.ts";
import type { Condition, WithStatus } from "../../runtime/kube/status.ts";

export interface Finding {
  /** A blocker keeps jobs from running; a warning does not. */
  severity: "blocker" | "warning";
  reason: string;
  message: string;
  remedy: string;
}

export const blocker = (reason: string, message: string, remedy: string): Finding => ({
  severity: "blocker",
  reason,
  message,
  remedy,
});
export const warning = (...texts: Parameters<typeof blocker>): Finding => ({
  ...blocker(...texts),
  severity: "warning",
});
export const isBlocker = ({ severity }: Finding): boolean => severity === "blocker";

const lookUp = (table: Record<string, string>, key: string) => (Object.hasOwn(table, key) ? table[key] : undefined);

const AVAILABILITY = ["AGCAvailable", "ProxyAvailable"];
const ROLLUPS = ["RunnerSetsDegraded", "RunnerGroupsDegraded"];
const BLOCKING = [
  "Ready",
  "ProxyQuotaExceeded",
  "WorkerQuotaExceeded",
  ...Impairment.conditions,
  ...AVAILABILITY,
  ...ROLLUPS,
];
/** A v1 gateway gives one reason for both statuses, and its Ready only points at its other conditions. */
const V1_REASONS = { AGCReady: "AGCNotReady", ProxyReady: "ProxyNotReady" };
const V1_POINTERS = ["AllAvailable", "Degraded", "CredentialUnavailable"];
/** What a reason always brings with it, under a remedy that would mislead. */
const CONSEQUENCES = new Map<string, string[]>([
  [Reason.TokenUnavailable, [Reason.Unauthorized, Reason.NoActiveSessions]],
  [Reason.Unauthorized, [Reason.NoActiveSessions]],
  [Reason.VersionTooOld, [Reason.NoActiveSessions]],
]);

function fromCondition({ type, message, ...condition }: Condition): Finding {
  const reason = lookUp(V1_REASONS, condition.reason) ?? condition.reason;
  if (reason === "Draining") return warning(reason, message, "Wait for the jobs, or delete their pods to stop sooner.");
  const remedy = lookUp(Remedies, reason) ?? "Describe the object and read its controller's log.";
  return (BLOCKING.includes(type) ? blocker : warning)(reason, message, remedy);
}

/** Each cause once. `explained` says that a set or group below the object shows a blocker of its own. */
export function conditionFindings(object: WithStatus, controller: string, explained = false): Finding[] {
  const { metadata, status } = object;
  const unhealthy = (status?.conditions ?? []).filter(
    ({ type, status: actual }) =>
      // Direct egress is a choice, which the summary shows.
      type !== "EgressUnattributed" &&
      !(explained && ROLLUPS.includes(type)) &&
      actual !== (lookUp(HealthyStatus, type) ?? actual),
  );
  const causes = unhealthy.filter(({ reason }) => unhealthy.length === 1 || !V1_POINTERS.includes(reason));
  const hasDeeperCause = causes.some(({ type }) => ["Ready", "Degraded", "CredentialUnavailable"].includes(type));
  const findings = causes
    .filter(({ type }) => !(hasDeeperCause && AVAILABILITY.includes(type)))
    .filter(({ reason }) => !causes.some((other) => CONSEQUENCES.get(other.reason)?.includes(reason)))
    .map(fromCondition);
  if (!metadata.deletionTimestamp && (status?.observedGeneration ?? 0) < (metadata.generation ?? 0)) {
    const message = `${controller} has not yet acted on generation ${metadata.generation}`;
    findings.unshift(
      blocker("NotObserved", message, `This passes within seconds. If it stays, check that ${controller} is running.`),
    );
  }
  return [...new Map(findings.map((each) => [each.reason, each])).values()];
}

/** Pods that the API server refuses never exist, and only their Deployment says why. */
export function deploymentFindings({ metadata, status }: Deployment): Finding[] {
  const failure = status?.conditions?.find(
    ({ type, status: actual }) => type === "ReplicaFailure" && actual === "True",
  );
  if (!failure) return [];
  const remedy = "Raise the quota or relax the policy that the message names, or lower the pod's resources.";
  return [blocker("PodsRefused", `Deployment ${metadata.name}: ${failure.message}`, remedy)];
}

const IMAGE_REMEDY = "Check the image's name, and that the namespace has a pull Secret for it.";
const WAITING_REMEDIES = {
  ErrImagePull: IMAGE_REMEDY,
  ImagePullBackOff: IMAGE_REMEDY,
  ErrImageNeverPull: IMAGE_REMEDY,
  InvalidImageName: IMAGE_REMEDY,
  CreateContainerConfigError: "Create the Secret or ConfigMap that the message names, or correct the pod's settings.",
};
const STARTING = ["ContainerCreating", "PodInitializing"];
const MEMORY_REMEDY = "Raise the container's memory limit.";

/** `latest` is the pod's most recent Warning Event, the only place where the kubelet explains a start that hangs. */
export function podFindings({ metadata, status }: Pod, latest: Event | undefined): Finding[] {
  if (metadata.deletionTimestamp) return [];
  const target = `-n ${metadata.namespace} ${metadata.name}`;
  const describe = `Run kubectl describe pod ${target}`;
  const scheduled = status?.conditions?.find(({ type }) => type === "PodScheduled");
  if (scheduled?.reason === "Unschedulable") {
    const remedy = "Add nodes, or relax the pod's requests and placement.";
    return [blocker(scheduled.reason, scheduled.message ?? "the pod fits on no node", remedy)];
  }
  if (status?.reason === "Evicted") {
    const remedy = "Request what the pod uses, or give it a higher priority.";
    return [warning(status.reason, status.message ?? "the pod was evicted", remedy)];
  }
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const findings = containers.flatMap(({ name, state, lastState }) => {
    const killed = (state?.terminated ?? lastState?.terminated)?.reason === "OOMKilled";
    if (killed)
      return (state?.waiting ? blocker : warning)("OOMKilled", `container ${name} ran out of memory`, MEMORY_REMEDY);
    const { reason, message } = state?.waiting ?? {};
    if (!reason || STARTING.includes(reason)) return [];
    const remedy =
      reason === "CrashLoopBackOff"
        ? `Run kubectl logs --previous ${target} -c ${name}`
        : lookUp(WAITING_REMEDIES, reason);
    return blocker(reason, `container ${name}: ${message ?? "it cannot start"}`, remedy ?? describe);
  });
  // A FailedScheduling Event outlives the wait that it reports.
  if (findings.length > 0 || status?.phase !== "Pending" || !latest || latest.reason === "FailedScheduling")
    return findings;
  return [blocker(latest.reason ?? "Pending", latest.message ?? "the pod has not started", describe)];
}
