import { Annotations, Classic, Containers, Labels } from "../../generated/constants.ts";
import type { Pod } from "../kube/builtin.ts";
import { fleetReferenceOf } from "./ownership.ts";
import type { JobIdentity, WorkerPod } from "./types.ts";

export interface HeldPod extends WorkerPod {
  classic: boolean;
  revision: string | undefined;
  /** The scale set that its runner is registered in. */
  scaleSet: string | undefined;
  /** When it must be gone, once it is being deleted. */
  deadline: number | undefined;
  /** Its kubelet stopped it, which shows only afterwards: the job's failure may be known first. */
  evicted: boolean;
  /** When GitHub was heard to say that its job was over, if nobody had deleted the pod by then. */
  completedAt: number | undefined;
  /** The scheduler's words. */
  unschedulable: string | undefined;
  /** Why its runner has not started, as the kubelet puts it. */
  waiting: string | undefined;
}

type Notes = Record<string, string | undefined>;

export const JOB_VOLUME = "job-payload";
const MAX_NOTE = 256;

export function jobAnnotations(job: JobIdentity): Record<string, string> {
  return {
    [Annotations.runId]: String(job.runId),
    [Annotations.repository]: `${job.owner}/${job.repository}`,
    [Annotations.runnerName]: job.runnerName,
    [Annotations.jobName]: job.name.slice(0, MAX_NOTE),
    [Annotations.workflow]: job.workflow.slice(0, MAX_NOTE),
    ...(job.attempt !== undefined && { [Annotations.runAttempt]: String(job.attempt) }),
  };
}

export function readJob(notes: Notes = {}): JobIdentity | undefined {
  const [owner, repository] = notes[Annotations.repository]?.split("/") ?? [];
  const runId = Number(notes[Annotations.runId]);
  if (!owner || !repository || !(runId > 0)) return undefined;
  return {
    owner,
    repository,
    runId,
    runnerName: notes[Annotations.runnerName] ?? "",
    name: notes[Annotations.jobName] ?? "",
    workflow: notes[Annotations.workflow] ?? "",
    attempt: Number(notes[Annotations.runAttempt]) || undefined,
  };
}

/** The kubelet writes an unknown time as null or as the epoch. */
const timeOf = (text: string | undefined) => Math.max(0, Date.parse(text ?? "")) || undefined;

const targetOf = ({ status }: Pod) =>
  status?.conditions?.find((each) => each.type === "DisruptionTarget" && each.status === "True");

const isEvicted = (pod: Pod) => pod.status?.reason === "Evicted" || targetOf(pod)?.reason === "TerminationByKubelet";

/** When something other than its own runner began to end the pod. */
function disruption(pod: Pod, endedAt: number | undefined): number | undefined {
  const { metadata, status } = pod;
  const target = targetOf(pod);
  if (isEvicted(pod)) return endedAt ?? timeOf(target?.lastTransitionTime) ?? Date.now();
  const { deletionGracePeriodSeconds = 0 } = metadata as { deletionGracePeriodSeconds?: number };
  const deadline = timeOf(metadata.deletionTimestamp);
  // The condition alone is only an intention, and can be withdrawn.
  if (deadline === undefined && status?.phase !== "Failed") return undefined;
  const at = timeOf(target?.lastTransitionTime) ?? (deadline && deadline - deletionGracePeriodSeconds * 1000);
  return at !== undefined && at <= (endedAt ?? Infinity) ? at : undefined;
}

/** Cuts a pod down to a few hundred bytes. */
export function readWorker(pod: Pod): HeldPod {
  const { spec, status } = pod;
  const { name, namespace, uid, resourceVersion, deletionTimestamp, labels } = pod.metadata;
  const owner = fleetReferenceOf(pod);
  const notes: Notes = pod.metadata.annotations ?? {};
  const state = status?.containerStatuses?.find((each) => each.name === Containers.runner)?.state;
  const createdAt = timeOf(pod.metadata.creationTimestamp) ?? Date.now();
  const finished = ["Succeeded", "Failed", "Unknown"].includes(status?.phase ?? "");
  const lastChange = () =>
    Math.max(createdAt, ...(status?.conditions ?? []).map((each) => timeOf(each.lastTransitionTime) ?? 0));
  const endedAt = timeOf(state?.terminated?.finishedAt) ?? (finished || state?.terminated ? lastChange() : undefined);
  const scheduling = status?.conditions?.find((each) => each.type === "PodScheduled");
  const alive = deletionTimestamp ? "stopping" : state?.running ? "running" : "starting";
  const startedAt = timeOf(state?.running?.startedAt ?? state?.terminated?.startedAt);
  return {
    metadata: { name, namespace, uid, resourceVersion, deletionTimestamp, ownerReferences: owner && [owner], labels },
    name,
    phase: endedAt === undefined ? alive : "ended",
    gated: spec?.schedulingGates?.some((gate) => gate.name === Classic.gate) ?? false,
    lingering: endedAt !== undefined && !finished,
    // Stored times lack their fraction of a second, and a deadline must not come early.
    createdAt: Math.min(createdAt + 999, Math.max(createdAt, Date.now())),
    startedAt,
    endedAt,
    exitCode: state?.terminated?.exitCode,
    disruptedAt: disruption(pod, timeOf(state?.terminated?.finishedAt)),
    evicted: isEvicted(pod),
    retainUntil: undefined,
    outdated: false,
    revision: notes[Annotations.revision],
    deadline: timeOf(deletionTimestamp),
    runnerId: Number(notes[Annotations.runnerId]) || undefined,
    jobCompleted: notes[Annotations.jobCompleted] !== undefined,
    completedAt: timeOf(notes[Annotations.jobCompleted]),
    job: readJob(notes),
    secretName: spec?.volumes?.find((volume) => volume.name === JOB_VOLUME)?.secret?.secretName ?? "",
    classic: labels?.[Labels.planId] !== undefined,
    scaleSet: notes[Annotations.scaleSet],
    unschedulable: scheduling?.reason === "Unschedulable" ? (scheduling.message ?? "") : undefined,
    waiting: state?.waiting && [state.waiting.reason, state.waiting.message].filter(Boolean).join(": "),
  };
}

export const holdsSlot = ({ phase, lingering }: WorkerPod): boolean => phase !== "ended" || lingering === true;
