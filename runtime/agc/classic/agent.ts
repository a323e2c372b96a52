import { failedAs, GitHubError } from "../../github/errors.ts";
import { retryDelay } from "../../github/retry.ts";
import { MAX_TIMER_MS, sleep } from "../../process/backoff.ts";
import { describeError } from "../../process/logger.ts";
import type { Slot } from "../types.ts";
import { Bell, type Context, mayPass, persist } from "./context.ts";
import type { Health, Stage } from "./health.ts";
import type { Engagement, Jobs } from "./jobs.ts";
import { poolSize, type Registration } from "./registration.ts";
import { BrokerClient, type BrokerOptions, isRunnerGone, isVersionTooOld } from "./wire/broker.ts";
import type { Delivery, Message } from "./wire/messages.ts";
import type { AcquiredJob } from "./wire/run-service.ts";

/** What an agent needs of its pool. */
export interface Crew {
  context: Context;
  jobs: Jobs;
  health: Health;
  broker: BrokerOptions;
  profile: string;
  groupId(): Promise<number>;
  /** Whether the fleet has room for one more job than its listeners are asking for. */
  mayAsk(): boolean;
  canSpare(agent: Agent): boolean;
  /** `claimed` when the agent has just taken a delivery. */
  changed(claimed?: boolean): void;
}

/** Why a runner is registered anew. */
type Trigger = "post_job" | "stale_session" | "startup" | "changed";

const NO_PIPELINE_JOBS =
  "GitHub sent a job in the format of older Enterprise Servers, which Classic cannot run; use the ScaleSet protocol";

/** Poses as one runner after another: registers, listens if the pool wants it to, and sees one job through. */
export class Agent {
  readonly index: number;
  /** The pool wants it to listen whenever it is free. */
  wanted = false;
  /** It has a job, or GitHub still thinks so. */
  busy = false;
  /** How the poll under way describes it, while it is free. */
  polling: "Online" | "Busy" | undefined;
  /** Resolves when the agent has left the pool or the AGC stops. */
  readonly done: Promise<void>;
  readonly #crew: Crew;
  readonly #registration: Registration;
  readonly #bell = new Bell();
  #client: BrokerClient | undefined;
  #spent: Trigger | undefined;
  #stage: Stage = "register";
  #failures = 0;
  #idlePolls = 0;
  #working = false;
  #leaving = false;

  /** `engagement` is the stored job that the runner was found in. */
  constructor(crew: Crew, index: number, registration: Registration, engagement?: Engagement) {
    this.#crew = crew;
    this.index = index;
    this.#registration = registration;
    this.done = this.#run(engagement);
  }

  get hasSession(): boolean {
    return this.#client?.isOpen ?? false;
  }

