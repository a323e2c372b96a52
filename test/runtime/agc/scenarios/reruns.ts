import { expect } from "vitest";
import { eventually } from "../../../testbed/process.ts";
import type { Rig } from "../rig.ts";
import type { Scenario } from "../suite.ts";
import { nothingLeft } from "./lifecycle.ts";

const github = { timings: { jobLock: 500 } };

const attempt = (rig: Rig, runId: number, number: number) =>
  eventually(() => rig.fake.jobs().find((job) => job.runId === runId && job.attempt === number) ?? false);

/** Every Secret is gone, so every loss was stored, and none is left to act on. */
const settled = (rig: Rig) =>
  eventually(async () => {
    expect(await rig.jobSecrets()).toEqual([]);
    expect(Object.values<{ losses: [] }>((await rig.state()).runs).flatMap(({ losses }) => losses)).toEqual([]);
  });

const told = (rig: Rig, reason: string) =>
  eventually(async () => (await rig.list("Event")).find((event) => event.reason === reason)?.message ?? false);

export function reruns(scenario: Scenario) {
  scenario(
    "a job lost to a drain or to node pressure is re-run, within a budget that outlasts the AGC",
    async (rig) => {
      const { fake, kubelet } = rig;
      await rig.serve("linux");
      const { runId, pod } = await rig.startJob();
      fake.inject({ route: "rerun", fault: "lost-response" });
      await kubelet.drain(pod);
      kubelet.evictForPressure(await rig.podOfJob((await attempt(rig, runId, 2)).id));
      const third = await rig.podOfJob((await attempt(rig, runId, 3)).id);
      await told(rig, "JobRerun");
      await rig.agc.stop();
      await rig.startAgc();
      await kubelet.vanish(third);
      expect(await told(rig, "EvictionRetriesExhausted")).toBe(
        `job 'build' of acme/app run ${runId} lost its pod and was not re-run: maxEvictionRetries is 2`,
      );
      await settled(rig);
      expect(fake.reruns()).toHaveLength(2);
    },
    { github },
  );

  scenario(
    "workers that vanish while no AGC runs are re-run once, even one whose job it never heard of",
    async (rig) => {
      const { fake, kubelet } = rig;
      const set = await rig.serve("linux", { minRunners: 1 });
      const [known, finished] = [await rig.startJob(), await rig.startJob()];
      await eventually(() => fake.scaleSets()[0].idle === 1);
      await rig.agc.stop();
      const unheard = fake.queueJob({ labels: "linux", durationMs: -1 });
      fake.world.fill([...fake.world.sets.values()][0], 10);
      fake.finishJob(finished.id);
      for (const name of [known.pod, finished.pod, fake.job(unheard.id).runnerName as string])
        await kubelet.vanish(name);
      await rig.patch(set, { spec: { minRunners: 0 } });
      await rig.startAgc();
      for (const { runId } of [known, unheard]) {
        const { id } = await attempt(rig, runId, 2);
        await rig.podOfJob(id);
        fake.finishJob(id);
      }
      await settled(rig);
      await nothingLeft(rig);
      expect(new Set(fake.reruns().map(({ runId }) => runId))).toEqual(new Set([known.runId, unheard.runId]));
    },
    { github },
  );

  scenario(
    "a job that failed, was killed for its memory or was cancelled is not re-run",
    async (rig) => {
      const { fake, kubelet } = rig;
      await rig.serve("linux");
      const [failed, killed, cancelled] = [await rig.startJob(), await rig.startJob(), await rig.startJob()];
      const sibling = await rig.startJob({ runId: cancelled.runId, name: "lint" });
      fake.finishJob(failed.id, "failed");
      await eventually(async () => (await rig.get("Pod", failed.pod)).status.phase === "Succeeded");
      await eventually(async () => (await rig.jobSecrets()).length === 3);
      await kubelet.drain(failed.pod);
      kubelet.crash(killed.pod);
      await kubelet.drain(cancelled.pod);
      await eventually(() => fake.job(cancelled.id).result === "failed");
      fake.cancelRun(sibling.runId);
      expect(await told(rig, "RerunSkipped")).toContain("was not re-run");
      await eventually(() => fake.findings().unfinished.length === 0);
      await settled(rig);
      expect(fake.reruns()).toEqual([]);
    },
    { github },
  );

  scenario(
    "the re-run waits for the whole run, covers losses in two sets, and is skipped when a sibling fails by itself",
    async (rig) => {
      const { fake, kubelet } = rig;
      await rig.serve("linux");
      await rig.serve("arm");
      const build = await rig.startJob();
      const { runId } = build;
      const [port, slow] = [
        await rig.startJob({ runId, labels: "arm", name: "port" }),
        await rig.startJob({ runId, name: "slow" }),
      ];
      for (const { pod } of [build, port]) await kubelet.drain(pod);
      await eventually(() => fake.requests("get-run").length > 0);
      fake.finishJob(slow.id);
      await attempt(rig, runId, 2);

      const [again, sibling] = fake.jobs().filter((job) => job.attempt === 2);
      await rig.podOfJob(sibling.id);
      await kubelet.drain(await rig.podOfJob(again.id));
      fake.finishJob(sibling.id, "failed");
      expect(await told(rig, "RerunSkipped")).toContain("its job 'port' failed by itself");
      await settled(rig);
      expect(fake.reruns()).toHaveLength(1);
    },
    { github },
  );

  scenario("an App that may not re-run is told so, and the loss is dropped", async (rig) => {
    await rig.serve("linux");
    rig.fake.inject({ route: "rerun", fault: "forbidden", times: 1000 });
    await rig.kubelet.drain((await rig.startJob()).pod);
    expect(await told(rig, "RerunFailed")).toContain("Resource not accessible by integration");
    await settled(rig);
    expect(await rig.agc.metric("eviction_retries_total")).toBe(1);
  });
}
