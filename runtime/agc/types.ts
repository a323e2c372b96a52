import type { metrics, settings } from "../../generated/components/agc.ts";
import type { RunnerSetEvents } from "../../generated/conditions.ts";
import type { GitHub } from "../github/client.ts";
import type { RunRef } from "../github/runs.ts";
import type { Container, PodSpec } from "../kube/builtin.ts";
import type { Client } from "../kube/client.ts";
import type { KubeObject, OwnerReference } from "../kube/objects.ts";
import type { Logger } from "../process/logger.ts";
import type { Metrics } from "../process/metrics.ts";
import type { Settings } from "../process/settings.ts";
import type { Mode, Worker } from "../scaler/types.ts";

export type Protocol = "ScaleSet" | "Classic";
export type AgcMetrics = Metrics<typeof metrics>;
export type WarningReason = (typeof RunnerSetEvents)["Warning"][number];

/** What the whole process shares. Without `config.gateway` it serves a v1 gateway's RunnerGroups. */
export interface Agc {
  config: Settings<typeof settings>;
  client: Client;
  github: GitHub;
  metrics: AgcMetrics;
  log: Logger;
  /** Records a span that is over. Without a collector it does nothing. */
  trace(this: void, name: string, span: Span): void;
}

/** Times are epoch milliseconds, and `to` is now unless given. */
export interface Span {
  from: number;
  to?: number;
  fleet: string;
  pod?: string;
  run?: RunRef;
  result?: string;
  error?: unknown;
}

/** A RunnerSet or a RunnerGroup, with defaults filled in and durations in milliseconds. */
export interface Fleet {
  kind: "RunnerSet" | "RunnerGroup";
  name: string;
  /** As last seen. It outlives the stored object while the fleet drains. */
  object: KubeObject;
  /** For what is created on its behalf. */
  owner: OwnerReference;
  /** A second owner, which keeps the garbage collector off what is still in use. See `ownersOf`. */
  anchor?: OwnerReference;
  protocol: Protocol;
  runnerLabels: string[];
  /** A GitHub runner group's name or id, for `github.scaleSets.groupId`. */
  runnerGroup: string | number;
  maxListeners: number;
  minRunners: number;
  /** Infinity for a Classic fleet with neither `maxWorkers` nor tiers. */
  ceiling: number;
  tiers: { priorityClassName: string; threshold: number }[];
  rate: { perSecond: number; burst: number } | undefined;
  maxEvictionRetries: number;
  evictionRetryDelayMs: number;
  maxQuotaRetries: number;
  quotaRetryDelayMs: number;
  completedPodTtlMs: number;
  pendingPodDeadlineMs: number;
  /** 0 sets no limit. */
  maxWorkerLifetimeMs: number;
}

/** The job that a worker runs. It is stored on the pod and on its Secret, and so outlives the AGC. */
export interface JobIdentity extends RunRef {
  /** The runner that GitHub's list of the run's jobs names for it. */
  runnerName: string;
  /** The display name, or "". */
  name: string;
  workflow: string;
  /** The run's attempt. Needed where runner names are used again. */
  attempt?: number;
}

/** A worker pod, cut down to what the AGC acts on. */
export interface WorkerPod extends Worker, KubeObject {
  secretName: string;
  job: JobIdentity | undefined;
  /** It cannot be scheduled until the AGC lets it. */
  gated: boolean;
  /** When the runner's container started, if it ever did. */
  startedAt: number | undefined;
  endedAt: number | undefined;
  exitCode: number | undefined;
  /** When an eviction, a preemption or a deletion hit it before its runner had ended. */
  disruptedAt: number | undefined;
}

/** What a protocol adds to the pod that the template describes. */
export interface WorkerOrder {
  /** From `Names.workerPod`. A pod of that name that exists already is the answer. */
  name: string;
  /** Mounted at `Paths.jobPayload`, and deleted when the runner ends or the pod goes. Values are plain text. */
  secret: { name: string; data: Record<string, string> };
  job?: JobIdentity;
  /** For the pod and the Secret. A Classic pod must carry `Labels.planId`, by which its protocol is told. */
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /**
   * What the runner's container executes. It becomes PID 1, in the runner's directory, with the private authorities
   * in `SSL_CERT_FILE` and `NODE_EXTRA_CA_CERTS`. It is passed on literally: do not double `$`.
   */
  command: string[];
  /** Further changes, made before the pod is hardened. */
  shape?(this: void, spec: PodSpec, runner: Container): void;
}

