import { backoffDelay, timerMs } from "../process/backoff.ts";
import { messageOf } from "../process/errors.ts";
import { hasCode } from "./errors.ts";
import type { Log } from "./objects.ts";

/** Nothing: done until something changes. A reconcile that throws is tried again with backoff. */
export type Outcome = { againInMs: number } | undefined | void;

export interface QueueOptions {
  name: string;
  log: Log;
  concurrency: number;
  reconcile(key: string): Promise<Outcome>;
  /** The longest wait after a failure. 30 s unless given. */
  maxBackoffMs?: number;
  /** Retries of all keys together, so that an outage does not end in a stampede. 50 unless given. */
  retriesPerSecond?: number;
}

/** Runs each added key soon, never twice at once, and once more if it is added while it runs. */
export class WorkQueue {
  readonly #options: QueueOptions;
  readonly #ready = new Set<string>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #addedWhileRunning = new Set<string>();
  readonly #timers = new Map<string, { at: number; timer: NodeJS.Timeout }>();
  readonly #failures = new Map<string, number>();
  #state: "new" | "started" | "stopped" = "new";
  #scheduled = false;
  #nextRetryAt = 0;

  constructor(options: QueueOptions) {
    this.#options = options;
  }

  /** Keys that are waiting for a worker or running. */
  get depth(): number {
    return this.#ready.size + this.#running.size;
  }

  add(key: string): void {
    if (this.#state === "stopped") return;
    (this.#running.has(key) ? this.#addedWhileRunning : this.#ready).add(key);
    this.#schedule();
  }

  /** Of several delays for one key, the shortest holds. */
  addAfter(key: string, ms: number): void {
    const delay = timerMs(ms);
    const at = performance.now() + delay;
    const pending = this.#timers.get(key);
    if (this.#state === "stopped" || (pending && pending.at <= at)) return;
    clearTimeout(pending?.timer);
    const timer = setTimeout(() => {
      this.#timers.delete(key);
      this.add(key);
    }, delay);
    this.#timers.set(key, { at, timer });
  }

  /** Keys added before this wait for it. */
  start(): void {
    if (this.#state === "new") this.#state = "started";
    this.#schedule();
  }

  /** Starts nothing more, and resolves when the running reconciles have ended. */
  async stop(): Promise<void> {
    this.#state = "stopped";
    this.#ready.clear();
    for (const { timer } of this.#timers.values()) clearTimeout(timer);
    await Promise.all(this.#running.values());
  }

  /** Work starts on a later tick, so that a batch of changes from one watch read causes one reconcile. */
  #schedule(): void {
    if (this.#scheduled || this.#state !== "started") return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      for (const key of this.#ready) {
        if (this.#running.size >= this.#options.concurrency) break;
        this.#ready.delete(key);
        this.#running.set(key, this.#run(key));
      }
    });
  }

  async #run(key: string): Promise<void> {
    // The caller marks the key as running before the reconciler can add it again.
    await Promise.resolve();
    try {
      const outcome = await this.#options.reconcile(key);
      this.#failures.delete(key);
      if (outcome) this.addAfter(key, outcome.againInMs);
    } catch (error) {
      this.#retry(key, error);
    }
    this.#running.delete(key);
    if (this.#addedWhileRunning.delete(key)) this.add(key);
    this.#schedule();
  }

  #retry(key: string, error: unknown): void {
    const { name, log, maxBackoffMs = 30_000, retriesPerSecond = 50 } = this.#options;
    const failures = (this.#failures.get(key) ?? 0) + 1;
    this.#failures.set(key, failures);
    const now = performance.now();
    this.#nextRetryAt = Math.min(Math.max(this.#nextRetryAt, now) + 1000 / retriesPerSecond, now + maxBackoffMs);
    this.addAfter(
      key,
      Math.max(backoffDelay(failures, { initialMs: 50, maxMs: maxBackoffMs }), this.#nextRetryAt - now),
    );
    // A conflict only means that the cache was a step behind.
    const routine = this.#state === "stopped" || (hasCode(error, 409) && failures < 5);
    log[routine ? "debug" : "warn"]({ queue: name, key, failures, error: messageOf(error) }, "reconcile failed");
  }
}
