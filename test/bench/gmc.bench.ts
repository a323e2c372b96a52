import { setTimeout as sleep } from "node:timers/promises";
import { createTenant, type Tenant, V2 } from "../support/tenant.ts";
import type { Api } from "../testbed/api.ts";
import { startControlPlane } from "../testbed/control-plane.ts";
import { IMAGE, RANGES, spawnGmc, startMeta } from "../testbed/gmc.ts";
import { install } from "../testbed/install.ts";
import { type Daemon, startDaemon } from "../testbed/process.ts";
import { type Benchmark, usageOf } from "./harness.ts";

/** The Go GMC's figures for 200 new direct gateways on the development machine. `ORIGINAL_GMC=PATH` measures it in this run instead. */
const RECORDED = { wallMs: 41_900, cpuMs: 29_000 };
const FEW = 200;
/** Nearly all of this case's minutes are the API server's. `AG_CASES=200` skips it. */
const MANY = Number(process.env.AG_CASES ?? 2000);

/** About as many ranges as GitHub's come to once merged. */
const REAL_SIZE = { actions: Array.from({ length: 4000 }, (_, i) => `20.${i >> 7}.${(i & 127) * 2}.0/24`) };

async function inBatches(count: number, task: (index: number) => Promise<unknown>) {
  let next = 0;
  const worker = async () => {
    while (next < count) await task(next++);
  };
  await Promise.all(Array.from({ length: 8 }, worker));
}

/** Creates the objects, then times a GMC from its start until every gateway is provisioned and reports so. */
async function provision(api: Api, start: () => Daemon, prefix: string, count: number, total: number) {
  const tenants: Tenant[] = [];
  await inBatches(count, async (i) => {
    const tenant = await createTenant(api, `${prefix}-${i}`);
    tenants.push(tenant);
    await api.create(tenant.gateway("main"));
  });
  const started = performance.now();
  const gmc = start();
  const last = tenants.toSorted((a, b) => (`${a.namespace}/` < `${b.namespace}/` ? -1 : 1)).at(-1) as Tenant;
  // Listing all is dear, so it waits first for the one that comes last.
  while (gmc.running() && !(await last.read(last.gateway("main"))).status) await sleep(100);
  const isDone = ({ status }) => status?.conditions?.some(({ reason }) => reason === "AGCNotReady");
  let wallMs: number;
  do {
    if (!gmc.running()) throw new Error(gmc.log());
    await sleep(100);
    wallMs = performance.now() - started;
  } while ((await api.send("GET", `/apis/${V2}/actionsgateways`)).body.items.filter(isDone).length < total);
  return { wallMs, ...usageOf(gmc.pid), pid: gmc.pid };
}

/** On a control plane of its own, as the administrator, so that no guard slows it. */
async function measureOriginal(file: string) {
  const cluster = await startControlPlane();
  const meta = await startMeta();
  const installed = await install(cluster);
  const env = {
    KUBECONFIG: cluster.kubeconfig,
    POD_NAMESPACE: "gmc-system",
    AGC_IMAGE: IMAGE,
    PROXY_IMAGE: IMAGE,
    ENABLE_WEBHOOKS: "false",
    // Its address for GitHub is fixed, so the request is sent to the stand-in, which refuses it.
    HTTPS_PROXY: new URL(meta.url).origin,
    NO_PROXY: "127.0.0.1",
  };
  let gmc: Daemon | undefined;
  const start = () => (gmc = startDaemon(file, ["--health-probe-bind-address=0"], { env }));
  try {
    return await provision(cluster.api, start, "few", FEW, FEW);
  } finally {
    await gmc?.stop();
    meta.close();
    await installed.stop();
    await cluster.stop();
  }
}

const benchmark: Benchmark = async ({ report }) => {
  const original = process.env.ORIGINAL_GMC ? await measureOriginal(process.env.ORIGINAL_GMC) : undefined;
  const theirs = original ?? RECORDED;
  const cluster = await startControlPlane();
  const { api } = cluster;
  const meta = await startMeta();
  const installed = await install(cluster);
  const options = { kubeconfig: await installed.kubeconfigOf(), metaUrl: meta.url };
  let gmc: Daemon | undefined;
  const start = () => (gmc = spawnGmc(options));
  const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;

  try {
    meta.answer = REAL_SIZE;
    const large = await provision(api, start, "ranges", 50, 50);
    report({
      name: "50 new gateways with 4,000 GitHub ranges, CPU",
      value: large.cpuMs / 1000,
      unit: "s",
      detail: `${seconds(large.wallMs)} wall`,
    });
    report({ name: "the same, peak memory", value: large.peakMiB, unit: "MiB", atMost: 150 });
    await inBatches(50, (i) => api.send("DELETE", `/apis/${V2}/namespaces/ranges-${i}/actionsgateways/main`));
    while ((await api.send("GET", `/apis/${V2}/actionsgateways?limit=1`)).body.items.length > 0) await sleep(200);
    await gmc?.stop();
    await api.send("DELETE", "/api/v1/namespaces/gmc-system/configmaps/actions-gateway.gmc.github-ranges");
    meta.answer = RANGES;

    const few = await provision(api, start, "few", FEW, FEW);
    const faster = { unit: "x faster than the Go GMC", atLeast: 4 };
    const against = (key: keyof typeof RECORDED) =>
      `${seconds(few[key])} against ${seconds(theirs[key])}${original ? "" : ", recorded"}`;
    report({
      name: `${FEW} new direct gateways, wall`,
      value: theirs.wallMs / few.wallMs,
      detail: against("wallMs"),
      ...faster,
    });
    report({ name: "the same, CPU", value: theirs.cpuMs / few.cpuMs, detail: against("cpuMs"), ...faster });
    report({
      name: "the same, peak memory",
      value: few.peakMiB,
      unit: "MiB",
      atMost: 150,
      detail: original && `Go: ${original.peakMiB.toFixed(0)}`,
    });

    await sleep(2000);
    const before = usageOf(few.pid);
    const data = { blob: Buffer.alloc(100_000, "x").toString("base64") };
    await inBatches(500, (i) =>
      api.create({ apiVersion: "v1", kind: "Secret", metadata: { name: `foreign-${i}` }, data }),
    );
    const after = usageOf(few.pid);
    const cost = {
      value: Math.max(0, after.rssMiB - before.rssMiB),
      detail: `${after.cpuMs - before.cpuMs} ms of CPU`,
    };
    report({ name: "50 MB of others' Secrets, added memory", unit: "MiB", atMost: 5, ...cost });
    await gmc?.stop();

    if (MANY <= FEW) return;
    const many = await provision(api, start, "many", MANY - FEW, MANY);
    const perGateway = many.cpuMs / (MANY - FEW) / (few.cpuMs / FEW);
    const detail = `${seconds(many.cpuMs)} of CPU, ${seconds(many.wallMs)} wall`;
    report({
      name: `growing to ${MANY} gateways, CPU for each`,
      value: perGateway,
      unit: `x that at ${FEW}`,
      atMost: 1.1,
      detail,
    });
    report({ name: "the same, peak memory", value: many.peakMiB, unit: "MiB" });
  } finally {
    await gmc?.stop();
    meta.close();
    await installed.stop();
    await cluster.stop();
  }
};

export default benchmark;
