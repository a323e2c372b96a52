import type { Statistics } from "../github/messages.ts";
import { isDead, type Runner, SETTLE_MS, stateOf } from "./roster.ts";
import type { Mode, Policy, RetireReason, Worker } from "./types.ts";

export interface Situation<W extends Worker> {
  now: number;
  policy: Policy;
  mode: Mode;
  runners: Iterable<Runner<W>>;
  /** Both are undefined without a session. */
  statistics: Statistics | undefined;
  session: string | undefined;
  headroom: number;
  /** When the inventory last became fresh. */
  freshSince: number;
}

export interface Step<W extends Worker> {
  operation: "deregister" | "remove";
  runner: Runner<W>;
  reason: RetireReason;
}

export interface Plan<W extends Worker> {
  target: number | undefined;
  /** What to advertise to GitHub. */
  capacity: number;
  /** Slots in use. */
  occupied: number;
  /** Workers to create, before the rate limit and the bound on concurrency. */
  create: number;
  steps: Step<W>[];
  /** Why GitHub's list of runners is worth reading: a worker may be dead, or a registration may have no worker. */
  doubt: "workers" | "registrations" | undefined;
  /** When time alone changes the plan. */
  wakeAt: number;
}

const CATCH_UP_MS = 30_000;

function holdsSlot({ worker, operation, awaitedUntil }: Runner, now: number): boolean {
  if (!worker) return operation === "create" || now < awaitedUntil;
  return worker.phase !== "ended" || worker.retainUntil === undefined || worker.lingering === true;
}

/** Why a registered runner must go whatever the demand. `due` tells whether a time has come. */
function reasonToRetire(runner: Runner, { policy, mode }: Situation<Worker>, due: (time: number) => boolean) {
  const { worker, activity, retiring, createdAt } = runner;
  if (retiring) return retiring;
  if (activity === "done") return "job-completed";
  if (isDead(runner)) return "ended";
  if (!worker || activity === "busy") return undefined;
  if (worker.phase === "stopping") return "ended";
  if (mode === "drain") return "drain";
  if (worker.outdated) return "outdated";
  const startedAt = worker.startingSince ?? createdAt;
  if (worker.phase === "starting" && due(startedAt + policy.startTimeoutMs)) return "start-timeout";
  return due(createdAt + policy.maxIdleMs) ? "idle-too-long" : undefined;
}

/** When the worker of a deregistered runner is removed, if it has not gone by then. */
function removalTime(runner: Runner, worker: Worker, since: number, situation: Situation<Worker>): number {
  const { policy, mode, freshSince } = situation;
  if (runner.removed || worker.phase === "stopping") return Infinity;
  if (worker.phase === "ended") return mode === "drain" ? since : (worker.retainUntil ?? since);
  if (runner.activity !== "idle" || runner.retiring === "unregistered") {
    // An outage also keeps a node from reporting that it evicted the worker, which removing it would hide for good.
    return Math.max(since + policy.exitGraceMs, freshSince + Math.min(policy.exitGraceMs, CATCH_UP_MS));
  }
  const mayExit = worker.phase === "running" && runner.retiring !== "offline" && runner.retiring !== "create-failed";
  return since + (mayExit ? policy.fenceGraceMs : 0);
}

/** The spare runners to give up: those still starting first, since the others can take a job at once. */
function surplus<W extends Worker>(spare: Runner<W>[], count: number, { policy, session, now }: Situation<W>) {
  if (count <= 0) return [];
  const isReady = (runner: Runner) => Number(runner.worker?.phase === "running");
  return spare
    .filter((runner) => !runner.operation && runner.retryAt <= now)
    .filter((runner) => policy.scaleDown === "any" || (runner.session === session && isReady(runner)))
    .sort((a, b) => isReady(a) - isReady(b) || b.createdAt - a.createdAt)
    .slice(0, count);
}

/** GitHub counts the jobs of dead runners against the capacity, so they are added while a place is free. */
function advertised(places: number, placelessJobs: number, statistics: Statistics | undefined): number {
  if (!statistics) return places;
  const extra = Math.min(placelessJobs, statistics.runningJobs);
  return statistics.assignedJobs - extra < places ? places + extra : places;
}

