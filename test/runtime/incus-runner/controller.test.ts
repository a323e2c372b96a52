import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { IncusGuest, IncusKeys } from "../../../generated/constants.ts";
import { NO_FINDINGS } from "../../fakes/github/index.ts";
import { startFakeIncus, type Vm } from "../../fakes/incus.ts";
import { scratch } from "../../support/cli.ts";
import { eventually } from "../../testbed/process.ts";
import { startGitHubFor } from "./program.ts";

async function setUp() {
  const dir = scratch();
  const incus = await startFakeIncus(join(dir, "incus.sock"));
  const host = await startGitHubFor(dir, incus.socket);
  const { github } = host;
  incus.onPayload = (vm, config) => void github.runRunner(config).then(() => incus.report(vm, "exited"));
  onTestFinished(async () => {
    incus.stop();
    await github.stop();
  });
  function start(sections: Parameters<typeof host.configure>[0]) {
    host.configure(sections);
    const controller = host.start();
    onTestFinished(() => void controller.stop());
    onTestFailed(() => console.log(controller.log()));
    return controller;
  }
  const vmOf = (job: { id: string }) => eventually(() => incus.vms.get(github.job(job.id).runnerName ?? "") ?? false);
  return { ...host, dir, incus, start, vmOf };
}

const ENDLESS = { labels: "incus", durationMs: -1 };
const listings = ({ calls }: { calls: string[] }) => calls.filter((call) => call === "GET /instances").length;

