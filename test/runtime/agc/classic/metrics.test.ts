import { expect, test, vi } from "vitest";
import { poolSize } from "../../../../runtime/agc/classic/registration.ts";
import { afterDrain, LABELS, MINUTE, SECOND, started } from "./rig.ts";

vi.mock("node:timers/promises", () => import("../../scaler/virtual-sleep.ts"));

const job = { labels: LABELS, durationMs: 5 * SECOND };

test("counts each runner that is registered anew, and each failed try", async () => {
  const { fleet, fake, run } = await started({ maxListeners: 1 });
  fake.inject({ route: "register-runner", fault: "server-error", times: 8 });
  fake.queueJob(job);
  await run(10 * MINUTE);
  expect(await fleet.count("agentRecycleErrors")).toBeGreaterThan(0);
  expect(await fleet.count("agentRecycles", { trigger: "post_job" })).toBe(1);
});

test("counts every delivery beyond a job's first, and its completion", async () => {
  const { rig, fleet, fake, run } = await started({}, { classic: { duplicates: 1 } });
  fake.queueJobs(6, job);
  await run(MINUTE);
  fake.queueJob(job);
  await run(MINUTE);
  const duplicates = fake.deliveries().length - 7;
  expect(duplicates).toBeGreaterThan(0);
  expect([
    await fleet.count("jobsAcquired"),
    await fleet.count("jobsDuplicateDelivery"),
    await fleet.count("abandonedDeliveryCompletions", { outcome: "completed" }),
    await fleet.count("fanoutLoserRecycleDeferred", { outcome: "winner_concluded" }),
  ]).toEqual([7, duplicates, duplicates, duplicates]);
  expect(await afterDrain(rig, fleet)).toEqual({});
});

test("counts a job that cannot be acquired", async () => {
  const { fleet, fake, run } = await started({ maxListeners: 1 });
  fake.inject({ route: "acquire-job", fault: "server-error", times: 1000 });
  fake.queueJob(job);
  await run(20 * MINUTE);
  expect(await fleet.count("jobAcquisitionErrors", { reason: "acquirejob_failed" })).toBeGreaterThan(0);
  expect(await fleet.count("jobsAcquired")).toBe(0);
});

test("a pool is never larger than GitHub lets a runner group be", () => {
  expect([3, 2 ** 31 - 1].map((maxListeners) => poolSize({ maxListeners }))).toEqual([3, 10_000]);
});
