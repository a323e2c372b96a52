import { startRig } from "../runtime/agc/rig.ts";
import { startPlatform } from "../testbed/agc.ts";
import { eventually } from "../testbed/process.ts";
import { type Benchmark, percentile, usageOf } from "./harness.ts";

/** Nearly all of its minutes are the API server's. `AG_CASES=10000` is the full run. */
const JOBS = Number(process.env.AG_CASES ?? 2500);
const STEP = 50;

const benchmark: Benchmark = async ({ report }) => {
  const platform = await startPlatform({ v1: false });
  const rig = await startRig(platform, "team");
  try {
    await rig.serve("linux", { maxWorkers: STEP, completedPodTTL: "0s" });
    const samples: number[] = [];
    for (let queued = 0; queued < JOBS; queued += STEP) {
      rig.fake.queueJobs(STEP, { labels: "linux" });
      await eventually(() => rig.fake.world.queued.size === 0, 300_000);
      samples.push(usageOf(rig.agc.pid).rssMiB);
    }
    await eventually(() => rig.fake.findings().unfinished.length === 0);
    // The first fifth is the compiler warming up.
    const fifth = (index: number) =>
      percentile(samples.slice((samples.length * index) / 5, (samples.length * (index + 1)) / 5), 0.5);
    const { cpuMs, peakMiB } = usageOf(rig.agc.pid);
    report({
      name: `memory over ${JOBS} jobs, last fifth`,
      value: fifth(4) / fifth(1),
      unit: "x the second fifth",
      atMost: 1.05,
      detail: `${[0, 1, 2, 3, 4].map((index) => fifth(index).toFixed(0)).join(", ")} MiB, peak ${peakMiB.toFixed(0)}`,
    });
    report({ name: "the AGC's CPU for each job", value: cpuMs / JOBS, unit: "ms" });
  } finally {
    await rig.stop();
    await platform.stop();
  }
};

export default benchmark;
