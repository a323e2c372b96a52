import { type PodSpec, pods, type ResourceQuota } from "../kube/builtin.ts";
import { hasCode } from "../kube/errors.ts";
import { type Footprint, footprintOf, type Headroom, headroom, parseQuantity, quotasFor } from "../kube/quota.ts";
import { messageOf } from "../process/errors.ts";
import type { Caches } from "./caches.ts";
import { tierAt } from "./fleet.ts";
import { type Blueprint, buildPod } from "./pod.ts";
import type { Agc, WorkerOrder } from "./types.ts";

export const isQuotaRefusal = (error: unknown): boolean =>
  hasCode(error, 403) && error.message.includes("exceeded quota");

export const SAMPLE: WorkerOrder = { name: "runner-sample", secret: { name: "sample", data: {} }, command: [] };

/** A worker's pod, with its Secrets and the claims of its ephemeral volumes. */
export function workerFootprint(spec: PodSpec, secrets = 1): Footprint {
  const footprint = footprintOf(spec);
  const add = (amount: number, ...names: string[]) => {
    for (const name of names) footprint.set(name, (footprint.get(name) ?? 0) + amount);
  };
  add(secrets, "secrets", "count/secrets");
  for (const volume of spec.volumes ?? []) {
    const claim = volume.ephemeral?.volumeClaimTemplate?.spec;
    if (!claim) continue;
    const scopes = ["", ...(claim.storageClassName ? [`${claim.storageClassName}.storageclass.storage.k8s.io/`] : [])];
    add(1, "count/persistentvolumeclaims", ...scopes.map((scope) => `${scope}persistentvolumeclaims`));
    add(parseQuantity(claim.resources?.requests?.storage ?? 0), ...scopes.map((scope) => `${scope}requests.storage`));
  }
  return footprint;
}

/** How many workers fit beside `occupied` others. A quota may cover some priority tiers and not the rest. */
export function workersThatFit(
  quotas: ResourceQuota[],
  spec: PodSpec,
  fleet: Pick<Blueprint["fleet"], "tiers" | "protocol">,
  occupied: number,
): Headroom | undefined {
  // A Classic job has its claim too.
  const footprint = workerFootprint(spec, fleet.protocol === "Classic" ? 2 : 1);
  const limits = new Map(quotas.map((quota) => [quota, headroom([quota], footprint)]));
  const ends = fleet.tiers.map(({ threshold }) => threshold).filter((end) => end > occupied);
  let at = occupied;
  for (const end of [...ends.sort((a, b) => a - b), Infinity]) {
    const priorityClassName = tierAt(fleet, at) ?? spec.priorityClassName;
    const applying = quotasFor(quotas, { ...spec, priorityClassName }).flatMap((quota) => limits.get(quota) ?? []);
    const [tightest] = applying.sort((a, b) => a.pods - b.pods);
    if (tightest && at + tightest.pods < end) return { ...tightest, pods: at + tightest.pods - occupied };
    for (const limit of applying) limit.pods -= end - at;
    at = end;
  }
  return undefined;
}

/** What the namespace's ResourceQuotas leave for one fleet. */
export class QuotaRoom {
  readonly #agc: Agc;
  readonly #quotas: Caches["quotas"];
  readonly #changed: () => void;
  #sample: { key: string; spec: PodSpec; measured: boolean } | undefined;
  /** The server's word stands against the estimate until a quota changes or the time is up. */
  #refusal: { message: string; versions: string; timer: NodeJS.Timeout } | undefined;

  constructor(agc: Agc, quotas: Caches["quotas"], changed: () => void) {
    this.#agc = agc;
    this.#quotas = quotas;
    this.#changed = changed;
  }

  /** Undefined when no quota limits these workers. */
  left(blueprint: Blueprint, occupied: number): { pods: number; limit: string } | undefined {
    if (this.#quotas.size === 0) return undefined;
    if (this.#refusal?.versions === this.#versions()) return { pods: 0, limit: this.#refusal.message };
    const found = workersThatFit(this.#quotas.list(), this.#specOf(blueprint, occupied), blueprint.fleet, occupied);
    return found && { pods: found.pods, limit: `ResourceQuota '${found.quota}' limits ${found.resource}` };
  }

  refused(error: unknown, forMs: number): void {
    clearTimeout(this.#refusal?.timer);
    const timer = setTimeout(() => {
      this.#refusal = undefined;
      this.#changed();
    }, forMs).unref();
    const message = messageOf(error).replace(/^.*?(exceeded quota: [^,]*).*/s, "$1");
    this.#refusal = { message, versions: this.#versions(), timer };
    this.#changed();
  }

  #versions(): string {
    return this.#quotas
      .list()
      .map(({ metadata }) => metadata.resourceVersion)
      .join();
  }

  /** Admission adds to a pod: a RuntimeClass's overhead, a LimitRange's defaults, sidecars. A dry run shows them. */
  #specOf(blueprint: Blueprint, occupied: number): PodSpec {
    const { template, fleet } = blueprint;
    const key = [template.metadata.uid, template.metadata.generation, fleet.object.metadata.generation].join();
    if (this.#sample?.key !== key) this.#sample = { key, spec: buildPod(blueprint, SAMPLE, 0).spec, measured: false };
    const sample = this.#sample;
    if (sample.measured) return sample.spec;
    sample.measured = true;
    this.#agc.client.create(pods, buildPod(blueprint, SAMPLE, occupied), { dryRun: true }).then(
      ({ spec }) => {
        sample.spec = spec ?? sample.spec;
        this.#changed();
      },
      (error: unknown) => {
        if (!isQuotaRefusal(error)) return;
        sample.measured = false;
        this.refused(error, fleet.quotaRetryDelayMs);
      },
    );
    return sample.spec;
  }
}
