import { once } from "node:events";
import { get } from "node:https";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, expect, test } from "vitest";
import { followManual } from "../demo/manual.ts";
import { NO_FINDINGS } from "../fakes/github/index.ts";
import { tenantIn } from "../support/tenant.ts";
import { useNode } from "../testbed/node/index.ts";
import { eventually } from "../testbed/process.ts";

// The charts, the controllers and GitHub's runner in real pods. github.com exists only in this file's network.
const node = useNode();
let manual: Awaited<ReturnType<typeof followManual>>;
const team = () => tenantIn(node.api, "team-a");
const WORKERS = { labelSelector: "app.kubernetes.io/name=actions-runner" };
const SLOWLY = 240_000;

beforeAll(async () => {
  manual = await followManual(node);
});
afterAll(() => manual?.fake.stop());

const ready = (object, wanted = "True/ListenerActive") =>
  eventually(() => team().condition(object, "Ready", wanted), SLOWLY);

test("the manual leads to a job that GitHub's runner runs in a worker pod, as a user without rights", async () => {
  const { result, output, runnerName = "" } = await manual.runJob();
  expect({ result, output }).toEqual({ result: "succeeded", output: `Hello from ${runnerName}, as user 1001` });
  expect(await manual.run("get pods")).toContain(runnerName);
  await eventually(async () => expect((await team().get("Pod", runnerName)).status.phase).toBe("Succeeded"));
  await eventually(async () => expect(await team().list("Secret", WORKERS)).toEqual([]));
});

test("the AGC serves its metrics to the holder of the client certificate, and to nobody else", async () => {
  const { data } = await team().get("Secret", "acme-agc-metrics-client");
  const [ca, cert, key] = ["ca.crt", "tls.crt", "tls.key"].map((name) => atob(data[name]));
  const [{ status }] = await team().list("Pod", { labelSelector: "app=acme-agc" });
  async function scrape(identity: object) {
    const options = { ca, servername: "acme-agc.team-a.svc", agent: false, ...identity };
    const [response] = await once(get(`https://${status.podIP}:8443/metrics`, options), "response");
    return text(response);
  }
  const completed = 'scaleset_jobs_completed_total{namespace="team-a",runner_set="linux",result="succeeded"} 1';
  await eventually(async () => expect(await scrape({ cert, key })).toContain(completed));
  await expect(scrape({})).rejects.toThrow();
});

test("a drained worker passes SIGTERM to its runner, and the job is run again", async () => {
  const { fake } = manual;
  const { id, runId } = fake.queueJob({ labels: "linux", script: "touch /tmp/started; sleep 600" });
  const name = await eventually(() => fake.job(id).runnerName ?? false, SLOWLY);
  await eventually(() => node.exec("team-a", name, ["ls", "/tmp/started"]), SLOWLY);
  // The next attempt shares this spec.
  Object.assign(fake.world.jobs.get(id) ?? {}, { interrupted: true }).spec.script = "true";
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } };
  await node.api.send("POST", `/api/v1/namespaces/team-a/pods/${name}/eviction`, eviction);
  const results = () => fake.jobs().flatMap((job) => (job.runId === runId ? job.result : []));
  await eventually(() => expect(results()).toEqual(["failed", "succeeded"]), SLOWLY);
});

test("through an EgressProxy, GitHub sees only the proxy's address", async () => {
  const { fake } = manual;
  const pool = team().proxy("egress", { minReplicas: 1 });
  await node.api.apply(pool);
  await ready(pool, "True/ProxyReady");
  await team().patch(team().gateway("acme"), { spec: { defaultProxyRef: { name: "egress" } } });
  await eventually(async () => {
    const [agc, ...others] = await team().list("Pod", { labelSelector: "app=acme-agc" });
    expect(others).toEqual([]);
    expect(JSON.stringify(agc.spec)).toContain("HTTPS_PROXY");
    expect(fake.scaleSets()).toMatchObject([{ sessionOwner: agc.metadata.name }]);
  }, SLOWLY);
  const before = fake.peers().length;
  const job = await manual.runJob({ script: 'curl -sS -o /dev/null -w "%{http_code}\\n" https://api.github.com/meta' });
  expect(job).toMatchObject({ result: "succeeded", output: "200" });
  const [proxy] = await team().list("Pod", { labelSelector: "actions-gateway.com/egress-proxy=egress" });
  expect(new Set(fake.peers().slice(before))).toEqual(new Set([proxy.status.podIP]));
});

test("two gateways in one namespace each run their own jobs", async () => {
  const credentials = { type: "GitHubApp", githubApp: { name: "acme-github-app" } };
  const set = team().set("deploy", "app", { templateRef: { name: "default" } });
  await node.api.apply(
    team().gateway("app", { ...manual.gatewaySpec, githubURL: "https://github.com/acme/app", credentials }),
    set,
  );
  await ready(set);
  const jobs = await Promise.all([manual.runJob(), manual.runJob({ labels: "deploy" })]);
  expect(jobs.map(({ result }) => result)).toEqual(["succeeded", "succeeded"]);
  const pods = await Promise.all(jobs.map(({ runnerName = "" }) => team().get("Pod", runnerName)));
  expect(pods.map(({ spec }) => spec.serviceAccountName)).toEqual(["acme-worker", "app-worker"]);
});

test("afterwards no pod, Secret or registration is left, nor a scale set once the tenant is removed", async () => {
  for (const name of ["linux", "deploy"])
    await team().patch(team().ref("RunnerSet", name), { spec: { completedPodTTL: "0s" } });
  await eventually(async () => {
    expect([...(await team().list("Pod", WORKERS)), ...(await team().list("Secret", WORKERS))]).toEqual([]);
    expect(manual.fake.findings()).toEqual(NO_FINDINGS);
  }, SLOWLY);
  await node.kubectl(["delete", "-n", "team-a", "runnersets/deploy"]);
  await manual.run("kubectl delete");
  expect(manual.fake.scaleSets()).toEqual([]);
});
