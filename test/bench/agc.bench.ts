import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { pods, secrets } from "../../runtime/kube/builtin.ts";
import { Cache } from "../../runtime/kube/cache.ts";
import { Client } from "../../runtime/kube/client.ts";
import { defaultConnection } from "../../runtime/kube/connection.ts";
import { createLogger } from "../../runtime/process/logger.ts";
import { type Rig, startRig } from "../runtime/agc/rig.ts";
import { startPlatform } from "../testbed/agc.ts";
import { eventually } from "../testbed/process.ts";
import { type Benchmark, percentile, usageOf } from "./harness.ts";

const SINGLES = 200;
const BURST = 500;
const ROUNDS = 3;
const SETS = 200;

const benchmark: Benchmark = async ({ report }) => {
  const platform = await startPlatform({ v1: false });
  const client = new Client(await defaultConnection(platform.cluster.kubeconfig), { userAgent: "bench" });
  const log = createLogger({ component: "bench", level: "silent" });
  let count = 0;

  /** A new tenant whose pods stay Pending. `made(n)` resolves when a watch has shown that many. */
  async function withTenant<T>(measure: (rig: Rig, made: (pods: number) => Promise<void>) => Promise<T>) {
    const rig = await startRig(platform, `bench-${count++}`);
    await rig.kubelet.stop();
    const halt = new AbortController();
    const seen = new Cache(client, pods, { namespace: rig.namespace, metadataOnly: true, log });
    let check = () => {};
    seen.onChange(() => check());
    await seen.start(halt.signal);
    const made = (wanted: number) =>
      new Promise<void>((resolve) => {
        check = () => {
          if (seen.size >= wanted) resolve();
        };
        check();
      });
    try {
      return await measure(rig, made);
    } finally {
      halt.abort();
      await rig.stop();
    }
  }
  async function timed(work: () => Promise<unknown>) {
    const started = performance.now();
    await work();
    return performance.now() - started;
  }
  async function serve(rig: Rig) {
    await rig.serve("linux", { maxWorkers: 2 * BURST });
    await eventually(() => rig.fake.scaleSets()[0].capacity === 2 * BURST && rig.fake.scaleSets()[0].polling);
  }
  const burst = async (rig: Rig, made: (pods: number) => Promise<void>, latencyMs: number) => {
    await serve(rig);
    rig.fake.setLatency(latencyMs);
    return timed(() => (rig.fake.queueJobs(BURST, { labels: "linux" }), made(BURST)));
  };

  try {
    const { latencies, pod, secret } = await withTenant(async (rig, made) => {
      await serve(rig);
      const times: number[] = [];
      for (let i = 1; i <= SINGLES; i++) {
        times.push(await timed(() => (rig.fake.queueJob({ labels: "linux" }), made(i))));
        await sleep(50);
      }
      const [first] = await rig.list("Pod", { limit: "1" });
      return { latencies: times, pod: first, secret: await rig.get("Secret", (await rig.jobSecrets())[0]) };
    });
    const median = `median ${percentile(latencies, 0.5).toFixed(0)} ms`;
    report({
      name: "assignment to pod created, p95",
      value: percentile(latencies, 0.95),
      unit: "ms",
      atMost: 50,
      detail: median,
    });

    /** The same Secrets and pods, from a client with the AGC's rights that does nothing else. */
    const bare = async ({ namespace, agc }: Rig, made: (pods: number) => Promise<void>) => {
      await agc.stop();
      const connection = await defaultConnection(await platform.kubeconfigOf(namespace, "main-agc"));
      const tenant = new Client(connection, { userAgent: "bench" });
      const like = ({ metadata: { labels, annotations, ownerReferences } }, name: string) => ({
        namespace,
        name,
        labels,
        annotations,
        ownerReferences,
      });
      const one = async (name: string) => {
        await tenant.create(secrets, { metadata: like(secret, name), data: secret.data });
        await tenant.create(pods, { metadata: like(pod, name), spec: pod.spec });
      };
      const names = Array.from({ length: BURST }, (_, i) => `runner-${i}`);
      const limit = pLimit(32);
      return timed(() => Promise.all([...names.map((name) => limit(one, name)), made(BURST)])).finally(() =>
        tenant.close(),
      );
    };
    const rounds: { bare: number; prompt: number; slow: number }[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      rounds.push({
        bare: await withTenant(bare),
        prompt: await withTenant((rig, made) => burst(rig, made, 0)),
        slow: await withTenant((rig, made) => burst(rig, made, 100)),
      });
    }
    const middle = (key: keyof (typeof rounds)[0]) =>
      percentile(
        rounds.map((each) => each[key]),
        0.5,
      );
    const ratio = (key: "prompt" | "slow") => ({
      value: middle(key) / middle("bare"),
      unit: "x a bare client",
      detail: `${middle(key).toFixed(0)} ms against ${middle("bare").toFixed(0)}`,
    });
    report({ name: `a burst of ${BURST} jobs`, atMost: 1.5, ...ratio("prompt") });
    report({ name: "the same, when each GitHub call takes 100 ms", atMost: 2.5, ...ratio("slow") });

    await withTenant(async (rig) => {
      for (let i = 0; i < SETS; i++)
        await rig.api.create(rig.set(`set-${i}`, "main", { templateRef: { name: "default" } }));
      await eventually(() => rig.fake.scaleSets().filter(({ polling }) => polling).length === SETS, 300_000);
      await sleep(5000);
      const before = usageOf(rig.agc.pid);
      // Long enough for every poll to end once.
      await sleep(55_000);
      const { rssMiB, peakMiB, cpuMs } = usageOf(rig.agc.pid);
      const detail = `peak ${peakMiB.toFixed(0)} MiB, ${((cpuMs - before.cpuMs) / 55).toFixed(0)} ms of CPU a second`;
      report({ name: `${SETS} idle sets, memory`, value: rssMiB, unit: "MiB", atMost: 128, detail });
    });
  } finally {
    await client.close();
    await platform.stop();
  }
};

export default benchmark;
