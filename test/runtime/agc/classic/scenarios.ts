import { expect } from "vitest";
import { NO_FINDINGS } from "../../../fakes/github/index.ts";
import { POD_TEMPLATE } from "../../../support/tenant.ts";
import { eventually } from "../../../testbed/process.ts";
import type { Rig } from "../rig.ts";
import type { Scenario } from "../suite.ts";
import { podOf, serveClassic, workerProgram } from "./cluster.ts";

const LABELS = ["linux", "self-hosted"];

const runningPod = (rig: Rig, runId: number, attempt: number) =>
  eventually(() => rig.kubelet.running().find((name) => name === podOf(rig, { runId, attempt })) ?? false);

export function classic(scenario: Scenario) {
  scenario(
    "a RunnerGroup's workers get their tiers, a lost job is re-run, and its deletion leaves nothing",
    async (rig) => {
      const { fake, kubelet } = rig;
      kubelet.program = workerProgram(fake, rig);
      const priorityTiers = [{ priorityClassName: "high", threshold: 1 }];
      const spec = { runnerLabels: LABELS, maxListeners: 2, priorityTiers, evictionRetryDelay: "1s" };
      const group = { ...rig.ref("RunnerGroup", "linux"), spec: { ...spec, podTemplate: POD_TEMPLATE } };
      await rig.api.apply(
        { ...rig.ref("PriorityClass", "high", "scheduling.k8s.io/v1"), metadata: { name: "high" }, value: 1000 },
        group,
      );
      await rig.condition(group, "Ready", "True/ListenerActive");
      const { runId } = fake.queueJob({ labels: LABELS, durationMs: -1 });
      const pod = await runningPod(rig, runId, 1);
      expect((await rig.get("Pod", pod)).spec.priorityClassName).toBe("high");
      await kubelet.drain(pod);
      const again = await runningPod(rig, runId, 2);

      await rig.api.delete(group);
      await rig.condition(group, "Ready", "False/Draining");
      fake.cancelRun(runId);
      await rig.gone(group);
      expect([kubelet.running().includes(again), await rig.jobSecrets()]).toEqual([false, []]);
      expect(fake.findings()).toEqual(NO_FINDINGS);
    },
    { v1: true },
  );

  scenario("a Classic job whose pod never starts has its run cancelled and re-run", async (rig) => {
    const { fake, kubelet } = rig;
    const set = await serveClassic(rig, "linux", { maxListeners: 1, pendingPodDeadline: "1s" });
    kubelet.schedulable = false;
    const { id } = fake.queueJob({ labels: LABELS });
    await eventually(() => fake.job(id).result === "canceled");
    await rig.patch(set, { spec: { pendingPodDeadline: "10m" } });
    await rig.condition(set, "Ready", "True/ListenerActive");
    await eventually(() => fake.reruns().length > 0);
    expect(fake.job(id)).toMatchObject({ starts: [], report: undefined });
    await eventually(async () => expect(await rig.events("linux")).toContain("Warning WorkerPodStuckPending"));
  });

  scenario("a Classic set reports a version that is too old, and a broker that refuses it", async (rig) => {
    const { fake } = rig;
    const set = await serveClassic(rig, "linux", { maxListeners: 1 });
    fake.inject({ route: "runner-poll", fault: "forbidden", times: 1000 });
    fake.dropRunnerSession("rs-linux-0");
    await rig.condition(set, "Degraded", "True/Unauthorized");
    fake.world.options.classic = { minimumVersion: "9.0.0" };
    await rig.condition(set, "RunnerVersionTooOld", "True/VersionTooOld");
    await rig.condition(set, "Ready", "False/ListenerStartFailed");
  });
}
