import { randomUUID } from "node:crypto";
import { Clock, type Random, seededRandom } from "./clock.ts";
import type { Agent, Job, Result, Run, Runner, ScaleSet } from "./model.ts";
import { type FakeOptions, type JobSpec, TIMINGS } from "./options.ts";

const MAX_REQUEUES = 3;
const time = (ms?: number) => (ms === undefined ? "0001-01-01T00:00:00Z" : new Date(ms).toISOString());

/** GitHub's state, and how jobs move through it. Routes and simulated runners act on this. */
export class World {
  readonly clock: Clock;
  readonly random: Random;
  readonly timings: typeof TIMINGS;
  readonly groups: { id: number; name: string; allowsPublic?: boolean }[];
  readonly sets = new Map<number, ScaleSet>();
  readonly runners = new Map<number, Runner>();
  readonly runs = new Map<number, Run>();
  readonly jobs = new Map<string, Job>();
  readonly queued = new Set<Job>();
  /** Called when a job is queued, for whatever else hands out jobs. */
  readonly onQueued: ((job: Job) => void)[] = [];
  readonly onCompleted: ((job: Job) => void)[] = [];
  readonly reruns: { runId: number; afterCancel: boolean }[] = [];
  /** A force-cancel is the AGC's way to have a claimed job that cannot start re-run. */
  readonly #cancelledByPerson = new WeakSet<Run>();
  readonly #byName = new Map<string, Runner>();
  #lastId = 100_000_000;
  readonly options: FakeOptions;

  constructor(options: FakeOptions) {
    this.options = options;
    this.clock = new Clock(options.skewMs);
    this.random = seededRandom(options.seed ?? 1);
    this.timings = { ...TIMINGS, ...options.timings };
    this.groups = [{ name: "Default" }, ...(options.groups ?? [])].map((group, i) => ({ ...group, id: i + 1 }));
  }

  nextId() {
    return ++this.#lastId;
  }

  statistics(set: ScaleSet) {
    const online = [...set.runners].filter((runner) => runner.agent && !runner.job).length;
    return {
      totalAvailableJobs: [...this.queued].filter((job) => job.offeredTo.has(set)).length,
      totalAcquiredJobs: 0,
      totalAssignedJobs: set.waiting.size + set.running.size,
      totalRunningJobs: set.running.size,
      totalRegisteredRunners: set.runners.size,
      totalBusyRunners: set.running.size,
      totalIdleRunners: online,
    };
  }

  addSet(fields: Pick<ScaleSet, "name" | "scope" | "groupId" | "labels" | "disableUpdate">) {
    const members = { runners: new Set<Runner>(), available: new Set<Runner>() };
    const jobs = { waiting: new Set<Job>(), running: new Set<Job>() };
    const set: ScaleSet = {
      ...fields,
      ...members,
      ...jobs,
      id: this.nextId(),
      pending: [],
      log: [],
      peakRegistered: 0,
    };
    this.sets.set(set.id, set);
    return set;
  }

  deleteSet(set: ScaleSet) {
    this.sets.delete(set.id);
    this.endSession(set);
    for (const runner of set.runners) if (!runner.job) this.removeRunner(runner);
    for (const job of set.waiting) this.#enqueue(this.#unassign(job));
  }

  endSession(set: ScaleSet) {
    const { session } = set;
    set.session = undefined;
    session?.cancelLapse?.();
    for (const poll of session?.polls ?? []) poll.wake();
  }

  findRunner(scope: string, name: string) {
    return this.#byName.get(`${scope}\n${name}`);
  }

  addRunner(scope: string, name: string, set?: ScaleSet) {
    const runner: Runner = { id: this.nextId(), name, scope, set, clientId: randomUUID() };
    this.runners.set(runner.id, runner);
    this.#byName.set(`${scope}\n${name}`, runner);
    set?.runners.add(runner);
    if (set) set.peakRegistered = Math.max(set.peakRegistered, set.runners.size);
    return runner;
  }

  removeRunner(runner: Runner) {
    if (!this.runners.delete(runner.id)) return;
    const { agent } = runner;
    this.#byName.delete(`${runner.scope}\n${runner.name}`);
    runner.set?.runners.delete(runner);
    this.disconnect(runner);
    agent?.dismiss();
  }

  connect(runner: Runner, agent: Agent) {
    runner.agent = agent;
    if (!runner.set || runner.job) return;
    runner.set.available.add(runner);
    this.#dispatch(runner.set);
  }

  disconnect(runner: Runner) {
    runner.agent = undefined;
    runner.set?.available.delete(runner);
  }

  queue(spec: JobSpec) {
    const [owner, repository] = (spec.repository ?? "acme/app").split("/");
    const fresh = { owner, repository, attempt: 1, createdAt: this.clock.now(), cancelled: false, jobs: [] };
    const run = this.runs.get(spec.runId ?? 0) ?? { ...fresh, id: spec.runId ?? this.nextId() };
    this.runs.set(run.id, run);
    const job = this.#newJob(spec, run);
    run.jobs.push(job);
    this.#enqueue(job);
    return job;
  }

