import { hostname } from "node:os";
import { failedAs, GitHubError } from "../github/errors.ts";
import { retry } from "../process/backoff.ts";
import { describeError } from "../process/logger.ts";
import { Scaler } from "../scaler/scaler.ts";
import { CreateRefused, type Policy, type ScalerEvent, type ScalerStatus } from "../scaler/types.ts";
import { movedToAnotherGitHub } from "./departure.ts";
import { seriesOf } from "./fleet.ts";
import { backoffOf, steadyMessage } from "./github.ts";
import { JobNotes } from "./job-notes.ts";
import { VERSION_REFUSED } from "./launcher.ts";
import { type Blueprint, lifetimeSeconds } from "./pod.ts";
import { podBackend } from "./pod-backend.ts";
import { isQuotaRefusal } from "./quota.ts";
import type { StateStore } from "./state.ts";
import type { Acquirer, FleetHost, Report } from "./types.ts";
import type { HeldPod } from "./worker-pod.ts";
import type { Surroundings, WorkerStore } from "./workers.ts";

export interface ScaleSetHost extends FleetHost {
  workers: WorkerStore;
  readonly blueprint: Blueprint | undefined;
  /** The set has left for another gateway, which may now use its scale set. */
  readonly departed: boolean;
}

interface Pool {
  scaler: Scaler<HeldPod>;
  /** Set while it drains, and aborted if it is to serve again. */
  leaving?: AbortController;
}

class GroupMissing extends Error {}

/**
 * Obtains a RunnerSet's jobs through a runner scale set. After a change of label the old scale set drains beside the
 * new one, so there is a scaler for each label that has workers.
 */
export class ScaleSetAcquirer implements Acquirer {
  readonly #host: ScaleSetHost;
  readonly #state: StateStore;
  readonly #notes: JobNotes;
  readonly #pools = new Map<string, Pool>();
  #report: Report = { sessions: 0, drained: false };
  #group: string | number;
  #versionTooOld: string | undefined;
  #quotaRefusals = 0;

