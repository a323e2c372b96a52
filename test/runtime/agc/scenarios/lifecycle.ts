import { expect } from "vitest";
import { NO_FINDINGS } from "../../../fakes/github/index.ts";
import { POD_TEMPLATE, SET_FINALIZER, V1 } from "../../../support/tenant.ts";
import { runnerProgram } from "../../../testbed/kubelet.ts";
import { eventually } from "../../../testbed/process.ts";
import { appSecret, type Rig } from "../rig.ts";
import type { Scenario } from "../suite.ts";

export const nothingLeft = (rig: Rig) =>
  eventually(async () => {
    expect(rig.fake.findings()).toEqual(NO_FINDINGS);
    expect(rig.kubelet.live()).toEqual([]);
    expect(await rig.jobSecrets()).toEqual([]);
  });

export function lifecycle(scenario: Scenario) {
  scenario("a set deleted in the foreground lets its job finish, even across a restart", async (rig) => {
    const set = await rig.serve("linux");
    const job = await rig.startJob();
    const foreground = { query: { propagationPolicy: "Foreground" } };
    await rig.api.delete(set, foreground);
    const owners = async () => (await rig.get("Pod", job.pod)).metadata.ownerReferences.map(({ kind }) => kind);
    await eventually(async () => expect(await owners()).toEqual(["NetworkPolicy"]), 120_000);
    await rig.agc.stop();
    await rig.startAgc();
    await rig.condition(set, "Ready", "False/Draining");
    expect(rig.fake.job(job.id).state).toBe("running");
    rig.fake.finishJob(job.id);
    await rig.gone(set);
    await nothingLeft(rig);
    await eventually(() => expect([rig.kubelet.pods(), rig.fake.scaleSets()]).toEqual([[], []]));
  });

  scenario(
    "a job runs in a pod that a restricted namespace admits, whose Secret goes with the runner and which stays for its TTL",
    async (rig) => {
      const { fake, kubelet, agc } = rig;
      const set = await rig.serve("linux");
      const job = await rig.startJob({ name: "unit tests" });
      expect(kubelet.pods()[0].metadata.annotations).toMatchObject({
        "actions-gateway.com/repository": "acme/app",
        "actions-gateway.com/run-id": String(job.runId),
        "actions-gateway.com/job-name": "unit tests",
      });
      expect(await rig.jobSecrets()).toHaveLength(1);
      const status = {
        activeSessions: 1,
        activeJobs: 1,
        pendingJobs: 0,
        proxyMode: "Direct",
        templateSource: "TemplateRef",
      };
      await eventually(async () => expect((await rig.read(set)).status).toMatchObject(status));
      await rig.condition(set, "EgressUnattributed", "True/DirectEgress");

      fake.finishJob(job.id);
      await nothingLeft(rig);
      expect(kubelet.pods()).toHaveLength(1);
      await rig.patch(set, { spec: { completedPodTTL: "0s" } });
      await eventually(async () => expect(await agc.metric("worker_pods_reaped_total", "completed_ttl")).toBe(1));
      const once = [
        "job_duration_seconds_count",
        "job_queue_duration_seconds_count",
        "pod_creation_latency_seconds_count",
      ];
      for (const name of [...once, "scaleset_jobs_assigned_total", "scaleset_jobs_provisioned_total"]) {
        expect(await agc.metric(name), name).toBe(1);
      }
      expect(await agc.metric("scaleset_jobs_completed_total", "succeeded")).toBe(1);

      await rig.api.delete(set);
      await rig.gone(set);
      expect(fake.scaleSets()).toEqual([]);
      await eventually(async () => expect(await agc.scrape()).not.toContain('="linux"'));
      const said = agc.log() + JSON.stringify(await rig.list("Event"));
      expect(fake.secrets().filter((secret) => said.includes(secret))).toEqual([]);
    },
    { namespaceLabels: { "actions-gateway.com/security-profile": "restricted" } },
  );

  scenario(
    "SIGTERM closes the session and leaves the job running, and after SIGKILL the next AGC frees the old one",
    async (rig) => {
      const { fake } = rig;
      await rig.serve("linux");
      const job = await rig.startJob();
      expect(await rig.agc.stop("SIGTERM")).toBe(0);
      expect(fake.scaleSets()[0].sessionOwner).toBeUndefined();
      expect(fake.findings().undeletedMessages).toEqual([]);

      await rig.startAgc();
      const open = () => [...fake.world.sets.values()][0].session?.id ?? false;
      const first = await eventually(open);
      await eventually(async () => JSON.stringify(await rig.state()).includes(first));
      await rig.agc.stop();
      await rig.startAgc();
      await eventually(() => open() !== first && open());
      expect(fake.job(job.id).state).toBe("running");
      fake.finishJob(job.id);
      await nothingLeft(rig);
    },
    { github: { timings: { sessionLapse: 3_600_000 } } },
  );

  scenario("a job that was cancelled while no AGC ran gets no pod when its messages come again", async (rig) => {
    const { fake } = rig;
    await rig.serve("linux");
    await rig.agc.stop("SIGTERM");
    const job = fake.queueJob({ labels: "linux" });
    fake.world.fill([...fake.world.sets.values()][0], 1);
    fake.cancelRun(job.runId);
    await rig.startAgc();
    await eventually(async () => expect(await rig.agc.metric("scaleset_jobs_completed_total", "canceled")).toBe(1));
    await nothingLeft(rig);
    expect(rig.kubelet.pods()).toEqual([]);
  });

  scenario("a deleted set and a deleted gateway each wait for their running job", async (rig) => {
    const { fake } = rig;
    const [linux, arm] = [await rig.serve("linux", { minRunners: 1 }), await rig.serve("arm")];
    const [first, second] = [await rig.startJob(), await rig.startJob({ labels: "arm" })];
    await rig.api.delete(linux);
    await rig.condition(linux, "Ready", "False/Draining");
    await eventually(() => rig.kubelet.live().length === 2);
    fake.finishJob(first.id);
    await rig.gone(linux);

    await rig.api.delete(rig.main);
    await rig.condition(arm, "Ready", "False/Draining");
    fake.finishJob(second.id);
    await eventually(async () => expect((await rig.read(arm)).metadata.finalizers).toBeUndefined());
    expect(fake.scaleSets()).toEqual([]);
    await nothingLeft(rig);
  });

  scenario(
    "a set that is pointed at another gateway finishes its job here, even across a restart, and keeps its scale set",
    async (rig) => {
      const { fake } = rig;
      const set = await rig.serve("linux", { completedPodTTL: "0s" });
      const [{ id }] = fake.scaleSets();
      const job = await rig.startJob();
      await rig.api.apply(rig.gateway("other"));
      await rig.startAgc("other-agc");
      await rig.patch(set, { spec: { gatewayRef: { name: "other" } } });
      await rig.condition(set, "Ready", "True/ListenerActive");
      const next = await rig.startJob();
      expect((await rig.get("Pod", next.pod)).metadata.labels["actions-gateway.com/gateway"]).toBe("other");
      await rig.agc.stop();
      await rig.startAgc();
      for (const each of [job, next]) fake.finishJob(each.id);
      await nothingLeft(rig);
      await eventually(async () => expect([rig.kubelet.pods(), (await rig.state()).scaleSets]).toEqual([[], {}]));
      expect(fake.scaleSets()).toMatchObject([{ id }]);
      expect((await rig.read(set)).metadata.finalizers).toEqual([SET_FINALIZER]);
    },
  );

  scenario(
    "a new label is served at once, within one ceiling, while the old scale set finishes its job and goes",
    async (rig) => {
      const { fake } = rig;
      const set = await rig.serve("linux", { maxWorkers: 2 });
      const old = await rig.startJob();
      await rig.patch(set, { spec: { runnerLabels: ["noble"] } });
      const fresh = await rig.startJob({ labels: "noble" });
      const waiting = fake.queueJob({ labels: "noble" });
      await eventually(() => fake.scaleSets().find(({ name }) => name === "noble")?.capacity === 1);
      fake.finishJob(old.id);
      await eventually(() => fake.job(waiting.id).result === "succeeded");
      fake.finishJob(fresh.id);
      await eventually(() => expect(fake.scaleSets().map(({ name }) => name)).toEqual(["noble"]));
      await nothingLeft(rig);
      expect(rig.kubelet.peaks.linux).toBe(2);
    },
  );

  scenario(
    "a runner that is unschedulable, killed, never connected or hanging is replaced, and its registration removed",
    async (rig) => {
      const { fake, kubelet } = rig;
      const set = await rig.serve("linux", { maxWorkers: 1, pendingPodDeadline: "6s" });
      kubelet.schedulable = false;
      const jobs = fake.queueJobs(2, { labels: "linux" });
      await eventually(async () => (await rig.events("linux")).includes("Warning WorkersUnschedulable"));
      const flaws = ["never-connects", "never-connects", "hangs-after-job"] as const;
      let started = 0;
      kubelet.program = runnerProgram(fake, () => ({ flaw: flaws[started++] }));
      kubelet.schedulable = true;
      kubelet.crash(await eventually(() => kubelet.running()[0] ?? false));
      await eventually(() => jobs.every(({ id }) => fake.job(id).result === "succeeded"));
      await nothingLeft(rig);
      expect(await rig.events("linux")).toContain("Warning WorkerPodStuckPending");
      await rig.condition(set, "WorkersUnschedulable", "False/WorkersSchedulable");
      expect(await rig.agc.metric("worker_pods_reaped_total", "job_completed")).toBe(1);
      expect(kubelet.peaks.linux).toBe(1);
    },
    { env: { WORKER_CONNECT_TIMEOUT: "2s", WORKER_EXIT_GRACE: "1s" } },
  );

  scenario("a runner that GitHub finds too old is reported until another takes a job", async (rig) => {
    const set = await rig.serve("linux");
    rig.kubelet.program = () => ({ exited: Promise.resolve(7), stop() {}, kill() {} });
    rig.fake.queueJob({ labels: "linux" });
    await rig.condition(set, "RunnerVersionTooOld", "True/VersionTooOld");
    rig.kubelet.program = runnerProgram(rig.fake);
    await rig.condition(set, "RunnerVersionTooOld", "False/VersionAccepted");
    expect(await rig.events("linux")).toContain("Warning RunnerVersionTooOld");
  });

  scenario("a bad key is a condition, which a rotated Secret clears with no restart", async (rig) => {
    await rig.api.apply(appSecret(rig, { ...rig.fake.appCredentials(), privateKey: "not a key" }));
    await rig.agc.remount();
    const set = rig.set("linux", "main", { templateRef: { name: "default" } });
    await rig.api.apply(set);
    expect((await rig.condition(set, "Ready", "False/TokenUnavailable")).message).toContain(
      "not an unencrypted RSA key",
    );
    await rig.condition(set, "CredentialUnavailable", "True/TokenUnavailable");
    await rig.api.apply(appSecret(rig, rig.fake.appCredentials()));
    await rig.agc.remount();
    await rig.condition(set, "Ready", "True/ListenerActive");
    await rig.condition(set, "CredentialUnavailable", "False/CredentialAvailable");

    rig.fake.inject({ route: "open-session", fault: "forbidden", times: 10_000 });
    rig.fake.dropSession("linux");
    await rig.condition(set, "Degraded", "True/Unauthorized");
    rig.fake.chaos();
    await rig.condition(set, "Degraded", "False/SessionAuthorized");
    expect(await rig.events("linux")).toEqual(
      expect.arrayContaining([
        "Warning TokenUnavailable",
        "Warning SessionUnauthorized",
        "Warning ScaleSetListenerStartFailed",
      ]),
    );
  });

  scenario(
    "a Secret may hold a personal token, and Enterprise Server's offers are acquired",
    async (rig) => {
      await rig.api.delete(rig.ref("Secret", "app"));
      await rig.api.apply({
        ...rig.ref("Secret", "app"),
        stringData: { token: `${rig.fake.tokenCredentials().token}\n` },
      });
      await rig.agc.stop();
      await rig.startAgc();
      await rig.serve("linux");
      rig.fake.finishJob((await rig.startJob()).id);
      await nothingLeft(rig);
    },
    { github: { assignment: "acquire" } },
  );

  scenario("a v2 AGC leaves RunnerGroups and other gateways' sets alone", async (rig) => {
    const group = { ...rig.ref("RunnerGroup", "old", V1), spec: { runnerLabels: ["old"], podTemplate: POD_TEMPLATE } };
    const foreign = rig.set("foreign", "elsewhere");
    await rig.api.apply(group, foreign);
    await rig.serve("linux");
    for (const each of [group, foreign]) expect((await rig.read(each)).metadata.finalizers).toBeUndefined();
    expect(rig.fake.scaleSets().map(({ name }) => name)).toEqual(["linux"]);
  });

  scenario(
    "a v1 AGC takes on RunnerGroups and leaves RunnerSets alone",
    async (rig) => {
      const set = rig.set("linux", "main", { templateRef: { name: "default" } });
      const group = {
        ...rig.ref("RunnerGroup", "old", V1),
        spec: { runnerLabels: ["old"], podTemplate: POD_TEMPLATE },
      };
      await rig.api.apply(set, group);
      await rig.condition(group, "WorkerQuotaPressure", "False/NoQuota");
      expect((await rig.read(set)).metadata.finalizers).toBeUndefined();
      expect(rig.fake.scaleSets()).toEqual([]);
    },
    { v1: true },
  );
}
