import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { sleep } from "../process/backoff.ts";
import { messageOf } from "../process/errors.ts";
import { type Lease, leases } from "./builtin.ts";
import type { Client } from "./client.ts";
import { hasCode } from "./errors.ts";
import type { Log, ObjectName } from "./objects.ts";

export interface ElectionOptions {
  lease: ObjectName;
  log: Log;
  identity?: string;
  /** How long the others wait for a lease that has stopped changing. */
  leaseDurationMs: number;
  /** How long the leader goes on without a renewal. The gap to the duration is its margin of safety. */
  renewDeadlineMs: number;
  retryPeriodMs: number;
  /** Hands the lease over on a clean stop, so that the next leader need not wait. */
  release: boolean;
}

export interface Term {
  /** Refuses every request once the term is over, even in a process that was frozen and has not noticed yet. */
  client: Client;
  /** Aborts when the lease is lost or the process stops. */
  signal: AbortSignal;
}

const microTime = () => new Date().toISOString().replace("Z", "000Z");

class Candidate {
  readonly #client: Client;
  readonly #options: ElectionOptions;
  readonly identity: string;
  /** Others' leases expire by our own clock, counted from when we last saw them change. */
  #seen = { version: "", at: 0 };
  #held?: Lease;
  validUntil = 0;

  constructor(client: Client, options: ElectionOptions) {
    this.#client = client;
    this.#options = options;
    this.identity = options.identity ?? `${hostname()}_${randomUUID()}`;
  }

  /** Takes or renews the lease. Gives false when another holds it, and `undefined` when the server did not say. */
  async claim(): Promise<boolean | undefined> {
    const { lease, log, leaseDurationMs, renewDeadlineMs } = this.#options;
    const started = performance.now();
    const call = { timeoutMs: renewDeadlineMs / 2 };
    try {
      const stored = this.#held ?? (await this.#client.get(leases, lease, call));
      this.#held = undefined;
      if (stored && !this.#mayTake(stored)) return false;
      const renewing = stored?.spec?.holderIdentity === this.identity;
      const spec = {
        holderIdentity: this.identity,
        leaseDurationSeconds: Math.ceil(leaseDurationMs / 1000),
        acquireTime: renewing ? stored.spec?.acquireTime : microTime(),
        renewTime: microTime(),
        leaseTransitions: (stored?.spec?.leaseTransitions ?? 0) + (stored && !renewing ? 1 : 0),
      };
      this.#held = stored
        ? await this.#client.replace(leases, { ...stored, spec }, call)
        : await this.#client.create(leases, { metadata: lease, spec }, call);
      this.validUntil = started + renewDeadlineMs;
      return true;
    } catch (error) {
      if (!hasCode(error, 409)) log.warn({ lease: lease.name, error: messageOf(error) }, "cannot claim the lease");
      return undefined;
    }
  }

  async release(): Promise<void> {
    if (!this.#held) return;
    const spec = { ...this.#held.spec, holderIdentity: "", leaseDurationSeconds: 1 };
    // If this fails, the lease expires by itself.
    await this.#client.replace(leases, { ...this.#held, spec }, { timeoutMs: 2000 }).catch(() => {});
  }

  #mayTake({ metadata, spec }: Lease): boolean {
    const version = metadata.resourceVersion ?? "";
    if (version !== this.#seen.version) this.#seen = { version, at: performance.now() };
    if (!spec?.holderIdentity || spec.holderIdentity === this.identity) return true;
    return performance.now() - this.#seen.at > (spec.leaseDurationSeconds ?? 0) * 1000;
  }
}

/**
 * Runs `lead` for each term in which this process holds the lease, until `stop` aborts. `lead` returns when its
 * term's signal has aborted and its work has ended. After a lost term the process stands again.
 */
export async function runElected(
  client: Client,
  options: ElectionOptions,
  stop: AbortSignal,
  lead: (term: Term) => Promise<void>,
): Promise<void> {
  const { log, leaseDurationMs, renewDeadlineMs, retryPeriodMs } = options;
  if (!(retryPeriodMs > 0 && retryPeriodMs < renewDeadlineMs && renewDeadlineMs < leaseDurationMs)) {
    throw new Error("leader election needs 0 < retry period < renew deadline < lease duration");
  }
  const candidate = new Candidate(client, options);
  while (!stop.aborted) {
    if (!(await candidate.claim())) {
      await sleep(retryPeriodMs * (1 + Math.random() / 5), stop);
      continue;
    }
    log.info({ identity: candidate.identity }, "became the leader");
    const over = new AbortController();
    const guard = () => {
      if (performance.now() > candidate.validUntil) over.abort();
      if (over.signal.aborted) throw new Error("this process is no longer the leader");
    };
    const renewing = keepRenewing(candidate, retryPeriodMs, over);
    try {
      await lead({ client: client.guarded(guard), signal: AbortSignal.any([stop, over.signal]) });
      if (!stop.aborted) log.warn({ identity: candidate.identity }, "lost the lease and stopped acting");
    } finally {
      over.abort();
      await renewing;
    }
  }
  if (options.release) await candidate.release();
}

async function keepRenewing(candidate: Candidate, periodMs: number, over: AbortController): Promise<void> {
  while (!over.signal.aborted) {
    const expiry = setTimeout(() => over.abort(), Math.max(0, candidate.validUntil - performance.now()));
    await sleep(periodMs, over.signal);
    if (!over.signal.aborted && (await candidate.claim()) === false) over.abort();
    clearTimeout(expiry);
  }
}
