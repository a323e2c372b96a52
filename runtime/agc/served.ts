import { RunnerSetConditions, RunnerSetEvents } from "../../generated/conditions.ts";
import { Finalizers } from "../../generated/constants.ts";
import type { KubeObject } from "../kube/objects.ts";
import type { Outcome } from "../kube/queue.ts";
import { isTrue, type ObjectWriter } from "../kube/status.ts";
import { vocabulary } from "../kube/vocabulary.ts";
import { type Logger, redact } from "../process/logger.ts";
import type { Mode } from "../scaler/types.ts";
import { startClassic } from "./classic/index.ts";
import { type Assessment, assess, EVENT_OF_CONDITION, type Facts } from "./conditions.ts";
import { type FleetObject, fleetOf, seriesOf } from "./fleet.ts";
import { anchorTo } from "./ownership.ts";
import { type Blueprint, revisionOf } from "./pod.ts";
import { type Resolution, resolve } from "./resolve.ts";
import { ScaleSetAcquirer, type ScaleSetHost } from "./scale-set.ts";
import type { StateStore } from "./state.ts";
import type { Acquirer, Agc, Fleet, WarningReason } from "./types.ts";
import { holdsSlot } from "./worker-pod.ts";
import { type Surroundings, WorkerStore } from "./workers.ts";

export const { notice } = vocabulary(RunnerSetConditions, RunnerSetEvents);

export interface Services extends Surroundings {
  agc: Agc;
  state: StateStore;
  writer: ObjectWriter<FleetObject>;
  tokenError(): string | undefined;
  /** Has the fleet with this uid reconciled. */
  enqueue(uid: string, afterMs: number): void;
}

/** Status follows a burst of pods at this pace. */
const STATUS_INTERVAL_MS = 250;
/** A restart or an edit is not worth a moment of not being Ready. */
const PASSING_MS = 3000;
/** How long a drain with no worker left waits for GitHub. */
const DRAIN_PATIENCE_MS = 300_000;
/** How long a deleted gateway waits for its last re-runs. The GMC gives an AGC with no worker two minutes. */
const RERUN_PATIENCE_MS = 60_000;

/** One RunnerSet or RunnerGroup, from when this AGC first sees it until nothing of it is left. */
export class ServedFleet implements ScaleSetHost {
  readonly agc: Agc;
  readonly log: Logger;
  readonly workers: WorkerStore;
  fleet: Fleet;
  mode: Mode = "hold";
  departed = false;
  /** The last one that resolved, so that a job already taken gets its pod. */
  blueprint: Blueprint | undefined;
  readonly #services: Services;
  #object: FleetObject;
  #acquirer: Acquirer | undefined;
  #applied = "";
  #gatewayDraining = false;
  #passingSince: number | undefined;
  #emptySince: number | undefined;

  constructor(services: Services, object: FleetObject, jobSecrets: KubeObject[]) {
    this.#services = services;
    this.#object = object;
    this.agc = services.agc;
    this.log = this.agc.log.child({ [object.kind === "RunnerSet" ? "set" : "group"]: object.metadata.name });
    this.fleet = this.#read(object);
    this.workers = new WorkerStore(this, services);
    this.workers.adopt(jobSecrets);
  }

  readonly warn = (reason: WarningReason, message: string): void =>
    this.#services.writer.event(this.fleet.object, notice(reason, redact(message)));

  readonly changed = (): void => this.#services.enqueue(this.fleet.owner.uid, STATUS_INTERVAL_MS);

