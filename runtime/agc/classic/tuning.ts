import type { Agc } from "../types.ts";

const SECOND = 1000;
const MINUTE = 60_000;

/** Durations are in milliseconds. Both settings are 30 s by default. */
export const tuningFor = ({ maxBackoff, githubTimeout }: Agc["config"]) => ({
  /** GitHub holds a poll for about 50 s. */
  pollTimeoutMs: 50 * SECOND + githubTimeout,
  pollGapMs: 100,
  /** After this many empty polls a listener ends, unless it is the last. */
  idlePolls: 50,
  /** As many listeners wait for work as jobs came within this time. */
  demandWindowMs: 10 * SECOND,
  /** How often a fleet without room looks again. */
  roomCheckMs: SECOND,
  /** Between a listener's failures. GitHub's runner also waits up to a minute. */
  failures: { initialMs: maxBackoff / 30, maxMs: 2 * maxBackoff },
  /** Between attempts at a step that a job is waiting for. */
  retries: { initialMs: maxBackoff / 120, maxMs: maxBackoff / 2 },
  versionRetryMs: 10 * MINUTE,
  /** GitHub takes a moment to know a new runner everywhere. */
  signInLag: { tries: 6, delayMs: 2 * SECOND },
  /** A delivery can be acquired for this long, so that is how late a duplicate can be. */
  claimWindowMs: 2 * MINUTE,
  /** A job that took longer than this to claim may have ended elsewhere, so its lock is tried before it is run. */
  promptMs: 2 * SECOND,
  /** How often, and for how long, a runner with a duplicate asks whether the job has ended elsewhere. */
  duplicateCheckMs: maxBackoff / 6,
  duplicateWaitMs: 16 * MINUTE,
  renewMs: MINUTE,
  /** Assumed until GitHub says how long a lock lasts. */
  lockMs: 10 * MINUTE,
  /** Like GitHub's runner, renewal is tried for this long after the lock's end. */
  lockGraceMs: 5 * MINUTE,
  /** How long the pod cache may lag, and a runner may take to exit once its job is over. */
  settleMs: 30 * SECOND,
  /** How often a job's run is read, in case its cancellation is never delivered, and the least gap between reads. */
  runCheckMs: 5 * MINUTE,
  runCheckGapMs: 10 * SECOND,
  /** For each of: storing claims under way, and closing sessions. */
  stopMs: 15 * SECOND,
});

export type Tuning = ReturnType<typeof tuningFor>;
