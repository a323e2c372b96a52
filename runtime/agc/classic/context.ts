import { setMaxListeners } from "node:events";
import { GitHubError } from "../../github/errors.ts";
import { retryDelay } from "../../github/retry.ts";
import { sleep } from "../../process/backoff.ts";
import type { FleetHost } from "../types.ts";
import type { Tuning } from "./tuning.ts";
import type { RunService } from "./wire/run-service.ts";

/** What the parts that serve one fleet share. */
export interface Context {
  host: FleetHost;
  tuning: Tuning;
  /** Renews and completes. */
  runService: RunService;
  /** Acquires. A rate limit on that must not hold up the renewal of locks. */
  intake: RunService;
  /** The labels of the fleet's metrics. */
  series: { namespace: string; runner_group: string };
  /** Aborts when the AGC stops. */
  signal: AbortSignal;
}

/** Whether the same call to GitHub may work later. One stray 401 or 403 proves nothing. */
export const mayPass = (error: unknown, failures: number): boolean =>
  !(error instanceof GitHubError) || error.transient || (error.kind === "unauthorized" && failures < 3);

/** Repeats a step that a job depends on, until it works, `again` says no, or the AGC stops. */
export async function persist<T>(
  { host, tuning, signal }: Context,
  what: string,
  attempt: () => Promise<T>,
  again: (error: unknown, failures: number) => boolean = () => true,
): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (signal.aborted || !again(error, failures)) throw error;
      host.log.warn({ error }, `could not ${what} yet`);
      await sleep(retryDelay(failures, tuning.retries, error), signal);
      signal.throwIfAborted();
    }
  }
}

/** Lets one loop wait for news. Read `signal` before looking at the state, and nothing is missed. */
export class Bell {
  #controller: AbortController | undefined;

  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      setMaxListeners(0, this.#controller.signal);
    }
    return this.#controller.signal;
  }

  ring(): void {
    const controller = this.#controller;
    this.#controller = undefined;
    controller?.abort();
  }
}
