import { hasCode } from "../../kube/errors.ts";
import { sleep } from "../../process/backoff.ts";
import { describeError } from "../../process/logger.ts";
import type { Slot, WorkerPod } from "../types.ts";
import { type Claim, Claims } from "./claims.ts";
import { Bell, type Context, persist } from "./context.ts";
import { completeDelivery, completeDuplicate, Job } from "./job.ts";
import { podNameOf } from "./order.ts";
import type { RunnerConfig } from "./wire/jit-config.ts";
import type { Delivery } from "./wire/messages.ts";
import type { AcquiredJob } from "./wire/run-service.ts";

/** What keeps a runner that has acquired a job from being registered anew. */
export interface Engagement {
  /** Resolves once GitHub has let go of the runner, or the AGC stops. */
  over: Promise<void>;
  /** Absent when the job runs under another runner's name. */
  job?: Job;
}

/** When a delivery came, and the room that was reserved for it. One that is resumed has neither. */
interface Offer {
  at: number;
  slot: Slot;
}

/** A fleet's claimed jobs. */
export class Jobs {
  readonly #context: Context;
  readonly #claims: Claims;
  /** By pod name, until the claim is deleted. */
  readonly #jobs = new Map<string, Job>();
  readonly #bell = new Bell();
  #checking = false;

  constructor(context: Context) {
    this.#context = context;
    this.#claims = new Claims(context.host);
  }

  get isEmpty(): boolean {
    return this.#jobs.size === 0;
  }

  /** Takes up the claims of an earlier AGC. No pod is reaped before its job's end is stored. */
  resume(claims: Claim[]): void {
    const { workers } = this.#context.host;
    for (const claim of claims) this.#add(claim);
    workers.onChange((now, before) => {
      this.#jobs.get((now ?? before)?.name ?? "")?.podChanged(now);
      this.#removeIfStray(now);
    });
    for (const pod of workers.current() ?? []) this.#removeIfStray(pod);
    workers.reap(async ({ name }, reason) => {
      const job = this.#jobs.get(name);
      if (!job || job.claim.ending) return;
      if (reason === "pending_deadline") job.overdue();
      await job.whenEnded(this.#context.tuning.stopMs);
    });
  }

  /** The mode has changed, or the AGC is stopping. */
  wake(): void {
    this.#bell.ring();
  }

  /** Runs the job, unless another delivery of it came first. It uses or releases the slot. */
  async enter(runner: RunnerConfig, delivery: Delivery, acquired: AcquiredJob, offer?: Offer): Promise<Engagement> {
    const context = this.#context;
    const { host, series } = context;
    const slot = offer?.slot;
    const { key, lock, payload, identity } = acquired;
    const state = { runnerId: runner.id, lock, job: { ...identity, runnerName: runner.name }, duplicates: [] };
    const duplicate = { ...lock, jobId: delivery.requestId };
    let claim: Claim;
    try {
      claim = await persist(
        context,
        "store a job's claim",
        () => this.#claims.enter(key, state, { payload, jitConfig: runner.encoded }, duplicate),
        (error) => !hasCode(error, 400, 413, 422),
      );
    } catch (error) {
      slot?.release();
      context.signal.throwIfAborted();
      const problem = `The job could not be stored in the cluster: ${describeError(error)}`;
      host.warn("JobAcquisitionFailed", problem);
      await completeDelivery(context, lock, { conclusion: "failed", problem });
      return { over: Promise.resolve() };
    }
    if (claim.runnerId === runner.id) {
      host.agc.metrics.jobsAcquired.inc(series);
      const prompt = offer && Date.now() - offer.at < context.tuning.promptMs;
      const job = this.#find(claim) ?? this.#add(claim, slot, prompt);
      host.log.info({ pod: job.podName, runner: runner.name, runId: identity.runId }, "acquired a job");
      return { over: job.closed, job };
    }
    slot?.release();
    host.agc.metrics.jobsDuplicateDelivery.inc(series);
    const { ending, duplicates } = claim;
    if (!ending || duplicates.some(({ runnerId }) => runnerId === runner.id))
      return this.engagementIn(claim, runner.id);
    return { over: completeDuplicate(context, duplicate, ending).catch(() => {}) };
  }

  engagementIn(claim: Claim, runnerId: number): Engagement {
    const job = this.#find(claim);
    if (job && claim.runnerId === runnerId) return { over: job.closed, job };
    return { over: this.#outlast(claim.name, claim.uid, job) };
  }

  /** A pod whose creation was cut short may come to be after all. With its job over, nothing would let it start. */
  #removeIfStray(pod: WorkerPod | undefined): void {
    const job = pod && this.#jobs.get(pod.name);
    if (!pod?.gated || pod.phase !== "starting" || (job && !job.claim.ending)) return;
    const { workers, fleet } = this.#context.host;
    const isItsOwn = (claim: Claim) => !claim.ending && podNameOf(fleet.name, claim) === pod.name;
    persist(this.#context, "remove a worker", async () => {
      // An evicted AGC can overlap with its successor, whose jobs only the stored claims tell.
      if (job || !(await this.#claims.list()).some(isItsOwn)) await workers.remove(pod, "orphaned");
    }).catch(() => {});
  }

  #find({ uid }: Claim): Job | undefined {
    for (const job of this.#jobs.values()) if (job.claim.uid === uid) return job;
    return undefined;
  }

  async #outlast(name: string, uid: string, local: Job | undefined): Promise<void> {
    const { host, tuning, signal, series } = this.#context;
    const deadline = Date.now() + tuning.duplicateWaitMs;
    await local?.closed;
    let concluded = local !== undefined;
    while (!concluded && !signal.aborted && Date.now() < deadline) {
      await sleep(tuning.duplicateCheckMs, signal);
      concluded = await this.#claims.get(name).then(
        (claim) => claim?.uid !== uid || claim.ending !== undefined,
        () => false,
      );
    }
    const outcome = signal.aborted ? "context_cancelled" : concluded ? "winner_concluded" : "fallback_timeout";
    host.agc.metrics.fanoutLoserRecycleDeferred.inc({ ...series, outcome });
  }

