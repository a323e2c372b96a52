import { timerMs } from "../process/backoff.ts";

/** Runs `work` with a signal that aborts after `ms` or with `parent`. `AbortSignal.any` leaks on a long-lived parent. */
export async function withDeadline<T>(
  ms: number,
  parent: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  parent.throwIfAborted();
  const limit = new AbortController();
  const abort = () => limit.abort(parent.reason);
  const timer = setTimeout(() => limit.abort(new Error(`timed out after ${ms / 1000} s`)), timerMs(ms));
  parent.addEventListener("abort", abort);
  try {
    return await work(limit.signal);
  } finally {
    clearTimeout(timer);
    parent.removeEventListener("abort", abort);
  }
}
