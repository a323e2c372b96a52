import { type Pod, pods, secrets } from "../../runtime/kube/builtin.ts";
import { Cache } from "../../runtime/kube/cache.ts";
import { Client } from "../../runtime/kube/client.ts";
import { defaultConnection } from "../../runtime/kube/connection.ts";
import { tolerate } from "../../runtime/kube/errors.ts";
import { timestamp } from "../../runtime/kube/objects.ts";
import { retry } from "../../runtime/process/backoff.ts";
import { type FakeGitHub, runnerInJitConfig } from "../fakes/github/index.ts";
import type { RunnerBehaviour } from "../fakes/github/simulated-runner.ts";

/** What a pod's runner container does. */
export interface PodProcess {
  exited: Promise<number>;
  /** SIGTERM and SIGKILL. */
  stop(): void;
  kill(): void;
}

/** `files` are those of the pod's job Secret. */
export type Program = (pod: Pod, files: Record<string, string>) => PodProcess;

/** A scale set's worker, as a simulated runner of the fake. */
export const runnerProgram =
  (fake: FakeGitHub, behaviour: () => RunnerBehaviour = () => ({})): Program =>
  (_, { jitconfig }) => {
    const { name } = runnerInJitConfig(jitconfig);
    return {
      exited: fake.runRunner(jitconfig, behaviour()).then(({ why }) => ({ killed: 137, stopped: 143 })[why] ?? 0),
      stop: () => fake.stopRunner(name),
      kill: () => fake.killRunner(name),
    };
  };

const silent = { debug() {}, info() {}, warn() {}, error() {} };

export type Kubelet = Awaited<ReturnType<typeof startKubelet>>;

/** Stands in for the scheduler and a kubelet in one namespace, and outlasts restarts of the API server. */
export async function startKubelet(kubeconfig: string, namespace: string, program: Program) {
  const client = new Client(await defaultConnection(kubeconfig), { userAgent: "kubelet" });
  const halt = new AbortController();
  const cache = new Cache(client, pods, { namespace, log: silent });
  const running = new Map<string, PodProcess>();
  const taken = new Set<string>();
  const awaited: (() => void)[] = [];
  const evicted = new Set<string>();
  const insist = <T>(call: () => Promise<T>) =>
    retry(() => call().catch(tolerate(404)), { initialMs: 100, maxMs: 1000, signal: halt.signal });
  const report = ({ metadata }: Pod, status: object) =>
    insist(() => client.patch(pods, metadata, { status }, { subresource: "status" }));
  const container = (state: object) => [
    { name: "runner", image: "", imageID: "", ready: false, restartCount: 0, state },
  ];
  const release = ({ metadata }: Pod) =>
    insist(() => client.delete(pods, metadata, { gracePeriodSeconds: 0, uid: metadata.uid }).catch(tolerate(409)));

  async function run(pod: Pod) {
    const { name } = pod.metadata;
    if (!kubelet.schedulable) {
      const waiting = { type: "PodScheduled", status: "False", reason: "Unschedulable", message: "0/1 nodes fit" };
      return report(pod, { conditions: [waiting] });
    }
    const binding = { apiVersion: "v1", kind: "Binding", metadata: { name }, target: { name: "node" } };
    const path = `/api/v1/namespaces/${namespace}/pods/${name}/binding`;
    await insist(() => client.request("POST", path, { body: binding }).catch(tolerate(409)));
    const secretName = pod.spec?.volumes?.find((each) => each.name === "job-payload")?.secret?.secretName ?? "none";
    const secret = await insist(() => client.get(secrets, { namespace, name: secretName }));
    if (!secret || !cache.get(pod.metadata) || cache.get(pod.metadata)?.metadata.deletionTimestamp) return;

    const files = Object.entries(secret.data ?? {}).map(([key, value]) => [
      key,
      Buffer.from(value, "base64").toString(),
    ]);
    const startedAt = timestamp();
    const child = kubelet.program(pod, Object.fromEntries(files));
    running.set(name, child);
    const ended = child.exited.then((exitCode) => ({ exitCode, startedAt, finishedAt: timestamp() }));
    await report(pod, { phase: "Running", containerStatuses: container({ running: { startedAt } }) });
    const terminated = await ended;
    await report(pod, {
      phase: terminated.exitCode === 0 && !evicted.has(name) ? "Succeeded" : "Failed",
      reason: evicted.delete(name) ? "Evicted" : undefined,
      containerStatuses: container({ running: null, terminated }),
    });
    running.delete(name);
    if (cache.get(pod.metadata)?.metadata.deletionTimestamp) await release(pod);
  }

  const isLive = ({ status }: Pod) => !["Succeeded", "Failed"].includes(status?.phase ?? "");
  const ownerOf = (pod: Pod) => pod.metadata.ownerReferences?.[0].name ?? "";
  const liveOf = cache.index((pod) => [isLive(pod) ? ownerOf(pod) : undefined]);
  const kubelet = {
    program,
    /** While false, new pods stay Pending. */
    schedulable: true,
    /** The most pods that were Pending or Running at once, by owner. */
    peaks: {} as Record<string, number>,
    pods: () => cache.list(),
    live: () => cache.list().filter(isLive),
    /** Resolves when the watch next shows a new pod. */
    nextPod: () => new Promise<void>((resolve) => void awaited.push(resolve)),
    running: () => [...running.keys()],
    /** As when the kernel kills it for its memory. */
    crash: (name: string) => running.get(name)?.kill(),
    /** As under node pressure. */
    evictForPressure(name: string) {
      if (running.has(name)) evicted.add(name);
      running.get(name)?.stop();
    },
    /** As `kubectl drain` does. */
    drain: (name: string) =>
      insist(() =>
        client.request("POST", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, {
          body: { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } },
        }),
      ),
    /** As when its node is deleted. */
    vanish: (name: string) => insist(() => client.delete(pods, { namespace, name }, { gracePeriodSeconds: 0 })),
    async stop() {
      halt.abort();
      await client.close();
    },
  };

  cache.onChange((now, before) => {
    const { name, uid = "" } = ((now ?? before) as Pod).metadata;
    if (!now) {
      taken.delete(uid);
      return running.get(name)?.kill();
    }
    if (!before) for (const resolve of awaited.splice(0)) resolve();
    kubelet.peaks[ownerOf(now)] = Math.max(kubelet.peaks[ownerOf(now)] ?? 0, liveOf(ownerOf(now)).length);
    const { deletionTimestamp, deletionGracePeriodSeconds } = now.metadata as Record<string, unknown>;
    if (deletionGracePeriodSeconds === 0 && running.has(name)) running.get(name)?.kill();
    else if (deletionTimestamp && running.has(name)) running.get(name)?.stop();
    else if (deletionTimestamp) release(now).catch(() => {});
    else if (now.spec?.schedulingGates?.length) return;
    else if (!taken.has(uid)) run(now).catch(() => {});
    taken.add(uid);
  });
  await cache.start(halt.signal);
  return kubelet;
}
