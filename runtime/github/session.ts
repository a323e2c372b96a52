import type { Caller } from "./caller.ts";
import { absent, failedAs, GitHubError } from "./errors.ts";
import { TimeoutError } from "./exchange.ts";
import type { Fields } from "./fields.ts";
import { type Batch, readBatch, readStatistics, type Statistics } from "./messages.ts";
import { orAbort } from "./retry.ts";
import type { ActionsService } from "./service.ts";

export const SCALE_SETS = "/_apis/runtime/runnerscalesets";

export const readSession = (session: Fields) => ({
  id: session.string("sessionId"),
  queueUrl: session.string("messageQueueUrl"),
  token: session.string("messageQueueAccessToken"),
  statistics: readStatistics(session),
});

type SessionState = ReturnType<typeof readSession>;

export interface PollOptions {
  /** The id of the last batch seen in this session, or 0. */
  after: number;
  /** All the jobs that the set can hold, the assigned ones included. */
  capacity: number;
  /** Gives the poll up, as empty, after this long. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** GitHub holds a poll for about 50 s. */
const POLL_TIMEOUT_MS = 75_000;

/** A scale set's one message session. A `not-found` error from `poll` or `refresh` means that it is gone. */
export class Session {
  readonly scaleSetId: number;
  readonly #service: ActionsService;
  readonly #queue: Caller;
  #state: SessionState;
  #refreshing: Promise<SessionState> | undefined;

  constructor(service: ActionsService, queue: Caller, scaleSetId: number, state: SessionState) {
    this.#service = service;
    this.#queue = queue;
    this.scaleSetId = scaleSetId;
    this.#state = state;
  }

  get id(): string {
    return this.#state.id;
  }

  /** As of the opening or the last refresh. */
  get statistics(): Statistics | undefined {
    return this.#state.statistics;
  }

  /** Renews the queue token and fetches statistics, which an empty poll does not carry. */
  async refresh(signal?: AbortSignal): Promise<void> {
    const path = `${SCALE_SETS}/${this.scaleSetId}/sessions/${encodeURIComponent(this.id)}`;
    this.#refreshing ??= this.#service
      .call("refresh the session", { method: "PATCH", path, retries: 0 }, readSession)
      .then((state) => (this.#state = state))
      .finally(() => {
        this.#refreshing = undefined;
      });
    await orAbort(this.#refreshing, signal);
  }

  /** Waits for the next batch; undefined when none came. One attempt. */
  async poll({ after, capacity, timeoutMs, signal }: PollOptions): Promise<Batch | undefined> {
    const operation = "poll for jobs";
    try {
      const { status, text } = await this.#withToken(({ queueUrl, token }) => {
        const url = new URL(queueUrl);
        if (after > 0) url.search += `${url.search ? "&" : ""}lastMessageId=${after}`;
        const headers = {
          authorization: `Bearer ${token}`,
          accept: "application/json; api-version=6.0-preview",
          "x-scalesetmaxcapacity": String(capacity),
        };
        const call = { method: "GET", url: url.href, headers, timeoutMs: timeoutMs || POLL_TIMEOUT_MS, signal };
        return this.#queue.send(operation, call);
      }, signal);
      return status === 200 && text.trim() !== "" ? readBatch(text, operation) : undefined;
    } catch (error) {
      if (timeoutMs && error instanceof GitHubError && error.cause instanceof TimeoutError) return undefined;
      throw error;
    }
  }

  /** Deletes a batch. Until then it is delivered again to every later session. One attempt. */
  async acknowledge(batchId: number, signal?: AbortSignal): Promise<void> {
    const send = ({ queueUrl, token }: SessionState) => {
      const url = new URL(queueUrl);
      url.pathname = `${url.pathname.replace(/\/$/, "")}/${batchId}`;
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      return this.#queue.send("acknowledge a message", {
        method: "DELETE",
        url: url.href,
        headers,
        signal,
        expect: 204,
      });
    };
    await this.#withToken(send, signal).catch(absent);
  }

  /** Claims jobs offered by JobAvailable, and gives the request ids that were won. One attempt. */
  acquire(requestIds: number[], signal?: AbortSignal): Promise<number[]> {
    const call = { method: "POST", path: `${SCALE_SETS}/${this.scaleSetId}/acquirejobs`, body: requestIds, retries: 0 };
    return this.#withToken(
      ({ token }) =>
        this.#service.call("acquire jobs", { ...call, token, signal }, (won) => won.list("value").map(Number)),
      signal,
    );
  }

  async #withToken<T>(use: (state: SessionState) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const state = this.#state;
    try {
      return await use(state);
    } catch (error) {
      if (!failedAs(error, "unauthorized")) throw error;
      if (this.#state === state) await this.refresh(signal);
      return use(this.#state);
    }
  }
}
