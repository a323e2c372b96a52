import type { JobMessage } from "../github/messages.ts";
import type { RetireReason, RunnerState, Worker } from "./types.ts";

/** All that is known of one runner, from its backend and from GitHub. */
export interface Runner<W extends Worker = Worker> {
  readonly name: string;
  readonly createdAt: number;
  /** The session that it was created under. Only that session has seen all its jobs. */
  readonly session?: string;
  worker?: W;
  runningSince?: number;
  id?: number;
  /** When its registration was known to be gone. Until then one may exist. */
  deregisteredAt?: number;
  activity: "idle" | "busy" | "done";
  /** When `activity` was last learnt. */
  activityAt: number;
  job?: JobMessage;
  retiring?: RetireReason;
  operation?: "create" | "deregister" | "remove";
  /** The backend has taken the order to remove it. */
  removed?: boolean;
  /** Until then its worker may exist without showing in the inventory. */
  awaitedUntil: number;
  /** A watch has reported its worker, so its absence from now on is real. */
  seen?: boolean;
  failures: number;
  retryAt: number;
  /** Orders its last operation against listings. */
  changedAt: number;
}

/** How long a job may stay in GitHub's statistics after its runner has gone. */
export const SETTLE_MS = 5000;

export function isDead({ worker, operation }: Runner): boolean {
  return worker ? worker.phase === "ended" : operation !== "create";
}

export function stateOf(runner: Runner): RunnerState {
  if (isDead(runner) || runner.retiring || runner.activity === "done") return "terminal";
  if (runner.activity === "busy") return "busy";
  if (runner.worker?.phase === "stopping") return "terminal";
  return runner.worker?.phase === "running" ? "ready" : "provisioning";
}

/** The runners of one scale set, and how news changes them. It does no I/O and reads no clock. */
export class Roster<W extends Worker> {
  readonly runners = new Map<string, Runner<W>>();
  #sequence = 0;

  /** Taken when a listing begins. */
  mark(): number {
    return ++this.#sequence;
  }

  add(name: string, createdAt: number, session?: string): Runner<W> {
    const runner: Runner<W> = {
      name,
      createdAt,
      session,
      activity: "idle",
      activityAt: 0,
      awaitedUntil: 0,
      failures: 0,
      retryAt: 0,
      changedAt: 0,
    };
    this.runners.set(name, runner);
    return runner;
  }

  /** Takes in a listing begun at `mark`. Gives the runners that have just died with no sign of a job. */
  observe(workers: Iterable<W>, mark: number, now: number): Runner<W>[] {
    const listed = new Map<string, W>();
    for (const worker of workers) {
      listed.set(worker.name, worker);
      if (!this.runners.has(worker.name)) this.add(worker.name, worker.createdAt);
    }
    const stillborn: Runner<W>[] = [];
    for (const runner of this.runners.values()) {
      // A listing may show any step of an operation that it overlapped: a VM that is starting looks stopped.
      if (runner.operation === "create" || runner.operation === "remove" || runner.changedAt > mark) continue;
      const worker = listed.get(runner.name);
      if (!worker && !runner.seen && now < runner.awaitedUntil) continue;

      const wasAlive = !isDead(runner);
      runner.awaitedUntil = 0;
      runner.worker = worker;
      runner.id ??= worker?.runnerId;
      if (worker?.phase === "running") runner.runningSince ??= now;
      if (worker?.jobCompleted && runner.activityAt === 0) this.#setActivity(runner, "done", now);
      if (wasAlive && isDead(runner) && runner.activity === "idle" && !runner.retiring) stillborn.push(runner);

      const settled = now >= (runner.deregisteredAt ?? Infinity) + (runner.activity === "busy" ? SETTLE_MS : 0);
      if (!worker && !runner.operation && settled) this.runners.delete(runner.name);
    }
    return stillborn;
  }

  /** Messages can be replayed, so applying one twice changes nothing. */
  hear(job: JobMessage, now: number): void {
    const runner = this.runners.get(job.runnerName);
    if (!runner) return;
    if (job.type === "JobStarted") {
      if (runner.activity === "done" && runner.job?.jobId === job.jobId) return;
      runner.job = job;
      this.#markBusy(runner, now);
    } else if (job.type === "JobCompleted") {
      if (runner.activity === "busy" && runner.job && runner.job.jobId !== job.jobId) return;
      runner.job ??= job;
      runner.retryAt = 0;
      this.#setActivity(runner, "done", now);
    }
  }

  /** GitHub would not deregister it, because it has a job. */
  refused(runner: Runner<W>, now: number): void {
    // Right after JobCompleted GitHub may not have let go yet. If it took another job, a JobStarted will say so.
    if (runner.activity === "done") runner.retiring = undefined;
    else this.#markBusy(runner, now);
  }

  /** GitHub's list shows it connected and without a job. */
  seenIdle(runner: Runner<W>, now: number): void {
    runner.job = undefined;
    this.#setActivity(runner, "idle", now);
  }

  #markBusy(runner: Runner<W>, now: number): void {
    if (runner.deregisteredAt === undefined) runner.retiring = undefined;
    this.#setActivity(runner, "busy", now);
  }

  #setActivity(runner: Runner<W>, activity: Runner["activity"], now: number): void {
    runner.activity = activity;
    runner.activityAt = now;
  }
}
