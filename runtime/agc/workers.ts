import { type Pod, pods } from "../kube/builtin.ts";
import { ApiError, hasCode, tolerate } from "../kube/errors.ts";
import type { KubeObject } from "../kube/objects.ts";
import { retry, sleep, timerMs } from "../process/backoff.ts";
import { describeError } from "../process/logger.ts";
import { TokenBucket } from "../scaler/pace.ts";
import { CreateRefused } from "../scaler/types.ts";
import type { Caches } from "./caches.ts";
import { seriesOf } from "./fleet.ts";
import { JobSecrets } from "./job-secrets.ts";
import { type Blueprint, buildPod, buildSecret, revisionOf } from "./pod.ts";
import { isQuotaRefusal, QuotaRoom, SAMPLE } from "./quota.ts";
import type { Reruns } from "./reruns.ts";
import type { FleetHost, JobIdentity, ReapReason, Slot, WorkerOrder, WorkerPod, Workers } from "./types.ts";
import { type HeldPod, holdsSlot, readWorker } from "./worker-pod.ts";

export interface Surroundings {
  caches: Caches;
  reruns: Reruns;
  /** Aborts when the process has stopped serving. */
  signal: AbortSignal;
}

type Host = Omit<FleetHost, "workers"> & { readonly blueprint: Blueprint | undefined };
type Listener = Parameters<Workers["onChange"]>[0];

const CREATE_ATTEMPTS = 4;
const REAP_RETRY_MS = 5000;
/** A pod that outlasts its grace period by this much is on a node that is gone, and holds no slot. */
const NODE_LOST_MS = 60_000;
/** The bounds on how long sidecars may outlive the runner. Between them, `completedPodTTL` decides. */
const LINGER_MS = { least: 30_000, most: 300_000 };

/** An API server that has just started denies everything until it has read its roles. */
const lacksRights = (error: unknown) => hasCode(error, 403) && /User ".*" cannot \w+ resource/.test(error.message);

/** The server refused, and would again. A conflict is a race for a quota's usage. */
const isFinal = (error: unknown) =>
  error instanceof ApiError && error.code < 500 && !hasCode(error, 401, 408, 409, 429) && !lacksRights(error);

/** One fleet's pods: makes them within the ceiling and the quota, follows them, and clears them away. */
export class WorkerStore implements Workers {
  readonly secrets: JobSecrets;
  readonly quota: QuotaRoom;
  /** Why the last pod could not be created, unless a quota or an outage was the cause. */
  denial: string | undefined;
  readonly #host: Host;
  readonly #around: Surroundings;
  readonly #listeners: Listener[] = [];
  readonly #roomListeners: (() => void)[] = [];
  readonly #bucket = new TokenBucket();
  /** When each pod that is being reaped may be tried again. */
  readonly #reaping = new Map<string, number>();
  #beforeReap: Parameters<Workers["reap"]>[0] | undefined;
  #reserved = 0;
  #creating = 0;
  #probe: NodeJS.Timeout | undefined;
  #alarm: { at: number; timer: NodeJS.Timeout } | undefined;

  constructor(host: Host, around: Surroundings) {
    const { caches } = around;
    this.#host = host;
    this.#around = around;
    this.quota = new QuotaRoom(host.agc, caches.quotas, () => this.roomChanged());
    this.secrets = new JobSecrets({
      ...around,
      agc: host.agc,
      fleet: () => host.fleet,
      pod: (name) => (caches.workers.current ? this.get(name) : "unknown"),
      changed: () => host.mode === "drain" && host.changed(),
    });
  }

  /** Whether or not the cache can be trusted. */
  all(): HeldPod[] {
    return this.#around.caches.workersByOwner(this.#host.fleet.owner.uid);
  }

  current(): HeldPod[] | undefined {
    return this.#around.caches.workers.current ? this.all() : undefined;
  }

  get(name: string): HeldPod | undefined {
    return this.#around.caches.workers.get({ namespace: this.#host.agc.config.namespace, name });
  }

