import { describe, expect, test, vi } from "vitest";
import { NO_FINDINGS } from "../../fakes/github/index.ts";
import { createRig, type Flaw, type RigOptions } from "./rig.ts";

vi.mock("node:timers/promises", () => import("./virtual-sleep.ts"));

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const ENDLESS = { labels: "linux", durationMs: -1 };

async function started(options?: RigOptions, prepare?: (rig: ReturnType<typeof createRig>) => void) {
  const rig = createRig(options);
  prepare?.(rig);
  rig.start();
  await rig.run(10 * SECOND);
  const inState = (state: string) => rig.fake.jobs().filter((job) => job.state === state);
  return Object.assign(rig, { inState });
}

const once = (flaw: Flaw) => (rig) => {
  const flaws = [flaw];
  rig.nextFlaw = () => flaws.pop();
};

describe.each(["watched", "polled"] as const)("with a %s inventory", (kind) => {
  test("the target is the standby floor plus the assigned jobs, up to the ceiling", async () => {
    const rig = await started({ kind, policy: { minRunners: 2, maxRunners: 5 } });
    expect(rig.workers.size).toBe(2);
    rig.fake.queueJobs(2, ENDLESS);
    await rig.run(10 * SECOND);
    expect(rig.scaler.status()).toMatchObject({ target: 4, runners: { ready: 2, busy: 2 } });
    rig.fake.queueJobs(9, ENDLESS);
    await rig.run(10 * SECOND);
    expect([rig.workers.size, rig.inState("running").length, rig.inState("queued").length]).toEqual([5, 5, 6]);
  });

  test("each job costs one worker, and operations stay within their bound", async () => {
    const rig = await started({ kind, policy: { concurrency: 3 } });
    rig.fake.queueJobs(40, { labels: "linux", durationMs: 20 * SECOND });
    await rig.run(5 * MINUTE);
    expect(rig.fake.findings()).toEqual(NO_FINDINGS);
    expect([rig.count("created"), rig.workers.size, rig.peakOperations]).toEqual([40, 0, 3]);
  });

  test("nothing changes while the inventory is stale", async () => {
    const rig = await started({ kind, policy: { minRunners: 1 } });
    rig.inventoryDown = true;
    await rig.run(10 * SECOND);
    const before = rig.count("created");
    rig.fake.queueJobs(3, { labels: "linux" });
    await rig.run(2 * MINUTE);
    expect([rig.count("created"), rig.count("retired"), rig.scaler.status().inventoryFresh]).toEqual([
      before,
      0,
      false,
    ]);
    rig.inventoryDown = false;
    rig.scaler.wake();
    await rig.run(MINUTE);
    expect(rig.inState("completed")).toHaveLength(3);
  });

  test.each([
    ["never-starts", "start-timeout"],
    ["never-connects", "offline"],
  ] as const)("a worker that %s is replaced, and its job runs", async (flaw, reason) => {
    const rig = await started(
      { kind, policy: { maxRunners: 1, startTimeoutMs: MINUTE, connectTimeoutMs: MINUTE } },
      once(flaw),
    );
    rig.fake.queueJob({ labels: "linux" });
    await rig.run(3 * MINUTE);
    expect(rig.reasons()[0]).toBe(reason);
    expect(rig.fake.findings()).toEqual(NO_FINDINGS);
  });

  test.each([false, true])("a worker that hangs after its job is removed (unannounced: %s)", async (silent) => {
    const rig = await started({ kind, policy: { exitGraceMs: MINUTE } }, once("hangs-after-job"));
    const job = rig.fake.queueJob(ENDLESS);
    await rig.run(10 * SECOND);
    rig.fake.finishJob(job.id, "canceled", { silent });
    await rig.run(30 * SECOND);
    expect(rig.workers.size).toBe(1);
    await rig.run(6 * MINUTE);
    expect(rig.reasons()).toEqual([silent ? "unregistered" : "job-completed"]);
  });

  test("a busy runner outlives a restart, a lower ceiling and a drain", async () => {
    const rig = await started({ kind, policy: { minRunners: 1 } });
    const job = rig.fake.queueJob(ENDLESS);
    await rig.run(MINUTE);
    rig.crash();
    rig.start().setPolicy({ minRunners: 0, maxRunners: 0 });
    await rig.run(5 * MINUTE);
    rig.scaler.setMode("drain");
    const emptied = vi.fn();
    void rig.scaler.empty().then(emptied);
    await rig.run(20 * MINUTE);
    expect([...rig.workers.keys()]).toEqual([rig.fake.job(job.id).runnerName]);
    expect(rig.fake.scaleSets()).toMatchObject([{ sessionOwner: undefined }]);
    expect(emptied).not.toHaveBeenCalled();
    rig.fake.finishJob(job.id);
    await rig.run(MINUTE);
    expect(emptied).toHaveBeenCalled();
    expect(rig.fake.findings()).toEqual(NO_FINDINGS);
  });
});

