import { expect, onTestFinished, test } from "vitest";
import { seededRandom } from "../fakes/github/clock.ts";
import { FAULT_RUN_OPTIONS, JOBS, runFaults, SEED } from "../runtime/agc/fault-run.ts";
import { startRig } from "../runtime/agc/rig.ts";
import { startPlatform } from "../testbed/agc.ts";
import { runnerProgram } from "../testbed/kubelet.ts";

const FLAWS = ["never-connects", "hangs-after-job", "ignores-dismissal"] as const;

test(`${JOBS} jobs each run once through every fault, and nothing leaks (seed ${SEED})`, {
  timeout: 900_000 + JOBS * 1000,
}, async ({ onTestFailed }) => {
  const platform = await startPlatform({ v1: false });
  onTestFinished(() => platform.stop());
  const rig = await startRig(platform, "team", FAULT_RUN_OPTIONS);
  onTestFinished(() => rig.stop());
  onTestFailed(() => console.error(rig.warnings().slice(-30).join("\n")));
  const { fake, kubelet } = rig;
  const random = seededRandom(SEED + 1);
  kubelet.program = runnerProgram(fake, () => ({ flaw: random() < 0.02 ? random.pick(FLAWS) : undefined }));

  const tuning = { completedPodTTL: "0s", pendingPodDeadline: "60s", maxEvictionRetries: 10 };
  await rig.serve("linux", { ...tuning, maxWorkers: 25 });
  await rig.serve("arm", { ...tuning, maxWorkers: 15, minRunners: 2 });
  const withSet = (act: (name: string) => void) => () => {
    const set = random.pick(fake.scaleSets());
    if (set) act(set.name);
  };
  const happened = await runFaults(platform, rig, {
    ceilings: { linux: 25, arm: 15 },
    // A scale set takes its messages along, and they alone say which job a runner has.
    mayHarm: (id) => fake.world.sets.has(fake.world.jobs.get(id)?.set?.id ?? 0),
    mishaps: {
      "session dropped": withSet(fake.dropSession),
      "scale set deleted": withSet((name) => fake.findings().interrupted.length === 0 && fake.deleteScaleSet(name)),
      "job ended unannounced"() {
        const job = random.pick(fake.jobs().filter(({ state, interrupted }) => state === "running" && !interrupted));
        if (job) fake.finishJob(job.id, "succeeded", { silent: true });
      },
    },
  });
  expect(fake.scaleSets()).toEqual([]);
  console.log(happened);
});
