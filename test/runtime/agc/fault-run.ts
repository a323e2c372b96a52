import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { seededRandom } from "../../fakes/github/clock.ts";
import { FAULTS, type Fault, NO_FINDINGS } from "../../fakes/github/index.ts";
import type { Platform } from "../../testbed/agc.ts";
import { eventually } from "../../testbed/process.ts";
import type { Rig, RigOptions } from "./rig.ts";

export const SEED = Number(process.env.AG_SEED ?? 1);
/** Jobs are queued at ten a second at most, so 12,000 make a soak of twenty minutes or more. */
export const JOBS = Number(process.env.AG_CASES ?? 1000);
const JOBS_PER_ROUND = 10;

/** GitHub's and the AGC's minutes, as seconds. */
export const FAULT_RUN_OPTIONS = {
  github: { seed: SEED, timings: { pollHold: 2000, sessionLapse: 4000, jobLock: 2000, assignment: 120_000 } },
  env: { GITHUB_REQUEST_TIMEOUT: "5s", WORKER_CONNECT_TIMEOUT: "15s", WORKER_EXIT_GRACE: "3s" },
} satisfies RigOptions;

export interface FaultRun {
  /** Each served set's `maxWorkers`, by its name, which is also its label. */
  ceilings: Record<string, number>;
  /** What else may befall the protocol in use. One mishap is drawn each round. */
  mishaps: Record<string, () => unknown>;
  /** Whether a pod that runs this job may be taken away now. */
  mayHarm?(this: void, jobId: string): boolean;
  /** The pod of a running job, where it is not named after its runner. */
  podOf?(this: void, jobId: string): string | undefined;
  /** The services that misbehave, where they are not those of scale sets. */
  bases?: string[];
  /** The Secrets that rightly stay until their set is deleted. */
  standing?: RegExp;
}

/**
 * Runs `JOBS` jobs while GitHub misbehaves in every known way, the AGC is killed, the API server restarts and pods are
 * taken away. Then it deletes the sets, and checks the ledger. Gives what happened, and how often.
 */