test("a job gets a marked VM and a proof, shows in status and metrics, and leaves only its console", async () => {
  const { dir, incus, github, start, vmOf, run, verify } = await setUp();
  const controller = start({
    incus: { diagnostics_dir: join(dir, "logs") },
    job_proof: { host_id: "host-1", signing_key_file: join(dir, "proof.key") },
    metrics: { listen: "127.0.0.1:0" },
  });
  const job = github.queueJob({ ...ENDLESS, name: "build\u001b[2J" });
  const vm = await vmOf(job);
  expect(Object.keys(vm.config)).toEqual(expect.arrayContaining(Object.values(IncusKeys).slice(1)));
  expect(vm.config).toMatchObject({ "limits.cpu": "2", [IncusKeys.owner]: "test", [IncusKeys.imageReference]: "tiny" });

  await eventually(() => vm.files.has(IncusGuest.proofReady));
  expect([...vm.modes]).toEqual([
    [IncusGuest.payload, "0600"],
    [IncusGuest.payloadReady, "0600"],
    [IncusGuest.proof, "0444"],
    [IncusGuest.proofReady, "0444"],
  ]);
  writeFileSync(join(dir, "proof"), vm.files.get(IncusGuest.proof) as string);
  expect(JSON.parse((await verify(join(dir, "proof"))).stdout).github.job_id).toBe(job.id);
  expect(await verify(join(dir, "proof"), "host-2")).toMatchObject({ exitCode: 1, stdout: "" });
  expect(await eventually(async () => /.* busy [^]*/s.exec((await run("status")).stdout)?.[0] ?? false)).toMatch(
    /^NAME .*\nincus-gh-runner-\S+ +busy +Running +running +\d+s +acme\/app run \d+: build\?\[2J\n$/,
  );

  const base = `http://127.0.0.1:${/"port":(\d+)/.exec(controller.log())?.[1]}`;
  expect((await fetch(`${base}/readyz`)).status).toBe(200);
  expect(await (await fetch(`${base}/metrics`)).text()).toContain('incus_gh_runner_runners{state="busy"} 1');

  github.finishJob(job.id);
  await eventually(() => incus.vms.size === 0);
  expect(readFileSync(join(dir, "logs", `${vm.name}.console.log`), "utf8")).toBe(vm.console);
  expect(await controller.stop("SIGTERM")).toBe(0);
  expect(github.findings()).toEqual(NO_FINDINGS);
});

test("VMs with dead agents or garbled status time out by themselves, and stall nothing", async () => {
  const { incus, github, start, vmOf } = await setUp();
  const adopted = (name: string, more: object) =>
    incus.add(
      name,
      { [IncusKeys.owner]: "test", [IncusKeys.createdAt]: "2020-01-01T00:00:00Z" },
      { status: "Running", ...more },
    );
  adopted("down", { agent: "down" });
  adopted("hung", { agent: "hung" });
  adopted("garbled", {}).files.set(IncusGuest.status, "{");
  adopted("huge", {}).files.set(IncusGuest.status, `{"version":1,"state":"running"}${" ".repeat(70_000)}`);
  const agents = ["down" as const];
  incus.onStart = (vm) => {
    vm.agent = agents.pop() ?? "up";
  };
  start({ incus: { bootstrap_timeout: "1500ms" }, capacity: { max_runners: 6 } });
  const jobs = github.queueJobs(2, ENDLESS);
  const [first, second] = await Promise.all(jobs.map(vmOf));

  // A busy one is kept until its job is over, whatever its agent does.
  first.agent = "down";
  await eventually(() => incus.vms.size === 2);
  github.finishJob(jobs[1].id);
  await eventually(() => !incus.vms.has(second.name));
  expect([...incus.vms.values()]).toEqual([first]);
  github.finishJob(jobs[0].id);
  await eventually(() => incus.vms.size === 0);
  await eventually(() => expect(github.findings()).toEqual(NO_FINDINGS));
});

test("a changed profile leaves jobs queued until it is restored, and a changed instance gets no proof", async () => {
  const { dir, incus, github, start, vmOf } = await setUp();
  const controller = start({ job_proof: { host_id: "host-1", signing_key_file: join(dir, "proof.key") } });
  await eventually(() => github.scaleSets()[0]?.polling === true);
  const pinned = incus.resources.get("/profiles/default") as object;
  incus.resources.set("/profiles/default", { ...pinned, config: { "security.nesting": "true" } });
  await eventually(() => github.scaleSets()[0].capacity === 0);
  const job = github.queueJob(ENDLESS);
  expect(controller.log()).toContain("new capacity is paused");
  expect(incus.vms.size).toBe(0);

  incus.onStart = (vm) => {
    vm.config["limits.cpu"] = "64";
  };
  incus.resources.set("/profiles/default", pinned);
  const vm = await vmOf(job);
  await eventually(() => controller.log().includes("configuration has changed since its creation"));
  expect(vm.files.has(IncusGuest.proof)).toBe(false);
});

test("an instance that is replaced between two steps of its removal is left alone", async () => {
  const { dir, incus, start } = await setUp();
  const ended = (name: string) =>
    incus.report(incus.add(name, { [IncusKeys.owner]: "test" }, { status: "Running" }), "exited");
  // Each is swapped just before its nth fetch, which guards the stop, the console and the delete in turn.
  const fetches = { first: 1, second: 2, third: 3 };
  Object.keys(fetches).forEach(ended);
  incus.add("never-given-a-payload", { [IncusKeys.owner]: "test" }, { status: "Running" });
  incus.before = (call) => {
    const name = /^GET \/instances\/(\w+)$/.exec(call)?.[1];
    if (name && --fetches[name] === 0)
      incus.add(name, { [IncusKeys.owner]: "test" }, { status: name === "first" ? "Running" : "Stopped" });
  };
  const controller = start({ incus: { diagnostics_dir: join(dir, "logs") } });
  await eventually(() => controller.log().split("removed a worker").length === 5);
  const lists = listings(incus);
  await eventually(() => listings(incus) > lists + 3);
  expect([...incus.vms.values()].map(({ name, status }) => `${name} ${status}`)).toEqual([
    "first Running",
    "second Stopped",
    "third Stopped",
  ]);
  expect(Object.keys(fetches).map((name) => existsSync(join(dir, "logs", `${name}.console.log`)))).toEqual([
    false,
    false,
    true,
  ]);
});

test("a VM that does not keep its registration keys gets no payload", async () => {
  const { incus, github, start, vmOf } = await setUp();
  const started: Vm[] = [];
  incus.onStart = (vm) => {
    if (started.push(vm) === 1) delete vm.config[IncusKeys.runnerId];
  };
  start({});
  expect(await vmOf(github.queueJob(ENDLESS))).toBe(started[1]);
  await eventually(() => !incus.vms.has(started[0].name));
  expect([...started[0].modes]).toEqual([]);
});

test("a console that cannot be read yet is read again, and one that never can does not keep its VM", async () => {
  const { dir, incus, start } = await setUp();
  const refusals = { late: 2, never: Infinity };
  for (const name of Object.keys(refusals)) incus.add(name, { [IncusKeys.owner]: "test" });
  incus.before = (call) =>
    call.endsWith("/console") && refusals[call.split("/")[2]]-- > 0 && new Error("connection refused");
  start({ incus: { diagnostics_dir: join(dir, "logs") } });
  await eventually(() => incus.calls.filter((call) => call.startsWith("DELETE")).length === 2);
  expect(readdirSync(join(dir, "logs"))).toEqual(["late.console.log"]);
});

test("an inventory that fails at the start is retried, and nothing changes until it works", async () => {
  const { incus, github, start, vmOf } = await setUp();
  incus.report(incus.add("ended", { [IncusKeys.owner]: "test" }, { status: "Running" }), "exited");
  incus.before = (call) => call === "GET /instances" && new Error("database is locked");
  const controller = start({ capacity: { min_runners: 1 }, metrics: { listen: "127.0.0.1:0" } });
  const job = github.queueJob(ENDLESS);
  await eventually(() => listings(incus) > 3);
  const base = `http://127.0.0.1:${/"port":(\d+)/.exec(controller.log())?.[1]}`;
  expect([(await fetch(`${base}/healthz`)).status, (await fetch(`${base}/readyz`)).status]).toEqual([200, 503]);
  expect(incus.calls.filter((call) => !call.startsWith("GET"))).toEqual([]);

  incus.before = () => {};
  await vmOf(job);
  await eventually(() => !incus.vms.has("ended"));
});

test("a VM that shows as stopped while it starts is kept, and its payload waits for its agent", async () => {
  const { incus, github, start, vmOf } = await setUp();
  incus.onStart = (vm) => {
    vm.agent = "down";
  };
  let pushes = 0;
  incus.before = async (call) => {
    const seen = listings(incus);
    if (call.endsWith("/state")) await eventually(() => listings(incus) > seen + 2);
    if (/^POST .*files$/.test(call) && ++pushes === 4) for (const vm of incus.vms.values()) vm.agent = "up";
  };
  start({});
  await vmOf(github.queueJob(ENDLESS));
  expect(incus.calls.filter((call) => /^(POST \/instances$|DELETE)/.test(call))).toEqual(["POST /instances"]);
});

test("SIGTERM leaves every VM, a restart counts them, and SIGUSR2 drains them without ending a job", async () => {
  const { incus, github, start, vmOf } = await setUp();
  const first = start({ capacity: { min_runners: 2 } });
  const job = github.queueJob(ENDLESS);
  const busy = await vmOf(job);
  await eventually(() => github.runners().filter((runner) => runner.online).length === 3);
  expect(await first.stop("SIGTERM")).toBe(0);
  const names = [...incus.vms.keys()];

  const second = start({ capacity: { min_runners: 0 } });
  await eventually(() => github.scaleSets()[0].polling);
  const seen = listings(incus);
  await eventually(() => listings(incus) > seen + 3);
  expect([[...incus.vms.keys()], github.runners().length]).toEqual([names, 3]);

  const exited = second.stop("SIGUSR2");
  await eventually(() => incus.vms.size === 1);
  expect([[...incus.vms.values()], second.running()]).toEqual([[busy], true]);
  github.finishJob(job.id);
  expect(await exited).toBe(0);
  expect([incus.vms.size, github.runners(), github.job(job.id).result]).toEqual([0, [], "succeeded"]);
});

test("what is wrong at the start is said on stderr, with exit code 1", async () => {
  const { incus, github, configure, run } = await setUp();
  async function failure(sections: Parameters<typeof configure>[0]) {
    configure(sections);
    const { exitCode, stderr } = await run();
    expect(exitCode).toBe(1);
    return stderr;
  }
  expect(await failure({ incus: { image: "typo" } })).toContain(
    'there is no image "typo" in the Incus project "runners"',
  );
  incus.resources.set("/profiles/odd", { config: { [IncusKeys.owner]: "x" }, devices: {} });
  expect(await failure({ incus: { profiles: ["default", "odd"] } })).toContain("sets the reserved key");
  expect(await failure({ incus: { project: "typo" } })).toContain('there is no Incus project "typo"');
  incus.resources.set("/profiles/diskless", { config: {}, devices: {} });
  expect(await failure({ incus: { profiles: ["diskless"] } })).toContain("has a root disk");
  github.inject({ route: "open-session", fault: "forbidden" });
  expect(await failure({})).toContain("open a session: HTTP 403");
  expect(incus.calls.filter((call) => !call.startsWith("GET"))).toEqual([]);
});