  onChange(listener: Listener): void {
    this.#listeners.push(listener);
  }

  /** For what no single pod's change tells: a quota has moved, or the cache can be trusted again. */
  onRoom(listener: () => void): void {
    this.#roomListeners.push(listener);
  }

  roomChanged(): void {
    for (const listener of this.#roomListeners) listener();
    this.#host.changed();
  }

  /** Takes in a change of one of its pods. */
  observe(now: HeldPod | undefined, before: HeldPod | undefined): void {
    const { agc, fleet } = this.#host;
    if (now) this.#adjust(now);
    else if (before) this.#reaping.delete(before.name);
    if (now?.startedAt !== undefined && before && before.startedAt === undefined) {
      const seconds = Math.max(0, now.startedAt - now.createdAt) / 1000;
      agc.metrics.podCreationLatency.observe({ namespace: agc.config.namespace }, seconds);
    }
    // A scale set's runner may have waited for its job, whose times come with its messages.
    if (now?.classic && now.endedAt !== undefined && now.startedAt && before && before.endedAt === undefined) {
      agc.metrics.jobDuration.observe(seriesOf(fleet), (now.endedAt - now.startedAt) / 1000);
      agc.trace("job", { from: now.startedAt, to: now.endedAt, fleet: fleet.name, run: now.job, pod: now.name });
    }
    this.secrets.observe(now, before);
    for (const listener of this.#listeners) listener(now, before);
    if (this.#beforeReap || now?.deadline) this.#wake(Date.now());
  }

  /** The fleet, its blueprint or the mode has changed. */
  update(): void {
    this.denial = undefined;
    for (const worker of this.all()) this.#adjust(worker);
    this.#wake(Date.now());
  }

  occupied(): number {
    return this.all().filter(holdsSlot).length;
  }

  /** How many more pods the quotas would admit. */
  headroom(): number {
    const { blueprint } = this.#host;
    if (!blueprint) return 0;
    return this.#around.caches.quotas.size > 0
      ? (this.quota.left(blueprint, this.occupied())?.pods ?? Infinity)
      : Infinity;
  }

  room(): number {
    // A claim cannot be given back, so none is made for a pod that would be denied.
    if (!this.#around.caches.workers.current || this.denial) return 0;
    return Math.max(0, Math.min(this.#host.fleet.ceiling - this.occupied(), this.headroom()) - this.#reserved);
  }

  reserve(): Slot | undefined {
    if (this.room() === 0) return undefined;
    this.#reserved++;
    let held = true;
    const release = () => {
      if (held) this.#reserved--;
      held = false;
    };
    return { release, launch: (order, signal) => this.#launch(order, signal).finally(release) };
  }

  /** One try at the Secret and then the pod, with no regard to the ceiling. */
  async create(order: WorkerOrder, occupied: number, signal: AbortSignal): Promise<HeldPod> {
    const { agc, blueprint, fleet } = this.#host;
    if (!blueprint) throw new Error("the template or the route is not resolved");
    const from = Date.now();
    const onError = (error: unknown, failures: number) => {
      if (isFinal(error) || failures >= CREATE_ATTEMPTS) throw error;
    };
    const again = { initialMs: 50, maxMs: 1000, signal, onError };
    let sent = false;
    try {
      await retry(() => this.secrets.create(order.name, buildSecret(blueprint, order), signal), again);
      sent = true;
      const pod = await retry(() => this.#createPod(buildPod(blueprint, order, occupied), signal), again);
      this.#around.caches.workers.record(pod);
      if (this.denial) this.#setDenial(undefined);
      agc.trace("create worker", { from, fleet: fleet.name, pod: order.name, run: order.job });
      return this.get(order.name) ?? readWorker(pod);
    } catch (error) {
      agc.trace("create worker", { from, fleet: fleet.name, pod: order.name, run: order.job, error });
      if (sent && !isFinal(error)) this.secrets.doubt(order.name);
      else void this.secrets.close(order.name);
      if (!isFinal(error)) throw error;
      if (isQuotaRefusal(error)) this.quota.refused(error, fleet.quotaRetryDelayMs);
      else this.#setDenial(describeError(error));
      throw new CreateRefused(describeError(error), { cause: error });
    }
  }

  /** Counts the nth refusal in a row by a quota. Gives false when it is the one that spends `maxQuotaRetries`. */
  countQuotaRefusal(nth: number, error: unknown): boolean {
    const { agc, fleet, warn } = this.#host;
    if (nth !== fleet.maxQuotaRetries + 1) {
      agc.metrics.quotaRetries.inc(seriesOf(fleet));
      return true;
    }
    agc.metrics.quotaRetriesExhausted.inc(seriesOf(fleet));
    warn("QuotaRetriesExhausted", `a worker pod was refused ${nth} times: ${describeError(error)}`);
    return false;
  }

  async remove(worker: WorkerPod & Partial<HeldPod>, reason: ReapReason): Promise<void> {
    const { agc, fleet, warn } = this.#host;
    // The Secret goes first: a pod that is deleted while its Secret exists has lost its job.
    await this.secrets.close(worker.name);
    const { uid, deletionTimestamp } = worker.metadata;
    const deleted = await agc.client.delete(pods, worker.metadata, { uid }).catch(tolerate(409));
    if (!deleted || deletionTimestamp) return;
    agc.metrics.workerPodsReaped.inc({ ...seriesOf(fleet), reason });
    if (reason !== "pending_deadline") return;
    const why = worker.unschedulable || worker.waiting;
    warn("WorkerPodStuckPending", `pod ${worker.name} did not start within pendingPodDeadline${why ? `: ${why}` : ""}`);
  }

  reap(before: Parameters<Workers["reap"]>[0]): void {
    this.#beforeReap = before;
    this.#wake(Date.now());
  }

  lost(job: JobIdentity, options?: { cancelled?: boolean }): Promise<void> {
    return this.#around.reruns.lost(this.#host.fleet, job, options);
  }

  /** Takes over what an earlier process left. */
  adopt(jobSecrets: KubeObject[]): void {
    this.update();
    this.secrets.adopt(jobSecrets);
  }

  stop(): void {
    clearTimeout(this.#alarm?.timer);
    clearTimeout(this.#probe);
    this.denial = this.#beforeReap = undefined;
  }

  async #launch(order: WorkerOrder, signal: AbortSignal): Promise<WorkerPod> {
    const existing = this.get(order.name);
    if (existing) return existing;
    await this.#pace(signal);
    for (let refusals = 1; ; refusals++) {
      signal.throwIfAborted();
      const occupied = this.occupied() + this.#creating++;
      try {
        const worker = await this.create(order, occupied, signal).finally(() => this.#creating--);
        // Only now, so that a Secret whose pod never existed does not pass for a lost job.
        if (order.job) await this.secrets.stamp(order.name, order.job).catch(() => {});
        return worker;
      } catch (error) {
        const byQuota = error instanceof CreateRefused && isQuotaRefusal(error.cause);
        if (!byQuota || !this.countQuotaRefusal(refusals, error)) throw error;
        await sleep(this.#host.fleet.quotaRetryDelayMs, signal);
      }
    }
  }

  async #pace(signal: AbortSignal): Promise<void> {
    for (let waits = 0; !signal.aborted; waits++) {
      const { agc, fleet } = this.#host;
      const { granted, nextAt } = this.#bucket.take(1, fleet.rate, Date.now());
      if (granted > 0) return;
      if (waits === 0) agc.metrics.workerScaleUpThrottled.inc(seriesOf(fleet));
      await sleep(nextAt - Date.now(), signal);
    }
  }

  async #createPod(pod: Pod, signal: AbortSignal): Promise<Pod> {
    const { client } = this.#host.agc;
    return client.create(pods, pod, { signal }).catch(async (error: unknown) => {
      const made = hasCode(error, 409) && error.reason === "AlreadyExists" && (await client.get(pods, pod.metadata));
      if (!made) throw error;
      return made;
    });
  }

  #setDenial(message: string | undefined): void {
    this.denial = message?.replace(/^pods? "[^"]*" /i, "a worker pod ");
    this.#host.changed();
    this.#probeLater();
  }

  /** Without a job no pod is tried, so dry runs tell when a denial is over. */
  #probeLater(): void {
    const { client, config } = this.#host.agc;
    const probe = async () => {
      const { blueprint } = this.#host;
      if (!blueprint || !this.denial) return;
      const pod = buildPod(blueprint, SAMPLE, this.occupied());
      // Quotas are checked last.
      const admitted = await client.create(pods, pod, { dryRun: true }).then(() => true, isQuotaRefusal);
      if (admitted) this.#setDenial(undefined);
      else this.#probeLater();
    };
    clearTimeout(this.#probe);
    if (!this.denial || this.#host.fleet.protocol !== "Classic") return;
    this.#probe = setTimeout(() => void probe(), config.maxBackoff).unref();
  }

  /** Sets what depends on the fleet and on the time. */
  #adjust(worker: HeldPod): void {
    const { blueprint } = this.#host;
    worker.outdated = blueprint !== undefined && worker.revision !== revisionOf(blueprint);
    if (Date.now() >= (worker.deadline ?? Infinity) + NODE_LOST_MS) {
      Object.assign(worker, { phase: "ended", lingering: false, endedAt: worker.endedAt ?? worker.deadline });
    }
    if (worker.endedAt === undefined) return;
    const ttl = this.#host.fleet.completedPodTtlMs;
    worker.retainUntil =
      worker.endedAt + (worker.lingering ? Math.min(Math.max(ttl, LINGER_MS.least), LINGER_MS.most) : ttl);
  }

  #wake(at: number): void {
    if (at === Infinity || (this.#alarm && this.#alarm.at <= at)) return;
    clearTimeout(this.#alarm?.timer);
    this.#alarm = { at, timer: setTimeout(() => this.#tend(), timerMs(at - Date.now())).unref() };
  }

  #tend(): void {
    this.#alarm = undefined;
    const now = Date.now();
    let next = this.#around.caches.workers.current ? Infinity : now + 1000;
    const due = (time: number) => {
      if (time > now) next = Math.min(next, time);
      return time <= now;
    };
    for (const worker of this.current() ?? []) {
      if (worker.deadline !== undefined) {
        if (holdsSlot(worker) && due(worker.deadline + NODE_LOST_MS)) this.observe(worker, { ...worker });
        continue;
      }
      const reason = this.#beforeReap && this.#reasonToReap(worker, due);
      if (reason && due(this.#reaping.get(worker.name) ?? 0)) void this.#reapOne(worker, reason);
    }
    this.#wake(next);
  }

  #reasonToReap(worker: HeldPod, due: (time: number) => boolean): ReapReason | undefined {
    const { fleet, mode } = this.#host;
    if (worker.phase === "starting" && due(worker.createdAt + fleet.pendingPodDeadlineMs)) return "pending_deadline";
    if (worker.phase !== "ended") return undefined;
    return mode === "drain" ? "drain" : due(worker.retainUntil ?? 0) ? "completed_ttl" : undefined;
  }

  async #reapOne(worker: HeldPod, reason: ReapReason): Promise<void> {
    this.#reaping.set(worker.name, Infinity);
    try {
      await this.#beforeReap?.(worker, reason);
      await this.remove(worker, reason);
    } catch (err) {
      this.#host.log.warn({ err, pod: worker.name }, "could not remove a worker");
      if (this.get(worker.name)) this.#reaping.set(worker.name, Date.now() + REAP_RETRY_MS);
      this.#wake(Date.now() + REAP_RETRY_MS);
    }
  }
}
