import { setTimeout } from "node:timers/promises";

export interface Backoff {
  initialMs: number;
  maxMs: number;
}

/** Node fires a longer timer at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** A wait that a timer takes as it is. Node prints a warning for a negative one. */
export const timerMs = (ms: number): number => Math.max(0, Math.min(ms, MAX_TIMER_MS));

/** The wait after this many failures in a row, from 1: doubling, less up to a fifth so that callers drift apart. */
export function backoffDelay(failures: number, { initialMs, maxMs }: Backoff): number {
  return Math.min(maxMs, initialMs * 2 ** (failures - 1)) * (1 - Math.random() / 5);
}

/** Resolves early, without an error, when the signal aborts. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await setTimeout(timerMs(ms), undefined, { signal }).catch(() => {});
}

interface RetryOptions extends Backoff {
  signal?: AbortSignal;
  /** Called before each wait. Throw from it to give up. */
  onError?: (error: unknown, failures: number) => void;
}

/** Repeats until it works. Rejects with the signal's reason once that aborts. */
export async function retry<T>(attempt: () => Promise<T>, options: RetryOptions): Promise<T> {
  for (let failures = 1; ; failures++) {
    options.signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      options.signal?.throwIfAborted();
      options.onError?.(error, failures);
    }
    await sleep(backoffDelay(failures, options), options.signal);
  }
}
