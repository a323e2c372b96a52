import { expect, test, vi } from "vitest";
import { NO_FINDINGS } from "../../fakes/github/index.ts";
import { createRig, type Flaw } from "./rig.ts";

vi.mock("node:timers/promises", () => import("./virtual-sleep.ts"));

const MINUTE = 60_000;
const FLAWS: Flaw[] = ["never-starts", "never-connects", "hangs-after-job", "ignores-dismissal"];
const seeds = Array.from({ length: Number(process.env.AG_CASES ?? 8) }, (_, i) => Number(process.env.AG_SEED ?? 1) + i);

test.each(seeds)("under every fault, each job runs once and nothing leaks (seed %i)", async (seed) => {
  const kind = seed % 2 === 0 ? "polled" : "watched";
  const rig = createRig({
    kind,
    policy: {
      minRunners: seed % 3,
      maxRunners: 8,
      startTimeoutMs: MINUTE,
      connectTimeoutMs: MINUTE,
      exitGraceMs: MINUTE,
      ...(kind === "polled" && { concurrency: 2, scaleDown: "known-idle", fenceGraceMs: MINUTE }),
    },
    github: { seed, assignment: seed % 4 < 2 ? "auto" : "acquire", timings: { assignment: 15 * MINUTE } },
  });
  const { fake, random } = rig;
  rig.retainMs = kind === "watched" ? MINUTE : undefined;
  rig.failureRate = 0.1;
  rig.nextFlaw = () => (random() < 0.15 ? random.pick(FLAWS) : undefined);
  fake.chaos({ rate: 0.1 });
  rig.start();

  const killed = new Set<string>();
  const withWorker = (harm: (name: string) => void) => () => {
    const name = random.pick([...rig.workers.keys()]);
    if (name) harm(name);
    killed.add(name);
  };
  const withJob = (act: (job: { id: string; runId: number }) => void) => () => {
    const job = random.pick(fake.jobs().filter(({ state }) => state === "running"));
    if (job) act(job);
  };
  const mishaps: (() => Promise<void> | void | false)[] = [
    () => {
      rig.crash();
      rig.start();
    },
    withWorker(rig.end),
    withWorker(rig.vanish),
    withJob((job) => fake.cancelRun(job.runId)),
    withJob((job) => fake.finishJob(job.id, "succeeded", { silent: true })),
    withJob((job) => fake.finishJob(job.id, "canceled", { keepRunner: true })),
    () => fake.scaleSets().length > 0 && fake.dropSession("linux"),
    () => fake.scaleSets().length > 0 && fake.deleteScaleSet("linux"),
    () => fake.expireTokens(random.pick(["admin", "queue"] as const)),
    () => fake.advance(5000),
    async () => {
      rig.inventoryDown = true;
      await rig.run(20_000);
      rig.inventoryDown = false;
      rig.scaler.wake();
    },
  ];
  for (let round = 0; round < 40; round++) {
    fake.queueJobs(Math.floor(random() * 5), { labels: "linux", durationMs: random() * 40_000 });
    await rig.run(random() * 30_000);
    if (random() < 0.6) await random.pick(mishaps)();
  }

  fake.chaos();
  rig.failureRate = 0;
  await rig.run(120 * MINUTE, () => fake.world.queued.size === 0 && fake.findings().unfinished.length === 0);
  rig.scaler.setPolicy({ minRunners: 0, scaleDown: "any" });
  await rig.run(30 * MINUTE, () => rig.workers.size === 0 && fake.world.runners.size === 0);
  await rig.run(2 * MINUTE);

  const findings = fake.findings();
  const unexplained = findings.interrupted.filter((id) => !killed.has(fake.job(id).runnerName as string));
  expect({ ...findings, interrupted: unexplained }).toEqual(NO_FINDINGS);
  expect(rig.broken).toEqual([]);
  expect([...rig.workers.keys()]).toEqual([]);
  expect(rig.scaler.runners()).toEqual([]);
  expect(fake.jobs().length).toBeGreaterThan(40);
});
