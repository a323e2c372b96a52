import { Annotations } from "../../generated/constants.ts";
import { type Secret, secrets } from "../kube/builtin.ts";
import { hasCode, tolerate } from "../kube/errors.ts";
import type { KubeObject } from "../kube/objects.ts";
import { retry } from "../process/backoff.ts";
import type { Reruns } from "./reruns.ts";
import type { Agc, Fleet, JobIdentity } from "./types.ts";
import { type HeldPod, jobAnnotations, readJob } from "./worker-pod.ts";

interface Entry {
  secretName: string;
  job: JobIdentity | undefined;
  /** Its loss is on its way to the store. */
  reported?: Promise<void>;
  closing?: Promise<void>;
  timer?: NodeJS.Timeout;
}

interface Host {
  agc: Agc;
  reruns: Reruns;
  signal: AbortSignal;
  fleet(): Fleet;
  /** `unknown` while the cache cannot be trusted. */
  pod(name: string): HeldPod | undefined | "unknown";
  changed(): void;
}

/** How long a pod whose creation got no answer may take to show. */
export const LAG_MS = 30_000;
/** An evicting kubelet reports the runner's end first, and the eviction once the whole pod is down. */
const VERDICT_WAIT_MS = 10_000;

/** A runner that is told to stop fails its job and has ended within this time. */
const SHUTDOWN_MS = 60_000;

/** Whether something took the pod before its job, if it had one, was over. */
export function wasCutShort(pod: HeldPod, gone: boolean): boolean {
  const { disruptedAt, completedAt } = pod;
  if (completedAt === undefined) return disruptedAt !== undefined || (gone && pod.phase !== "ended");
  return pod.evicted && (disruptedAt ?? Infinity) - completedAt < SHUTDOWN_MS;
}

/**
 * One fleet's job Secrets, by pod name. A Secret also marks a worker whose fate is still open: it is deleted only
 * after any loss of its job is stored. So a Secret without a pod is a worker that vanished while nobody watched.
 */
export class JobSecrets {
  readonly #host: Host;
  readonly #entries = new Map<string, Entry>();

  constructor(host: Host) {
    this.#host = host;
  }

  get size(): number {
    return this.#entries.size;
  }

  /** Takes over an earlier process's Secrets. */
  adopt(found: KubeObject[]): void {
    for (const { metadata } of found) {
      const name = metadata.annotations?.[Annotations.workerPod];
      if (!name) continue;
      this.#entries.set(name, { secretName: metadata.name, job: readJob(metadata.annotations) });
      this.#look(name, true);
    }
  }

  async create(name: string, secret: Secret, signal: AbortSignal): Promise<void> {
    const { client } = this.#host.agc;
    await this.#entries.get(name)?.closing;
    clearTimeout(this.#entries.get(name)?.timer);
    this.#entries.set(name, { secretName: secret.metadata.name, job: undefined });
    await client.create(secrets, secret, { signal }).catch((error: unknown) => {
      if (!hasCode(error, 409) || error.reason !== "AlreadyExists") throw error;
      return client.replace(secrets, secret, { signal });
    });
  }

  /** Its pod may or may not have been created. */
  doubt(name: string): void {
    this.#later(name, LAG_MS, () => this.#look(name, false));
  }

  /** Notes the job where it outlasts the pod. */
  async stamp(name: string, job: JobIdentity): Promise<void> {
    const { client, config } = this.#host.agc;
    const entry = this.#entries.get(name);
    if (!entry || entry.closing) return;
    entry.job = job;
    const patch = { metadata: { annotations: jobAnnotations(job) } };
    await client.patch(secrets, { namespace: config.namespace, name: entry.secretName }, patch).catch(tolerate(404));
  }

  observe(now: HeldPod | undefined, before: HeldPod | undefined): void {
    const pod = now ?? before;
    const entry = pod && this.#entries.get(pod.name);
    if (!entry || entry.closing) return;
    entry.job ??= pod.job;
    if (wasCutShort(pod, !now)) this.#report(pod.name, entry);
    if (!now || (now.phase === "ended" && !now.lingering)) void this.close(pod.name);
    else if (now.phase === "ended") this.#later(pod.name, VERDICT_WAIT_MS, () => void this.close(pod.name));
  }

  /** Deletes the Secret, after which nothing that befalls the pod is a loss. It tries until the process stops. */
  close(name: string): Promise<void> {
    const { agc, signal } = this.#host;
    const entry = this.#entries.get(name);
    if (!entry) return Promise.resolve();
    clearTimeout(entry.timer);
    const remove = async () => {
      await entry.reported;
      await agc.client.delete(secrets, { namespace: agc.config.namespace, name: entry.secretName });
      this.#entries.delete(name);
      this.#host.changed();
    };
    const onError = (err: unknown) => agc.log.warn({ err, secret: entry.secretName }, "could not delete a job Secret");
    entry.closing ??= retry(remove, { initialMs: 200, maxMs: 10_000, signal, onError }).catch(() => {});
    return entry.closing;
  }

  #look(name: string, mayHaveRun: boolean): void {
    const entry = this.#entries.get(name);
    const pod = this.#host.pod(name);
    if (!entry) return;
    if (pod === "unknown") return this.#later(name, 1000, () => this.#look(name, mayHaveRun));
    if (pod) return this.observe(pod, undefined);
    if (mayHaveRun) this.#report(name, entry);
    void this.close(name);
  }

  #report(name: string, entry: Entry): void {
    const { reruns } = this.#host;
    const fleet = this.#host.fleet();
    if (entry.reported) return;
    if (entry.job) entry.reported = reruns.lost(fleet, entry.job);
    else if (fleet.protocol === "ScaleSet") entry.reported = reruns.runnerLost(name);
    entry.reported?.catch(() => {});
  }

  #later(name: string, ms: number, action: () => void): void {
    const entry = this.#entries.get(name);
    if (!entry || entry.timer) return;
    entry.timer = setTimeout(() => {
      entry.timer = undefined;
      action();
    }, ms).unref();
  }
}
