import { expect } from "vitest";
import { eventually } from "../../../testbed/process.ts";
import type { Scenario } from "../suite.ts";
import { nothingLeft } from "./lifecycle.ts";

export function capacity(scenario: Scenario) {
  scenario(
    "tiers give each worker its class, and jobs past the ceiling stay queued with no runner registered",
    async (rig) => {
      const { fake, kubelet } = rig;
      const priorityClass = (name: string, value: number) => ({
        apiVersion: "scheduling.k8s.io/v1",
        kind: "PriorityClass",
        metadata: { name },
        value,
      });
      await rig.api.apply(priorityClass("high", 1000), priorityClass("low", 1));
      const priorityTiers = [
        { priorityClassName: "high", threshold: 1 },
        { priorityClassName: "low", threshold: 3 },
      ];
      await rig.serve("linux", { priorityTiers, scaleUp: { maxPerSecond: 5, burst: 1 } });
      const jobs = fake.queueJobs(5, { labels: "linux", durationMs: -1 });
      await eventually(() => fake.scaleSets()[0].running === 3);
      expect(
        kubelet
          .pods()
          .map(({ spec }) => String(spec?.priorityClassName))
          .sort(),
      ).toEqual(["high", "low", "low"]);
      expect(fake.jobs().filter(({ state }) => state === "queued")).toHaveLength(2);
      expect(fake.runners()).toHaveLength(3);
      expect(await rig.agc.metric("worker_scaleup_throttled_total")).toBeGreaterThan(0);
      for (const { id } of jobs) {
        await eventually(() => fake.job(id).state === "running");
        fake.finishJob(id);
      }
      await nothingLeft(rig);
      expect(kubelet.peaks.linux).toBe(3);
    },
  );

  scenario(
    "minRunners keeps idle runners beside the busy ones, renews them with their template, and gives them up when it is lowered",
    async (rig) => {
      const { fake } = rig;
      const set = await rig.serve("linux", { minRunners: 2 });
      await eventually(() => fake.scaleSets()[0].idle === 2);
      const job = await rig.startJob();
      await eventually(() => expect(fake.scaleSets()).toMatchObject([{ idle: 2, running: 1 }]));
      await rig.patch(rig.template("default"), { spec: { workerImage: "example.test/newer" } });
      const renewed = () => rig.kubelet.live().map(({ spec }) => spec?.containers[0].image === "example.test/newer");
      await eventually(() => expect(renewed()).toEqual([false, true, true]));
      await rig.patch(set, { spec: { minRunners: 0 } });
      await eventually(() => expect(rig.kubelet.live().map(({ metadata }) => metadata.name)).toEqual([job.pod]));
      fake.finishJob(job.id);
      await nothingLeft(rig);
    },
  );

  scenario(
    "a quota, counted with a RuntimeClass's overhead, leaves jobs queued at GitHub and fails none",
    async (rig) => {
      const { fake } = rig;
      const overhead = { podFixed: { cpu: "500m" } };
      await rig.api.apply({
        apiVersion: "node.k8s.io/v1",
        kind: "RuntimeClass",
        metadata: { name: "vm" },
        handler: "vm",
        overhead,
      });
      await rig.api.apply(rig.template("vm", { spec: { runtimeClassName: "vm", containers: [{ name: "runner" }] } }));
      const quota = { ...rig.ref("ResourceQuota", "compute"), spec: { hard: { "requests.cpu": "2" } } };
      await rig.api.apply(quota);
      await eventually(async () => (await rig.read(quota)).status.used !== undefined);
      const set = await rig.serve("linux", { templateRef: { name: "vm" } });
      await eventually(async () =>
        expect((await rig.condition(set, "WorkerQuotaPressure", "True/InsufficientQuotaHeadroom")).message).toBe(
          "room for 2 of 10 workers: ResourceQuota 'compute' limits requests.cpu",
        ),
      );
      await eventually(() => fake.scaleSets()[0].capacity === 2);

      const jobs = fake.queueJobs(5, { labels: "linux", durationMs: -1 });
      await rig.condition(set, "WorkerQuotaExceeded", "True/QuotaExhausted");
      await rig.condition(set, "WorkerQuotaPressure", "False/Superseded");
      await eventually(() => fake.scaleSets()[0].running === 2);
      expect(fake.jobs().filter(({ state }) => state === "queued").length).toBeGreaterThanOrEqual(2);
      expect(await rig.agc.metric("worker_quota_exceeded")).toBe(1);

      await rig.patch(quota, { spec: { hard: { "requests.cpu": "20" } } });
      await eventually(() => fake.scaleSets()[0].running === 5);
      await rig.condition(set, "WorkerQuotaPressure", "False/QuotaHeadroomSufficient");
      for (const { id } of jobs) fake.finishJob(id);
      await nothingLeft(rig);
    },
  );
}