  #add(claim: Claim, slot?: Slot, prompt?: boolean): Job {
    const job = new Job(this.#context, this.#claims, claim, slot, prompt);
    this.#jobs.set(job.podName, job);
    void job.closed.then(() => this.#forget(job)).catch(() => {});
    if (!this.#checking) void this.#checkRuns();
    return job;
  }

  /** The claim outlasts the job, so that a duplicate that comes late is still known for one. */
  async #forget(job: Job): Promise<void> {
    const { host, tuning, signal } = this.#context;
    const { ending } = job.claim;
    this.#removeIfStray(host.workers.get(job.podName));
    const until = ending && !ending.released ? ending.at + tuning.claimWindowMs : 0;
    while (!signal.aborted && host.mode !== "drain" && Date.now() < until) {
      await sleep(until - Date.now(), this.#bell.signal);
    }
    signal.throwIfAborted();
    await persist(this.#context, "delete a job's claim", () => this.#claims.remove(job.claim));
    this.#jobs.delete(job.podName);
    host.changed();
  }

  /** GitHub may stop serving a runner's session once it has a job, and then a cancellation never arrives. */
  async #checkRuns(): Promise<void> {
    const { host, tuning, signal } = this.#context;
    const checkedAt = new WeakMap<Job, number>();
    const since = (job: Job) => checkedAt.get(job) ?? job.claim.createdAt;
    this.#checking = true;
    while (!signal.aborted && !this.isEmpty) {
      await sleep(tuning.runCheckGapMs, signal);
      const [job] = [...this.#jobs.values()].filter(({ claim }) => !claim.ending).sort((a, b) => since(a) - since(b));
      if (!job || Date.now() - since(job) < tuning.runCheckMs) continue;
      checkedAt.set(job, Date.now());
      try {
        const run = await host.agc.github.runs.get(job.claim.job, { signal, retries: 0 });
        if (run.status === "completed" && run.attempt === job.claim.job.attempt) job.lose("run_ended");
      } catch (error) {
        host.log.debug({ error }, "could not read a job's run");
      }
    }
    this.#checking = false;
  }
}
