import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Paths } from "../../generated/constants.ts";
import { NO_FINDINGS, type RunningFakeGitHub, startFakeGitHub } from "../fakes/github/index.ts";
import { selfSigned } from "../support/certificates.ts";
import { ag } from "../support/cli.ts";
import { tenantIn } from "../support/tenant.ts";
import { namespaceNamed } from "../testbed/install.ts";
import { installCharts } from "../testbed/node/charts.ts";
import { useNode } from "../testbed/node/index.ts";
import { eventually } from "../testbed/process.ts";

// docs/cutover.md, followed on a real node with GitHub's Runner.Worker. Every address exists only in this file's network.
const node = useNode();
const team = () => tenantIn(node.api, "team-a");
const LABELS = ["self-hosted", "linux", "x64"];
const SLOWLY = 300_000;
const OWN = { labelSelector: "app.kubernetes.io/managed-by=actions-gateway-controller" };
let fake: RunningFakeGitHub;
let meta: Awaited<ReturnType<typeof installCharts>>;

/** Each job's step calls here, which proves that it ran, and waits for the answer. */
const calls: { name: string; proxy: string; answer(): void }[] = [];
const witness = createServer((request, response) => {
  const call = { name: request.url.slice(1), proxy: String(request.headers["x-proxy"]), answer: () => response.end() };
  calls.push(call);
  if (!call.name.startsWith("held")) call.answer();
});
const callsOf = (name: string) => calls.filter((call) => call.name === name);

function queue(name: string) {
  const script = `exec curl -sS --noproxy '*' -H "x-proxy: $HTTPS_PROXY" http://${node.address}:8099/${name}`;
  return fake.queueJob({ labels: LABELS, name, script });
}

async function begin(name: string) {
  const job = queue(name);
  return { ...job, call: await eventually(() => callsOf(name)[0] ?? false, SLOWLY) };
}

const ends = (id: string, result: string) => eventually(() => expect(fake.job(id).result).toBe(result), SLOWLY);
const namesOf = async (kind: string, query = {}) =>
  (await team().list(kind, query)).map(({ metadata }) => metadata.name);
const inTeam = (...args: string[]) => node.kubectl(["-n", "team-a", ...args]);
const V1 = "actionsgateways.actions-gateway.github.com/acme";
const V2 = "actionsgateways.actions-gateway.com/acme";
let saved: string;
const v1 = () => team().v1Gateway("acme");

/** The addresses of the proxies that have run so far. */
const proxies = new Set<string>();
async function noteProxies() {
  for (const { status } of await team().list("Pod", { labelSelector: "app.kubernetes.io/component=proxy" })) {
    if (status.podIP) proxies.add(status.podIP);
  }
}

beforeAll(async () => {
  const tls = await selfSigned("ghes.test");
  const classic = { duplicates: 1 };
  fake = await startFakeGitHub({
    host: node.address,
    port: 443,
    origin: "https://ghes.test",
    tls,
    http2: true,
    classic,
  });
  await once(witness.listen(8099, node.address), "listening");
  await node.addHost("ghes.test");
  // v1 has no field for a private authority, so the AGC finds it beside its credential and workers in a volume.
  const agcEnv = { NODE_EXTRA_CA_CERTS: `${Paths.githubApp}/ca.crt` };
  meta = await installCharts(node, { agcEnv });
  const runner = {
    name: "runner",
    image: (await node.image("runner")).reference,
    env: [{ name: "NODE_EXTRA_CA_CERTS", value: "/ghes/ca.crt" }],
    volumeMounts: [{ name: "ghes", mountPath: "/ghes" }],
    resources: { requests: { cpu: "10m" } },
  };
  const group = {
    runnerLabels: LABELS,
    maxListeners: 5,
    maxWorkers: 2,
    completedPodTTL: "1s",
    evictionRetryDelay: "1s",
    podTemplate: { spec: { containers: [runner], volumes: [{ name: "ghes", configMap: { name: "ghes" } }] } },
  };
  const { appId, installationId, privateKey } = fake.appCredentials();
  const stringData = { appId, installationId: String(installationId), privateKey, "ca.crt": tls.cert };
  await node.api.apply(
    namespaceNamed("team-a", { "actions-gateway.github.com/tenant": "true" }),
    { ...team().ref("Secret", "app"), stringData },
    { ...team().ref("ConfigMap", "ghes"), data: { "ca.crt": tls.cert } },
    team().v1Gateway("acme", { gitHubURL: fake.url, proxy: { minReplicas: 1 }, runnerGroups: [group] }),
  );
});

afterAll(async () => {
  witness.close().closeAllConnections();
  meta?.close();
  await fake?.stop();
});

test("a v1 tenant runs a job with several labels through its proxy", async () => {
  const { id, call } = await begin("first");
  await ends(id, "succeeded");
  expect(call.proxy).toBe("https://actions-gateway-proxy.team-a.svc.cluster.local:8080");
  await noteProxies();
  expect(new Set(fake.peers())).toEqual(proxies);
});

