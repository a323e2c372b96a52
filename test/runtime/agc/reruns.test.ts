import { expect, onTestFinished, test, vi } from "vitest";
import { metrics as descriptors } from "../../../generated/components/agc.ts";
import { Reruns } from "../../../runtime/agc/reruns.ts";
import { createLogger } from "../../../runtime/process/logger.ts";
import { createMetrics } from "../../../runtime/process/metrics.ts";

// What takes hours, in virtual time. The scenarios cover the rest on a real API server.

const HOUR = 3_600_000;
const fleetNamed = (name: string) => ({
  name,
  owner: { uid: name },
  maxEvictionRetries: 1,
  evictionRetryDelayMs: 1000,
});
const jobOf = (runId: number, attempt = 1) => {
  return { owner: "acme", repository: "app", runId, attempt, name: "build", runnerName: `runner-${attempt}` };
};

function start() {
  vi.useFakeTimers();
  const run = { status: "in_progress", conclusion: "failure", attempt: 1 };
  const runs = {
    get: vi.fn(async () => run),
    jobs: async () => [{ name: "build", conclusion: "failure", runnerName: `runner-${run.attempt}` }],
    rerunFailedJobs: vi.fn(async () => ({ outcome: "started" })),
  };
  const metrics = createMetrics("agc", descriptors);
  const log = createLogger({ component: "agc", level: "error" });
  const agc = { github: { runs }, metrics, log, config: { namespace: "team", maxBackoff: 30_000 }, trace() {} };
  const store = { data: { runs: {}, runners: {} }, async save() {} };
  const events: string[] = [];
  const reruns = new Reruns(agc, store, ({ name }, reason, message) => events.push(`${name} ${reason}: ${message}`));
  reruns.start();
  onTestFinished(async () => {
    await reruns.stop();
    vi.useRealTimers();
  });
  return { reruns, run, runs, store, events, metrics };
}

test("giving up on one fleet's losses tells of each, and leaves another's to be re-run", async () => {
  const { reruns, run, runs, events } = start();
  await reruns.lost(fleetNamed("leaving"), jobOf(1));
  await reruns.lost(fleetNamed("staying"), jobOf(2));
  reruns.giveUp("leaving", "it was deleted");
  expect([reruns.hasPending("leaving"), reruns.hasPending("staying")]).toEqual([false, true]);
  run.status = "completed";
  await vi.advanceTimersByTimeAsync(HOUR);
  expect(events).toEqual([
    "leaving RerunFailed: job 'build' of acme/app run 1 lost its pod and was not re-run: it was deleted",
    "staying JobRerun: job 'build' of acme/app run 2 lost its pod and is being re-run",
  ]);
  expect(runs.rerunFailedJobs.mock.calls.map(([{ runId }]) => runId)).toEqual([2]);
});

test("a run that never ends is asked about ever more seldom, and forgotten after a day", async () => {
  const { reruns, runs, store, events } = start();
  await reruns.lost(fleetNamed("linux"), jobOf(1));
  await vi.advanceTimersByTimeAsync(25 * HOUR);
  expect(events).toEqual([expect.stringMatching(/^linux RerunFailed: .* the run did not end within a day$/)]);
  expect(runs.get.mock.calls.length).toBeLessThan(200);
  expect(store.data.runs).toEqual({});
});

test("a second loss past the budget is counted, and not re-run", async () => {
  const { reruns, run, runs, metrics } = start();
  run.status = "completed";
  for (const attempt of [1, 2]) {
    run.attempt = attempt;
    await reruns.lost(fleetNamed("linux"), jobOf(1, attempt));
    await vi.advanceTimersByTimeAsync(HOUR);
  }
  expect(runs.rerunFailedJobs).toHaveBeenCalledTimes(1);
  const counted = async (key: string) => (await metrics[key].get()).values.map(({ value }) => value);
  expect([await counted("evictionRetries"), await counted("evictionRetriesExhausted")]).toEqual([[1], [1]]);
});