  constructor(host: ScaleSetHost, around: Surroundings, state: StateStore) {
    const { workers } = host;
    this.#host = host;
    this.#state = state;
    this.#notes = new JobNotes(host, workers, around);
    this.#group = host.fleet.runnerGroup;
    const wake = (name?: string) => {
      for (const { scaler } of this.#pools.values()) scaler.wake(name);
    };
    workers.onRoom(wake);
    workers.onChange((now, before) => {
      if (now?.exitCode === VERSION_REFUSED && before?.exitCode === undefined) {
        this.#versionTooOld = `GitHub refused the version of the runner in pod ${now.name}`;
      }
      wake((now ?? before)?.name);
    });
    for (const { scaleSet } of workers.all()) if (scaleSet) this.#open(scaleSet);
    for (const key of Object.keys(state.data.scaleSets)) {
      if (key.startsWith(this.#key(""))) this.#open(key.slice(this.#key("").length));
    }
    this.update();
  }

  update(): void {
    const { fleet, mode } = this.#host;
    const wanted = mode === "drain" ? undefined : fleet.runnerLabels[0];
    if (wanted) this.#open(wanted);
    for (const [label, pool] of this.#pools) {
      pool.scaler.setPolicy(this.#policy());
      if (label !== wanted) {
        if (!pool.leaving) void this.#drain(label, pool);
        continue;
      }
      pool.leaving?.abort();
      pool.leaving = undefined;
      // The scale set is moved to its group as a session opens.
      if (this.#group !== fleet.runnerGroup) pool.scaler.setMode("hold");
      pool.scaler.setMode(mode);
    }
    this.#group = fleet.runnerGroup;
  }

  report(): Report {
    return { ...this.#report, drained: this.#pools.size === 0 };
  }

  async stop(): Promise<void> {
    for (const { leaving } of this.#pools.values()) leaving?.abort();
    await Promise.all(Array.from(this.#pools.values(), ({ scaler }) => scaler.stop()));
  }

  #key(label: string): string {
    return `${this.#host.fleet.owner.uid}/${label}`;
  }

  #policy(): Partial<Policy> {
    const { fleet, agc, blueprint } = this.#host;
    return {
      minRunners: fleet.minRunners,
      maxRunners: fleet.ceiling,
      rate: fleet.rate,
      startTimeoutMs: fleet.pendingPodDeadlineMs,
      // A job must not land on a waiting runner that has little of its lifetime left.
      maxIdleMs: blueprint && fleet.minRunners > 0 ? (lifetimeSeconds(blueprint) * 1000) / 4 : Infinity,
      connectTimeoutMs: agc.config.connectTimeout,
      auditIntervalMs: agc.config.connectTimeout / 3,
      exitGraceMs: agc.config.exitGrace,
      retry: backoffOf(agc.config),
    };
  }

  #open(label: string): void {
    if (this.#pools.has(label)) return;
    const { agc, log, workers } = this.#host;
    const known = this.#state.data.scaleSets[this.#key(label)];
    const scaler = new Scaler({
      github: agc.github,
      owner: hostname(),
      backend: podBackend(this.#host, workers, label),
      policy: this.#policy(),
      mode: "hold",
      abandonedSession: known?.session ? { scaleSetId: known.id, id: known.session } : undefined,
      log,
      findScaleSet: (signal) => this.#find(label, signal),
      onJob: (job) => {
        if (job.type === "JobStarted") this.#versionTooOld = undefined;
        return this.#notes.hear(job);
      },
      onEvent: (event) => this.#count(event),
      onStatus: (status) => this.#learn(label, status),
    });
    this.#pools.set(label, { scaler });
  }

  async #find(name: string, signal: AbortSignal): Promise<{ id: number }> {
    const { scaleSets } = this.#host.agc.github;
    const options = { signal, retries: 0 };
    const group = await scaleSets.groupId(this.#host.fleet.runnerGroup, options).catch((error: unknown) => {
      throw failedAs(error, "not-found") && error.status === 0 ? new GroupMissing(error.message) : error;
    });
    const known = this.#state.data.scaleSets[this.#key(name)];
    // Left in its old group, the scale set would go on taking that group's jobs.
    if (known && known.group !== group && !(await scaleSets.find({ name, group }, options))) {
      await scaleSets.move(known.id, group, options).catch((error: unknown) => {
        if (!failedAs(error, "not-found")) throw error;
      });
    }
    const { id } = await scaleSets.ensure({ name, group }, options);
    this.#state.data.scaleSets[this.#key(name)] = { id, group, session: known?.id === id ? known.session : undefined };
    void this.#state.save();
    return { id };
  }

  async #drain(label: string, pool: Pool): Promise<void> {
    const { agc, log } = this.#host;
    const { signal } = (pool.leaving = new AbortController());
    pool.scaler.setMode("drain");
    await pool.scaler.empty();
    const onError = (err: unknown) => log.warn({ err, scaleSet: label }, "could not delete the scale set");
    await retry(() => this.#leave(label), { ...backoffOf(agc.config), signal, onError }).catch(() => {});
    if (signal.aborted) return;
    delete this.#state.data.scaleSets[this.#key(label)];
    void this.#state.save();
    this.#pools.delete(label);
    this.#host.changed();
    await pool.scaler.stop();
  }

  /** Deletes the scale set, unless another set has taken over its label. That one holds its only session. */
  async #leave(label: string): Promise<void> {
    const { scaleSets } = this.#host.agc.github;
    const known = this.#state.data.scaleSets[this.#key(label)];
    if (!known) return;
    if (known.session) await scaleSets.closeSession({ scaleSetId: known.id, id: known.session });
    const { departed, agc, fleet } = this.#host;
    if (departed && !(await movedToAnotherGitHub(agc, fleet))) return;
    try {
      // While the set has the label, the GMC gives it to no other.
      if (departed || label !== fleet.runnerLabels[0]) {
        known.session = (await scaleSets.openSession(known.id, hostname(), { retries: 0 })).id;
      }
      await scaleSets.delete(known.id);
    } catch (error) {
      if (!failedAs(error, "conflict") && !failedAs(error, "not-found")) throw error;
    }
  }

  #learn(label: string, status: ScalerStatus): void {
    const { agc, fleet, changed } = this.#host;
    const { session, failure, statistics } = status;
    const known = this.#state.data.scaleSets[this.#key(label)];
    if (known && session && known.session !== session.id) {
      known.session = session.id;
      void this.#state.save();
    }
    if (label !== fleet.runnerLabels[0]) return;

    const set = { namespace: agc.config.namespace, runner_set: fleet.name };
    agc.metrics.scaleSetCapacity.set(set, status.capacity);
    agc.metrics.scaleSetJobsWaiting.set(
      set,
      statistics ? Math.max(0, statistics.assignedJobs - statistics.runningJobs) : 0,
    );
    for (const state of ["provisioning", "ready", "busy"] as const) {
      agc.metrics.scaleSetRunners.set({ ...set, state }, status.runners[state]);
    }

    const error = failure?.error;
    const message = failure && steadyMessage(error);
    const reason = error instanceof GroupMissing ? "RunnerGroupNotFound" : "NoActiveSessions";
    const report: Report = {
      sessions: session ? 1 : 0,
      blocker: message ? { reason, message } : undefined,
      unauthorized: failedAs(error, "unauthorized") ? message : undefined,
      rateLimitedSince: failedAs(error, "rate-limited") ? failure?.since : undefined,
      versionTooOld: this.#versionTooOld,
      drained: false,
    };
    if (JSON.stringify(report) === JSON.stringify(this.#report)) return;
    if (message && !session && reason === "NoActiveSessions" && !this.#report.blocker) {
      this.#host.warn("ScaleSetListenerStartFailed", message);
    }
    this.#report = report;
    changed();
  }

  #count(event: ScalerEvent<HeldPod>): void {
    const { agc, fleet, workers } = this.#host;
    const { metrics } = agc;
    const { namespace } = agc.config;
    const set = { namespace, runner_set: fleet.name };
    if (event.type === "throttled") metrics.workerScaleUpThrottled.inc(seriesOf(fleet));
    if (event.type === "created") {
      metrics.scaleSetJobsProvisioned.inc(set);
      this.#quotaRefusals = 0;
    }
    if (event.type !== "failed") return;
    const { operation, error } = event;
    const reason = error instanceof GitHubError ? error.kind.replaceAll("-", "_") : "other";
    if (operation === "poll") metrics.messagePollErrors.inc({ namespace, reason });
    if (operation === "acquire") {
      metrics.jobAcquisitionErrors.inc({ namespace, reason });
      this.#host.warn("JobAcquisitionFailed", describeError(error));
    }
    if (operation !== "create") return;
    metrics.scaleSetProvisionErrors.inc(set);
    // The job is assigned already and waits at GitHub, so trying goes on past the budget.
    if (error instanceof CreateRefused && isQuotaRefusal(error.cause)) {
      workers.countQuotaRefusal(++this.#quotaRefusals, error);
    }
  }
}