test("while jobs keep arriving, it is migrated and its v1 gateway deleted, and each job runs once", async () => {
  const held = await begin("held-on-v1");
  saved = (await inTeam("get", V1, "-o", "yaml")).stdout.replace(/^ {2}(uid|resourceVersion):.*\n/gm, "");
  let waitForBoth = false;
  const arriving = new AbortController();
  const arrivals = (async () => {
    for (let count = 0; !arriving.signal.aborted; await sleep(200)) {
      const generations = new Set(fake.asking().map((name) => name.startsWith("rs-")));
      const open = fake.jobs().filter(({ state }) => state !== "completed");
      if (open.length < 2 && (!waitForBoth || generations.size === 2)) queue(`job-${++count}`);
    }
  })();
  try {
    const migrated = await ag(["migrate", "-n", "team-a", "--apply", "-y", "--kubeconfig", node.kubeconfig]);
    expect(migrated.exitCode, migrated.stdout + migrated.stderr).toBe(0);
    await inTeam("wait", "--for=condition=Ready", "runnersets", "--all", "--timeout=300s");
    const onV2 = () => calls.filter(({ proxy }) => proxy.includes("acme-egress-proxy")).length;
    await eventually(() => onV2() > 0, SLOWLY);
    await noteProxies();
    waitForBoth = true;
    const takers = (id: string) => fake.deliveries().flatMap((each) => (each.jobId === id ? each.runnerName : []));
    const wentToBoth = ({ id }) => new Set(takers(id).map((name) => name.startsWith("rs-"))).size === 2;
    await eventually(() => fake.jobs().some(wentToBoth), SLOWLY);
    waitForBoth = false;

    await inTeam("delete", V1, "--wait=false");
    await team().condition(v1(), "Ready", "False/Draining");
    const idleOnV1 = () => fake.runners().filter(({ name, jobId }) => !name.startsWith("rs-") && !jobId);
    await eventually(() => expect(idleOnV1()).toEqual([]), SLOWLY);
    const before = onV2();
    await eventually(() => onV2() > before, SLOWLY);
    expect(await namesOf("Deployment")).toEqual(
      expect.arrayContaining(["actions-gateway-controller", "actions-gateway-proxy"]),
    );
    held.call.answer();
    await eventually(async () => expect(await team().read(v1())).toBeUndefined(), SLOWLY);
  } finally {
    arriving.abort();
    await arrivals;
  }
  for (const { id } of fake.jobs()) await ends(id, "succeeded");
  expect(fake.jobs().filter(({ name }) => callsOf(name).length !== 1)).toEqual([]);
  expect(new Set(fake.peers())).toEqual(proxies);

  await eventually(async () => {
    const kinds = ["Pod", "Secret", "ConfigMap", "Deployment", "Service", "NetworkPolicy", "RunnerGroup"];
    const names = (await Promise.all(kinds.map((kind) => namesOf(kind)))).flat();
    expect(
      names.filter((name) => /^(actions-gateway(-|\.gmc\.v1)|agentpool-(?!rs-)|acme-self|runner-|job-)/.test(name)),
    ).toEqual([]);
    expect(fake.runners().map(({ name }) => name.slice(0, 3))).toEqual(Array(5).fill("rs-"));
  }, SLOWLY);
});

test("a new AGC takes over a running job's lock, and passes its cancellation on to the worker", async () => {
  const { id, runId } = await begin("held-until-cancelled");
  await inTeam("delete", "pod", "-l", "app=acme-agc");
  const renewals = fake.requests("renew-job").length;
  const isHeard = () => fake.runners().some(({ name, online }) => online && name === fake.job(id).runnerName);
  await eventually(() => fake.requests("renew-job").length > renewals && isHeard(), SLOWLY);
  fake.cancelRun(runId);
  await ends(id, "canceled");
  expect(fake.job(id).report.stepResults).not.toHaveLength(0);
});

test("a rollback brings v1 back, and lets v2's running job finish", async () => {
  const held = await begin("held-on-v2");
  await node.kubectl(["apply", "-f", "-"], { input: saved });
  await inTeam("wait", "--for=condition=Ready", V1, "--timeout=300s");
  await inTeam("delete", V2, "--wait=false");
  await team().condition(team().gateway("acme"), "Ready", "False/Draining");
  held.call.answer();
  await inTeam("delete", V2, "--ignore-not-found", "--timeout=300s");
  await inTeam("delete", "runnersets,runnertemplates,egressproxies", "--all", "--timeout=300s");
  const { id, call } = await begin("back-on-v1");
  for (const each of [held.id, id]) await ends(each, "succeeded");
  expect(call.proxy).toContain("//actions-gateway-proxy.");
  await noteProxies();
});

test("deleting the last gateway, in the foreground, lets its job finish and leaves no runner, Secret or pod", async () => {
  const held = await begin("held-in-foreground");
  await inTeam("delete", V1, "--cascade=foreground", "--wait=false");
  await team().condition(v1(), "Ready", "False/Draining");
  held.call.answer();
  await ends(held.id, "succeeded");
  await inTeam("delete", V1, "--ignore-not-found", "--timeout=300s");
  await eventually(async () => expect([await namesOf("Secret", OWN), await namesOf("Pod", OWN)]).toEqual([[], []]));
  expect(fake.findings()).toEqual(NO_FINDINGS);
  expect(fake.deliveries().filter(({ outcome }) => ["open", "lapsed"].includes(outcome))).toEqual([]);
  expect(new Set(fake.peers())).toEqual(proxies);
});
