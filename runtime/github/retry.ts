import { type Backoff, backoffDelay } from "../process/backoff.ts";

/** Settles as `promise` does, or rejects as soon as `signal` aborts. */
export function orAbort<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** The wait after this many failures in a row, or the error's own `retryAfterMs` if that is longer. */
export function retryDelay(failures: number, delays: Backoff, error?: unknown): number {
  const asked = error instanceof Error && "retryAfterMs" in error ? Number(error.retryAfterMs) || 0 : 0;
  return Math.max(asked, backoffDelay(failures, delays));
}