export async function runFaults(platform: Platform, rig: Rig, run: FaultRun) {
  const { fake, kubelet } = rig;
  const { ceilings, mishaps, mayHarm = () => true, podOf = (id) => fake.job(id).runnerName, bases, standing } = run;
  const random = seededRandom(SEED);
  const happened: Record<string, number> = {};
  const history: string[] = [];
  function note(what: string) {
    happened[what] = (happened[what] ?? 0) + 1;
    history.push(what);
  }
  /** By job: how long the history was when its pod was taken. */
  const harmed = new Map<string, number>();
  const around = (id: string) => harmed.has(id) && history.slice(Math.max(0, harmed.get(id) - 3), harmed.get(id) + 3);
  const runningJob = () => random.pick([...fake.world.runners.values()].flatMap(({ job }) => job ?? []));
  const harm = (act: (pod: string) => unknown) => () => {
    const job = runningJob();
    const pod = job && podOf(job.id);
    if (!pod || !mayHarm(job.id) || job.attempt > 3 || !kubelet.running().includes(pod)) return;
    // Nothing can tell a job that fails just as its pod is taken from one that fails because of it.
    if (job.spec.result === "failed") return;
    harmed.set(job.id, history.length);
    return act(pod);
  };
  async function restartAgc(signal: NodeJS.Signals) {
    expect(rig.agc.running(), rig.agc.log().slice(-3000)).toBe(true);
    await rig.agc.stop(signal);
    if (random() < 0.5) await harm(kubelet.vanish)();
    await rig.startAgc();
  }
  const all: FaultRun["mishaps"] = {
    ...mishaps,
    "pod drained": harm(kubelet.drain),
    "pod evicted": harm((pod) => kubelet.evictForPressure(pod)),
    "pod vanished": harm(kubelet.vanish),
    "run cancelled"() {
      const job = runningJob();
      if (job && !job.interrupted && !harmed.has(job.id)) fake.cancelRun(job.run.id);
    },
    "tokens expired": () => fake.expireTokens(random.pick(["installation", "admin", "queue"] as const)),
    "clock skewed": () => fake.advance(1000),
  };

  const rounds = Math.ceil(JOBS / JOBS_PER_ROUND);
  const faults = Object.keys(FAULTS) as Fault[];
  const open = () => fake.findings().unfinished.length;
  fake.chaos({ rate: 0.02, bases });
  for (let round = 0; round < rounds; round++) {
    for (let i = round * JOBS_PER_ROUND; i < Math.min(JOBS, (round + 1) * JOBS_PER_ROUND); i++) {
      const result = random() < 0.05 ? "failed" : "succeeded";
      fake.queueJob({ labels: random.pick(Object.keys(ceilings)), durationMs: random() * 1500, result });
    }
    // Chance alone might miss one.
    if (round < faults.length) fake.inject({ route: "*", fault: faults[round] });
    await sleep(1000);
    const name = random.pick(Object.keys(all));
    note(name);
    await all[name]();
    if (round % 40 === 20) {
      note("API server restarted");
      // A server that restarts under load can serve for minutes before it calls itself ready.
      await platform.cluster.restartApiServer(await rig.api.collection(rig.ref("RunnerSet", "")));
    }
    // Some faults rightly silence the AGC for a minute. It is killed then, rather than waited for.
    const stalled = await eventually(() => open() < 20 * JOBS_PER_ROUND, 5000).then(
      () => false,
      () => true,
    );
    if (stalled || random() < 0.12) {
      const signal = stalled || random() < 0.8 ? "SIGKILL" : "SIGTERM";
      note(`AGC got ${signal}`);
      await restartAgc(signal);
    }
  }
  fake.chaos();
  await restartAgc("SIGKILL");

  await eventually(() => {
    const { unfinished, interrupted } = fake.findings();
    const owed = interrupted.filter((id) => !fake.world.jobs.get(id)?.run.cancelled);
    expect([...unfinished, ...owed].slice(0, 5).map((id) => ({ ...fake.job(id), around: around(id) }))).toEqual([]);
  }, 420_000);
  for (const name of Object.keys(ceilings)) await rig.patch(rig.ref("RunnerSet", name), { spec: { minRunners: 0 } });
  const leftovers = async (except?: RegExp) => ({
    ...fake.findings(),
    interrupted: [],
    pods: kubelet.pods().map(({ metadata, spec, status }) => [metadata.name, spec.schedulingGates, status]),
    secrets: (await rig.jobSecrets()).filter((name) => !except?.test(name)),
  });
  // Classic runners stay registered between jobs.
  await eventually(
    async () =>
      expect({ ...(await leftovers(standing)), registrations: [] }).toEqual({ ...NO_FINDINGS, pods: [], secrets: [] }),
    180_000,
  );
  await eventually(() => expect(fake.runners().filter(({ scaleSet }) => scaleSet)).toEqual([]), 180_000);
  for (const name of Object.keys(ceilings)) await rig.api.delete(rig.ref("RunnerSet", name));
  for (const name of Object.keys(ceilings)) await rig.gone(rig.ref("RunnerSet", name));
  expect(await leftovers()).toEqual({ ...NO_FINDINGS, pods: [], secrets: [] });

  expect(fake.world.runs.size).toBe(JOBS);
  const cutShort = fake.jobs().filter(({ interrupted }) => interrupted);
  expect(
    cutShort.filter(({ id }) => !harmed.has(id)),
    "busy runners removed",
  ).toEqual([]);
  expect(fake.reruns().length).toBeLessThanOrEqual(cutShort.length);
  for (const [name, ceiling] of Object.entries(ceilings))
    expect(kubelet.peaks[name], name).toBeLessThanOrEqual(ceiling);
  return { ...happened, "jobs cut short": cutShort.length, "re-runs": fake.reruns().length, peaks: kubelet.peaks };
}