test("a runner killed in its job is not replaced for that job, and does not block the next", async () => {
  const rig = await started({}, (each) => void (each.retainMs = MINUTE));
  const job = rig.fake.queueJob(ENDLESS);
  await rig.run(10 * SECOND);
  rig.end(rig.fake.job(job.id).runnerName as string);
  await rig.run(2 * MINUTE);
  expect(rig.count("created")).toBe(1);
  const next = rig.fake.queueJob({ labels: "linux" });
  await rig.run(10 * SECOND);
  expect(rig.fake.job(next.id).result).toBe("succeeded");
  await rig.run(15 * MINUTE);
  expect([rig.workers.size, rig.broken]).toEqual([0, []]);
});

test("the jobs of killed runners do not fill the ceiling, and no more are taken than it has room for", async () => {
  const rig = await started({ policy: { maxRunners: 2 } }, (each) => void (each.retainMs = MINUTE));
  const killed = rig.fake.queueJobs(2, ENDLESS);
  await rig.run(10 * SECOND);
  for (const { id } of killed) rig.end(rig.fake.job(id).runnerName as string);
  const later = rig.fake.queueJobs(4, ENDLESS);
  const states = () => later.map(({ id }) => rig.fake.job(id).state).sort();
  await rig.run(30 * SECOND);
  expect(states()).toEqual(["queued", "queued", "running", "running"]);
  await rig.run(15 * MINUTE);
  expect([states(), rig.broken]).toEqual([["queued", "queued", "running", "running"], []]);
});

test("a runner that takes another job after a cancelled one is kept", async () => {
  const rig = await started({ policy: { maxRunners: 1, exitGraceMs: 0 } });
  const [first, second] = rig.fake.queueJobs(2, ENDLESS);
  await rig.run(10 * SECOND);
  rig.fake.finishJob(first.id, "canceled", { keepRunner: true });
  await rig.run(10 * MINUTE);
  expect(rig.fake.job(second.id)).toMatchObject({ state: "running", runnerName: "worker-1", interrupted: false });
});

test("workers that keep dying are replaced ever more slowly", async () => {
  const rig = await started({ policy: { minRunners: 1 } });
  for (let second = 0; second < 300; second++) {
    for (const name of rig.workers.keys()) rig.end(name);
    await rig.run(SECOND);
  }
  expect(rig.count("created")).toBeGreaterThan(10);
  expect(rig.count("created")).toBeLessThan(22);
});

test.each(["auto", "acquire"] as const)("a full quota leaves jobs queued at GitHub (%s)", async (assignment) => {
  const rig = await started({ github: { assignment } }, (each) => void (each.quota = 2));
  rig.fake.queueJobs(5, ENDLESS);
  await rig.run(30 * MINUTE);
  expect([rig.inState("running").length, rig.inState("queued").length, rig.count("failed")]).toEqual([2, 3, 0]);
  rig.quota = 4;
  rig.scaler.wake();
  await rig.run(5 * SECOND);
  expect(rig.inState("running")).toHaveLength(4);
});

test("the rate limit delays creations and drops none", async () => {
  const rig = await started({ policy: { rate: { perSecond: 1, burst: 3 } } });
  rig.fake.queueJobs(10, ENDLESS);
  await rig.run(2500);
  expect(rig.count("created")).toBe(5);
  await rig.run(10 * SECOND);
  expect([rig.count("created"), rig.count("throttled")]).toEqual([10, 1]);
});

test("500 jobs get their workers within two seconds when each call to GitHub takes 100 ms", async () => {
  const rig = await started({ policy: { maxRunners: 500 }, github: { latencyMs: 100 } });
  rig.fake.queueJobs(500, ENDLESS);
  await rig.run(2 * SECOND);
  expect(rig.count("created")).toBe(500);
});

test("an idle set only polls", async () => {
  const rig = await started();
  const before = rig.fake.requests().length;
  await rig.run(10 * MINUTE);
  expect(
    new Set(
      rig.fake
        .requests()
        .slice(before)
        .map(({ route }) => route),
    ),
  ).toEqual(new Set(["poll"]));
  expect(rig.fake.requestCounts().poll).toBeLessThan(16);
});

test("instant empty polls do not spin", async () => {
  const rig = await started({ github: { latencyMs: 0 } }, ({ fake }) =>
    fake.inject({ route: "poll", fault: "instant-202", times: 1e6 }),
  );
  expect(rig.fake.requestCounts().poll).toBeLessThanOrEqual(101);
});

test("statistics that deny an assignment are fetched again at once", async () => {
  const rig = await started({}, ({ fake }) => fake.inject({ route: "poll", fault: "wrong-statistics", times: 9 }));
  const job = rig.fake.queueJob({ labels: "linux" });
  await rig.run(5 * SECOND);
  expect(rig.fake.job(job.id).result).toBe("succeeded");
});

