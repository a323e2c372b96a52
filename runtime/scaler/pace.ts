import { retryDelay } from "../github/retry.ts";
import type { Backoff } from "../process/backoff.ts";
import type { Policy } from "./types.ts";

/** A pause that doubles with each failure in a row. Attempts that began before the last failure do not count again. */
export class Cooldown {
  count = 0;
  until = 0;
  error: unknown;
  #failedAt = -Infinity;

  fail(startedAt: number, now: number, delays: Backoff, error?: unknown): void {
    if (startedAt > this.#failedAt || this.count === 0) {
      this.count++;
      this.#failedAt = now;
    }
    this.error = error;
    this.until = Math.max(this.until, this.#failedAt + retryDelay(this.count, delays, error));
  }

  succeed(startedAt: number): void {
    if (startedAt < this.#failedAt) return;
    this.count = 0;
    this.until = 0;
    this.error = undefined;
  }
}

export class TokenBucket {
  #tokens = Infinity;
  #at = 0;

  /** Takes up to `wanted` tokens. `nextAt` is when there will be another. */
  take(wanted: number, rate: Policy["rate"], now: number): { granted: number; nextAt: number } {
    if (!rate) return { granted: wanted, nextAt: now };
    this.#tokens = Math.min(rate.burst, this.#tokens + (Math.max(0, now - this.#at) * rate.perSecond) / 1000);
    this.#at = now;
    const granted = Math.min(wanted, Math.floor(this.#tokens));
    this.#tokens -= granted;
    return { granted, nextAt: now + Math.ceil((Math.max(0, 1 - this.#tokens) * 1000) / rate.perSecond) };
  }
}
