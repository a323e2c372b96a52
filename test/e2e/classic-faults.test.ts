import { expect, onTestFinished, test } from "vitest";
import { seededRandom } from "../fakes/github/clock.ts";
import { podOf, serveClassic } from "../runtime/agc/classic/cluster.ts";
import { FAULT_RUN_OPTIONS, JOBS, runFaults, SEED } from "../runtime/agc/fault-run.ts";
import { startRig } from "../runtime/agc/rig.ts";
import { startPlatform } from "../testbed/agc.ts";

test(`${JOBS} Classic jobs each run once through every fault, and nothing leaks (seed ${SEED})`, {
  timeout: 900_000 + JOBS * 1000,
}, async ({ onTestFailed }) => {
  const platform = await startPlatform({ v1: false });
  onTestFinished(() => platform.stop());
  // Locks keep their ten minutes, since the AGC renews them and is often down.
  const github = { seed: SEED, timings: { pollHold: 2000 }, classic: { duplicates: 0.3 } };
  const rig = await startRig(platform, "team", { env: FAULT_RUN_OPTIONS.env, github });
  onTestFinished(() => rig.stop());
  onTestFailed(() => console.error(rig.warnings().slice(-30).join("\n")));
  const { fake } = rig;
  const random = seededRandom(SEED + 1);

  const tuning = { completedPodTTL: "0s", maxEvictionRetries: 10, maxListeners: 30 };
  await serveClassic(rig, "linux", { ...tuning, maxWorkers: 25 });
  await serveClassic(rig, "arm", { ...tuning, maxWorkers: 15 });
  const withRunner = (fits: (runner) => boolean, act: (runner) => void) => () => {
    const runner = random.pick(fake.runners().filter(fits));
    if (runner) act(runner);
  };
  const happened = await runFaults(platform, rig, {
    ceilings: { linux: 25, arm: 15 },
    bases: ["api", "oauth", "broker", "run"],
    podOf: (id) => podOf(rig, fake.job(id)),
    // A pod that goes before it is seen to start has its run cancelled and re-run, and GitHub does not show that a
    // person's cancellation is already under way.
    mayHarm: (id) => !fake.world.jobs.get(id).run.cancelled,
    standing: /^(agentpool|claim)-/,
    mishaps: {
      "session dropped": withRunner(
        ({ online }) => online,
        ({ name }) => fake.dropRunnerSession(name),
      ),
      "runner removed": withRunner(
        ({ jobId }) => !jobId,
        ({ id }) => fake.removeRunner(id),
      ),
      "runners' tokens expired": () => fake.expireTokens("runner"),
    },
  });
  expect(fake.deliveries().filter(({ outcome }) => ["open", "lapsed"].includes(outcome))).toEqual([]);
  expect(fake.deliveries().length).toBeGreaterThan(fake.jobs().length);
  console.log({ ...happened, deliveries: fake.deliveries().length });
});
