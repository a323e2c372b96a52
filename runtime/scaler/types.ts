import type { JobMessage, Statistics } from "../github/messages.ts";
import type { JitConfig } from "../github/scale-sets.ts";
import type { Backoff } from "../process/backoff.ts";

/** A pod or VM as its backend sees it. It knows nothing of jobs: only GitHub can say who is busy. */
export interface Worker {
  /** Also the name of its runner at GitHub. */
  name: string;
  /**
   * - `starting`: the runner process is not up yet.
   * - `running`: it is, which does not prove that it reached GitHub.
   * - `stopping`: being deleted. It holds its slot, and may still finish a job.
   * - `ended`: the runner process is over, however that came.
   */
  phase: "starting" | "running" | "stopping" | "ended";
  createdAt: number;
  /** When the start timeout began, if not at creation. */
  startingSince?: number;
  /** Store it with the worker. Without it the registration is looked up by name. */
  runnerId?: number;
  /** Keeps an ended worker until then, holding no slot. Without it, it is removed at once and holds one till gone. */
  retainUntil?: number;
  /** The runner has ended, but something beside it still runs, so it holds its slot even while it is retained. */
  lingering?: boolean;
  /** A new worker would be built differently, so this one is replaced unless it has a job. */
  outdated?: boolean;
  /** Set it if `onJob` stamps completion on the worker, so that a restarted scaler knows. */
  jobCompleted?: boolean;
}

/** A cache that is cheap to read. Call `Scaler.wake` whenever it changes. */
export interface WatchedInventory<W> {
  /** Undefined while the cache cannot be trusted. */
  current(): Iterable<W> | undefined;
  /** How long a created worker may be missing from `current` before it counts as gone. */
  lagMs: number;
}

/** A consistent listing: it shows the outcome of every operation that ended before it began. */
export interface PolledInventory<W> {
  list(signal: AbortSignal): Promise<W[]>;
  intervalMs: number;
}

export interface Launch {
  name: string;
  /** How many workers hold a slot beside this one, those being created included. */
  occupied: number;
  /** Registers the runner. Call it once, as late as possible. The scaler removes the registration if `create` fails. */
  register(this: void): Promise<JitConfig>;
  signal: AbortSignal;
}

export interface Backend<W extends Worker> {
  inventory: WatchedInventory<W> | PolledInventory<W>;
  /** A new name that was never used. */
  newName(): string;
  /** True for the names that `newName` gives, in this process or an earlier one. Only those are ever swept. */
  ownsName(name: string): boolean;
  create(launch: Launch): Promise<W>;
  /** Called only once the registration is gone. Gives the worker if it lingers, or undefined if it is gone. */
  remove(worker: W, reason: RetireReason, signal: AbortSignal): Promise<W | undefined>;
  /** How many more workers would be accepted now, if something such as a quota limits that. Read at each decision. */
  headroom?(): number;
}

/** Thrown by `create` when it is certain that no worker was made, which frees the slot at once. */
export class CreateRefused extends Error {
  readonly retryAfterMs: number | undefined;

  constructor(message: string, options: { retryAfterMs?: number; cause?: unknown } = {}) {
    super(message, options);
    this.retryAfterMs = options.retryAfterMs;
  }
}

export type RetireReason =
  /** GitHub said that its job is over. */
  | "job-completed"
  /** It ended, or something else deleted it. */
  | "ended"
  | "scale-down"
  | "drain"
  | "idle-too-long"
  | "outdated"
  | "start-timeout"
  /** It runs, but is not connected to GitHub. */
  | "offline"
  /** It runs, but GitHub no longer knows it. */
  | "unregistered"
  | "create-failed";

export interface Policy {
  minRunners: number;
  maxRunners: number;
  /** A token bucket for creations. */
  rate: { perSecond: number; burst: number } | undefined;
  /** Creations, deregistrations and removals in flight together. */
  concurrency: number;
  /** `known-idle` spares workers that are still starting, or that predate the current session. */
  scaleDown: "any" | "known-idle";
  /** From creation to `running`. */
  startTimeoutMs: number;
  /** From `running` to being connected to GitHub. */
  connectTimeoutMs: number;
  /** An idle worker of this age is replaced. */
  maxIdleMs: number;
  /** How long a deregistered idle worker gets to end by itself. */
  fenceGraceMs: number;
  /** How long a worker gets to end by itself after its job. */
  exitGraceMs: number;
  /** The least time between two comparisons with GitHub's list of runners. */
  auditIntervalMs: number;
  operationTimeoutMs: number;
  /** Ends each poll early. 0 leaves it to GitHub. */
  pollTimeoutMs: number;
  retry: Backoff;
}

export const DEFAULT_POLICY: Policy = {
  minRunners: 0,
  maxRunners: 1,
  rate: undefined,
  concurrency: 64,
  scaleDown: "any",
  startTimeoutMs: 600_000,
  connectTimeoutMs: 180_000,
  maxIdleMs: Infinity,
  fenceGraceMs: 0,
  exitGraceMs: 300_000,
  auditIntervalMs: 60_000,
  operationTimeoutMs: 300_000,
  pollTimeoutMs: 0,
  retry: { initialMs: 1000, maxMs: 30_000 },
};

/**
 * - `serve`: hold the session and follow demand.
 * - `hold`: no session and no new workers. Finished and dead ones are still cleared away.
 * - `drain`: as `hold`, and every worker goes as soon as it has no job.
 */
export type Mode = "serve" | "hold" | "drain";

export type Operation =
  "session" | "poll" | "acknowledge" | "acquire" | "list" | "create" | "deregister" | "remove" | "audit" | "job";

export type ScalerEvent<W> =
  | { type: "created"; worker: W; durationMs: number }
  /** Its registration is gone, so it gets no job. */
  | { type: "retired"; name: string; reason: RetireReason }
  | { type: "removed"; worker: W; reason: RetireReason }
  /** Creations have begun to wait for the rate limit. */
  | { type: "throttled" }
  | { type: "failed"; operation: Operation; error: unknown; name?: string };

export type RunnerState = "provisioning" | "ready" | "busy" | "terminal";

export interface RunnerSummary<W> {
  name: string;
  state: RunnerState;
  worker: W | undefined;
  /** The JobStarted that this process saw for it. */
  job: JobMessage | undefined;
  retiring: RetireReason | undefined;
}

export interface SessionRef {
  scaleSetId: number;
  id: string;
}

export interface Connection {
  session: SessionRef | undefined;
  statistics: Statistics | undefined;
  /** Why the session cannot be opened or polled, and since when it has failed in that way. */
  failure: { error: unknown; since: number } | undefined;
}

export interface ScalerStatus extends Connection {
  inventoryFresh: boolean;
  /** Undefined without a session. */
  target: number | undefined;
  /** As advertised to GitHub. */
  capacity: number;
  runners: Record<RunnerState, number>;
  /** Creations that failed in a row, and the last error. */
  createFailure: { error: unknown; count: number } | undefined;
}
