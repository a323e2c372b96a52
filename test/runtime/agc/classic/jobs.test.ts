import { describe, expect, test, vi } from "vitest";
import { ApiError } from "../../../../runtime/kube/errors.ts";
import { CreateRefused } from "../../../../runtime/scaler/types.ts";
import { seededRandom } from "../../../fakes/github/clock.ts";
import { afterDrain, createRig, LABELS, MINUTE, SECOND, started } from "./rig.ts";

vi.mock("node:timers/promises", () => import("../../scaler/virtual-sleep.ts"));

const job = (durationMs = 5 * SECOND, more = {}) => ({ labels: LABELS, durationMs, ...more });
const DUPLICATES = { classic: { duplicates: 1 } };

async function running(durationMs: number, options = {}) {
  const world = await started({}, options);
  const { id, runId } = world.fake.queueJob(job(durationMs));
  await world.run(5 * SECOND);
  return { ...world, runId, state: () => world.fake.job(id), pod: [...world.fleet.pods.keys()][0] };
}

describe("a job's lock", () => {
  test("is renewed every minute, across a restart and an outage", async () => {
    const { rig, fleet, fake, run, state } = await running(40 * MINUTE);
    await run(10 * MINUTE);
    expect(fake.requestCounts()["renew-job"]).toBe(11);
    fleet.kill();
    await run(5 * MINUTE);
    fleet.start();
    fake.inject({ route: "renew-job", fault: "server-error", times: 15 });
    await run(30 * MINUTE);
    expect([state().result, fleet.removed, await fleet.count("renewJobErrors")]).toEqual(["succeeded", [], 15]);
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test("once lost, takes the worker with it", async () => {
    const { fleet, fake, run, state } = await running(-1);
    fake.finishJob(state().id, "failed");
    await run(2 * MINUTE);
    expect([fleet.removed, await fleet.count("renewJobTeardowns", { reason: "job_not_found" })]).toEqual([
      ["lock_lost"],
      1,
    ]);
  });

  test("is given up five minutes after it must have lapsed", async () => {
    const { fleet, fake, run } = await running(-1);
    for (const route of ["renew-job", "get-run"]) fake.inject({ route, fault: "reset", times: 1000 });
    await run(14 * MINUTE);
    expect(fleet.removed).toEqual([]);
    await run(2 * MINUTE);
    expect(await fleet.count("renewJobTeardowns", { reason: "consecutive_failures" })).toBe(1);
  });
});

describe("a cancellation", () => {
  test("reaches the worker, which ends the job itself", async () => {
    const { rig, fleet, fake, run, runId, state } = await running(-1);
    fake.cancelRun(runId);
    await run(2 * SECOND);
    expect([state().result, fleet.removed]).toEqual(["canceled", []]);
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test("reaches a worker that an earlier AGC started", async () => {
    const { fleet, fake, run, runId, state } = await running(-1);
    fleet.kill();
    fleet.start();
    await run(SECOND);
    fake.cancelRun(runId);
    await run(2 * SECOND);
    expect(state().result).toBe("canceled");
  });

  test("removes a worker that has not started", async () => {
    const { rig, fleet, fake, run } = await started();
    fleet.startMs = 5 * MINUTE;
    const { id, runId } = fake.queueJob(job());
    await run(5 * SECOND);
    fake.cancelRun(runId);
    await run(35 * SECOND);
    expect([fake.job(id).result, fleet.removed, fleet.lost]).toEqual(["canceled", ["cancelled"], []]);
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test("that is never delivered stops the worker once GitHub has ended the job", async () => {
    const { fleet, fake, run, runId } = await running(-1, { classic: { spentSessions: true } });
    fake.inject({ route: "renew-job", fault: "server-error", times: 1000 });
    fake.cancelRun(runId);
    await run(11 * MINUTE);
    expect(await fleet.count("renewJobTeardowns", { reason: "run_ended" })).toBe(1);
  });

  test("of another job is ignored", async () => {
    const { fake, run, state } = await running(MINUTE);
    fake.tellRunner("linux-0", "JobCancellation", { jobId: "other", timeout: "00:05:00" });
    await run(2 * MINUTE);
    expect(state().result).toBe("succeeded");
  });
});

describe("duplicate deliveries", () => {
  async function withListeners(rig, ...fleets) {
    rig.fake.queueJobs(6, job());
    await rig.run(MINUTE);
    const before = rig.fake.deliveries().length;
    expect(rig.online().length).toBeGreaterThanOrEqual(3 * fleets.length);
    return () => rig.fake.deliveries().slice(before);
  }

  test("run once, stay locked through a restart, and are completed as the job was", async () => {
    const { rig, fleet, fake, run } = await started({}, DUPLICATES);
    const fresh = await withListeners(rig, fleet);
    const { id } = fake.queueJob(job(30 * MINUTE, { result: "failed" }));
    await run(5 * MINUTE);
    fleet.kill();
    fleet.start();
    await run(26 * MINUTE);
    expect(fake.job(id).starts).toHaveLength(1);
    expect(fresh().length).toBeGreaterThan(1);
    expect(new Set(fresh().map(({ outcome }) => outcome))).toEqual(new Set(["failed"]));
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test("run once when they reach the AGCs of both generations", async () => {
    const { rig, fleet, fake, run } = await started({}, DUPLICATES);
    const set = rig.fleet({}, "acme").start();
    const fresh = await withListeners(rig, fleet, set);
    fake.queueJobs(20, job());
    await run(3 * MINUTE);
    const generations = (id) => new Set(fresh().flatMap((each) => (each.jobId === id ? each.runnerName[0] : [])));
    expect(fake.jobs().some(({ id }) => generations(id).size === 2)).toBe(true);
    expect(await afterDrain(rig, fleet, set)).toEqual({});
  });

  test("are known for what they are when acquired after the job's end", async () => {
    const { rig, fleet, fake, run } = await started({}, DUPLICATES);
    const fresh = await withListeners(rig, fleet);
    fake.inject({ route: "acquire-job", fault: "hang" });
    fake.queueJob(job());
    await run(MINUTE);
    expect(fresh().length).toBeGreaterThan(1);
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test("are not run when acquired after the job has ended and its gateway has gone", async () => {
    const { rig, fleet, fake, run } = await started({ maxListeners: 1 }, DUPLICATES);
    const set = rig.fleet({ maxListeners: 1 }, "acme").start();
    await run(SECOND);
    fake.inject({ route: "acquire-job", fault: "hang" });
    const { id } = fake.queueJob(job());
    await run(3 * SECOND);
    [fleet, set].find(({ pods }) => pods.size === 1).set({}, "drain");
    await run(MINUTE);
    expect([fake.deliveries().length, fake.job(id).starts.length, fleet.pods.size + set.pods.size]).toEqual([2, 1, 1]);
  });

  test("are not confused with the other jobs of a run, which share its plan", async () => {
    const { rig, fleet, fake, run } = await started({ maxListeners: 10 }, DUPLICATES);
    fake.queueJobs(7, job(SECOND, { runId: 7, name: "matrix" }));
    await run(MINUTE);
    expect([fleet.pods.size, await afterDrain(rig, fleet)]).toEqual([7, {}]);
  });
});

describe("a claimed job", () => {
  test("whose worker dies is failed at once", async () => {
    const { fleet, fake, run, pod, state } = await running(-1);
    fake.signalWorker(pod, "kill");
    await run(SECOND);
    expect(state().report).toMatchObject({
      conclusion: "failed",
      annotations: [{ message: expect.stringContaining("137") }],
    });
    expect(fleet.removed).toEqual([]);
  });

  test("whose pod vanished while no AGC ran is failed, and not started again", async () => {
    const { fleet, run, pod, state } = await running(-1);
    fleet.kill();
    fleet.vanish(pod);
    fleet.start();
    await run(5 * SECOND);
    expect(state()).toMatchObject({ result: "failed", starts: ["linux-0"] });
  });

  test.each([
    ["is refused", (fleet) => Object.assign(fleet, { onLaunch: () => Promise.reject(new CreateRefused("denied")) })],
    ["stays pending", (fleet) => setTimeout(() => fleet.reapPending([...fleet.pods.keys()][0]), 3 * SECOND)],
    ["is deleted before it starts", (fleet) => setTimeout(() => fleet.vanish([...fleet.pods.keys()][0]), 3 * SECOND)],
  ])("whose pod %s has its run cancelled, to be re-run, and never turns green", async (_, upset) => {
    const { rig, fleet, fake, run } = await started();
    fleet.startMs = MINUTE;
    upset(fleet);
    const { id, runId } = fake.queueJob(job());
    await run(10 * SECOND);
    expect(fake.job(id)).toMatchObject({ result: "canceled", report: undefined });
    expect(fleet.lost).toMatchObject([{ runId, attempt: 1, runnerName: "linux-0", cancelled: true }]);
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test("that cannot start is failed, with the reason, where its run cannot be cancelled", async () => {
    const { fleet, fake, run } = await started();
    fleet.onLaunch = () => Promise.reject(new CreateRefused("denied by policy"));
    fake.inject({ route: "get-run", fault: "forbidden", times: 1000 });
    const { id } = fake.queueJob(job());
    await run(10 * SECOND);
    expect(fake.job(id).report).toMatchObject({
      conclusion: "failed",
      annotations: [{ message: "The job could not start: denied by policy" }],
    });
  });

  test("whose pod is made just before the AGC is killed, and then vanishes, runs once", async () => {
    const { rig, fleet, fake, run } = await started();
    rig.onCall = () => fleet.pods.size === 1 && fleet.kill();
    const { id } = fake.queueJob(job(MINUTE));
    await run(10 * SECOND);
    rig.onCall = () => {};
    fleet.vanish([...fleet.pods.keys()][0]);
    fleet.start();
    await run(2 * MINUTE);
    expect(fake.job(id)).toMatchObject({ result: "succeeded", starts: ["linux-0"] });
  });

  test.each(["before its end is stored", "after that", "after its claim has gone", "while no AGC runs"])(
    "that is over leaves no pod, if one whose creation got no answer appears %s",
    async (when) => {
      const { rig, fleet, fake, run } = await started();
      let order: object;
      fleet.onLaunch = (sent) => {
        order = sent;
        return Promise.reject(new Error("no answer"));
      };
      const { runId } = fake.queueJob(job());
      await run(5 * SECOND);
      if (when.startsWith("before")) {
        rig.onCall = (verb, name) => verb === "replace" && name.startsWith("claim-") && fleet.appear(order);
      }
      fake.cancelRun(runId);
      await run(when.includes("claim") ? 5 * MINUTE : 5 * SECOND);
      if (when.includes("no AGC")) fleet.kill();
      if (!when.startsWith("before")) fleet.appear(order);
      if (when.includes("no AGC")) fleet.start();
      await run(5 * SECOND);
      expect([fleet.pods.size, fleet.removed]).toEqual([0, ["orphaned"]]);
    },
  );

  test("keeps its pod when another AGC, which knows nothing of the job, sees that", async () => {
    const { rig, fleet, fake, run } = await started();
    const other = rig.fleet({ runnerLabels: ["other"] }, "acme").start();
    await run(15 * SECOND);
    fleet.onLaunch = async (order) => other.appear(order);
    const { id } = fake.queueJob(job());
    await run(MINUTE);
    expect([other.pods.size, other.removed, fake.job(id).result]).toEqual([1, [], "succeeded"]);
  });

  test("that is too large to store is failed with the reason", async () => {
    const { rig, fleet, fake, run } = await started();
    rig.onCall = (_, name) => {
      if (name.startsWith("claim-")) throw new ApiError({ code: 422, message: "data: Too long" });
    };
    const { id } = fake.queueJob(job());
    await run(5 * SECOND);
    expect(fake.job(id).report).toMatchObject({
      conclusion: "failed",
      annotations: [{ message: expect.stringContaining("Too long") }],
    });
    expect([fleet.pods.size, fleet.warnings.length, rig.secrets.size]).toEqual([0, 1, 3]);
  });

  test("is not acquired while the cluster cannot store the intent", async () => {
    const { rig, fleet, fake, run } = await started();
    rig.onCall = () => {
      throw new Error("connection refused");
    };
    fake.queueJob(job());
    await run(5 * MINUTE);
    expect(fake.deliveries()).toEqual([]);
    rig.onCall = () => {};
    await run(2 * MINUTE);
    expect(await afterDrain(rig, fleet)).toEqual({});
  });

  test("whose payload was lost on the way, and is not sent twice, is reported", async () => {
    const { rig, fleet, fake, run } = await started({}, { classic: { acquireOnce: true } });
    fake.inject({ route: "acquire-job", fault: "lost-response" });
    fake.queueJob(job());
    await run(5 * SECOND);
    const next = fake.queueJob(job());
    await run(20 * MINUTE);
    expect(fleet.warnings).toEqual([expect.stringMatching(/^JobAcquisitionFailed: .*after 15 minutes/)]);
    expect([fake.job(next.id).result, rig.online().length]).toEqual(["succeeded", 3]);
  });

  test.each([1, 2, 3, 4, 5, 6, 7, 8, 9])(
    "runs once though the AGC is killed at its call %i to the cluster",
    async (nth) => {
      const { rig, fleet, fake, run } = await started({ maxListeners: 1 });
      let calls = 0;
      rig.onCall = () => {
        if (++calls !== nth) return;
        fleet.kill();
        setTimeout(fleet.start, 3 * SECOND);
      };
      fake.queueJob(job());
      await run(4 * MINUTE);
      expect(calls).toBeGreaterThanOrEqual(nth);
      expect([fleet.pods.size, await afterDrain(rig, fleet)]).toEqual([1, {}]);
    },
  );
});

const first = Number(process.env.AG_SEED ?? 1);
const seeds = Array.from({ length: Number(process.env.AG_CASES ?? 3) }, (_, index) => first + index);

test.each(seeds)("two AGCs run each job once through faults and kills (seed %i)", async (seed) => {
  const random = seededRandom(seed);
  const rig = createRig({ seed, classic: { duplicates: 0.4, signInLag: 1, spentSessions: seed % 2 === 0 } });
  const fleets = [undefined, "acme"].map((gateway) => rig.fleet({ maxListeners: 5, ceiling: 3 }, gateway).start());
  rig.fake.chaos({ rate: 0.08, bases: ["api", "oauth", "broker", "run"] });
  rig.onCall = () => {
    if (random() < 0.03) throw new Error("connection reset");
  };
  for (let round = 0; round < 20; round++) {
    rig.fake.queueJobs(2, job(random() * MINUTE, { runId: 1 + (round >> 2) }));
    await rig.run(random() * 20 * SECOND);
    if (random() < 0.6) continue;
    const victim = random.pick(fleets);
    victim.kill();
    await rig.run(random() * 10 * SECOND);
    victim.start();
  }
  await rig.run(10 * MINUTE);
  rig.fake.chaos();
  await rig.run(3 * MINUTE);
  expect(Math.max(...fleets.map(({ peak }) => peak))).toBeLessThanOrEqual(3);
  expect(await afterDrain(rig, ...fleets)).toEqual({});
  expect(rig.fake.jobs().filter(({ result }) => result !== "succeeded")).toEqual([]);
});
