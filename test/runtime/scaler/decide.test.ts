import * as fc from "fast-check";
import { expect, test } from "vitest";
import { decide } from "../../../runtime/scaler/decide.ts";
import { isDead } from "../../../runtime/scaler/roster.ts";
import { DEFAULT_POLICY } from "../../../runtime/scaler/types.ts";

const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const time = fc.integer({ min: 0, max: 2_000_000 });
const small = fc.nat(8);

const runner = fc.record({
  name: fc.uuid(),
  createdAt: time,
  session: fc.constantFrom("now", "earlier"),
  worker: fc.option(
    fc.record({ phase: fc.constantFrom("starting", "running", "stopping", "ended"), retainUntil: maybe(time) }),
    {
      nil: undefined,
    },
  ),
  activity: fc.constantFrom("idle", "busy", "done"),
  deregisteredAt: maybe(time),
  operation: fc.constantFrom(undefined, undefined, undefined, "create", "deregister"),
  awaitedUntil: time,
  retryAt: time,
  failures: fc.nat(1),
});

const situation = fc.record({
  now: time,
  freshSince: time,
  mode: fc.constantFrom("serve", "serve", "hold", "drain"),
  policy: fc
    .record({ minRunners: small, maxRunners: small, scaleDown: fc.constantFrom("any", "known-idle") })
    .map((policy) => ({ ...DEFAULT_POLICY, ...policy })),
  runners: fc.array(runner, { maxLength: 10 }),
  statistics: fc.record({
    assignedJobs: small,
    runningJobs: small,
    registeredRunners: small,
    busyRunners: small,
    idleRunners: small,
  }),
  session: fc.constant("now"),
  headroom: fc.oneof(small, fc.constant(Infinity)),
});

test("in any state, a plan keeps the ceiling, fences before it removes, and leaves busy runners alone", async () => {
  const property = fc.property(situation, (given) => {
    const { create, occupied, capacity, steps, wakeAt } = decide(given);
    const { policy, mode, headroom, now } = given;
    expect(create).toBeLessThanOrEqual(
      mode === "serve" ? Math.min(headroom, Math.max(0, policy.maxRunners - occupied)) : 0,
    );
    const diedInJobs = given.runners.filter((each) => each.activity === "busy" && isDead(each));
    expect(capacity).toBeLessThanOrEqual(policy.maxRunners + diedInJobs.length);
    expect(wakeAt).toBeGreaterThan(now);
    expect(new Set(steps.map((step) => step.runner)).size).toBe(steps.length);
    for (const { operation, runner, reason } of steps) {
      expect(runner.operation).toBeUndefined();
      expect(runner.deregisteredAt !== undefined).toBe(operation === "remove");
      if (operation === "deregister" && runner.activity === "busy")
        expect(runner.worker?.phase ?? "ended").toBe("ended");
      if (reason !== "scale-down") continue;
      expect(create).toBe(0);
      if (policy.scaleDown === "known-idle") expect([runner.session, runner.worker?.phase]).toEqual(["now", "running"]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 1500 });
});

test("after an outage, a worker whose job is over stays until its node has had time to report an eviction", () => {
  const done = {
    name: "a",
    worker: { phase: "running" },
    activity: "done",
    deregisteredAt: 0,
    retryAt: 0,
    awaitedUntil: 0,
  };
  const freshSince = 2 * DEFAULT_POLICY.exitGraceMs;
  const after = (ms: number) =>
    decide({ now: freshSince + ms, freshSince, policy: DEFAULT_POLICY, mode: "hold", runners: [done], headroom: 0 });
  expect(after(0)).toMatchObject({ steps: [], wakeAt: freshSince + 30_000 });
  expect(after(30_000).steps).toMatchObject([{ operation: "remove" }]);
});
