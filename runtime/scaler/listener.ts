import { setMaxListeners } from "node:events";
import { failedAs, GitHubError } from "../github/errors.ts";
import type { Batch, JobMessage, Statistics } from "../github/messages.ts";
import { retryDelay } from "../github/retry.ts";
import type { ScaleSets } from "../github/scale-sets.ts";
import type { Session } from "../github/session.ts";
import { retry, sleep } from "../process/backoff.ts";
import type { Connection, Operation, Policy, SessionRef } from "./types.ts";

/** What a listener needs from its scaler. */
export interface ListenerHost {
  scaleSets: Pick<ScaleSets, "openSession" | "closeSession">;
  owner: string;
  policy(): Policy;
  findScaleSet(signal: AbortSignal): Promise<{ id: number }>;
  /** Resolves once there is an inventory to relate messages to. */
  ready(signal: AbortSignal): Promise<void>;
  hasRunners(): boolean;
  /** Applies the jobs before it returns. The batch is deleted once the promise resolves. */
  hear(jobs: JobMessage[]): Promise<void>;
  changed(): void;
  failed(operation: Operation, error: unknown): void;
}

const MIN_POLL_INTERVAL_MS = 100;
const MIN_REPOLL_INTERVAL_MS = 1000;
const STATISTICS_MAX_AGE_MS = 30_000;
const POLL_FAILURES_PER_SESSION = 3;
const CLOSE_TIMEOUT_MS = 10_000;

/** Keeps one scale set's session open, and passes on its statistics and job messages. */
export class Listener implements Connection {
  session: SessionRef | undefined;
  statistics: Statistics | undefined;
  failure: Connection["failure"];

  readonly #host: ListenerHost;
  /** A session of ours that may still be open at GitHub, where it would block the next one. */
  #unclosed: SessionRef | undefined;
  #first: Session | undefined;
  #failures = 0;
  #capacity = 0;
  #poll: { capacity: number; startedAt: number; cancel: AbortController; timer?: NodeJS.Timeout } | undefined;
  /** Jobs on offer, each with the way to let its batch be deleted. */
  readonly #offers = new Map<number, () => void>();
  readonly #deletions = new Set<Promise<void>>();

  constructor(host: ListenerHost, abandoned?: SessionRef, first?: Session) {
    this.#host = host;
    this.#unclosed = abandoned;
    this.#first = first;
  }

