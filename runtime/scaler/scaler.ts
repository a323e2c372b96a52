import { setMaxListeners } from "node:events";
import type { GitHub } from "../github/client.ts";
import type { JobMessage } from "../github/messages.ts";
import { orAbort } from "../github/retry.ts";
import type { Session } from "../github/session.ts";
import { retry, sleep, timerMs } from "../process/backoff.ts";
import type { Logger } from "../process/logger.ts";
import { audit } from "./audit.ts";
import { decide, type Plan } from "./decide.ts";
import { Inventory } from "./inventory.ts";
import { Listener } from "./listener.ts";
import { Operations } from "./operations.ts";
import { Cooldown, TokenBucket } from "./pace.ts";
import { Roster, type Runner, stateOf } from "./roster.ts";
import type { Backend, Mode, Policy, RunnerSummary, ScalerEvent, ScalerStatus, SessionRef, Worker } from "./types.ts";
import { DEFAULT_POLICY } from "./types.ts";

export interface ScalerOptions<W extends Worker> {
  github: Pick<GitHub, "scaleSets" | "runners">;
  /** Asked before each session, so a deleted set comes back. Usually `github.scaleSets.ensure`. */
  findScaleSet(this: void, signal: AbortSignal): Promise<{ id: number }>;
  /** Names this process to GitHub. */
  owner: string;
  backend: Backend<W>;
  policy: Partial<Policy>;
  mode?: Mode;
  /** A dead predecessor's session. Closing it saves the 90 s that it takes to lapse. */
  abandonedSession?: SessionRef;
  /** Already open, by a caller that would rather exit than retry. */
  firstSession?: Session;
  log: Logger;
  /**
   * Every job message, at least once, with the worker it names. The message stays at GitHub until the promise
   * resolves, so what is stored here survives a crash. A rejection is retried a few times.
   */
  onJob?(this: void, job: JobMessage, worker: W | undefined): void | Promise<void>;
  onEvent?(this: void, event: ScalerEvent<W>): void;
  /** After each decision, changed or not. */
  onStatus?(this: void, status: ScalerStatus): void;
}

const JOB_HOOK_ATTEMPTS = 5;
/** Stray registrations do little harm and may be someone else's, so they are looked for less often. */
const STRAY_AUDIT_FACTOR = 10;

/** Turns one scale set's demand into workers. It starts when made, and keeps no timer while there is nothing to do. */
export class Scaler<W extends Worker> {
  readonly #options: ScalerOptions<W>;
  readonly #roster = new Roster<W>();
  readonly #inventory: Inventory<W>;
  readonly #operations: Operations<W>;
  readonly #listener: Listener;
  readonly #bucket = new TokenBucket();
  /** Slows down the replacement of workers that die before any job. */
  readonly #crashes = new Cooldown();
  readonly #halt = new AbortController();
  #policy: Policy;
  #mode: Mode = "hold";
  #plan: Pick<Plan<W>, "target" | "capacity"> = { target: undefined, capacity: 0 };
  #listening = { stop: new AbortController(), done: Promise.resolve() };
  #waiters: { met: () => boolean; resolve: () => void }[] = [];
  #audit = { running: false, startedAt: -Infinity };
  #timer: NodeJS.Timeout | undefined;
  #freshSince: number | undefined;
  #woken = false;
  #throttled = false;
  #stopping = false;

