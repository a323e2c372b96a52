import type { Gauge } from "@prometheus-io/client";
import { RunnerGroup } from "../../generated/api/v1alpha1.ts";
import { RunnerSet } from "../../generated/api/v2beta1.ts";
import { metrics as descriptors } from "../../generated/components/agc.ts";
import { Annotations, Managers } from "../../generated/constants.ts";
import { secrets } from "../kube/builtin.ts";
import { EventRecorder } from "../kube/events.ts";
import { controllerOf, type KubeObject, type Resource } from "../kube/objects.ts";
import { type Outcome, WorkQueue } from "../kube/queue.ts";
import { ObjectWriter } from "../kube/status.ts";
import { retry, sleep } from "../process/backoff.ts";
import { redact } from "../process/logger.ts";
import { type Caches, createCaches, workerSelector } from "./caches.ts";
import type { FleetObject } from "./fleet.ts";
import { anchorTo, fleetReferenceOf } from "./ownership.ts";
import { Reruns } from "./reruns.ts";
import { notice, ServedFleet, type Services } from "./served.ts";
import { StateStore } from "./state.ts";
import type { Agc } from "./types.ts";

const FLUSH_MS = 5000;

/** Serves every RunnerSet of one gateway, or every RunnerGroup of a v1 gateway. Fleets are known by uid. */
export class Controller {
  readonly #agc: Agc;
  readonly #resource: Resource<FleetObject>;
  readonly #caches: Caches;
  readonly #services: Services;
  readonly #recorder: EventRecorder;
  readonly #queue: WorkQueue;
  readonly #fleets = new Map<string, ServedFleet>();
  /** The job Secrets that were there at the start, until their fleet takes them over. */
  readonly #inherited = new Map<string, KubeObject[]>();
  readonly #halt = new AbortController();
  #tokenError: string | undefined;

