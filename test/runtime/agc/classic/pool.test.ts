import { describe, expect, test, vi } from "vitest";
import { afterDrain, createRig, LABELS, MINUTE, SECOND, started } from "./rig.ts";

vi.mock("node:timers/promises", () => import("../../scaler/virtual-sleep.ts"));

const job = (durationMs = 5 * SECOND) => ({ labels: LABELS, durationMs });
const names = (runners) => runners.map(({ name }) => name).sort((a, b) => a.localeCompare(b));

describe("the pool", () => {
  test("registers maxListeners runners with their Secrets, and listens with one", async () => {
    const { rig, fleet, fake } = await started();
    expect(names(fake.runners())).toEqual(["linux-0", "linux-1", "linux-2"]);
    expect(fake.runners()[0].labels).toEqual(LABELS);
    expect([...rig.secrets.keys()].sort((a, b) => a.localeCompare(b))).toEqual([
      "agentpool-linux-0",
      "agentpool-linux-1",
      "agentpool-linux-2",
    ]);
    expect(fleet.acquirer.report()).toMatchObject({ sessions: 1, blocker: undefined, drained: false });
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test("keeps a set's runners and Secrets apart from those of a group with its name", async () => {
    const { rig, fleet, fake } = await started({ maxListeners: 1 });
    const set = rig.fleet({ maxListeners: 1 }, "acme").start();
    await rig.run(SECOND);
    expect(names(rig.online())).toEqual(["linux-0", "rs-linux-0"]);
    fleet.set({}, "drain");
    await rig.run(SECOND);
    expect([names(fake.runners()), [...rig.secrets.keys()]]).toEqual([["rs-linux-0"], ["agentpool-rs-linux-0"]]);
    expect(await afterDrain(rig, set)).toEqual({});
  });

  test("registers a runner anew after each job", async () => {
    const { rig, fleet, fake, run } = await started({ maxListeners: 1 });
    const ids = new Set();
    fake.queueJobs(3, job());
    for (let second = 0; second < 40; second++) await run(SECOND).then(() => ids.add(fake.runners()[0]?.id));
    expect(ids.size).toBe(4);
    expect(await fleet.count("agentRecycles", { trigger: "post_job" })).toBe(3);
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test("grows to maxListeners under a burst, and shrinks to one when idle", async () => {
    const { rig, fleet, fake, run } = await started({ maxListeners: 8 });
    fake.queueJobs(20, job(MINUTE));
    await run(5 * SECOND);
    expect([fleet.pods.size, fleet.acquirer.report().sessions]).toEqual([8, 8]);
    await run(5 * MINUTE);
    expect(rig.online()).toHaveLength(8);
    await run(45 * MINUTE);
    expect([rig.online().length, fake.runners().length, fleet.peak]).toEqual([1, 8, 8]);
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test.each([false, true])(
    "claims no job without room (GitHub offers jobs to busy runners: %s)",
    async (ignoresStatus) => {
      const { rig, fleet, fake, run } = await started({ maxListeners: 5, ceiling: 2 }, { classic: { ignoresStatus } });
      fake.queueJobs(6, job(MINUTE));
      await run(30 * SECOND);
      expect(fake.deliveries()).toHaveLength(2);
      if (ignoresStatus) expect(await fleet.count("jobsAdmissionRejected")).toBeGreaterThan(0);
      await run(3 * MINUTE);
      expect([fleet.peak, await afterDrain(rig, fleet)]).toEqual([2, {}]);
    },
  );

  test("takes up room that appears without notice", async () => {
    const { fleet, fake, run } = await started({ ceiling: 0 });
    fake.queueJob(job());
    await run(10 * SECOND);
    fleet.spec.ceiling = 1;
    await run(3 * SECOND);
    expect(fleet.pods.size).toBe(1);
  });

  test("follows changes of labels and maxListeners without touching a busy runner", async () => {
    const { rig, fleet, fake, run } = await started();
    fake.queueJobs(2, job(MINUTE));
    await run(5 * SECOND);
    fleet.set({ maxListeners: 1, runnerLabels: ["gpu"] });
    await run(5 * SECOND);
    expect(fake.runners().map(({ jobId }) => jobId !== undefined)).toEqual([true, true]);
    await run(2 * MINUTE);
    expect(fake.runners()).toMatchObject([{ name: "linux-0", labels: ["gpu"], online: true }]);
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test("takes no job while held or draining, lets running ones finish, and can serve again", async () => {
    const { rig, fleet, fake, run } = await started();
    const first = fake.queueJob(job(20 * MINUTE));
    await run(5 * SECOND);
    for (const mode of ["hold", "drain"]) {
      fleet.set({}, mode);
      await run(SECOND);
      fake.queueJob(job());
      await run(8 * MINUTE);
      expect([fake.deliveries().length, fleet.acquirer.report().drained]).toEqual([1, false]);
    }
    await run(5 * MINUTE);
    expect([fake.job(first.id).result, fleet.acquirer.report().drained, fake.runners()]).toEqual([
      "succeeded",
      true,
      [],
    ]);
    fleet.set({});
    await run(MINUTE);
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test("closes every session when it stops, and the next AGC uses the same runners", async () => {
    const { rig, fleet, fake, run } = await started();
    fake.queueJob(job(MINUTE));
    await run(5 * SECOND);
    const before = fake.runners().map(({ id }) => id);
    await fleet.acquirer.stop();
    expect([rig.online(), fleet.removed]).toEqual([[], []]);
    fleet.start();
    await run(5 * SECOND);
    expect([fake.runners().map(({ id }) => id), rig.online().length]).toEqual([before, 2]);
  });

  test("takes over the session of a killed AGC at once", async () => {
    const { fleet, run } = await started({ maxListeners: 1 });
    fleet.kill();
    fleet.start();
    await run(200);
    expect(fleet.acquirer.report().sessions).toBe(1);
  });

  test("leaves alone another's runner that is online under its name", async () => {
    const { rig, fake, run } = await started({ maxListeners: 1 });
    const [theirs] = fake.runners();
    rig.secrets.clear();
    const second = rig.fleet({ maxListeners: 1 }).start();
    await run(SECOND);
    expect(names(rig.online())).toEqual(["linux-0", expect.stringMatching(/^linux-0-team-/)]);
    second.set({}, "drain");
    await run(SECOND);
    expect(fake.runners()).toEqual([theirs]);
  });

  test("gives up a name that another has taken while its runner rested", async () => {
    const { rig, fleet, fake, run } = await started({ maxListeners: 2 });
    fake.removeRunner(fake.runners().find(({ name }) => name === "linux-1").id);
    fake.world.addRunner("acme", "linux-1");
    fake.queueJobs(4, job());
    await run(MINUTE);
    expect(names(rig.online())).toEqual(["linux-0", expect.stringMatching(/^linux-1-team-/)]);
    expect(await afterDrain(rig, fleet)).toEqual({ registrations: ["linux-1"] });
  });

  test("keeps minRunners listeners waiting", async () => {
    const { rig, fleet, run } = await started({ maxListeners: 5, minRunners: 3 });
    await run(45 * MINUTE);
    expect(rig.online()).toHaveLength(3);
    fleet.set({ minRunners: 2 });
    await run(2 * MINUTE);
    expect(rig.online()).toHaveLength(2);
  });

  test("shortens a name that GitHub would refuse", async () => {
    const { rig, fleet } = await started({ name: "x".repeat(63) });
    expect([rig.online().length, await afterDrain(rig, fleet)]).toEqual([1, {}]);
  });

  test.each([
    ["its registration is removed", ({ fake }) => fake.removeRunner(fake.runners()[0].id)],
    ["its session is dropped", ({ fake }) => fake.dropRunnerSession("linux-0")],
    ["its token expires early", ({ fake }) => fake.expireTokens("runner")],
    ["its polls come back empty", ({ fake }) => fake.inject({ route: "runner-poll", fault: "empty", times: 4 })],
    ["it is told to get a new token", ({ fake }) => fake.tellRunner("linux-0", "ForceTokenRefresh")],
    ["it is told to get a new configuration", ({ fake }) => fake.tellRunner("linux-0", "RunnerRefreshConfig")],
    ["it gets a message of an unknown type", ({ fake }) => fake.tellRunner("linux-0", "Novelty")],
    [
      "its Secret is damaged",
      ({ rig, fleet }) => {
        rig.secrets.get("agentpool-linux-0").data = { encodedJITConfig: "AAAA" };
        void fleet.acquirer.stop().then(fleet.start);
      },
    ],
  ])("a listener recovers when %s", async (_, upset) => {
    const world = await started({ maxListeners: 1 });
    upset(world);
    await world.run(MINUTE);
    world.fake.queueJob(job());
    await world.run(MINUTE);
    expect(await afterDrain(world.rig, world.fleet)).toEqual({});
  });

  test("says so when GitHub sends a job in the older format", async () => {
    const { fleet, fake, run } = await started({ maxListeners: 1 }, { classic: { flow: "pool" } });
    fake.tellRunner("linux-0", "PipelineAgentJobRequest");
    await run(SECOND);
    expect(fleet.warnings).toEqual([expect.stringMatching(/^JobAcquisitionFailed: .*use the ScaleSet protocol/)]);
  });

  test("hands a set's Secrets to its next gateway, while the last one finishes its job", async () => {
    const rig = createRig();
    const last = rig.fleet({ maxListeners: 2 }, "last").start();
    rig.fake.queueJob(job(MINUTE));
    await rig.run(5 * SECOND);
    const next = rig.fleet({ maxListeners: 2 }, "next").start();
    last.set({}, "drain");
    rig.fake.queueJobs(4, job());
    await rig.run(2 * MINUTE);
    expect([last.acquirer.report().drained, last.pods.size, next.pods.size]).toEqual([true, 1, 4]);
    expect([...rig.secrets.keys()].filter((name) => name.startsWith("agentpool"))).toHaveLength(2);
    expect(await afterDrain(rig, next)).toEqual({});
  });

  test("waits out GitHub's lag in knowing a new runner, with the same registration", async () => {
    const { fleet, fake } = await started({ maxListeners: 1 }, { classic: { signInLag: 4 } });
    expect([fleet.acquirer.report().sessions, fake.requestCounts()["register-runner"]]).toEqual([1, 1]);
    expect(await fleet.count("brokerTokenPropagationRetries")).toBe(4);
  });
});

test.each([
  ["a pool's routes", { classic: { flow: "pool" } }],
  ["a key sent as it is", { classic: { flow: "pool", encryption: "plain" } }],
  ["a wrapped key", { classic: { flow: "pool", encryption: "wrapped" } }],
  ["FIPS signatures and key wrapping", { classic: { flow: "pool", encryption: "wrapped", fips: true } }],
  ["a pool that sends runners on to the broker", { classic: { flow: "redirect", encryption: "wrapped" } }],
  ["a key and plain messages", { classic: { encryption: "wrapped" } }],
  ["github.com's hosts", { origin: "https://github.com" }],
  ["a server whose clock is 20 minutes off", { skewMs: -20 * MINUTE }],
  ["sessions that end with the acquisition", { classic: { spentSessions: true } }],
])("jobs run with %s", async (_, options) => {
  const { rig, fleet, fake, run } = await started({}, options);
  fake.queueJobs(4, job());
  await run(MINUTE);
  expect([await afterDrain(rig, fleet), fleet.warnings]).toEqual([{}, []]);
});

describe("the report", () => {
  test("names a refused credential, until it works", async () => {
    const rig = createRig();
    rig.fake.inject({ route: "register-runner", fault: "forbidden", times: 1000 });
    const fleet = rig.fleet().start();
    await rig.run(MINUTE);
    expect(fleet.acquirer.report()).toMatchObject({
      unauthorized: expect.stringContaining("may manage the runners of https://github.example/acme"),
      blocker: { reason: "AgentProvisioningFailed" },
    });
    expect(fleet.warnings).toEqual([expect.stringMatching(/^AgentPoolError: register a runner: HTTP 403/)]);
    rig.fake.chaos();
    await rig.run(2 * MINUTE);
    expect(fleet.acquirer.report()).toMatchObject({ sessions: 1, unauthorized: undefined, blocker: undefined });
  });

  test("names a broker that refuses even new runners", async () => {
    const rig = createRig();
    rig.fake.inject({ route: "runner-session", fault: "unauthorized", times: 1000 });
    const fleet = rig.fleet().start();
    await rig.run(10 * MINUTE);
    expect(fleet.acquirer.report()).toMatchObject({ unauthorized: expect.stringContaining("HTTP 401"), sessions: 0 });
    expect(rig.fake.requestCounts()["delete-runner"]).toBeLessThan(20);
  });

  test("tells since when polls are rate-limited, and they wait as long as GitHub asks", async () => {
    const { fleet, fake, run } = await started();
    fake.inject({ route: "runner-poll", fault: "too-many-requests", seconds: 300, times: 3 });
    await run(14 * MINUTE);
    expect(Date.now() - fleet.acquirer.report().rateLimitedSince).toBeGreaterThan(13 * MINUTE);
    expect(fake.requestCounts()["runner-poll"]).toBe(4);
    await run(4 * MINUTE);
    expect(fleet.acquirer.report().rateLimitedSince).toBeUndefined();
  });

  test("names a version that is too old, and seldom asks again", async () => {
    const { fleet, fake, run } = await started({}, { classic: { minimumVersion: "2.400.0" } });
    await run(25 * MINUTE);
    expect(fleet.acquirer.report()).toMatchObject({
      versionTooOld: expect.stringContaining("v2.335.1 is deprecated"),
      unauthorized: undefined,
    });
    expect(fake.requestCounts()["runner-session"]).toBe(3);
    fake.world.options.classic = {};
    await run(10 * MINUTE);
    expect(fleet.acquirer.report()).toMatchObject({ sessions: 1, versionTooOld: undefined });
  });

  test("names a runner group that does not exist, and uses one that does", async () => {
    const { fleet, fake, run } = await started({ runnerGroup: "typo" }, { groups: [{ name: "trusted" }] });
    expect(fleet.acquirer.report().blocker).toMatchObject({ reason: "RunnerGroupNotFound" });
    fleet.set({ runnerGroup: "trusted" });
    await run(SECOND);
    expect([...fake.world.runners.values()].map(({ groupId }) => groupId)).toEqual([2, 2, 2]);
  });

  test("a drain ends with a warning when GitHub no longer takes the credential", async () => {
    const { rig, fleet, fake } = await started({ maxListeners: 1 });
    fake.inject({ route: "delete-runner", fault: "forbidden", times: 1000 });
    expect(await afterDrain(rig, fleet)).toEqual({ registrations: ["linux-0"] });
    expect(fleet.warnings.at(-1)).toMatch(/^AgentDeregistrationFailed: runner linux-0 is left/);
  });
});
