import { failedAs } from "../../github/errors.ts";
import { retryDelay } from "../../github/retry.ts";
import { sleep } from "../../process/backoff.ts";
import type { Context } from "./context.ts";
import type { Lock } from "./wire/run-service.ts";

export type Loss = "job_not_found" | "consecutive_failures";

/** Renews at once and from then on, calling `renewed` each time. Resolves with why the lock was lost, if it was. */
export async function keepLock(
  { host, tuning, runService, series }: Context,
  lock: Lock,
  signal: AbortSignal,
  renewed: () => void,
): Promise<Loss | undefined> {
  let lockedUntil = Date.now() + tuning.lockMs;
  let interval = tuning.renewMs;
  for (let failures = 0; !signal.aborted;) {
    try {
      const lasts = (await runService.renew(lock, signal)) ?? tuning.lockMs;
      lockedUntil = Date.now() + lasts;
      interval = Math.min(tuning.renewMs, Math.max(lasts / 10, tuning.pollGapMs));
      failures = 0;
      renewed();
      await sleep(interval, signal);
    } catch (error) {
      if (signal.aborted) break;
      if (failedAs(error, "not-found")) return "job_not_found";
      host.agc.metrics.renewJobErrors.inc({ namespace: series.namespace });
      host.log.warn({ error, jobId: lock.jobId }, "could not renew a job's lock");
      if (Date.now() > lockedUntil + tuning.lockGraceMs) return "consecutive_failures";
      await sleep(Math.min(interval, retryDelay(++failures, tuning.retries, error)), signal);
    }
  }
  return undefined;
}
