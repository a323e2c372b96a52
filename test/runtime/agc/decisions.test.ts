import { expect, test } from "vitest";
import { assess } from "../../../runtime/agc/conditions.ts";
import { judge } from "../../../runtime/agc/reruns.ts";
import { fleetWith } from "./samples.ts";

const job = (name: string, conclusion: string, more = {}) => ({
  name,
  conclusion,
  runnerName: `on-${name}`,
  ...more,
});

test.each([
  [
    "a lost job among successes",
    "failure",
    [job("a", "failure"), job("b", "success"), job("c", "skipped")],
    {},
    "re-run",
  ],
  ["one that finished in its grace period", "success", [job("a", "success")], {}, "nothing"],
  ["one that somebody has re-run since", "failure", [job("a", "failure", { runnerName: "another" })], {}, "nothing"],
  [
    "one of an earlier attempt, on a runner of the same name",
    "failure",
    [job("a", "failure")],
    { attempt: 1 },
    "nothing",
  ],
  ["one in a run that a person cancelled", "cancelled", [job("a", "failure")], {}, "the run was cancelled"],
  [
    "one in a run that the AGC cancelled",
    "cancelled",
    [job("a", "cancelled"), job("b", "cancelled")],
    { cancelled: true },
    "re-run",
  ],
  ["one beside a failure", "failure", [job("a", "failure"), job("b", "timed_out")], {}, "its job 'b' failed by itself"],
  [
    "one beside a cancelled job",
    "failure",
    [job("a", "failure"), job("b (x)", "cancelled")],
    {},
    "its job 'b (x)' was cancelled",
  ],
  [
    "one whose matrix failed fast",
    "failure",
    [job("t (x)", "failure", { runnerName: "on-a" }), job("t (y)", "cancelled")],
    {},
    "re-run",
  ],
])("re-runs: %s", (_, conclusion, jobs, loss, outcome) => {
  const { lost, obstacle } = judge(
    { status: "completed", conclusion, attempt: 2 },
    jobs as never,
    [{ runnerName: "on-a", ...loss }] as never,
  );
  expect(lost.length === 0 ? "nothing" : (obstacle ?? "re-run")).toContain(outcome);
});

function assessed(now: number, report: object, workers: object[] = []) {
  const facts = { now, fleet: fleetWith(), resolution: {}, report: { sessions: 1, ...report }, workers, quota: "none" };
  const { conditions, changesAt } = assess(facts as never);
  return [conditions.filter(({ status }) => status).map(({ type }) => type), changesAt];
}

test("rate limits are reported after ten minutes, and unschedulable pods at half their deadline", () => {
  expect(assessed(1000, { rateLimitedSince: 0 })).toEqual([["Ready"], 600_000]);
  expect(assessed(600_000, { rateLimitedSince: 0 })).toEqual([["Ready", "RateLimited"], Infinity]);
  const waiting = [{ phase: "starting", unschedulable: "no node", createdAt: 0 }];
  expect(assessed(1000, {}, waiting)).toEqual([["Ready"], 300_000]);
  expect(assessed(300_000, {}, waiting)).toEqual([["Ready", "WorkersUnschedulable"], Infinity]);
});
