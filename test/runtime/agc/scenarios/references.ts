import { expect } from "vitest";
import { POD_TEMPLATE } from "../../../support/tenant.ts";
import { eventually } from "../../../testbed/process.ts";
import type { Scenario } from "../suite.ts";

export function references(scenario: Scenario) {
  scenario("a set that moves to a gateway for another URL leaves no scale set at the old one", async (rig) => {
    const set = await rig.serve("linux");
    await rig.api.apply(rig.gateway("other", { githubURL: "https://github.com/another-organisation" }));
    await rig.patch(set, { spec: { gatewayRef: { name: "other" } } });
    await eventually(() => expect(rig.fake.scaleSets()).toEqual([]));
  });

  scenario(
    "the template comes from the set, the gateway or the cluster, and each gap has its own reason",
    async (rig) => {
      const set = rig.set("linux", "main");
      async function readyFrom(source: string) {
        await rig.condition(set, "Ready", "True/ListenerActive");
        await eventually(async () => expect((await rig.read(set)).status.templateSource).toBe(source));
      }
      const clusterDefault = (name: string) => ({
        ...rig.template(name, POD_TEMPLATE, "ClusterRunnerTemplate"),
        metadata: { name, annotations: { "actions-gateway.com/is-default-template": "true" } },
      });
      await rig.api.apply(set);
      await rig.condition(set, "Ready", "False/TemplateNotFound");
      expect(rig.fake.scaleSets()).toEqual([]);
      await rig.api.apply(clusterDefault("one"));
      await readyFrom("ClusterDefault");
      await rig.api.apply(clusterDefault("two"));
      expect((await rig.condition(set, "Ready", "False/AmbiguousDefault")).message).toContain("one, two");
      await rig.patch(rig.main, { spec: { defaultTemplateRef: { name: "default" } } });
      await readyFrom("GatewayDefault");

      await rig.patch(set, { spec: { templateRef: { name: "large" } } });
      const { message } = await rig.condition(set, "Ready", "False/TemplateNotFound");
      expect(message).toBe(`RunnerTemplate 'large' not found in namespace '${rig.namespace}'`);
      const large = rig.template("large", {
        spec: { containers: [{ name: "runner" }, { name: "dind", image: "docker" }] },
      });
      await rig.api.apply(large);
      await readyFrom("TemplateRef");
      await rig.condition(set, "PossibleReapBlockingSidecar", "True/ReapBlockingSidecar");
      expect(await rig.agc.metric("reap_blocking_sidecar_templates")).toBe(1);

      const job = await rig.startJob();
      await rig.api.delete(large);
      await rig.condition(set, "Ready", "False/TemplateDeleted");
      await eventually(() => rig.fake.scaleSets()[0].sessionOwner === undefined);
      expect(rig.fake.job(job.id).state).toBe("running");
    },
  );

  scenario("workers go through the set's proxy, and wait while it is missing, deleted or not shared", async (rig) => {
    const set = rig.set("linux", "main", { templateRef: { name: "default" }, proxyRef: { name: "egress" } });
    await rig.api.apply(set);
    await rig.condition(set, "Ready", "False/ProxyNotFound");
    await rig.api.apply(rig.proxy("egress"));
    await rig.condition(set, "EgressUnattributed", "False/ProxiedEgress");
    const { metadata, spec } = await rig.get("Pod", (await rig.startJob()).pod);
    const route = (await rig.verdict("main")).routes.find(({ proxy }) => proxy);
    expect(metadata.labels["actions-gateway.com/route"]).toBe(route.id);
    expect(spec.containers[0].env).toContainEqual({ name: "HTTPS_PROXY", value: route.proxy.url });
    expect(spec.volumes.map((volume) => volume.configMap?.name)).toContain(route.proxy.caConfigMap);

    await rig.api.delete(rig.proxy("egress"));
    await rig.condition(set, "Ready", "False/ProxyDeleted");
    await rig.patch(set, { spec: { proxyRef: { namespace: "platform" } } });
    await eventually(async () => expect((await rig.read(set)).status.proxyMode).toBeUndefined());
  });

  scenario("a second set with the same label waits, and gets it when the first is deleted", async (rig) => {
    const first = await rig.serve("linux");
    const second = rig.set("second", "main", { templateRef: { name: "default" }, runnerLabels: ["linux"] });
    await rig.api.apply(second);
    await rig.condition(second, "Ready", "False/RunnerLabelConflict");
    await rig.api.delete(first);
    await rig.condition(second, "Ready", "True/ListenerActive");
    expect((await rig.startJob()).pod).toMatch(/^runner-second-/);
  });

  scenario(
    "the scale set follows its runner group, and waits for one that does not exist",
    async (rig) => {
      const set = await rig.serve("linux");
      const [{ id, group }] = rig.fake.scaleSets();
      expect(group).toBe("builders");
      await rig.patch(set, { spec: { runnerGroup: "missing" } });
      await rig.condition(set, "Ready", "False/RunnerGroupNotFound");
      await rig.agc.stop();
      await rig.patch(set, { spec: { runnerGroup: "release" } });
      await rig.startAgc();
      await rig.condition(set, "Ready", "True/ListenerActive");
      expect(rig.fake.scaleSets()).toMatchObject([{ id, group: "release" }]);
    },
    { gateway: { defaultRunnerGroup: "builders" }, github: { groups: [{ name: "builders" }, { name: "release" }] } },
  );

  scenario(
    "a template that Pod Security refuses is named in the condition, and the job runs once it is mended",
    async (rig) => {
      const set = await rig.serve("linux");
      const volumes = [{ name: "host", hostPath: { path: "/tmp" } }];
      await rig.patch(rig.template("default"), { spec: { podTemplate: { spec: { volumes } } } });
      await eventually(async () => {
        rig.fake.queueJob({ labels: "linux" });
        expect(await rig.events("linux")).toContain("Warning WorkerCreateFailed");
      });
      expect((await rig.condition(set, "Ready", "False/WorkerCreateFailed")).message).toContain("hostPath");
      await rig.patch(rig.template("default"), { spec: { podTemplate: { spec: { volumes: null } } } });
      await rig.condition(set, "Ready", "True/ListenerActive");
      await eventually(async () => expect([rig.fake.findings().unfinished, await rig.jobSecrets()]).toEqual([[], []]));
    },
  );
}
