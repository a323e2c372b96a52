import { Annotations } from "../../generated/constants.ts";
import type { JobMessage } from "../github/messages.ts";
import { pods } from "../kube/builtin.ts";
import { hasCode, tolerate } from "../kube/errors.ts";
import { timestamp } from "../kube/objects.ts";
import { seriesOf } from "./fleet.ts";
import type { FleetHost, JobIdentity } from "./types.ts";
import { type HeldPod, jobAnnotations, readWorker } from "./worker-pod.ts";
import type { Surroundings, WorkerStore } from "./workers.ts";

const RESULTS = ["succeeded", "failed", "canceled"];
/** Messages come again only until they are deleted, which takes moments. */
const REMEMBERED_MESSAGES = 256;

/** Counts a scale set's job messages, and writes what they say of a runner where it outlives the process. */
export class JobNotes {
  readonly #host: FleetHost;
  readonly #workers: WorkerStore;
  readonly #around: Surroundings;
  readonly #counted = new Set<string>();
  /** One runner's messages are applied in order. */
  readonly #last = new Map<string, Promise<void>>();

  constructor(host: FleetHost, workers: WorkerStore, around: Surroundings) {
    this.#host = host;
    this.#workers = workers;
    this.#around = around;
  }

  async hear(message: JobMessage): Promise<void> {
    this.#count(message);
    const { type, runnerName, runId } = message;
    if (type === "JobCompleted") this.#around.reruns.nudge(message);
    if (!runnerName || !runId || (type !== "JobStarted" && type !== "JobCompleted")) return;
    const apply = () => this.#apply(message);
    const turn = this.#last.get(runnerName)?.then(apply, apply) ?? apply();
    this.#last.set(runnerName, turn);
    await turn.finally(() => this.#last.get(runnerName) === turn && this.#last.delete(runnerName));
  }

  async #apply(message: JobMessage): Promise<void> {
    const { owner, repository, runId, runnerName, displayName: name, workflowRef: workflow } = message;
    const job: JobIdentity = { owner, repository, runId, runnerName, name, workflow };
    const { secrets } = this.#workers;
    const pod = this.#workers.get(runnerName);
    const isNews = pod?.job?.runId !== runId || !name.startsWith(pod.job.name);
    const started = message.type === "JobStarted";
    await Promise.all([
      this.#around.reruns.identify(this.#host.fleet, job),
      (started || isNews) && secrets.stamp(runnerName, job),
      pod && isNews && this.#annotate(pod, { ...jobAnnotations(job), [Annotations.jobCompleted]: null }),
    ]);
    // A job that failed by itself must not pass for a lost one, whatever then becomes of its pod.
    if (!started) await this.#markCompleted(runnerName);
  }

  /** Writes only to a version of the pod that nobody had deleted, so the mark proves that the job ended first. */
  async #markCompleted(name: string): Promise<void> {
    let pod = this.#workers.get(name);
    while (pod && pod.phase !== "ended" && pod.disruptedAt === undefined && !pod.jobCompleted) {
      try {
        return await this.#annotate(pod, { [Annotations.jobCompleted]: timestamp() }, pod.metadata.resourceVersion);
      } catch (error) {
        if (!hasCode(error, 409)) throw error;
        const fresh = await this.#host.agc.client.get(pods, pod.metadata);
        pod = fresh && readWorker(fresh);
      }
    }
  }

  async #annotate(pod: HeldPod, annotations: Record<string, string | null>, resourceVersion?: string): Promise<void> {
    const patch = { metadata: { annotations, resourceVersion } };
    const written = await this.#host.agc.client.patch(pods, pod.metadata, patch).catch(tolerate(404));
    if (written) this.#around.caches.workers.record(written);
  }

  #count(message: JobMessage): void {
    const { agc, fleet } = this.#host;
    const { metrics } = agc;
    const { type, jobId, queuedAt, assignedAt, startedAt, finishedAt, runnerName: pod } = message;
    const key = `${type} ${jobId} ${assignedAt}`;
    if (this.#counted.has(key)) return;
    this.#counted.add(key);
    if (this.#counted.size > REMEMBERED_MESSAGES) this.#counted.delete(this.#counted.values().next().value ?? "");

    const set = { namespace: agc.config.namespace, runner_set: fleet.name };
    const span = { fleet: fleet.name, run: message, pod };
    if (type === "JobAssigned") metrics.scaleSetJobsAssigned.inc(set);
    if (type === "JobStarted") metrics.jobsAcquired.inc(seriesOf(fleet));
    if (type === "JobStarted" && queuedAt && startedAt) {
      metrics.jobQueueDuration.observe(seriesOf(fleet), Math.max(0, startedAt - queuedAt) / 1000);
      agc.trace("queue", { ...span, from: queuedAt, to: startedAt });
    }
    if (type !== "JobCompleted") return;
    const result = RESULTS.includes(message.result) ? message.result : "other";
    metrics.scaleSetJobsCompleted.inc({ ...set, result });
    if (!startedAt || !finishedAt) return;
    metrics.jobDuration.observe(seriesOf(fleet), Math.max(0, finishedAt - startedAt) / 1000);
    agc.trace("job", { ...span, from: startedAt, to: finishedAt, result });
  }
}