  /** GitHub reads the capacity from each poll, so a change restarts the one in flight. */
  advertise(capacity: number): void {
    this.#capacity = capacity;
    const poll = this.#poll;
    if (!poll || poll.timer || poll.capacity === capacity) return;
    poll.timer = setTimeout(
      () => {
        poll.timer = undefined;
        if (poll.capacity !== this.#capacity) poll.cancel.abort();
      },
      Math.max(0, poll.startedAt + MIN_REPOLL_INTERVAL_MS - Date.now()),
    );
  }

  /** Until `signal` aborts. The session is closed by then, if GitHub can be reached. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const ended = new AbortController();
      setMaxListeners(0, ended.signal);
      let wait = 0;
      try {
        await this.#serve(await this.#open(signal), signal, ended.signal);
      } catch (error) {
        if (!signal.aborted) wait = this.#fail(this.session ? "poll" : "session", error);
      }
      await this.#close(ended);
      await sleep(wait, signal);
    }
    this.failure = undefined;
  }

  async #open(signal: AbortSignal): Promise<Session> {
    const session = this.#first ?? (await this.#openAnew(signal));
    this.#first = undefined;
    this.session = this.#unclosed = { scaleSetId: session.scaleSetId, id: session.id };
    this.failure = undefined;
    this.#learn(session.statistics);
    return session;
  }

  async #openAnew(signal: AbortSignal): Promise<Session> {
    const { scaleSets, owner } = this.#host;
    const { id } = await this.#host.findScaleSet(signal);
    if (this.#unclosed) await this.#closeSession();
    signal.throwIfAborted();
    // Not abortable: a session whose id we never learn could not be closed.
    return scaleSets.openSession(id, owner, { retries: 0 });
  }

  async #close(ended: AbortController): Promise<void> {
    if (!this.session) return;
    this.session = this.statistics = undefined;
    this.#offers.clear();
    this.#host.changed();
    const flushed = new AbortController();
    await Promise.race([Promise.all(this.#deletions), sleep(CLOSE_TIMEOUT_MS / 5, flushed.signal)]);
    flushed.abort();
    ended.abort();
    this.#deletions.clear();
    await this.#closeSession();
  }

  async #closeSession(): Promise<void> {
    if (!this.#unclosed) return;
    try {
      const options = { retries: 1, signal: AbortSignal.timeout(CLOSE_TIMEOUT_MS) };
      await this.#host.scaleSets.closeSession(this.#unclosed, options);
      this.#unclosed = undefined;
    } catch (error) {
      this.#host.failed("session", error);
    }
  }

  async #serve(session: Session, signal: AbortSignal, ended: AbortSignal): Promise<void> {
    await this.#host.ready(signal);
    let after = 0;
    let refreshedAt = Date.now();
    let confirmed = true;
    let doubted = false;
    for (let failures = 0; !signal.aborted;) {
      const startedAt = Date.now();
      try {
        await this.#acquire(session, signal);
        const batch = await this.#pollOnce(session, after, signal);
        const isNew = batch !== undefined && batch.id > after;
        if (batch) {
          after = Math.max(after, batch.id);
          confirmed = false;
          doubted ||= contradicts(batch);
          this.#take(batch, session, ended);
        }
        // Assignments can vanish with no message, and an empty poll has no statistics.
        const quiet = confirmed && !this.statistics?.assignedJobs && this.statistics && !this.#host.hasRunners();
        if (doubted || (!batch && !quiet && Date.now() - refreshedAt >= STATISTICS_MAX_AGE_MS)) {
          await session.refresh(signal);
          refreshedAt = Date.now();
          confirmed = true;
          doubted = false;
          this.#learn(session.statistics);
        }
        failures = this.#failures = 0;
        if (this.failure) {
          this.failure = undefined;
          this.#host.changed();
        }
        if (!isNew) await sleep(Math.max(0, startedAt + MIN_POLL_INTERVAL_MS - Date.now()), signal);
      } catch (error) {
        const limited = failedAs(error, "rate-limited");
        if (signal.aborted || failedAs(error, "not-found") || (!limited && ++failures >= POLL_FAILURES_PER_SESSION)) {
          throw error;
        }
        await sleep(this.#fail("poll", error), signal);
      }
    }
  }

  async #pollOnce(session: Session, after: number, signal: AbortSignal): Promise<Batch | undefined> {
    signal.throwIfAborted();
    const cancel = new AbortController();
    const stop = () => cancel.abort();
    const capacity = this.#capacity;
    signal.addEventListener("abort", stop);
    this.#poll = { capacity, startedAt: Date.now(), cancel };
    try {
      return await session.poll({
        after,
        capacity,
        timeoutMs: this.#host.policy().pollTimeoutMs,
        signal: cancel.signal,
      });
    } catch (error) {
      if (signal.aborted || !cancel.signal.aborted) throw error;
      return undefined;
    } finally {
      signal.removeEventListener("abort", stop);
      clearTimeout(this.#poll.timer);
      this.#poll = undefined;
    }
  }

  /** The batch is deleted in the background once it is dealt with, so a crash replays it and no poll waits for it. */
  #take({ id, jobs, statistics }: Batch, session: Session, ended: AbortSignal): void {
    const claims: Promise<void>[] = [];
    for (const { type, requestId } of jobs) {
      const earlier = this.#offers.get(requestId);
      if (type === "JobAvailable" && !earlier) claims.push(new Promise((done) => this.#offers.set(requestId, done)));
      else if (type !== "JobAvailable") this.#release(requestId);
    }
    const heard = this.#host.hear(jobs);
    this.#learn(statistics);
    const onError = (error: unknown) => this.#host.failed("acknowledge", error);
    const remove = () => {
      const deletion = heard
        .then(() =>
          retry(() => session.acknowledge(id, ended), { ...this.#host.policy().retry, signal: ended, onError }),
        )
        // Only the end of the session stops the retries, and the next session gets the batch again.
        .catch(() => {})
        .finally(() => this.#deletions.delete(deletion));
      this.#deletions.add(deletion);
    };
    if (claims.length === 0) remove();
    else void Promise.all(claims).then(remove);
  }

  /** Claims only what fits, so the rest stay on offer to other sets. */
  async #acquire(session: Session, signal: AbortSignal): Promise<void> {
    let room = this.#capacity - (this.statistics?.assignedJobs ?? 0);
    while (room > 0 && this.#offers.size > 0) {
      const ids = Array.from(this.#offers.keys()).slice(0, room);
      try {
        room -= (await session.acquire(ids, signal)).length;
      } catch (error) {
        if (error instanceof GitHubError && error.transient) throw error;
        if (!signal.aborted) this.#host.failed("acquire", error);
        return;
      }
      for (const id of ids) this.#release(id);
    }
  }

  #release(requestId: number): void {
    this.#offers.get(requestId)?.();
    this.#offers.delete(requestId);
  }

  #learn(statistics: Statistics | undefined): void {
    this.statistics = statistics ?? this.statistics;
    this.#host.changed();
  }

  /** Gives the time to wait. */
  #fail(operation: Operation, error: unknown): number {
    const kindOf = (each: unknown) => (each instanceof GitHubError ? each.kind : undefined);
    const since = this.failure && kindOf(this.failure.error) === kindOf(error) ? this.failure.since : Date.now();
    this.failure = { error, since };
    this.#host.failed(operation, error);
    this.#host.changed();
    return retryDelay(++this.#failures, this.#host.policy().retry, error);
  }
}

/** Whether a batch assigns more jobs than its statistics admit. */
function contradicts({ jobs, statistics }: Batch): boolean {
  const open = new Set<string>();
  for (const { type, jobId } of jobs) {
    if (type === "JobAssigned") open.add(jobId);
    else if (type === "JobCompleted") open.delete(jobId);
  }
  return !statistics || open.size > statistics.assignedJobs;
}