test("an assignment that vanishes unannounced frees its worker", async () => {
  const rig = await started({}, once("never-starts"));
  const job = rig.fake.queueJob(ENDLESS);
  await rig.run(SECOND);
  rig.fake.finishJob(job.id, "canceled", { silent: true });
  await rig.run(2 * MINUTE);
  expect(rig.reasons()).toEqual(["scale-down"]);
});

test("known-idle scale-down waits for the guest, and spares runners from before the session", async () => {
  const policy = { minRunners: 2, scaleDown: "known-idle" as const, fenceGraceMs: MINUTE };
  const rig = await started({ kind: "polled", policy }, (each) => void (each.nextFlaw = () => "ignores-dismissal"));
  rig.scaler.setPolicy({ minRunners: 1 });
  await rig.run(30 * SECOND);
  expect([rig.fake.runners().length, rig.workers.size]).toEqual([1, 2]);
  rig.fake.dropSession("linux");
  await rig.run(MINUTE);
  rig.scaler.setPolicy({ minRunners: 0 });
  await rig.run(30 * MINUTE);
  expect([rig.fake.runners().length, rig.workers.size]).toEqual([1, 1]);
});

test("a fence that GitHub acknowledges but does not apply removes no worker", async () => {
  const rig = await started({ kind: "polled", policy: { minRunners: 1 } });
  rig.fake.inject({ route: "remove-runner", fault: "empty", times: 3 });
  rig.scaler.setPolicy({ minRunners: 0 });
  await rig.run(MINUTE);
  expect(rig.fake.requests("remove-runner")).toHaveLength(4);
  expect([rig.fake.runners().length, rig.workers.size, rig.broken]).toEqual([0, 0, []]);
});

test("a registration left by a crash is swept, and other people's are not", async () => {
  const rig = await started();
  const { world } = rig.fake;
  const [set] = world.sets.values();
  world.addRunner("acme", "worker-lost", set);
  world.addRunner("acme", "someone-elses", set);
  world.addRunner("acme", "worker-of-another-set", world.addSet({ ...set, name: "other", labels: ["other"] }));
  const { session } = rig.scaler.status();
  rig.crash();
  rig.start({ abandonedSession: session });
  await rig.run(5 * SECOND);
  expect(rig.fake.runners().map(({ name }) => name)).toEqual(["someone-elses", "worker-of-another-set"]);
});

test("a message is kept at GitHub until onJob has dealt with it, so a crash replays it", async () => {
  const rig = await started();
  rig.onJob = () => new Promise(() => {});
  rig.fake.queueJob(ENDLESS);
  await rig.run(10 * SECOND);
  rig.crash();
  rig.heard = [];
  rig.onJob = undefined;
  rig.start();
  await rig.run(3 * MINUTE);
  expect(rig.heard).toEqual([{ type: "JobAssigned" }, { type: "JobStarted", worker: "worker-1" }]);
  expect([rig.count("created"), rig.fake.findings().undeletedMessages]).toEqual([1, []]);
});

test("an ended worker is kept until its time, holding no slot; an old idle one is replaced", async () => {
  const policy = { minRunners: 1, maxRunners: 1, maxIdleMs: 10 * MINUTE };
  const rig = await started({ policy }, (each) => void (each.retainMs = 5 * MINUTE));
  rig.fake.queueJob({ labels: "linux" });
  await rig.run(MINUTE);
  expect([...rig.workers.values()].map(({ phase }) => phase)).toEqual(["ended", "running"]);
  await rig.run(10 * MINUTE);
  expect(rig.reasons()).toEqual(["job-completed", "idle-too-long"]);
});

test("hold gives up the session and keeps the workers; stop closes the session", async () => {
  const rig = await started({ policy: { minRunners: 1 } });
  rig.scaler.setMode("hold");
  await rig.run(SECOND);
  const job = rig.fake.queueJob(ENDLESS);
  await rig.run(10 * MINUTE);
  expect([rig.fake.job(job.id).state, rig.workers.size]).toEqual(["queued", 1]);
  rig.scaler.setMode("serve");
  await rig.run(10 * SECOND);
  const stopped = rig.scaler.stop();
  await rig.run(SECOND);
  expect([await stopped, rig.workers.size, rig.fake.scaleSets()[0].sessionOwner]).toEqual([true, 2, undefined]);
});

test("the status says how long polls have been rate limited", async () => {
  const rig = await started({}, ({ fake }) =>
    fake.inject({ route: "poll", fault: "too-many-requests", times: 25, seconds: 30 }),
  );
  await rig.run(11 * MINUTE);
  const { failure } = rig.scaler.status();
  expect(failure?.error).toMatchObject({ kind: "rate-limited" });
  expect(Date.now() - (failure?.since as number)).toBeGreaterThan(10 * MINUTE);
  await rig.run(4 * MINUTE);
  expect(rig.scaler.status().failure).toBeUndefined();
});
