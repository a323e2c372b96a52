import { setTimeout } from "node:timers/promises";

/** Resolves after `ms`, or as soon as `signal` aborts. */
export const pause = (ms: number, signal?: AbortSignal): Promise<void> =>
  setTimeout(ms, undefined, { signal }).catch(() => {});

/** The wait after the nth failure in a row. It doubles up to the cap, and jitter keeps retries from arriving together. */
export const backoffMs = (failures: number, firstMs: number, capMs: number): number =>
  Math.min(capMs, firstMs * 2 ** (failures - 1)) * (0.75 + Math.random() / 4);
