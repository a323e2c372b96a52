import { expect } from "vitest";
import { eventually } from "../../../testbed/process.ts";
import { serveClassic } from "../classic/cluster.ts";
import type { Scenario } from "../suite.ts";

/** Where a job could be lost between two features. */
export function edges(scenario: Scenario) {
  scenario(
    "a deleted gateway lets go of a set only after the re-run of a job lost in the drain",
    async (rig) => {
      const set = await rig.serve("linux", { evictionRetryDelay: "3s" });
      const { pod } = await rig.startJob();
      await rig.api.delete(rig.main);
      await rig.condition(set, "Ready", "False/Draining");
      await rig.kubelet.drain(pod);
      await rig.gone(rig.main);
      expect((await rig.read(set)).metadata.finalizers).toBeUndefined();
      expect(rig.fake.reruns()).toHaveLength(1);
    },
    { github: { timings: { jobLock: 500 } } },
  );

  scenario("an idle runner is replaced well before the template's own deadline", async (rig) => {
    await rig.api.apply(
      rig.template("brief", { spec: { activeDeadlineSeconds: 8, containers: [{ name: "runner" }] } }),
    );
    await rig.serve("linux", { templateRef: { name: "brief" }, minRunners: 1 });
    await eventually(async () => (await rig.agc.metric("worker_pods_reaped_total", "idle_too_long")) > 0);
  });

  scenario("a Classic set claims no job while its pods are denied, and resumes when the cause goes", async (rig) => {
    const { fake } = rig;
    const labels = ["linux", "self-hosted"];
    await rig.api.apply(rig.template("late", { spec: { runtimeClassName: "late", containers: [{ name: "runner" }] } }));
    const set = await serveClassic(rig, "linux", { templateRef: { name: "late" }, maxListeners: 1 });
    const first = fake.queueJob({ labels });
    await rig.condition(set, "Ready", "False/WorkerCreateFailed");
    const second = fake.queueJob({ labels });
    await eventually(() => fake.reruns().length > 0);
    expect(fake.job(second.id).state).toBe("queued");

    await rig.api.apply({
      apiVersion: "node.k8s.io/v1",
      kind: "RuntimeClass",
      metadata: { name: "late" },
      handler: "vm",
    });
    const results = () => fake.jobs().map(({ runId, attempt, result }) => [runId, attempt, result]);
    await eventually(() =>
      expect(results()).toEqual([
        [first.runId, 1, "canceled"],
        [second.runId, 1, "succeeded"],
        [first.runId, 2, "succeeded"],
      ]),
    );
    await rig.condition(set, "Ready", "True/ListenerActive");
  });

  scenario("the gauges follow a job from the queue to its runner, and failed calls are counted", async (rig) => {
    const { fake, kubelet } = rig;
    const reads = (expected: Record<string, number>) =>
      eventually(async () => {
        for (const [series, value] of Object.entries(expected)) {
          const [name, label] = series.split(" ");
          expect(await rig.agc.metric(name, label), series).toBe(value);
        }
      });
    await rig.serve("linux", { maxWorkers: 3, pendingPodDeadline: "4s" });
    await reads({ scaleset_capacity: 3, token_refreshes_total: 1 });
    kubelet.schedulable = false;
    fake.queueJob({ labels: "linux", durationMs: -1 });
    await reads({ scaleset_jobs_waiting: 1, "scaleset_runners provisioning": 1 });
    await eventually(async () => expect(await rig.events("linux")).toContain("Warning WorkersUnschedulable"));
    kubelet.schedulable = true;
    await reads({
      scaleset_jobs_waiting: 0,
      "scaleset_runners busy": 1,
      jobs_acquired_total: 1,
      workers_unschedulable: 0,
    });
    fake.inject({ route: "poll", fault: "server-error" });
    fake.queueJob({ labels: "linux" });
    await reads({ "message_poll_errors_total unavailable": 1 });
  });
}
