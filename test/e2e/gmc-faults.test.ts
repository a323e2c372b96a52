import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Labels } from "../../generated/constants.ts";
import { useGmc } from "../support/gmc-suite.ts";
import {
  createTenant,
  GROUP_FINALIZER,
  POD_TEMPLATE,
  SET_FINALIZER,
  type Tenant,
  tenantIn,
} from "../support/tenant.ts";
import { spawnGmc } from "../testbed/gmc.ts";
import { eventually } from "../testbed/process.ts";
import { CONTROL_PLANE, describeWith } from "../testbed/suite.ts";

const SEED = Number(process.env.AG_SEED ?? 1);
const PATIENCE = 240_000;
vi.setConfig({ testTimeout: 600_000 });

describeWith([...CONTROL_PLANE, "kube-controller-manager"], "the GMC under faults", () => {
  const suite = useGmc({
    args: ["--agc-grace-period=3s"],
    controllers: ["garbage-collector-controller", "namespace-controller"],
  });

  /** Every kind of object, with the finalizers that an AGC would have left. */
  function objectsOf(team: Tenant) {
    const group = { runnerLabels: ["old"], podTemplate: POD_TEMPLATE };
    const standalone = team.ref("RunnerGroup", "standalone");
    return [
      team.gateway("direct"),
      team.gateway("proxied", { defaultProxyRef: { name: "pool" } }),
      team.proxy("pool"),
      team.set("a", "direct", {}, { finalizers: [SET_FINALIZER] }),
      team.set("b", "proxied", { templateRef: { name: "shape" } }, { finalizers: [SET_FINALIZER] }),
      { ...team.ref("RunnerTemplate", "shape"), spec: { podTemplate: POD_TEMPLATE } },
      team.v1Gateway("old", { runnerGroups: [group] }),
      { ...standalone, metadata: { ...standalone.metadata, finalizers: [GROUP_FINALIZER] }, spec: group },
      team.secret(),
    ];
  }

  /** What the GMC has made in a namespace, in terms that two namespaces with the same objects share. */
  async function outcome(team: Tenant) {
    const anonymous = (value: unknown) =>
      JSON.stringify(value ?? null)
        .replaceAll(team.namespace, "NS")
        .replace(/(NS-\w+)-[0-9a-f]{10}/g, "$1");
    const children = (await team.children()).map(({ kind, metadata, spec }) =>
      anonymous([kind, metadata.name, metadata.deletionTimestamp, kind === "Service" ? spec.ports : spec]),
    );
    const owners = await Promise.all(
      objectsOf(team)
        .filter(({ kind }) => kind !== "Secret")
        .map(team.read),
    );
    const states = owners.map((each) =>
      anonymous([
        each?.metadata.deletionTimestamp,
        each?.status?.conditions?.map(({ type, status, reason }) => `${type} ${status} ${reason}`).sort(),
      ]),
    );
    return { children: children.sort(), states };
  }

  async function provisioned(name: string) {
    const team = await createTenant(suite.cluster.api, name);
    const objects = objectsOf(team);
    await suite.cluster.api.apply(...objects);
    for (const set of objects.filter(({ kind }) => kind === "RunnerSet")) await team.judged(set);
    for (const deployment of ["proxied-agc", "actions-gateway-controller"]) await team.podOf(deployment);
    return { team, objects };
  }

  const isEmptied = (team: Tenant) =>
    eventually(async () => {
      for (const object of objectsOf(team)) expect(await team.read(object)).toBeUndefined();
      expect([await team.childNames(), await team.list("RunnerGroup")]).toEqual([[], []]);
    }, PATIENCE);

  test("objects deleted in any order and by any policy leave nothing, and nothing sticks", async () => {
    const indexes = [0, 1, 2, 3, 4, 5, 6, 7, 8];
    const orders = await fc.sample(fc.shuffledSubarray(indexes, { minLength: indexes.length }), {
      seed: SEED,
      numRuns: 4,
    });
    await Promise.all(
      orders.map(async (order, run) => {
        const { team, objects } = await provisioned(`order-${run}`);
        if (run % 2) await team.setReady("direct-agc", 1);
        const query = { propagationPolicy: run < 2 ? "Background" : "Foreground" };
        for (const index of order) await suite.cluster.api.delete(objects[index], { query });
        await isEmptied(team);
      }),
    );
  });

  test("a namespace is deleted whole, with running workers and AGCs that never answer", async () => {
    const { team } = await provisioned("whole");
    await team.setReady("direct-agc", 1);
    await suite.cluster.api.apply(team.workerPod("job", "direct", "a"));
    await suite.cluster.api.delete(team.ref("Namespace", "whole"));
    await team.gone(team.ref("Namespace", "whole"));
    expect(await team.childNames()).toEqual([]);
  });

  test("a namespace that has lost its marker can still be emptied", async () => {
    const { team, objects } = await provisioned("unmarked");
    await team.patch(team.ref("Namespace", "unmarked"), {
      metadata: { labels: { "actions-gateway.com/tenant": null } },
    });
    await team.condition(objects[0], "Degraded", "True/ProvisioningFailed");
    const events = () => tenantIn(suite.cluster.api, "default").events("unmarked");
    await eventually(async () => expect(await events()).toEqual(["Warning NamespaceMarkerMissing"]));
    for (const object of objects) await suite.cluster.api.delete(object);
    await isEmptied(team);
  });

  test("a gateway whose AGC is down removes its workers rather than leave them without a policy", async () => {
    const { team, objects } = await provisioned("abandoned");
    const [pod, bystander] = [team.workerPod("job", "direct", "a"), team.workerPod("other", "proxied", "b")];
    await suite.cluster.api.apply(pod, bystander);
    await suite.cluster.api.delete(objects[0]);
    await team.gone(objects[0]);
    expect([await team.read(pod), (await team.read(bystander))?.metadata.name]).toEqual([undefined, "other"]);
  });

  test("foreground deletion leaves running workers their NetworkPolicies, and a v1 gateway's their proxies", async () => {
    const { team, objects } = await provisioned("foreground");
    const policies = async () => (await team.list("NetworkPolicy")).map(({ metadata }) => metadata.uid).sort();
    const before = await policies();
    const ofV1 = async () =>
      (await team.children()).flatMap(({ kind, metadata }) =>
        metadata.labels[Labels.ownerName] ? `${kind} ${metadata.name} ${metadata.uid}` : [],
      );
    const v1Children = await ofV1();
    expect(v1Children.join()).toMatch(/Secret actions-gateway-proxy-tls .*Deployment actions-gateway-proxy /);
    const gateways = [objects[0], objects[6]];
    await suite.gmc.stop();
    for (const gateway of gateways) {
      await suite.cluster.api.delete(gateway, { query: { propagationPolicy: "Foreground" } });
      await eventually(
        async () => expect((await team.read(gateway)).metadata.finalizers).not.toContain("foregroundDeletion"),
        PATIENCE,
      );
    }
    expect(await team.get("Deployment", "direct-agc")).toBeUndefined();
    expect(await policies()).toEqual(expect.arrayContaining(before));
    expect(await ofV1()).toEqual(v1Children);
    await suite.restart();
    for (const gateway of gateways) await team.gone(gateway);
    expect(await team.get("NetworkPolicy", "direct-workload")).toBeUndefined();
    await eventually(async () => expect(await ofV1()).toEqual([]), PATIENCE);
  });

  test("a gateway whose finalizer was forced off does not leave its cluster-wide binding or policies", async () => {
    const { team, objects } = await provisioned("forced");
    await suite.gmc.stop();
    for (const gateway of [objects[0], objects[6]]) {
      await team.patch(gateway, { metadata: { finalizers: null } });
      await suite.cluster.api.delete(gateway);
    }
    await suite.restart();
    await team.gone(team.ref("ClusterRoleBinding", "agc-clusterrunnertemplate-reader.forced.direct"));
    await eventually(async () => {
      const owners = (await team.list("NetworkPolicy")).map(
        ({ metadata }) => metadata.labels["app.kubernetes.io/instance"],
      );
      expect(new Set(owners)).toEqual(new Set(["proxied", "pool"]));
    }, PATIENCE);
  });

  test(`killing the GMC and restarting the API server at random points ends as a calm run does (seed ${SEED})`, async () => {
    const { api } = suite.cluster;
    const teams = await Promise.all([0, 1, 2].map((index) => createTenant(api, `storm-${index}`)));
    const step = fc.record({
      team: fc.nat(teams.length - 1),
      object: fc.nat(8),
      action: fc.constantFrom("apply", "apply", "apply all", "delete"),
      pauseMs: fc.nat(120),
      fault: fc.nat(5),
    });
    const steps = await fc.sample(fc.noBias(step), { seed: SEED, numRuns: 70 });
    for (const [index, { team, object, action, pauseMs, fault }] of steps.entries()) {
      const objects = objectsOf(teams[team]);
      if (action === "delete") await api.delete(objects[object]);
      // One that is being deleted cannot be changed, and comes back at the end.
      else for (const each of action === "apply" ? [objects[object]] : objects) await api.apply(each).catch(() => {});
      await sleep(pauseMs);
      if (index % 25 === 12) await suite.cluster.restartApiServer();
      else if (fault === 0) await suite.restart();
      else if (fault === 1 && index % 2 === 0) {
        await suite.gmc.stop();
        suite.gmc = spawnGmc(suite.options);
      }
    }

    const [kept, ...emptied] = teams;
    const { team: calm } = await provisioned("calm");
    for (const team of emptied) for (const object of objectsOf(team)) await api.delete(object);
    await eventually(async () => {
      await api.apply(...objectsOf(kept));
      expect(await outcome(kept)).toEqual(await outcome(calm));
    }, PATIENCE);
    for (const team of emptied) await isEmptied(team);
    expect(suite.gmc.running()).toBe(true);
  });
});