  constructor(options: ScalerOptions<W>) {
    this.#options = options;
    this.#policy = { ...DEFAULT_POLICY, ...options.policy };
    const { github, backend, owner, findScaleSet } = options;
    const { signal } = this.#halt;
    setMaxListeners(0, signal);
    const shared = { roster: this.#roster, scaleSets: github.scaleSets, policy: () => this.#policy };
    const wake = () => this.wake();

    this.#inventory = new Inventory({
      ...shared,
      source: backend.inventory,
      died: (runners) => this.#noteCrashes(runners),
      listed: wake,
      failed: (error) => {
        this.#emit({ type: "failed", operation: "list", error });
        wake();
      },
    });
    const emit = (event: ScalerEvent<W>) => this.#emit(event);
    this.#operations = new Operations({ ...shared, backend, inventory: this.#inventory, signal, emit, settled: wake });
    this.#listener = new Listener(
      {
        ...shared,
        owner,
        findScaleSet,
        ready: (stop) =>
          orAbort(
            this.#when(() => this.#inventory.fresh),
            stop,
          ),
        hasRunners: () => this.#roster.runners.size > 0,
        hear: (jobs) => this.#hear(jobs),
        changed: wake,
        failed: (operation, error) => emit({ type: "failed", operation, error }),
      },
      options.abandonedSession,
      options.firstSession,
    );
    void this.#inventory.run(signal);
    this.setMode(options.mode ?? "serve");
  }

  /** Decides again soon. Any number of calls make one decision. Name the worker if its watch event is the cause. */
  wake(seenWorker?: string): void {
    const runner = seenWorker === undefined ? undefined : this.#roster.runners.get(seenWorker);
    if (runner) runner.seen = true;
    if (this.#woken || this.#stopping) return;
    this.#woken = true;
    setImmediate(() => {
      this.#woken = false;
      if (!this.#stopping) this.#step();
    });
  }

  setPolicy(changes: Partial<Policy>): void {
    this.#policy = { ...this.#policy, ...changes };
    this.wake();
  }

  setMode(mode: Mode): void {
    if (mode === "serve" && this.#mode !== "serve" && !this.#stopping) {
      const stop = new AbortController();
      this.#listening = { stop, done: this.#listening.done.then(() => this.#listener.run(stop.signal)) };
    }
    if (mode !== "serve") this.#listening.stop.abort();
    this.#mode = mode;
    this.wake();
  }

  /** Resolves once no worker or registration is left, which `drain` mode brings about. */
  empty(): Promise<void> {
    return this.#when(() => this.#inventory.fresh && this.#roster.runners.size === 0 && !this.#listener.session);
  }

  /**
   * Closes the session and leaves every worker as it is. Operations in flight get `graceMs` to finish, then as long
   * again to obey their abort signal. False means that something is wedged.
   */
  async stop(graceMs = 10_000): Promise<boolean> {
    this.#stopping = true;
    clearTimeout(this.#timer);
    this.#listening.stop.abort();
    const finished = new AbortController();
    void Promise.all([this.#listening.done, ...this.#operations.inFlight]).then(() => finished.abort());
    await sleep(graceMs, finished.signal);
    this.#halt.abort(new Error("the scaler has stopped"));
    await sleep(graceMs, finished.signal);
    return finished.signal.aborted;
  }

  status(): ScalerStatus {
    const { session, statistics, failure } = this.#listener;
    const { count, error } = this.#operations.createCooldown;
    const runners = { provisioning: 0, ready: 0, busy: 0, terminal: 0 };
    for (const runner of this.#roster.runners.values()) {
      if (runner.worker || runner.operation === "create") runners[stateOf(runner)]++;
    }
    const createFailure = count > 0 ? { count, error } : undefined;
    return {
      session,
      statistics,
      failure,
      inventoryFresh: this.#inventory.fresh,
      ...this.#plan,
      runners,
      createFailure,
    };
  }

  runners(): RunnerSummary<W>[] {
    return Array.from(this.#roster.runners.values(), (runner) => {
      const { name, worker, job, retiring } = runner;
      return { name, state: stateOf(runner), worker, job, retiring };
    });
  }

  #step(): void {
    clearTimeout(this.#timer);
    this.#inventory.update();
    const now = Date.now();
    this.#freshSince = this.#inventory.fresh ? (this.#freshSince ?? now) : undefined;
    if (this.#freshSince !== undefined) {
      const plan = decide({
        now,
        freshSince: this.#freshSince,
        policy: this.#policy,
        mode: this.#mode,
        runners: this.#roster.runners.values(),
        statistics: this.#listener.statistics,
        session: this.#listener.session?.id,
        headroom: this.#options.backend.headroom?.() ?? Infinity,
      });
      this.#plan = { target: plan.target, capacity: plan.capacity };
      this.#listener.advertise(plan.capacity);
      const wakeAt = Math.min(plan.wakeAt, this.#act(plan, now), this.#auditIfDue(plan, now));
      if (wakeAt < Infinity) this.#timer = setTimeout(() => this.wake(), timerMs(wakeAt - now));
    }
    const waiters = this.#waiters;
    this.#waiters = [];
    for (const waiter of waiters) {
      if (waiter.met()) waiter.resolve();
      else this.#waiters.push(waiter);
    }
    this.#options.onStatus?.(this.status());
  }

  /** Starts what fits. Gives the time at which a creation that was held back may go. */
  #act(plan: Plan<W>, now: number): number {
    const { concurrency, rate } = this.#policy;
    const operations = this.#operations;
    const { session } = this.#listener;
    const pausedUntil = Math.max(operations.createCooldown.until, this.#crashes.count > 1 ? this.#crashes.until : 0);
    const wanted = now < pausedUntil ? 0 : plan.create;

    // Clearing away comes first because it frees slots, but it leaves half of the operations to waiting jobs.
    const clearing = operations.inFlight.size - operations.creating;
    const share = concurrency - Math.min(wanted, Math.floor(concurrency / 2)) - clearing;
    const steps = plan.steps.slice(0, Math.max(0, Math.min(share, concurrency - operations.inFlight.size)));
    for (const step of steps) operations.perform(step);

    if (plan.create === 0 || !session) this.#throttled = false;
    if (plan.create === 0 || !session) return Infinity;
    if (wanted === 0) return pausedUntil;
    const free = Math.max(0, Math.min(wanted, concurrency - operations.inFlight.size));
    const { granted, nextAt } = this.#bucket.take(free, rate, now);
    for (let i = 0; i < granted; i++) operations.create(session, plan.occupied + i);
    if (granted === free) return Infinity;
    if (!this.#throttled) this.#emit({ type: "throttled" });
    this.#throttled = true;
    return nextAt;
  }

  #auditIfDue({ doubt }: Plan<W>, now: number): number {
    if (!doubt || this.#audit.running) return Infinity;
    const policy = this.#policy;
    const dueAt = this.#audit.startedAt + policy.auditIntervalMs * (doubt === "workers" ? 1 : STRAY_AUDIT_FACTOR);
    if (now < dueAt) return dueAt;
    this.#audit = { running: true, startedAt: now };
    const { github, backend } = this.#options;
    const { signal } = this.#halt;
    const scaleSetId = this.#listener.session?.scaleSetId;
    void audit({ github, roster: this.#roster, policy, scaleSetId, ownsName: (name) => backend.ownsName(name), signal })
      .catch((error: unknown) => {
        if (!signal.aborted) this.#emit({ type: "failed", operation: "audit", error });
      })
      .finally(() => {
        this.#audit.running = false;
        this.wake();
      });
    return Infinity;
  }

  async #hear(jobs: JobMessage[]): Promise<void> {
    const now = Date.now();
    for (const job of jobs) this.#roster.hear(job, now);
    if (jobs.some((job) => job.type === "JobStarted")) this.#crashes.succeed(now);
    const { onJob } = this.#options;
    if (!onJob) return;
    const onError = (error: unknown, failures: number) => {
      this.#emit({ type: "failed", operation: "job", error });
      if (failures >= JOB_HOOK_ATTEMPTS) throw error;
    };
    const options = { ...this.#policy.retry, signal: this.#halt.signal, onError };
    await Promise.allSettled(
      jobs.map((job) => retry(async () => onJob(job, this.#roster.runners.get(job.runnerName)?.worker), options)),
    );
  }

  #noteCrashes(runners: Runner<W>[]): void {
    const now = Date.now();
    for (const { createdAt } of runners) {
      // One that lived long was healthy, and says nothing about its replacement.
      if (now - createdAt > this.#policy.connectTimeoutMs) continue;
      this.#crashes.fail(createdAt, now, this.#policy.retry);
    }
  }

  #when(met: () => boolean): Promise<void> {
    this.wake();
    return new Promise((resolve) => this.#waiters.push({ met, resolve }));
  }

  #emit(event: ScalerEvent<W>): void {
    const { log, onEvent } = this.#options;
    if (event.type === "failed") log.warn({ err: event.error, runner: event.name }, `${event.operation} failed`);
    else if (event.type === "created") log.info({ runner: event.worker.name }, "created a worker");
    else if (event.type === "retired") log.debug({ runner: event.name, reason: event.reason }, "deregistered a runner");
    else if (event.type === "removed")
      log.info({ runner: event.worker.name, reason: event.reason }, "removed a worker");
    onEvent?.(event);
  }
}