/** What to do now. A pure function of what is known, to be acted on only while the inventory is fresh. */
export function decide<W extends Worker>(situation: Situation<W>): Plan<W> {
  const { now, policy, mode, statistics } = situation;
  let wakeAt = Infinity;
  const due = (time: number) => {
    if (time > now) wakeAt = Math.min(wakeAt, time);
    return time <= now;
  };

  const steps: Step<W>[] = [];
  const spare: Runner<W>[] = [];
  let placelessJobs = 0;
  const count = { occupied: 0, creating: 0, busy: 0, orphanedJobs: 0, registered: 0, up: 0, upAndIdle: 0 };
  for (const runner of situation.runners) {
    const { worker, operation, deregisteredAt, activity } = runner;
    due(runner.awaitedUntil);
    if (holdsSlot(runner, now)) count.occupied++;
    if (operation === "create") count.creating++;
    // GitHub counts a dead runner's job as assigned for minutes. It needs no runner, and must not get one.
    if (activity === "busy" && (isDead(runner) || deregisteredAt !== undefined)) {
      if (!due((deregisteredAt ?? Infinity) + SETTLE_MS)) count.orphanedJobs++;
      // A refused deregistration tells such a job from one whose end is merely not heard yet.
      if (deregisteredAt === undefined && runner.failures > 0 && !holdsSlot(runner, now)) placelessJobs++;
    }

    if (deregisteredAt !== undefined) {
      if (
        worker &&
        !operation &&
        due(Math.max(removalTime(runner, worker, deregisteredAt, situation), runner.retryAt))
      ) {
        steps.push({ operation: "remove", runner, reason: runner.retiring ?? "ended" });
      }
      continue;
    }

    count.registered++;
    const reason = reasonToRetire(runner, situation, due);
    if (reason) {
      if (!operation && due(runner.retryAt)) steps.push({ operation: "deregister", runner, reason });
      continue;
    }
    if (stateOf(runner) === "busy") count.busy++;
    else spare.push(runner);
    due(runner.retryAt);
    if (runner.runningSince !== undefined && due(runner.runningSince + policy.connectTimeoutMs)) {
      count.up++;
      if (activity === "idle") count.upAndIdle++;
    }
  }

  const { minRunners, maxRunners } = policy;
  const serving = count.busy + spare.length;
  const room = Math.max(0, situation.headroom - count.creating);
  const capacity = mode === "serve" ? advertised(Math.min(maxRunners, serving + room), placelessJobs, statistics) : 0;
  const plan = { capacity, occupied: count.occupied, steps, wakeAt };
  if (mode !== "serve" || !statistics) {
    // With no session, only the list tells that a job is over while its worker hangs on.
    return { ...plan, target: undefined, create: 0, doubt: mode !== "serve" && count.up > 0 ? "workers" : undefined };
  }

  const { assignedJobs, runningJobs } = statistics;
  const waiting = Math.max(0, assignedJobs - runningJobs);
  const target = Math.min(maxRunners, minRunners + assignedJobs);
  const needed = Math.min(maxRunners, minRunners + Math.max(waiting, assignedJobs - count.orphanedJobs));
  const create = Math.max(0, Math.min(needed - serving, maxRunners - count.occupied, room));

  // Statistics run ahead of messages, so some "busy" runners may be done. Those that waiting jobs need must stay.
  const wanted = Math.min(minRunners + waiting, target);
  const excess = Math.min(serving - target, spare.length - wanted);
  for (const runner of surplus(spare, excess, situation)) {
    steps.push({ operation: "deregister", runner, reason: "scale-down" });
  }

  const unseen = count.up > statistics.busyRunners + statistics.idleRunners || count.up - count.upAndIdle > runningJobs;
  const stuck = waiting > 0 && count.upAndIdle > 0;
  const strays = statistics.registeredRunners > count.registered;
  return { ...plan, target, create, doubt: unseen || stuck ? "workers" : strays ? "registrations" : undefined };
}
