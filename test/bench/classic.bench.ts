import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { NO_FINDINGS } from "../fakes/github/index.ts";
import { serveClassic } from "../runtime/agc/classic/cluster.ts";
import { type Rig, type RigOptions, startRig } from "../runtime/agc/rig.ts";
import { selfSigned } from "../support/certificates.ts";
import { POD_TEMPLATE } from "../support/tenant.ts";
import { startPlatform } from "../testbed/agc.ts";
import { eventually } from "../testbed/process.ts";
import { type Benchmark, percentile, usageOf } from "./harness.ts";

const LISTENERS = 1000;
const BURST = 100;
const SETTLE_MS = 10_000;
const DEFAULT_WAITS = { MAX_BACKOFF: "30s", GITHUB_REQUEST_TIMEOUT: "30s" };

const online = ({ fake }: Rig) => fake.runners().filter((runner) => runner.online).length;

/** From queueing a job for a waiting listener until a watch shows its pod. */
async function latencies(rig: Rig) {
  await serveClassic(rig, "linux", { completedPodTTL: "0s" });
  const times: number[] = [];
  for (let count = 0; count < 120; count++) {
    const seen = rig.kubelet.nextPod();
    const start = performance.now();
    const { id } = rig.fake.queueJob({ labels: "linux" });
    await seen;
    times.push(performance.now() - start);
    await eventually(() => rig.fake.job(id).state === "completed" && rig.kubelet.pods().length === 0);
  }
  return times.slice(20);
}

async function burst(rig: Rig) {
  await serveClassic(rig, "linux", { maxListeners: BURST });
  await eventually(() => rig.fake.runners().length === BURST);
  // Duplicates need several listeners that wait at the same moment.
  rig.fake.queueJobs(BURST, { labels: "linux", durationMs: 500 });
  await eventually(() => rig.fake.findings().unfinished.length === 0 && online(rig) > BURST / 4, 180_000);
  const earlier = rig.fake.deliveries().length;
  const start = performance.now();
  // Ten runs of ten jobs, as matrices would queue them.
  const jobs = Array.from({ length: BURST }, (_, i) => rig.fake.queueJob({ labels: "linux", runId: 1 + (i % 10) }));
  await eventually(() => rig.fake.findings().unfinished.length === 0, 180_000);
  const ms = performance.now() - start;
  if (!isDeepStrictEqual({ ...rig.fake.findings(), registrations: [] }, NO_FINDINGS))
    throw new Error("jobs went wrong");
  const once = jobs.filter(({ id }) => rig.fake.job(id).starts.length === 1).length;
  return { once, ms, deliveries: rig.fake.deliveries().length - earlier };
}

/** Each RunnerGroup keeps one listener. The figure includes what the group itself costs. */
async function memory(rig: Rig) {
  const group = (index: number) => ({
    ...rig.ref("RunnerGroup", `g${index}`),
    spec: { runnerLabels: [`g${index}`], podTemplate: POD_TEMPLATE },
  });
  async function settled(listeners: number) {
    await eventually(() => online(rig) === listeners, 300_000);
    await sleep(SETTLE_MS);
    return usageOf(rig.agc.pid).rssMiB;
  }
  await rig.api.apply(group(0));
  const idle = await settled(1);
  for (let index = 1; index <= LISTENERS; index++) await rig.api.create(group(index));
  const loaded = await settled(1 + LISTENERS);
  return { kiB: ((loaded - idle) * 1024) / LISTENERS, detail: `${idle.toFixed(0)} to ${loaded.toFixed(0)} MiB` };
}

const benchmark: Benchmark = async ({ dir, report }) => {
  const platform = await startPlatform();
  const tls = await selfSigned("127.0.0.1");
  const certFile = join(dir, "tls.crt");
  writeFileSync(certFile, tls.cert);
  let count = 0;
  async function withRig<T>(measure: (rig: Rig) => Promise<T>, { github, env, ...options }: RigOptions = {}) {
    const rig = await startRig(platform, `team-${++count}`, {
      ...options,
      github: { tls, http2: true, ...github },
      env: { ...DEFAULT_WAITS, NODE_EXTRA_CA_CERTS: certFile, ...env },
    });
    return measure(rig).finally(() => rig.stop());
  }
  try {
    const times = await withRig(latencies);
    const detail = `median ${percentile(times, 0.5).toFixed(0)} ms`;
    report({ name: "Delivery to pod created, p95", value: percentile(times, 0.95), unit: "ms", atMost: 100, detail });

    const { once, ms, deliveries } = await withRig(burst, { github: { classic: { duplicates: 0.5 } } });
    report({
      name: `A burst of ${BURST} jobs with duplicate deliveries`,
      value: once,
      unit: "ran once",
      atLeast: BURST,
      detail: `${deliveries} deliveries, ${(ms / 1000).toFixed(1)} s`,
    });

    for (const http2 of [true, false]) {
      const { kiB, detail } = await withRig(memory, { v1: true, github: { http2 } });
      const name = `Each of ${LISTENERS} listeners and its group, over TLS and HTTP/${http2 ? 2 : 1.1}`;
      report({ name, value: kiB, unit: "KiB", atMost: 60, detail });
    }
  } finally {
    await platform.stop();
  }
};

export default benchmark;
