import { GitHubError } from "../github/errors.ts";
import type { Run, RunJob, RunRef } from "../github/runs.ts";
import { type Outcome, WorkQueue } from "../kube/queue.ts";
import { describeError } from "../process/logger.ts";
import type { Loss, RunRecord, StateStore } from "./state.ts";
import type { Agc, Fleet, JobIdentity } from "./types.ts";

type EventReason = "JobRerun" | "RerunSkipped" | "RerunFailed" | "EvictionRetriesExhausted";
export type Announce = (fleet: Loss["fleet"], reason: EventReason, message: string) => void;

const HOUR_MS = 3_600_000;
/** How long a run's budget is remembered, and how long a run may take to end. */
const MEMORY_MS = 24 * HOUR_MS;
const LONGEST_PAUSE_MS = 600_000;
const REFUSALS_BELIEVED = 5;
/** These keep the state within a ConfigMap's megabyte. */
const MAX_RUNS = 1500;
const MAX_RUNNERS = 1500;

const keyOf = ({ owner, repository, runId }: RunRef) => `${owner}/${repository}/${runId}`;
const FAILED = ["failure", "timed_out", "cancelled"];
const matrixOf = ({ name }: RunJob) => /^(.+?) \(/.exec(name)?.[1];

type Judgement = { lost: Loss[]; obstacle?: string };

/** Which of the losses a finished run still suffers from, and what forbids GitHub's all-or-nothing re-run. */
export function judge(run: Run, jobs: RunJob[], losses: Loss[]): Judgement {
  const lossOf = (job: RunJob) =>
    losses.find(({ runnerName, attempt = run.attempt }) => runnerName === job.runnerName && attempt === run.attempt);
  const failed = jobs.filter(({ conclusion }) => FAILED.includes(conclusion));
  const lost = failed.flatMap((job) => lossOf(job) ?? []);
  const ownCancel = lost.some(({ cancelled }) => cancelled);
  if (run.conclusion === "cancelled" && !ownCancel) return { lost, obstacle: "the run was cancelled" };
  // A matrix cancels its other jobs when one fails. They were lost with it.
  const matrices = new Set(failed.filter(lossOf).flatMap((job) => matrixOf(job) ?? []));
  const takenAlong = (job: RunJob) =>
    job.conclusion === "cancelled" && (ownCancel || matrices.has(matrixOf(job) ?? ""));
  const other = failed.find((job) => !lossOf(job) && !takenAlong(job));
  const how = other?.conclusion === "cancelled" ? "was cancelled" : "failed by itself";
  return { lost, obstacle: other && `its job '${other.name}' ${how}, and GitHub would repeat that one too` };
}

/**
 * Has GitHub re-run the jobs that lost their pod. A loss names its runner, and counts only while the run's latest
 * attempt has a failed job on that runner. So no loss is re-run twice, whoever acts on it and however often.
 */
export class Reruns {
  readonly #agc: Agc;
  readonly #store: StateStore;
  readonly #announce: Announce;
  readonly #queue: WorkQueue;
  readonly #refusals = new Map<string, number>();
  readonly #halt = new AbortController();

  constructor(agc: Agc, store: StateStore, announce: Announce) {
    this.#agc = agc;
    this.#store = store;
    this.#announce = announce;
    this.#queue = new WorkQueue({ name: "reruns", log: agc.log, concurrency: 4, reconcile: (key) => this.#visit(key) });
  }

  start(): void {
    for (const key of Object.keys(this.#store.data.runs)) this.#queue.add(key);
    this.#queue.start();
  }

  stop(): Promise<void> {
    this.#halt.abort();
    return this.#queue.stop();
  }

  /** Resolves once the loss is stored. Reports of one loss merge. */
  async lost(fleet: Fleet, job: JobIdentity, how: Pick<Loss, "cancelled"> = {}): Promise<void> {
    if (fleet.maxEvictionRetries === 0) return;
    const now = Date.now();
    const { runnerName, attempt } = job;
    const record = (this.#store.data.runs[keyOf(job)] ??= { attempts: [], losses: [], touchedAt: now });
    record.touchedAt = now;
    const known = record.losses.find((each) => each.runnerName === runnerName && each.attempt === attempt);
    if (known) known.cancelled ||= how.cancelled;
    else {
      const owner = { name: fleet.name, uid: fleet.owner.uid, budget: fleet.maxEvictionRetries };
      const dueAt = now + fleet.evictionRetryDelayMs;
      record.losses.push({ runnerName, attempt, name: job.name.slice(0, 80), fleet: owner, dueAt, ...how });
    }
    this.#queue.add(keyOf(job));
    await this.#save();
  }

  /** A runner lost its pod, and a message may yet say that it had a job. */
  runnerLost(name: string): Promise<void> {
    this.#store.data.runners[name] ??= Date.now();
    return this.#save();
  }

  /** GitHub has named a runner's job. */
  async identify(fleet: Fleet, job: JobIdentity): Promise<void> {
    const { runners } = this.#store.data;
    if (!Object.hasOwn(runners, job.runnerName)) return;
    delete runners[job.runnerName];
    await this.lost(fleet, job);
  }

  /** One of the run's jobs has ended, so the run may have. */
  nudge(run: RunRef): void {
    if (this.#store.data.runs[keyOf(run)]?.losses.length) this.#queue.addAfter(keyOf(run), 1000);
  }

  hasPending(fleetUid: string): boolean {
    return Object.values(this.#store.data.runs).some(({ losses }) =>
      losses.some(({ fleet }) => fleet.uid === fleetUid),
    );
  }

  /** Drops a fleet's losses, each with an Event. */
  giveUp(fleetUid: string, why: string): void {
    for (const [key, record] of Object.entries(this.#store.data.runs)) {
      const own = record.losses.filter(({ fleet }) => fleet.uid === fleetUid);
      record.losses = record.losses.filter((loss) => !own.includes(loss));
      this.#tell(key, own, "RerunFailed", `was not re-run: ${why}`);
    }
    void this.#store.save();
  }

  #save(): Promise<void> {
    const { runs, runners } = this.#store.data;
    for (const [index, [name, at]] of Object.entries(runners).reverse().entries()) {
      if (index >= MAX_RUNNERS || Date.now() - at > HOUR_MS) delete runners[name];
    }
    const open = ({ losses }: RunRecord) => Number(losses.length > 0);
    const byWorth = Object.entries(runs).sort(([, a], [, b]) => open(b) - open(a) || b.touchedAt - a.touchedAt);
    for (const [key, { losses }] of byWorth.slice(MAX_RUNS)) {
      delete runs[key];
      this.#tell(key, losses, "RerunFailed", `was not re-run: over ${MAX_RUNS} runs are waiting for that`);
    }
    return this.#store.save();
  }

  async #visit(key: string): Promise<Outcome> {
    const { runs } = this.#store.data;
    const record = runs[key];
    if (!record) return;
    const age = Date.now() - record.touchedAt;
    if (age >= MEMORY_MS || record.losses.length + record.attempts.length === 0) {
      this.#tell(key, record.losses, "RerunFailed", "was not re-run: the run did not end within a day");
      delete runs[key];
      return this.#save();
    }
    if (record.losses.length === 0) return { againInMs: MEMORY_MS - age };
    const wait = Math.max(...record.losses.map(({ dueAt }) => dueAt)) - Date.now();
    if (wait > 0) return { againInMs: wait };

    const losses = [...record.losses];
    if (!(await this.#attempt(key, record, losses).catch((error: unknown) => this.#failed(key, losses, error)))) {
      // A long sibling can keep a run open for hours, and each look counts against the rate limit.
      return { againInMs: Math.max(this.#agc.config.maxBackoff, Math.min(age / 10, LONGEST_PAUSE_MS)) };
    }
    this.#refusals.delete(key);
    record.losses = record.losses.filter((loss) => !losses.includes(loss));
    await this.#save();
    return { againInMs: 0 };
  }

  /** Gives true when nothing more is to be done about these losses. */
  async #attempt(key: string, record: RunRecord, losses: Loss[]): Promise<boolean> {
    const { github, metrics, config, trace } = this.#agc;
    const [owner = "", repository = "", id] = key.split("/");
    const ref = { owner, repository, runId: Number(id) };
    const options = { signal: this.#halt.signal, retries: 0 };
    const run = await github.runs.get(ref, options);
    if (run.status !== "completed") return false;
    const { lost, obstacle } = judge(run, await github.runs.jobs(ref, options), losses);
    const [first] = lost;
    if (!first) return true;
    // What was just read may be the work of a loss that was reported meanwhile.
    if (record.losses.length > losses.length) return false;
    if (obstacle) return this.#tell(key, lost, "RerunSkipped", `was not re-run: ${obstacle}`);

    const series = { namespace: config.namespace, runner_group: first.fleet.name };
    if (!record.attempts.includes(run.attempt)) {
      const budget = Math.min(...lost.map(({ fleet }) => fleet.budget));
      if (record.attempts.length >= budget) {
        metrics.evictionRetriesExhausted.inc(series);
        return this.#tell(key, lost, "EvictionRetriesExhausted", `was not re-run: maxEvictionRetries is ${budget}`);
      }
      // Spent before the call, whose answer may be lost, and then good for any number of tries at this attempt.
      record.attempts.push(run.attempt);
      metrics.evictionRetries.inc(series);
      await this.#save();
    }
    const answer = await github.runs.rerunFailedJobs(ref, this.#halt.signal);
    if (answer.outcome === "refused") throw new GitHubError(answer.reason, { kind: "refused" });
    if (answer.outcome === "still-running") return false;
    trace("rerun", { from: record.touchedAt, fleet: first.fleet.name, run: ref });
    return this.#tell(key, lost, "JobRerun", "is being re-run");
  }

  /** One refusal proves little: tokens lag, and a proxy in between can answer too. */
  #failed(key: string, losses: Loss[], error: unknown): boolean {
    if (this.#halt.signal.aborted) return false;
    this.#agc.log.warn({ err: error, run: key }, "could not have a lost job re-run");
    if (!(error instanceof GitHubError) || error.transient) return false;
    const refusals = (this.#refusals.get(key) ?? 0) + 1;
    this.#refusals.set(key, refusals);
    return (
      refusals >= REFUSALS_BELIEVED && this.#tell(key, losses, "RerunFailed", `was not re-run: ${describeError(error)}`)
    );
  }

  #tell(key: string, losses: Loss[], reason: EventReason, outcome: string): true {
    const run = key.replace(/\/(\d+)$/, " run $1");
    for (const { fleet, name } of losses) {
      this.#announce(fleet, reason, `job '${name}' of ${run} lost its pod and ${outcome}`);
    }
    return true;
  }
}