  rerunFailed(run: Run) {
    this.reruns.push({ runId: run.id, afterCancel: this.#cancelledByPerson.delete(run) });
    run.attempt++;
    run.cancelled = false;
    run.jobs = run.jobs.map((job) => (job.result === "succeeded" ? job : this.#newJob(job.spec, run)));
    for (const job of run.jobs) if (job.state === "queued") this.#enqueue(job);
  }

  cancel(run: Run, force: boolean) {
    for (const job of run.jobs.filter(({ state }) => state !== "completed")) {
      run.cancelled = true;
      if (!force) this.#cancelledByPerson.add(run);
      if (force || job.state !== "running") this.complete(job, "canceled");
      else {
        this.clock.after(this.timings.cancelGrace, () => this.complete(job, "canceled"));
        job.runner?.agent?.cancel(job);
      }
    }
  }

  /** Hands the set the queued jobs that it may have. GitHub does this only for a poll. */
  fill(set: ScaleSet, capacity: number) {
    for (const job of this.queued) {
      const offering = this.options.assignment === "acquire";
      if (!offering && set.waiting.size + set.running.size >= capacity) return;
      if (!this.routes(job, set) || job.offeredTo.has(set)) continue;
      if (offering) {
        job.offeredTo.add(set);
        this.#post(set, "JobAvailable", job, { acquireJobUrl: "unused" });
      } else this.assign(job, set);
    }
  }

  assign(job: Job, set: ScaleSet) {
    this.queued.delete(job);
    Object.assign(job, { state: "assigned", set, assignedAt: this.clock.now() });
    set.waiting.add(job);
    job.cancelTimer = this.clock.after(this.timings.assignment, () => {
      if (++job.requeues > MAX_REQUEUES) return this.complete(job, "canceled");
      this.#unassign(job);
      this.#post(set, "JobCompleted", job, { result: "canceled" });
      this.#enqueue(job);
    });
    this.#post(set, "JobAssigned", job);
    this.#dispatch(set);
  }

  start(job: Job, runner: Runner) {
    const { set } = runner;
    this.queued.delete(job);
    Object.assign(job, { state: "running", runner, startedAt: this.clock.now() });
    job.starts.push(runner.name);
    runner.job = job;
    this.renewLock(job);
    if (set) {
      set.available.delete(runner);
      set.waiting.delete(job);
      set.running.add(job);
      this.#post(set, "JobStarted", job, { runnerId: runner.id, runnerName: runner.name });
    }
    runner.agent?.start(job);
  }

  renewLock(job: Job) {
    job.cancelTimer?.();
    job.cancelTimer = this.clock.after(this.timings.jobLock, () => {
      job.interrupted = true;
      this.complete(job, "failed");
    });
  }

  /** `silent` posts no message. With `keepRunner` the runner lives on and may take another job. */
  complete(job: Job, result: Result, { silent = false, keepRunner = false } = {}) {
    if (job.state === "completed") return;
    const { set, runner } = job;
    this.queued.delete(job);
    this.#unassign(job);
    Object.assign(job, { state: "completed", result, finishedAt: this.clock.now() });
    if (set && !silent)
      this.#post(set, "JobCompleted", job, { result, runnerId: runner?.id, runnerName: runner?.name });
    if (runner) {
      runner.job = undefined;
      if (keepRunner && runner.agent) this.connect(runner, runner.agent);
      else this.removeRunner(runner);
    }
    if (set) this.#wake(set);
    for (const listener of this.onCompleted) listener(job);
  }

  #newJob(spec: JobSpec, run: Run) {
    const job: Job = {
      id: randomUUID(),
      number: this.nextId(),
      spec,
      labels: [spec.labels].flat(),
      run,
      attempt: run.attempt,
      state: "queued",
      offeredTo: new Set(),
      starts: [],
      requeues: 0,
      queuedAt: this.clock.now(),
    };
    this.jobs.set(job.id, job);
    return job;
  }

  #enqueue(job: Job) {
    job.state = "queued";
    job.offeredTo.clear();
    this.queued.add(job);
    for (const set of this.sets.values()) if (this.routes(job, set)) this.#wake(set);
    for (const listener of this.onQueued) listener(job);
  }

  #unassign(job: Job) {
    job.cancelTimer?.();
    job.set?.waiting.delete(job);
    job.set?.running.delete(job);
    job.set = undefined;
    return job;
  }

  routes({ labels, run, spec }: Job, set: Pick<ScaleSet, "labels" | "scope" | "groupId">) {
    if (!labels.every((label) => set.labels.some((own) => own.toLowerCase() === label.toLowerCase()))) return false;
    if (set.scope === `${run.owner}/${run.repository}`.toLowerCase()) return true;
    const barred = spec.publicRepository && !this.groups[set.groupId - 1].allowsPublic;
    return !barred && (set.scope === run.owner.toLowerCase() || set.scope.startsWith("enterprises/"));
  }

  /** Any idle runner gets the oldest job, deliberately not in the order of creation. */
  #dispatch(set: ScaleSet) {
    for (const job of set.waiting) {
      if (set.available.size === 0) return;
      this.start(job, this.random.pick([...set.available]));
    }
  }

  #post(set: ScaleSet, messageType: string, job: Job, extra: object = {}) {
    set.pending.push({
      messageType,
      runnerRequestId: this.options.assignment === "acquire" ? job.number : 0,
      jobId: job.id,
      ownerName: job.run.owner,
      repositoryName: job.run.repository,
      workflowRunId: job.run.id,
      jobWorkflowRef: `${job.run.owner}/${job.run.repository}/.github/workflows/ci.yml@refs/heads/main`,
      jobDisplayName: job.spec.name ?? "build",
      eventName: "push",
      requestLabels: job.labels,
      queueTime: time(job.queuedAt),
      scaleSetAssignTime: time(job.assignedAt),
      runnerAssignTime: time(job.startedAt),
      finishTime: time(job.finishedAt),
      ...extra,
    });
    this.#wake(set);
  }

  #wake(set: ScaleSet) {
    for (const poll of set.session?.polls ?? []) poll.wake();
  }
}
