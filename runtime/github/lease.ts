import type { Backoff } from "../process/backoff.ts";
import { failedAs, GitHubError } from "./errors.ts";
import { orAbort, retryDelay } from "./retry.ts";

export interface Grant<T> {
  value: T;
  lifetimeMs: number;
}

interface LeaseOptions<T> {
  obtain: () => Promise<Grant<T>>;
  renewEarlyMs: number;
  delays: Backoff;
  /** Whether an error says that the server no longer takes the value. By default, a 401. */
  rejected?: (error: GitHubError) => boolean;
}

/** A token that expires. All callers share one renewal, and one failure until its backoff ends. */
export class Lease<T> {
  readonly #options: LeaseOptions<T>;
  #held: { value: T; renewAt: number; expiresAt: number } | undefined;
  #renewal: Promise<T> | undefined;
  #failure: { error: unknown; count: number; until: number } | undefined;

  constructor(options: LeaseOptions<T>) {
    this.#options = options;
  }

  async get(signal?: AbortSignal): Promise<T> {
    const now = Date.now();
    const held = this.#held && now < this.#held.expiresAt ? this.#held : undefined;
    if (held && now < held.renewAt) return held.value;
    if (this.#failure && now < this.#failure.until) {
      if (held) return held.value;
      const { error, until } = this.#failure;
      throw error instanceof GitHubError ? error.as({ retryAfterMs: until - now }) : error;
    }
    this.#renewal ??= this.#renew();
    if (!held) return orAbort(this.#renewal, signal);
    // The old token still works, so nobody waits for the new one or suffers its failure.
    this.#renewal.catch(() => {});
    return held.value;
  }

  /** Calls `use` with the token, and once more with a new one if the server rejects it early. */
  async with<R>(use: (value: T) => Promise<R>, signal?: AbortSignal): Promise<R> {
    const { rejected = (error) => error.status === 401 } = this.#options;
    const value = await this.get(signal);
    try {
      return await use(value);
    } catch (error) {
      if (!failedAs(error, "unauthorized") || !rejected(error)) throw error;
      if (this.#held?.value === value) this.#held = undefined;
      return use(await this.get(signal));
    }
  }

  async #renew(): Promise<T> {
    const { obtain, renewEarlyMs, delays } = this.#options;
    const started = Date.now();
    try {
      const { value, lifetimeMs } = await obtain();
      const expiresAt = started + lifetimeMs;
      this.#held = { value, expiresAt, renewAt: expiresAt - Math.min(renewEarlyMs, lifetimeMs / 2) };
      this.#failure = undefined;
      return value;
    } catch (error) {
      const count = (this.#failure?.count ?? 0) + 1;
      this.#failure = { error, count, until: Date.now() + retryDelay(count, delays, error) };
      throw error;
    } finally {
      this.#renewal = undefined;
    }
  }
}