  constructor(agc: Agc) {
    const { client, config, log } = agc;
    const { signal } = this.#halt;
    const caches = createCaches(agc);
    this.#agc = agc;
    this.#caches = caches;
    this.#resource = config.gateway ? RunnerSet : RunnerGroup;
    this.#recorder = new EventRecorder(client, { component: Managers.agc, log });
    this.#queue = new WorkQueue({ name: "fleets", log, concurrency: 8, reconcile: (uid) => this.#reconcile(uid) });
    const writer = new ObjectWriter(client, this.#resource, this.#recorder, caches.fleets);
    const owners = () => [
      ...caches.verdicts.list().flatMap((verdict) => controllerOf(verdict) ?? []),
      ...caches.workloadPolicies.list().flatMap((policy) => anchorTo(policy) ?? []),
    ];
    const state = new StateStore(agc, owners, signal);
    const reruns = new Reruns(agc, state, ({ name, uid }, reason, message) =>
      writer.event({ metadata: { namespace: config.namespace, name, uid } }, notice(reason, redact(message))),
    );
    const enqueue = (uid: string, afterMs: number) => this.#queue.addAfter(uid, afterMs);
    this.#services = { agc, caches, state, reruns, writer, signal, enqueue, tokenError: () => this.#tokenError };
  }

  /** Resolves once it has read all that exists and is serving. */
  async start(signal: AbortSignal): Promise<void> {
    const { client, config, log } = this.#agc;
    const { state, reruns } = this.#services;
    await Promise.all([this.#caches.start(this.#halt.signal), state.load()]);
    const selection = { namespace: config.namespace, labelSelector: workerSelector(config), metadataOnly: true };
    const onError = (err: unknown) => log.warn({ err }, "could not list the job Secrets");
    const found = await retry(() => client.list(secrets, selection), { initialMs: 200, maxMs: 5000, signal, onError });
    for (const secret of found) {
      const uid = fleetReferenceOf(secret)?.uid;
      if (uid && secret.metadata.annotations?.[Annotations.workerPod]) {
        this.#inherited.getOrInsert(uid, []).push(secret);
      }
    }
    this.#follow();
    const owners = this.#caches.workers.list().flatMap((worker) => controllerOf(worker)?.uid ?? []);
    const recorded = Object.keys(state.data.scaleSets).map((key) => key.slice(0, key.indexOf("/")));
    for (const uid of [...owners, ...recorded, ...this.#inherited.keys()]) this.#queue.add(uid);
    this.#everyFleet();
    this.#queue.start();
    // A job whose pod vanished meanwhile is reported as its fleet starts, and may share a run with a known loss.
    while (this.#inherited.size > 0 && this.#queue.depth > 0 && !signal.aborted) await sleep(20);
    reruns.start();
  }

  /** Closes every session and leaves every worker running. */
  async stop(): Promise<void> {
    const { state, reruns } = this.#services;
    const queues = Promise.all([this.#queue.stop(), reruns.stop()]);
    await Promise.race([queues, sleep(FLUSH_MS)]);
    await Promise.all(Array.from(this.#fleets.values(), (fleet) => fleet.stop()));
    await Promise.race([Promise.all([state.save(), this.#recorder.flush()]), sleep(FLUSH_MS)]);
    this.#halt.abort();
  }

  /** `error` says why a sign-in failed, and is undefined when one worked. */
  signedIn(error: string | undefined): void {
    if (error === this.#tokenError) return;
    this.#tokenError = error;
    this.#everyFleet();
  }

  #everyFleet(): void {
    for (const { metadata } of this.#caches.fleets.list()) this.#queue.add(metadata.uid ?? "");
  }

  #follow(): void {
    const { fleets, workers, quotas, verdicts, gateways, templates, clusterTemplates } = this.#caches;
    fleets.onChange((now, before) => {
      for (const object of [now, before]) if (object?.metadata.uid) this.#queue.add(object.metadata.uid);
    });
    for (const cache of [verdicts, this.#caches.workloadPolicies, gateways, templates, clusterTemplates])
      cache?.onChange(() => this.#everyFleet());
    const roomChanged = () => {
      for (const fleet of this.#fleets.values()) fleet.workers.roomChanged();
    };
    quotas.onChange(roomChanged);
    workers.onChange((now, before) => {
      const worker = now ?? before;
      const uid = worker && controllerOf(worker)?.uid;
      if (!uid) return;
      const fleet = this.#fleets.get(uid);
      if (!fleet) return this.#queue.add(uid);
      fleet.workers.observe(now, before);
      fleet.changed();
    });
    workers.onRecovered(roomChanged);
  }

  async #reconcile(uid: string): Promise<Outcome> {
    const [stored] = this.#caches.fleetsByUid(uid);
    let fleet = this.#fleets.get(uid);
    if (!fleet) {
      const object = stored ?? (await this.#departed(uid));
      if (!object) return this.#forget(uid);
      fleet = new ServedFleet(this.#services, object, this.#inherited.get(uid) ?? []);
      this.#fleets.set(uid, fleet);
      this.#inherited.delete(uid);
    }
    const outcome = await fleet.reconcile(stored);
    if (outcome !== "done") return outcome?.againInMs === Infinity ? undefined : outcome;
    await fleet.stop();
    this.#fleets.delete(uid);
    await this.#dropSeries(fleet.fleet.name);
    return this.#forget(uid);
  }

  /** The owner of pods or Secrets that is no longer this gateway's, as well as it can be told. */
  async #departed(uid: string): Promise<FleetObject | undefined> {
    const { client, config } = this.#agc;
    const workers = this.#caches.workersByOwner(uid).filter(({ deadline, phase }) => !deadline || phase !== "ended");
    const [child] = [...workers, ...(this.#inherited.get(uid) ?? [])];
    const owner = child && fleetReferenceOf(child);
    if (owner?.kind !== this.#resource.kind) return undefined;
    const metadata = { namespace: config.namespace, name: owner.name, uid };
    const elsewhere = await client.get(this.#resource, metadata);
    if (elsewhere?.metadata.uid === uid) return elsewhere;
    const annotations = { [Annotations.acquisitionProtocol]: workers[0]?.classic ? "Classic" : "ScaleSet" };
    const { apiVersion, kind } = this.#resource;
    return {
      apiVersion,
      kind,
      metadata: { ...metadata, annotations },
      spec: { runnerLabels: [] },
    } as unknown as FleetObject;
  }

  #forget(uid: string): void {
    const { state } = this.#services;
    this.#inherited.delete(uid);
    for (const key of Object.keys(state.data.scaleSets))
      if (key.startsWith(`${uid}/`)) delete state.data.scaleSets[key];
    void state.save();
  }

  /** Sets come and go, and their series must not pile up. */
  async #dropSeries(name: string): Promise<void> {
    if (Array.from(this.#fleets.values()).some(({ fleet }) => fleet.name === name)) return;
    for (const key of Object.keys(descriptors) as (keyof typeof descriptors)[]) {
      const metric = this.#agc.metrics[key] as Gauge<string>;
      for (const { labels } of (await metric.get()).values) {
        const { le: _, ...own } = labels as Record<string, string>;
        if ((own.runner_group ?? own.runner_set) === name) metric.remove(own);
      }
    }
  }
}
