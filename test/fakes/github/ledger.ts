import type { Job, ScaleSet } from "./model.ts";
import type { World } from "./world.ts";

export function describeJob(job: Job) {
  const { id, attempt, state, result, starts, requeues, queuedAt, assignedAt, startedAt, finishedAt, report } = job;
  const times = { queuedAt, assignedAt, startedAt, finishedAt };
  const runner = { runnerName: job.runner?.name, starts, interrupted: job.interrupted === true };
  return { id, name: job.spec.name, runId: job.run.id, attempt, state, result, requeues, ...runner, ...times, report };
}

export function describeSet(world: World, set: ScaleSet) {
  const { id, name, scope, labels, capacity, peakRegistered, session } = set;
  const { totalAssignedJobs: assigned, totalRunningJobs: running, totalIdleRunners: idle } = world.statistics(set);
  const group = world.groups[set.groupId - 1].name;
  const queue = { sessionOwner: session?.owner, polling: !!session?.polls.size, capacity };
  return { id, name, scope, group, labels, ...queue, assigned, running, idle, peakRegistered };
}

/** Each list is empty after a run in which every job ran once and nothing leaked. */
export function findings(world: World, violations: string[]) {
  const latest = [...world.runs.values()].flatMap((run) => run.jobs);
  const all = [...world.jobs.values()];
  const ids = (jobs: Job[]) => jobs.map((job) => job.id);
  // Attempts of one job share their spec. A second start is fine only after the first was cut short.
  const wholeRuns = new Map<object, number>();
  for (const { spec, starts, interrupted } of all) {
    wholeRuns.set(spec, (wholeRuns.get(spec) ?? 0) + starts.length - Number(interrupted === true));
  }
  return {
    unfinished: ids(latest.filter((job) => job.state !== "completed")),
    neverRan: ids(latest.filter((job) => job.state === "completed" && job.starts.length === 0 && !job.run.cancelled)),
    ranTwice: ids(latest.filter((job) => (wholeRuns.get(job.spec) ?? 0) > 1)),
    /** Their last attempt lost its runner. */
    interrupted: ids(latest.filter((job) => job.interrupted)),
    rerunAfterCancel: world.reruns.filter((rerun) => rerun.afterCancel).map((rerun) => rerun.runId),
    registrations: [...world.runners.values()].map((runner) => runner.name),
    undeletedMessages: [...world.sets.values()].filter((set) => set.log.length > 0).map((set) => set.name),
    violations: [...violations],
  };
}

export const NO_FINDINGS: ReturnType<typeof findings> = {
  unfinished: [],
  neverRan: [],
  ranTwice: [],
  interrupted: [],
  rerunAfterCancel: [],
  registrations: [],
  undeletedMessages: [],
  violations: [],
};
