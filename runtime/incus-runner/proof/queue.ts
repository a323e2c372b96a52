import type { Logger } from "../../process/logger.ts";
import { type Issuer, issueProof, type StartedJob } from "./issuer.ts";

export type ProofOutcome = "issued" | "failed" | "dropped";

/** A job waits about this long for its proof. */
const TIMEOUT_MS = 60_000;

/** Gives each started job one try, side by side so that a silent guest delays no other. It never rejects. */
export function proofQueue(
  issuer: Issuer,
  { limit, log, onOutcome }: { limit: number; log: Logger; onOutcome: (outcome: ProofOutcome) => void },
): (started: StartedJob) => Promise<void> {
  const underWay = new Set<string>();
  return async (started) => {
    const about = { runner: started.machine.name, job: started.job.jobId };
    if (underWay.has(about.runner)) return;
    if (underWay.size >= limit) {
      onOutcome("dropped");
      return log.warn(about, "too many job proofs are under way, so this job gets none");
    }
    underWay.add(about.runner);
    try {
      await issueProof(issuer, started, AbortSignal.timeout(TIMEOUT_MS));
      onOutcome("issued");
      log.info(about, "issued a job proof");
    } catch (err) {
      onOutcome("failed");
      log.warn({ ...about, err }, "cannot issue a job proof");
    }
    underWay.delete(about.runner);
  };
}