  /** `stored` is undefined once the object is gone, or has gone to another gateway. Gives `done` when it can be dropped. */
  async reconcile(stored: FleetObject | undefined): Promise<Outcome | "done"> {
    const { caches, writer } = this.#services;
    const finalizer = this.fleet.kind === "RunnerSet" ? Finalizers.runnerSet : Finalizers.runnerGroup;
    // A teardown takes the verdict a moment before it takes this process.
    this.#gatewayDraining = caches.verdicts.list()[0]?.draining ?? this.#gatewayDraining;
    const draining = !stored || !!stored.metadata.deletionTimestamp || this.#gatewayDraining;
    // Nothing is made at GitHub before the finalizer is there to see it removed.
    const object = stored && !draining ? await writer.addFinalizer(stored, finalizer) : stored;
    const resolution = this.#apply(object, draining || !object);

    const outcome = object && (await this.#publish(object, resolution));
    if (this.mode !== "drain") return outcome;
    const left = this.#drainLeft();
    if (left > 0) return { againInMs: Math.min(left, outcome?.againInMs ?? Infinity) };
    const [latest] = caches.fleetsByUid(this.fleet.owner.uid);
    if (!latest) return "done";
    await writer.removeFinalizer(latest, finalizer);
  }

  async stop(): Promise<void> {
    this.workers.stop();
    await this.#acquirer?.stop();
  }

  #read(object: FleetObject): Fleet {
    const [gateway] = this.#services.caches.gateways?.list() ?? [];
    const anchor = anchorTo(this.#services.caches.workloadPolicies.list()[0]);
    return { ...fleetOf(object, gateway?.spec?.defaultRunnerGroup ?? this.agc.config.runnerGroupId), anchor };
  }

  #apply(object: FleetObject | undefined, draining: boolean): Resolution {
    this.#object = object ?? this.#object;
    this.fleet = this.#read(this.#object);
    this.departed = !object;
    const resolution = resolve(this.#services.caches, this.#object, this.fleet);
    const { template = this.blueprint?.template, route = this.blueprint?.route, blocker } = resolution;
    this.blueprint = template && route && { config: this.agc.config, fleet: this.fleet, template, route };
    this.mode = draining ? "drain" : blocker ? "hold" : "serve";

    const { protocol, runnerGroup } = this.fleet;
    const applied = [
      this.mode,
      this.#object.metadata.generation,
      this.fleet.maxListeners,
      runnerGroup,
      this.blueprint && revisionOf(this.blueprint),
    ].join();
    if (applied === this.#applied) return resolution;
    this.#applied = applied;
    this.workers.update();
    this.#acquirer?.update();
    this.#acquirer ??=
      protocol === "Classic" ? startClassic(this) : new ScaleSetAcquirer(this, this.#services, this.#services.state);
    return resolution;
  }

  /** How long the drain may still take: 0 when it is over. */
  #drainLeft(): number {
    const workers = this.workers.current();
    if (!workers || workers.some(holdsSlot)) {
      this.#emptySince = undefined;
      return workers ? Infinity : 1000;
    }
    const tidy = workers.every(({ deadline }) => deadline !== undefined) && this.workers.secrets.size === 0;
    this.#emptySince ??= Date.now();
    const { reruns } = this.#services;
    const { uid } = this.fleet.owner;
    // Pending re-runs outlive their fleet, but not the gateway.
    if (this.#gatewayDraining && reruns.hasPending(uid)) {
      if (Date.now() < this.#emptySince + RERUN_PATIENCE_MS) return 1000;
      reruns.giveUp(uid, "the gateway was deleted before the run ended");
    }
    if (tidy && this.#acquirer?.report().drained) return 0;
    const left = this.#emptySince + DRAIN_PATIENCE_MS - Date.now();
    if (left <= 0) this.warn("AgentDeregistrationFailed", "gave up removing its runners from GitHub");
    return left;
  }

  #quota(): Facts["quota"] {
    const { quotas } = this.#services.caches;
    if (quotas.size === 0) return "none";
    if (!this.blueprint) return "unknown";
    return this.workers.quota.left(this.blueprint, this.workers.occupied()) ?? "unlimited";
  }

  async #publish(object: FleetObject, resolution: Resolution): Promise<{ againInMs: number } | undefined> {
    const { writer } = this.#services;
    const now = Date.now();
    const assessment = assess({
      now,
      resolution,
      fleet: this.fleet,
      draining: this.mode === "drain",
      report: this.#acquirer?.report() ?? { sessions: 0, drained: false },
      workers: this.workers.all(),
      denial: this.workers.denial,
      tokenError: this.#services.tokenError(),
      quota: this.#quota(),
    });
    const { conditions, fields, passing, changesAt } = assessment;
    this.#measure(assessment);
    if (this.mode !== "drain") this.#emptySince = undefined;
    this.#passingSince = passing ? (this.#passingSince ?? now) : undefined;
    const quietFor = (this.#passingSince ?? -Infinity) + PASSING_MS - now;
    if (quietFor > 0) return { againInMs: quietFor };

    // Without a gateway the GMC writes the status too, and zeroes the counts.
    const orphaned = resolution.blocker?.reason === "GatewayNotFound";
    if (orphaned && this.mode === "drain") return undefined;
    const written = await writer.status(object, { conditions, fields: orphaned ? {} : fields });
    for (const [type, reason] of Object.entries(EVENT_OF_CONDITION)) {
      const finding = conditions.find((each) => each.type === type && each.status);
      if (written && finding && !isTrue(object, type)) this.warn(reason, finding.message);
    }
    return changesAt < Infinity ? { againInMs: changesAt - now } : undefined;
  }

  #measure({ conditions, fields, sidecars }: Assessment): void {
    const { metrics } = this.agc;
    const series = seriesOf(this.fleet);
    const level = (type: keyof typeof RunnerSetConditions) =>
      Number(conditions.some((each) => each.type === type && each.status));
    metrics.activeSessions.set(series, fields.activeSessions ?? 0);
    metrics.workerQuotaPressure.set(series, level("WorkerQuotaPressure"));
    metrics.workerQuotaExceeded.set(series, level("WorkerQuotaExceeded"));
    metrics.workersUnschedulable.set(series, level("WorkersUnschedulable"));
    if (this.fleet.kind === "RunnerGroup") return;
    metrics.reapBlockingSidecarTemplates.set({ namespace: series.namespace, runner_set: this.fleet.name }, sidecars);
  }
}