/** Room for one worker, under the ceiling and the quota. */
export interface Slot {
  /**
   * Waits for `scaleUp`, then creates the Secret and the pod in its tier, trying again as `maxQuotaRetries` says.
   * It gives the slot up however it ends. `CreateRefused` means that nothing is left behind.
   */
  launch(order: WorkerOrder, signal: AbortSignal): Promise<WorkerPod>;
  /** Harmless when repeated, or after `launch`. */
  release(): void;
}

export type ReapReason = "completed_ttl" | "pending_deadline" | "drain" | "lock_lost" | "cancelled" | (string & {});

/**
 * One fleet's pods. By itself it deletes the Secret of a worker that has ended or gone, records pod latency and job
 * duration, and has the job of a disrupted or vanished worker re-run.
 */
export interface Workers {
  /** Undefined while the cache cannot be trusted. */
  current(): WorkerPod[] | undefined;
  get(name: string): WorkerPod | undefined;
  /** `now` is undefined for a pod that is gone. */
  onChange(listener: (now: WorkerPod | undefined, before: WorkerPod | undefined) => void): void;
  /** How many more slots `reserve` would give. */
  room(): number;
  reserve(): Slot | undefined;
  /** Deletes the pod, which passes SIGTERM to its runner, and then the Secret. Its job does not count as lost. */
  remove(worker: WorkerPod, reason: ReapReason): Promise<void>;
  /**
   * From now on removes pods at `completedPodTTL` (at once in a drain) and at `pendingPodDeadline`. `before` runs
   * first, and a rejection puts the removal off.
   */
  reap(before: (worker: WorkerPod, reason: ReapReason) => Promise<void>): void;
  /**
   * Has a job re-run that the protocol itself gave up on, and resolves once that is stored. Call it before
   * force-cancelling the run, with `cancelled`, so that the cancel is not taken for a person's.
   */
  lost(job: JobIdentity, options?: { cancelled?: boolean }): Promise<void>;
}

/** What the reconciler gives a protocol for one fleet. */
export interface FleetHost {
  agc: Agc;
  /** Names the fleet on each line. */
  log: Logger;
  workers: Workers;
  /** As it is now: read it afresh. */
  readonly fleet: Fleet;
  /** `serve` takes jobs. `hold` takes none, as while a template is missing. `drain` also leaves GitHub for good. */
  readonly mode: Mode;
  /** A Warning Event on the set or group. */
  warn(this: void, reason: WarningReason, message: string): void;
  /** `report` has changed. Cheap: calls are merged. */
  changed(this: void): void;
}

/** The reconciler turns it into conditions, their Events and the `active_sessions` gauge. Texts are messages. */
export interface Report {
  sessions: number;
  /** Why there is no session, where more is known than that. A RunnerGroup shows it as `NoActiveSessions`. */
  blocker?: {
    reason: "AgentProvisioningFailed" | "ListenerStartFailed" | "RunnerGroupNotFound" | "NoActiveSessions";
    message: string;
  };
  /** `Degraded`. */
  unauthorized?: string;
  /** When the present run of rate-limited calls began. `RateLimited` follows ten minutes later. */
  rateLimitedSince?: number;
  /** `RunnerVersionTooOld`. */
  versionTooOld?: string;
  /** In a drain: no session, registration or Secret of its own is left. The finalizer goes once the pods have too. */
  drained: boolean;
}

/** Obtains one fleet's jobs by one protocol. It is made once the caches are filled, and reads its host from then on. */
export interface Acquirer {
  /** The fleet or the mode may have changed. A drain can end in `serve` again. */
  update(): void;
  report(): Report;
  /** Closes every session and leaves workers and registrations as they are. It must end within 45 s. */
  stop(): Promise<void>;
}

export type StartAcquirer = (host: FleetHost) => Acquirer;
