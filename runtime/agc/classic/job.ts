import { Classic } from "../../../generated/constants.ts";
import { pods } from "../../kube/builtin.ts";
import { tolerate } from "../../kube/errors.ts";
import { sleep } from "../../process/backoff.ts";
import { describeError } from "../../process/logger.ts";
import { CreateRefused } from "../../scaler/types.ts";
import type { Slot, WorkerPod } from "../types.ts";
import type { Claim, Claims, Ending, Work } from "./claims.ts";
import { Bell, type Context, mayPass, persist } from "./context.ts";
import { keepLock, type Loss } from "./lock.ts";
import { podNameOf, workerOrder } from "./order.ts";
import type { Conclusion, Lock } from "./wire/run-service.ts";

/** The exit codes of a worker that told GitHub how its job ended. */
const REPORTED: Partial<Record<number, Conclusion>> = {
  0: "succeeded",
  102: "failed",
  103: "canceled",
  104: "skipped",
  105: "abandoned",
};
const CANCELLED: Ending = { conclusion: "canceled", unreported: true };
const RELEASED: Ending = { conclusion: "failed", released: true };

/** Ends one delivery at GitHub. If that cannot be done, its lock lapses. */
export async function completeDelivery(context: Context, lock: Lock, ending: Ending): Promise<boolean> {
  const { runService, signal, tuning, host } = context;
  const deadline = Date.now() + tuning.lockMs;
  try {
    await persist(
      context,
      "complete a job",
      () => runService.complete(lock, ending.conclusion, signal, ending.problem),
      (error, failures) => mayPass(error, failures) && Date.now() < deadline,
    );
    return true;
  } catch (error) {
    signal.throwIfAborted();
    host.log.warn({ error, jobId: lock.jobId }, "gave up completing a job");
    return false;
  }
}

export async function completeDuplicate(context: Context, lock: Lock, { conclusion }: Ending): Promise<void> {
  const outcome = (await completeDelivery(context, lock, { conclusion })) ? "completed" : "error";
  context.host.agc.metrics.abandonedDeliveryCompletions.inc({ ...context.series, outcome });
}

/** A job that this fleet has claimed, from the making of its pod until GitHub knows its end. */
export class Job {
  readonly podName: string;
  /** Never rejects. It also resolves when the AGC stops. */
  readonly closed: Promise<void>;
  claim: Claim;
  readonly #context: Context;
  readonly #claims: Claims;
  readonly #bell = new Bell();
  #slot: Slot | undefined;
  #pod: WorkerPod | undefined;
  #podGone = false;
  #launchedAt = 0;
  #locked = false;
  #loss: { reason: Loss | "run_ended"; at: number } | undefined;
  #cancel: { at: number; timeoutMs: number; told: boolean } | undefined;
  #overdue = false;
  readonly #launching = new AbortController();
  readonly #ended = new AbortController();

