import { type Backoff, sleep } from "../process/backoff.ts";
import { describeError } from "../process/logger.ts";
import { errorFromResponse, GitHubError } from "./errors.ts";
import { type HttpRequest, TimeoutError } from "./exchange.ts";
import { unreadable } from "./fields.ts";
import { retryDelay } from "./retry.ts";
import type { HttpResponse, Transport } from "./transport.ts";

export interface CallPolicy extends Backoff {
  /** Further attempts after a transient failure. */
  retries: number;
  timeoutMs: number;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** 0 for a call that must not take effect twice. */
  retries?: number;
}

export type Call = Omit<HttpRequest, "timeoutMs"> & {
  timeoutMs?: number;
  /** For an answer with no body to check: the one status that means success. */
  expect?: number;
};

/** Makes the calls that share one rate limit, and turns each failure into a GitHubError. */
export class Caller {
  readonly #transport: Transport;
  readonly #userAgent: string;
  readonly policy: CallPolicy;
  #limit: { until: number; error: GitHubError } | undefined;

  constructor(transport: Transport, userAgent: string, policy: CallPolicy) {
    this.#transport = transport;
    this.#userAgent = userAgent;
    this.policy = policy;
  }

  /** One attempt. Resolves for 2xx. While GitHub has asked for a pause, it fails without sending. */
  async send(operation: string, call: Call): Promise<HttpResponse> {
    const limit = this.#limit;
    if (limit && limit.until > Date.now()) throw limit.error.as({ retryAfterMs: limit.until - Date.now() });

    const headers = { "user-agent": this.#userAgent, ...call.headers };
    const timeoutMs = call.timeoutMs ?? this.policy.timeoutMs;
    const response = await this.#transport.send({ ...call, headers, timeoutMs }).catch((cause: unknown) => {
      call.signal?.throwIfAborted();
      const message = `${operation}: ${URL.parse(call.url)?.host}: ${describeError(cause)}`;
      // Node's parse errors carry the raw answer, so only a timeout is kept as the cause.
      throw new GitHubError(message, { kind: "unavailable", cause: cause instanceof TimeoutError ? cause : undefined });
    });
    if (response.status >= 200 && response.status < 300) {
      if (response.status === (call.expect ?? response.status)) return response;
      throw unreadable(operation, `has status ${response.status}, not ${call.expect}`);
    }

    const error = errorFromResponse(operation, response);
    if (error.kind === "rate-limited" && error.retryAfterMs) {
      this.#limit = { until: Date.now() + error.retryAfterMs, error };
    }
    throw error;
  }

  /** Repeats `attempt` after transient failures. A wait longer than the policy's cap is left to the caller. */
  async retrying<T>(attempt: () => Promise<T>, { signal, retries = this.policy.retries }: CallOptions): Promise<T> {
    for (let failures = 1; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        const wait = retryDelay(failures, this.policy, error);
        if (!(error instanceof GitHubError && error.transient) || failures > retries || wait > this.policy.maxMs) {
          throw error;
        }
        await sleep(wait, signal);
        signal?.throwIfAborted();
      }
    }
  }
}