  /** Breaks off a poll or a pause, unless it is seeing a job through. */
  wake(): void {
    if (!this.#working) this.#bell.ring();
  }

  listen(): void {
    this.wanted = true;
    if (this.#failures === 0) this.wake();
  }

  /** There is room now. It counts as asking at once, so that no second listener is woken for the same room. */
  askAgain(): void {
    this.polling = "Online";
    this.wake();
  }

  /** Ends the loop of a stopping AGC once a claim under way is stored. */
  leave(): void {
    this.#leaving = true;
    this.#bell.ring();
  }

  async hangUp(signal?: AbortSignal): Promise<void> {
    const { host } = this.#crew.context;
    if (!this.hasSession) return;
    await this.#client?.close(signal).catch((error: unknown) => host.log.debug({ error }, "could not close a session"));
    host.changed();
  }

  async #run(found: Engagement | undefined): Promise<void> {
    const { context } = this.#crew;
    const { runner, delivery } = this.#registration;
    this.#client = runner && new BrokerClient(runner, this.#crew.broker);
    if (this.#client && (found || delivery)) {
      await this.#work(this.#client, async (client) => found ?? (delivery && this.#claim(client, delivery, "resumed")));
    }
    while (!this.#leaving) {
      const news = this.#bell.signal;
      try {
        if (context.host.mode === "drain" || this.index >= poolSize(context.host.fleet)) {
          if (await this.#retire(news)) return;
        } else await this.#step(news);
      } catch (error) {
        if (!news.aborted) await this.#recover(error, news);
      }
    }
  }

  async #step(news: AbortSignal): Promise<void> {
    const { context, health, profile } = this.#crew;
    const registration = this.#registration;
    const client = this.#client;
    const serving = context.host.mode === "serve";
    if (serving && (!client || this.#spent || registration.profile !== profile)) return this.#register(news);
    if (registration.unsaved) {
      this.#stage = "register";
      await registration.save();
      return health.ok("register");
    }
    if (serving && client && this.wanted) return this.#listen(client, news);
    await this.hangUp();
    await sleep(MAX_TIMER_MS, news);
  }

  async #register(news: AbortSignal): Promise<void> {
    const { context, broker } = this.#crew;
    const { metrics } = context.host.agc;
    const trigger = this.#client && (this.#spent ?? "changed");
    this.#stage = "register";
    await this.hangUp();
    const renewed = await this.#crew
      .groupId()
      .then((groupId) => this.#registration.renew(groupId))
      .catch((error: unknown) => {
        if (trigger) metrics.agentRecycleErrors.inc(context.series);
        throw error;
      });
    this.#setBusy(!renewed);
    const { runner } = this.#registration;
    if (!renewed || !runner) return sleep(retryDelay(++this.#failures, context.tuning.failures), news);
    if (trigger) metrics.agentRecycles.inc({ ...context.series, trigger });
    if (trigger !== "stale_session") this.#failures = 0;
    this.#client = new BrokerClient(runner, broker);
    this.#spent = undefined;
  }

  /** Gives true once nothing of the agent is left. */
  async #retire(news: AbortSignal): Promise<boolean> {
    const { host, tuning } = this.#crew.context;
    this.#stage = "register";
    await this.hangUp();
    this.#spent ??= "changed";
    try {
      if (!(await this.#registration.deregister())) {
        await sleep(retryDelay(++this.#failures, tuning.retries), news);
        return false;
      }
    } catch (error) {
      if (mayPass(error, this.#failures)) throw error;
      // Waiting would hold the deletion for ever, and GitHub drops an unused runner after a day.
      const name = this.#registration.runner?.name;
      if (name) host.warn("AgentDeregistrationFailed", `runner ${name} is left at GitHub: ${describeError(error)}`);
    }
    await this.#registration.forget();
    return true;
  }

  async #recover(error: unknown, news: AbortSignal): Promise<void> {
    const { context, health } = this.#crew;
    const { host, tuning, series } = context;
    const failures = ++this.#failures;
    if (this.#stage === "listen" && isRunnerGone(error) && !this.hasSession) {
      const { tries, delayMs } = tuning.signInLag;
      if (Date.now() - this.#registration.registeredAt < tries * delayMs) {
        host.agc.metrics.brokerTokenPropagationRetries.inc(series);
        return sleep(delayMs, news);
      }
    }
    const stale = this.#registration.registeredAt ? "stale_session" : "startup";
    // GitHub drops a runner that has been offline for a day, so the first loss is routine.
    if (this.#stage === "listen" && isRunnerGone(error) && failures === 1) {
      this.#spent = stale;
      return;
    }
    host.log.warn({ error, agent: this.index }, `could not ${this.#stage}`);
    health.fail(this.#stage, isRunnerGone(error) ? (error as GitHubError).as({ kind: "unauthorized" }) : error);
    if (this.#stage === "listen") {
      const kind = error instanceof GitHubError ? error.kind : "other";
      host.agc.metrics.messagePollErrors.inc({ namespace: series.namespace, reason: kind.replace("-", "_") });
      host.changed();
      if (isVersionTooOld(error)) {
        await this.hangUp();
        return sleep(tuning.versionRetryMs, news);
      }
      const stuck = failures > 1 && !(error instanceof GitHubError && error.transient);
      if (stuck || isRunnerGone(error)) this.#spent = stale;
    }
    await sleep(retryDelay(failures, tuning.failures, error), news);
  }

  async #listen(client: BrokerClient, news: AbortSignal): Promise<void> {
    const crew = this.#crew;
    const { host, tuning } = crew.context;
    this.#stage = "listen";
    if (!client.isOpen) {
      // A session that is opened must be known, to be closed.
      await client.open(crew.context.signal);
      this.#idlePolls = 0;
      if (this.#failures === 0) crew.health.ok("listen");
      return host.changed();
    }
    // A runner that says it is busy is offered nothing, so jobs go to whoever has room for them.
    const status = crew.mayAsk() ? "Online" : "Busy";
    this.polling = status;
    if (status === "Busy") crew.changed();
    const began = Date.now();
    const message = await client.poll(status, news).finally(() => {
      this.polling = undefined;
    });
    if (message === "empty") throw new GitHubError("poll as a runner: the answer is empty", { kind: "refused" });
    this.#failures = 0;
    crew.health.ok("listen");
    if (message !== "idle" && (await this.#handle(client, message, news))) return;
    if (++this.#idlePolls >= tuning.idlePolls && crew.canSpare(this)) this.wanted = false;
    await sleep(began + tuning.pollGapMs - Date.now(), news);
  }

  /** Gives true if the message was about a job. */
  async #handle(client: BrokerClient, message: Message, news: AbortSignal): Promise<boolean> {
    const { host, tuning, series, signal } = this.#crew.context;
    if (message.type === "new-config") this.#spent = "changed";
    if (message.type === "pipeline-job") host.warn("JobAcquisitionFailed", NO_PIPELINE_JOBS);
    if (message.type !== "job") return false;
    this.#idlePolls = 0;
    const slot = host.mode === "serve" && !this.#leaving ? host.workers.reserve() : undefined;
    if (!slot) {
      host.agc.metrics.jobsAdmissionRejected.inc(series);
      await sleep(tuning.pollGapMs, news);
      return true;
    }
    if (message.acknowledge) client.acknowledge(message.delivery, signal).catch(() => {});
    await this.#work(client, () => this.#claim(client, message.delivery, slot));
    return true;
  }

  async #work(client: BrokerClient, begin: (client: BrokerClient) => Promise<Engagement | undefined>): Promise<void> {
    const { host, signal } = this.#crew.context;
    this.busy = true;
    this.#working = true;
    this.#crew.changed(true);
    try {
      const engagement = await begin(client);
      if (!engagement) return;
      this.#spent = "post_job";
      await this.#attend(client, engagement);
    } catch (error) {
      if (!signal.aborted) host.log.warn({ error, agent: this.index }, "could not take a job");
    } finally {
      this.#working = false;
      this.#setBusy(false);
    }
  }

  #setBusy(busy: boolean): void {
    if (this.busy === busy) return;
    this.busy = busy;
    this.#crew.changed();
  }

  /** Acquiring cannot be undone, so nothing is acquired unless the cluster has stored the intent. */
  async #claim(client: BrokerClient, delivery: Delivery, room: Slot | "resumed"): Promise<Engagement | undefined> {
    const { context, jobs } = this.#crew;
    const registration = this.#registration;
    const slot = room === "resumed" ? undefined : room;
    const offer = slot && { slot, at: Date.now() };
    let acquired: AcquiredJob | undefined;
    try {
      registration.delivery = delivery;
      if (slot) await registration.save();
      acquired = await this.#acquire(client, delivery, !slot);
    } finally {
      if (!acquired) slot?.release();
      if (!acquired && !context.signal.aborted) Object.assign(registration, { delivery: undefined, unsaved: true });
    }
    return acquired && jobs.enter(client.runner, delivery, acquired, offer);
  }

  async #acquire(client: BrokerClient, delivery: Delivery, resumed: boolean): Promise<AcquiredJob | undefined> {
    const { context } = this.#crew;
    const { host, tuning, intake, series, signal } = context;
    const deadline = Date.now() + tuning.claimWindowMs;
    let inDoubt = resumed;
    try {
      return await persist(
        context,
        "acquire a job",
        () => intake.acquire(delivery, client.token, signal),
        (error, failures) => {
          inDoubt ||= failedAs(error, "unavailable");
          return mayPass(error, failures) && Date.now() < deadline;
        },
      );
    } catch (error) {
      signal.throwIfAborted();
      if (inDoubt) this.#spent = "post_job";
      const gone = failedAs(error, "not-found") || (resumed && isRunnerGone(error));
      const taken = failedAs(error, "conflict") && !inDoubt;
      const reason = gone ? "gone" : taken ? "taken" : "acquirejob_failed";
      host.agc.metrics.jobAcquisitionErrors.inc({ namespace: series.namespace, reason });
      if (gone || taken) return undefined;
      const doubt = inDoubt ? "; if GitHub did give it the job, GitHub cancels that after 15 minutes" : "";
      host.warn("JobAcquisitionFailed", `runner ${client.runner.name} could not ${describeError(error)}${doubt}`);
      return undefined;
    }
  }

  /** Waits for the job's end, and meanwhile listens for its cancellation for as long as GitHub serves the session. */
  async #attend(client: BrokerClient, { over, job }: Engagement): Promise<void> {
    const { host, tuning, signal } = this.#crew.context;
    const state = { over: false, hearing: job !== undefined, failures: 0 };
    void over.then(() => {
      state.over = true;
      this.#bell.ring();
    });
    while (!state.over && !this.#leaving) {
      const news = this.#bell.signal;
      if (!state.hearing) {
        await this.hangUp();
        await sleep(MAX_TIMER_MS, news);
        continue;
      }
      try {
        if (!client.isOpen) await client.open(signal).then(host.changed);
        const message = await client.poll("Busy", news);
        if (message === "empty") throw new GitHubError("the session is spent", { kind: "refused" });
        state.failures = 0;
        if (message !== "idle" && message.type === "cancel") {
          const ids = [job?.claim.lock.jobId, this.#registration.delivery?.requestId];
          if (ids.some((id) => id?.toLowerCase() === message.jobId.toLowerCase())) job?.cancel(message.timeoutMs);
        }
        await sleep(tuning.pollGapMs, news);
      } catch (error) {
        if (news.aborted) continue;
        state.hearing = ++state.failures < 3 || (error instanceof GitHubError && error.transient);
        await sleep(retryDelay(state.failures, tuning.failures, error), news);
      }
    }
  }
}