  /** A job that is resumed has no slot. */
  constructor(context: Context, claims: Claims, claim: Claim, slot?: Slot, prompt = false) {
    this.#context = context;
    this.#claims = claims;
    this.claim = claim;
    this.podName = podNameOf(context.host.fleet.name, claim);
    this.#pod = context.host.workers.get(this.podName);
    this.#locked = prompt;
    this.#slot = slot ?? (claim.work && !this.#pod ? context.host.workers.reserve() : undefined);
    this.closed = this.#run().catch((error: unknown) => {
      if (!context.signal.aborted) context.host.log.error({ error, pod: this.podName }, "lost track of a job");
    });
  }

  podChanged(pod: WorkerPod | undefined): void {
    this.#pod = pod ?? this.#pod;
    this.#podGone = !pod;
    this.#bell.ring();
  }

  /** Its pod has been pending too long. */
  overdue(): void {
    this.#overdue = true;
    this.#bell.ring();
  }

  /** Resolves once the job's end is stored, and rejects if that takes longer than `ms`. */
  async whenEnded(ms: number): Promise<void> {
    await sleep(ms, this.#ended.signal);
    if (!this.claim.ending) throw new Error("its job's end is not stored yet");
  }

  cancel(timeoutMs: number): void {
    this.#cancel ??= { at: Date.now(), timeoutMs, told: false };
    this.#interrupt();
  }

  lose(reason: Loss | "run_ended"): void {
    this.#loss ??= { reason, at: Date.now() };
    this.#interrupt();
  }

  #interrupt(): void {
    this.#launching.abort();
    this.#bell.ring();
  }

  async #run(): Promise<void> {
    const context = this.#context;
    const renewing = this.#ended;
    const stop = () => {
      renewing.abort();
      this.#interrupt();
    };
    context.signal.addEventListener("abort", stop);
    try {
      context.signal.throwIfAborted();
      if (!this.claim.ending) {
        void keepLock(context, this.claim.lock, renewing.signal, () => this.#renewed(renewing.signal)).then(
          (loss) => loss && this.lose(loss),
        );
        const ending = (await this.#start()) ?? (await this.#watch());
        await this.#store({ ending: { ...ending, at: Date.now() }, work: undefined });
      }
    } finally {
      context.signal.removeEventListener("abort", stop);
      renewing.abort();
      this.#slot?.release();
    }
    const { ending, lock, duplicates } = this.claim;
    if (!ending) return;
    if (ending.unreported) await completeDelivery(context, lock, ending);
    await Promise.all(duplicates.map((duplicate) => completeDuplicate(context, duplicate.lock, ending)));
    context.host.log.info({ pod: this.podName, conclusion: ending.conclusion }, "a job has ended");
  }

  async #store(changes: Partial<Claim>): Promise<void> {
    const { name, uid } = this.claim;
    const stored = await persist(this.#context, "update a job's claim", () =>
      this.#claims.update(name, (found) => (found.uid === uid ? changes : undefined)),
    );
    this.claim = stored?.uid === uid ? stored : { ...this.claim, ...changes };
  }

  /** Duplicates join through the stored claim, from this AGC or another. One whose lock lapsed would fail the job. */
  #renewed(signal: AbortSignal): void {
    const { runService, host } = this.#context;
    if (!this.#locked) this.#bell.ring();
    this.#locked = true;
    if (this.claim.work) return;
    this.#claims
      .get(this.claim.name)
      .then((claim) => Promise.allSettled(claim?.duplicates.map(({ lock }) => runService.renew(lock, signal)) ?? []))
      .catch((error: unknown) => host.log.debug({ error }, "could not read a job's claim"));
  }

  /** Gives an ending if the job gets no pod. */
  async #start(): Promise<Ending | undefined> {
    const { work } = this.claim;
    if (!work) return undefined;
    const ending = await this.#launch(work);
    this.#slot?.release();
    if (!ending) await this.#store({ work: undefined });
    return ending;
  }

  async #launch(work: Work): Promise<Ending | undefined> {
    const { host, tuning, signal } = this.#context;
    const order = workerOrder(host.fleet.name, this.claim, work);
    let problem = "there was no room for its pod";
    while (!this.#pod) {
      const news = this.#bell.signal;
      signal.throwIfAborted();
      if (this.#loss) return RELEASED;
      if (this.#cancel) return CANCELLED;
      this.#slot ??= host.workers.reserve();
      // After a restart or a delay, only a renewal shows that the job is still to be run.
      if (this.#slot && this.#locked) {
        try {
          const launched = await this.#slot.launch(order, this.#launching.signal);
          this.#pod ??= launched;
          break;
        } catch (error) {
          problem = describeError(error);
          if (error instanceof CreateRefused && !this.#launching.signal.aborted) return this.#abandon(problem);
          host.log.warn({ error, pod: this.podName }, "could not create a worker yet");
        } finally {
          this.#slot = undefined;
        }
      }
      if (!this.#slot && Date.now() > this.claim.createdAt + host.fleet.pendingPodDeadlineMs) {
        return this.#abandon(problem);
      }
      await sleep(tuning.roomCheckMs, news);
    }
    this.#launchedAt = Date.now();
    return undefined;
  }

  async #watch(): Promise<Ending> {
    const { host, tuning, signal, series } = this.#context;
    const remove = (pod: WorkerPod, reason: string) =>
      persist(this.#context, "remove a worker", () => host.workers.remove(pod, reason));
    if (this.#pod?.phase === "starting") {
      const matters = () => !this.#podGone && !this.#overdue && !this.#loss;
      await persist(this.#context, "let a worker start", async () => matters() && this.#openGate());
    }
    for (;;) {
      const news = this.#bell.signal;
      signal.throwIfAborted();
      const pod = this.#pod;
      if (!pod || pod.phase === "ended" || this.#hasVanished(pod)) return this.#outcome(pod);
      const [loss, cancel, started] = [this.#loss, this.#cancel, pod.startedAt !== undefined];
      // A runner that has just completed its job loses the lock a moment before it exits.
      const lossDeadline = loss ? loss.at + (started ? tuning.settleMs : 0) : Infinity;
      // A pod that seems not to have started may have, and then it ends the job itself.
      const cancelDeadline = cancel ? cancel.at + (started ? cancel.timeoutMs : tuning.settleMs) : Infinity;
      if (loss && Date.now() >= lossDeadline) {
        await remove(pod, "lock_lost");
        host.agc.metrics.renewJobTeardowns.inc({ namespace: series.namespace, reason: loss.reason });
        return cancel ? CANCELLED : RELEASED;
      }
      if (Date.now() >= cancelDeadline) {
        await remove(pod, "cancelled");
        return CANCELLED;
      }
      if (this.#overdue && !started) {
        return cancel ? CANCELLED : this.#abandon("its pod stayed pending past pendingPodDeadline");
      }
      if (cancel && !cancel.told) cancel.told = await this.#tellOfCancel(pod);
      const look = Date.now() + (cancel?.told === false ? tuning.roomCheckMs : tuning.settleMs);
      await sleep(Math.min(lossDeadline, cancelDeadline, look) - Date.now(), news);
    }
  }

  /** A pod on a dead node is never confirmed gone, and one can come and go while a watch is down. */
  #hasVanished(pod: WorkerPod): boolean {
    const { host, tuning } = this.#context;
    const longAgo = Date.now() - tuning.settleMs;
    if (this.#podGone || Date.parse(pod.metadata.deletionTimestamp ?? "") < longAgo) return true;
    return this.#launchedAt < longAgo && !host.workers.get(pod.name) && host.workers.current() !== undefined;
  }

  async #openGate(): Promise<void> {
    const { client, config } = this.#context.host.agc;
    const body = { spec: { schedulingGates: [{ name: Classic.gate, $patch: "delete" }] } };
    const path = `/api/v1/namespaces/${config.namespace}/pods/${this.podName}`;
    await client
      .request("PATCH", path, { body, contentType: "application/strategic-merge-patch+json" })
      .catch(tolerate(404));
  }

  async #tellOfCancel({ name }: WorkerPod): Promise<boolean> {
    const { agc, log } = this.#context.host;
    const patch = { metadata: { annotations: { [Classic.cancelAnnotation]: "true" } } };
    try {
      await agc.client.patch(pods, { namespace: agc.config.namespace, name }, patch).catch(tolerate(404));
      return true;
    } catch (error) {
      log.warn({ error, pod: name }, "could not pass a cancellation on yet");
      return false;
    }
  }

  /** Like GitHub's runner, the AGC fails a job whose worker died, so that nobody waits for the lock to lapse. */
  async #outcome(pod: WorkerPod | undefined): Promise<Ending> {
    const conclusion = REPORTED[pod?.exitCode ?? -1];
    if (conclusion) return { conclusion };
    if (this.#cancel) return CANCELLED;
    if (this.#loss) return RELEASED;
    if (pod && pod.startedAt === undefined && pod.exitCode === undefined) {
      return this.#abandon("its pod was removed before it started");
    }
    // The note on its Secret, by which a vanished worker's job is known, may never have been written.
    if (!pod) await this.#context.host.workers.lost(this.claim.job);
    const how = pod?.exitCode === undefined ? "is gone" : `exited with code ${pod.exitCode}`;
    return { conclusion: "failed", unreported: true, problem: `The worker pod ${this.podName} ${how}.` };
  }

  /** A claim cannot be given back. The way to have the job run after all is to end its run, and re-run that. */
  async #abandon(problem: string): Promise<Ending> {
    const context = this.#context;
    const { host, signal } = context;
    const { job } = this.claim;
    const { runs } = host.agc.github;
    host.log.warn({ pod: this.podName, runId: job.runId, problem }, "a claimed job cannot start");
    try {
      await persist(
        context,
        "cancel a run",
        async () => {
          const run = await runs.get(job, { signal, retries: 0 });
          if (run.status === "completed" || run.attempt !== job.attempt) return;
          await host.workers.lost(job, { cancelled: true });
          await runs.forceCancel(job, { signal, retries: 0 });
        },
        mayPass,
      );
      return { conclusion: "canceled" };
    } catch (error) {
      signal.throwIfAborted();
      host.log.warn({ error, runId: job.runId }, "could not cancel a run, so its job is failed instead");
      return { conclusion: "failed", unreported: true, problem: `The job could not start: ${problem}` };
    }
  }
}
