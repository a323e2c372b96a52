import { readFileSync, writeFileSync } from "node:fs";
import { Agent } from "node:https";
import { delimiter, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../../cli/cluster.ts";
import { configMaps, events, leases, namespaces, networkPolicies } from "../../../runtime/kube/builtin.ts";
import { Cache } from "../../../runtime/kube/cache.ts";
import { Client } from "../../../runtime/kube/client.ts";
import { inCluster } from "../../../runtime/kube/connection.ts";
import { runElected } from "../../../runtime/kube/election.ts";
import { EventRecorder } from "../../../runtime/kube/events.ts";
import { ObjectWriter } from "../../../runtime/kube/status.ts";
import { scratch } from "../../support/cli.ts";
import { eventually } from "../../testbed/process.ts";
import { startRelay } from "../../testbed/relay.ts";
import { CONTROL_PLANE, describeWith, useControlPlane } from "../../testbed/suite.ts";
import { recordingLog, untilTestEnds } from "./support.ts";

describeWith(CONTROL_PLANE, "the Kubernetes runtime on a real API server", () => {
  const cluster = useControlPlane();
  let count = 0;

  async function setUp() {
    const relay = await startRelay(cluster.url);
    onTestFinished(() => relay.close());
    const clientOf = (server: string) => {
      const credentials = {
        agent: new Agent({ ca: cluster.ca, keepAlive: true }),
        headers: { authorization: `Bearer ${cluster.token}` },
      };
      return new Client({ server, namespace: "default", credentials: () => credentials }, { userAgent: "test" });
    };
    const [client, direct] = [clientOf(relay.url), clientOf(cluster.url)];
    const namespace = `test-${++count}`;
    await direct.create(namespaces, { metadata: { name: namespace } });
    const put = (name: string, value = "1") =>
      direct.apply(configMaps, { metadata: { name, namespace }, data: { value } }, { force: true });
    return { relay, client, direct, namespace, put, log: recordingLog() };
  }

  const widgets = (group: string) => ({
    apiVersion: `${group}/v1`,
    kind: "Widget",
    plural: "widgets",
    namespaced: true,
  });
  const widgetCrd = (group: string) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          subresources: { status: {} },
          schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
        },
      ],
    },
  });

  describe("the client", () => {
    test("keeps every field and reuses one connection", async () => {
      const { client, relay, namespace } = await setUp();
      const spec = { podSelector: {}, policyTypes: ["Ingress"], ingress: [{ from: [{ podSelector: {} }] }] };
      const metadata = { name: "p", namespace };
      await client.create(networkPolicies, { metadata, spec });
      for (let i = 0; i < 10; i++) expect((await client.get(networkPolicies, metadata))?.spec).toEqual(spec);
      expect(await client.delete(networkPolicies, metadata)).toBe(true);
      expect(await client.delete(networkPolicies, metadata)).toBe(false);
      expect(await client.get(networkPolicies, metadata)).toBeUndefined();
      expect(relay.accepted()).toBe(1);
    });

    test("reports conflicts of apply, version and uid in the server's words", async () => {
      const { client, namespace, put } = await setUp();
      const { metadata } = await put("a");
      const mine = { metadata: { name: "a", namespace }, data: { value: "2" } };
      await expect(client.apply(configMaps, mine, { fieldManager: "other" })).rejects.toMatchObject({
        code: 409,
        message: expect.stringContaining('conflict with "test"'),
      });
      await client.apply(configMaps, mine, { fieldManager: "other", force: true });
      const stale = { metadata: { resourceVersion: metadata.resourceVersion }, data: { value: "3" } };
      await expect(client.patch(configMaps, metadata, stale)).rejects.toMatchObject({ code: 409 });
      await expect(client.delete(configMaps, metadata, { uid: "another" })).rejects.toMatchObject({ code: 409 });
    });

    test("never lets a name address another path", async () => {
      const { client, namespace } = await setUp();
      await expect(async () => client.delete(configMaps, { name: "", namespace })).rejects.toThrow("not the name");
      await expect(async () => client.get(configMaps, { name: "..", namespace })).rejects.toThrow("not the name");
      expect(await client.get(configMaps, { name: "a?b#c", namespace })).toBeUndefined();
    });

    test("lists across pages, with or without content", async () => {
      const { client, namespace, put } = await setUp();
      expect(await client.list(configMaps, { namespace, metadataOnly: true })).toEqual([]);
      for (const name of "abcde") await put(name);
      const sizes = [];
      for await (const page of client.pages(configMaps, { namespace, pageSize: 2 })) sizes.push(page.items.length);
      expect(sizes).toEqual([2, 2, 1]);
      expect((await client.list(configMaps, { namespace }))[0]).toMatchObject({
        kind: "ConfigMap",
        data: { value: "1" },
      });
      expect((await client.list(configMaps, { namespace, metadataOnly: true }))[0].data).toBeUndefined();
    });

    test("gives up on a silent connection and then works again", async () => {
      const { client, relay, namespace } = await setUp();
      await Promise.all([1, 2, 3].map(() => client.list(configMaps, { namespace })));
      relay.silence();
      await expect(client.list(configMaps, { namespace, timeoutMs: 200 })).rejects.toThrow("no answer within 0.2s");
      expect(await client.list(configMaps, { namespace })).toEqual([]);
    });

    test("picks up a pod's rotated token", async () => {
      const dir = scratch({ token: "expired", "ca.crt": cluster.ca, namespace: "mine\n" });
      const env = { KUBERNETES_SERVICE_HOST: "127.0.0.1", KUBERNETES_SERVICE_PORT: new URL(cluster.url).port };
      const connection = inCluster(env, dir);
      const client = new Client(connection, { userAgent: "test" });
      await expect(client.list(namespaces)).rejects.toMatchObject({ code: 401 });
      writeFileSync(join(dir, "token"), `${cluster.token}\n`);
      expect(await client.get(namespaces, { name: "default" })).toBeDefined();
      expect(connection.namespace).toBe("mine");
    });
  });

  describe("kubectl's flags", () => {
    const whoAmI = async (flags) => {
      const { client } = await connect(flags);
      const body = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
      const path = "/apis/authentication.k8s.io/v1/selfsubjectreviews";
      return (await client.request<{ status }>("POST", path, { body })).status.userInfo;
    };

    test("choose the identity, with or without a kubeconfig", async () => {
      const { kubeconfig, url, token, caFile } = cluster;
      expect(await whoAmI({ kubeconfig })).toMatchObject({ username: "admin" });
      expect(await whoAmI({ kubeconfig, as: "kim", "as-group": ["a", "b"] })).toMatchObject({
        username: "kim",
        groups: ["a", "b", "system:authenticated"],
      });
      const empty = join(scratch({ empty: "" }), "empty");
      const bare = { kubeconfig: empty, server: url, token };
      expect(await whoAmI({ ...bare, "certificate-authority": caFile })).toMatchObject({ username: "admin" });
      await expect(whoAmI(bare)).rejects.toThrow(/cannot reach the API server.*certificate/);
      await expect(whoAmI({ kubeconfig, context: "nope" })).rejects.toThrow('no context named "nope"');
    });

    test("merge several kubeconfigs so that the first wins, over one connection", async () => {
      const { relay } = await setUp();
      const first = `\uFEFFcurrent-context: mine\r\nusers: [{name: test, user: {tokenFile: token}}]\r
clusters: [{name: test, cluster: {server: "${relay.url}", certificate-authority: ca}}]\r
contexts: [{name: mine, context: {cluster: test, user: test, namespace: team}}]\r\n`;
      const dir = scratch({ first, token: `${cluster.token}\n`, ca: readFileSync(cluster.caFile) });
      vi.stubEnv("KUBECONFIG", [join(dir, "first"), join(dir, "absent"), cluster.kubeconfigFor("bad")].join(delimiter));
      onTestFinished(() => void vi.unstubAllEnvs());
      const { client, ...chosen } = await connect({});
      expect(chosen).toEqual({ server: relay.url, context: "mine", namespace: "team" });
      for (let i = 0; i < 3; i++)
        expect(await client.discover("apps/v1", "Deployment")).toMatchObject({ plural: "deployments" });
      expect(relay.accepted()).toBe(1);
    });

    test("do not quote a broken kubeconfig, which may hold a token", async () => {
      const kubeconfig = join(scratch({ config: "users:\n- token: hunter2\n  [" }), "config");
      const error = await connect({ kubeconfig }).catch((thrown) => thrown);
      expect(error.message).toContain(kubeconfig);
      expect(error.message).not.toContain("hunter2");
    });
  });

  describe("a cache", () => {
    const contents = (cache) => Object.fromEntries(cache.list().map((each) => [each.metadata.name, each.data.value]));

    test.each(["reset", "silence", "cut"] as const)("catches up after a %s", async (fault) => {
      const { client, direct, relay, namespace, put, log } = await setUp();
      await Promise.all([put("kept"), put("changed"), put("removed")]);
      const cache = new Cache(client, configMaps, { namespace, log, watchSeconds: 1, pageSize: 2 });
      const byValue = cache.index((each) => [each.data?.value]);
      cache.onChange(() => {
        throw new Error("a faulty listener");
      });
      await cache.start(untilTestEnds());
      expect(cache.size).toBe(3);
      relay[fault]();
      await Promise.all([
        put("changed", "2"),
        put("added", "2"),
        direct.delete(configMaps, { name: "removed", namespace }),
      ]);
      if (fault === "cut") await eventually(() => !cache.current);
      relay.restore();
      await eventually(() => expect(contents(cache)).toEqual({ kept: "1", changed: "2", added: "2" }));
      expect(byValue("1").map((each) => each.metadata.name)).toEqual(["kept"]);
      expect(byValue("2")).toHaveLength(2);
      await eventually(() => cache.current);
    });

    test("shows a recorded write at once, and never brings back a deleted object", async () => {
      const { client, direct, relay, namespace, put, log } = await setUp();
      const cache = new Cache(client, configMaps, { namespace, log });
      const seen: (string | undefined)[] = [];
      cache.onChange((now) => seen.push(now?.data?.value));
      await cache.start(untilTestEnds());
      relay.cut();
      await put("a", "1");
      const second = await put("a", "2");
      cache.record(second);
      expect(contents(cache)).toEqual({ a: "2" });
      relay.restore();
      await direct.delete(configMaps, second.metadata);
      await eventually(() => cache.size === 0);
      cache.record(second);
      expect(seen).toEqual(["2", undefined]);
    });

    test("follows a kind that is installed later and removed again", async () => {
      const { client, direct, namespace, log } = await setUp();
      const cache = new Cache(client, widgets("late.test"), { optional: true, log });
      await cache.start(untilTestEnds());
      expect(cache.served).toBe(false);
      await cluster.api.apply(widgetCrd("late.test"));
      await eventually(() => direct.create(widgets("late.test"), { metadata: { name: "w", namespace } }));
      await eventually(() => cache.served && cache.size === 1);
      await cluster.api.delete(widgetCrd("late.test"));
      await eventually(() => !cache.served && cache.size === 0);
    });
  });

  test("status is written only when it changes, and each transition makes one Event", async () => {
    const { client, namespace, log } = await setUp();
    const resource = widgets("status.test");
    await cluster.api.apply(widgetCrd("status.test"));
    const created = await eventually(() => client.create(resource, { metadata: { name: "w", namespace } }));
    const recorder = new EventRecorder(client, { component: "test", log });
    const writer = new ObjectWriter(client, resource, recorder);
    const ready = (status: boolean, message = "") => ({
      conditions: [
        { type: "Ready", status, reason: status ? "Up" : "Down", message, event: status ? "Normal" : "Warning" },
      ],
    });
    let widget = await writer.status(created, { ...ready(false), fields: { count: 1 } });
    await expect(writer.status(created, ready(true))).rejects.toMatchObject({ code: 409 });
    expect(await writer.status(widget, ready(false))).toBe(widget);
    for (const update of [ready(false, "still"), ready(true), { ...ready(false), fields: { count: undefined } }]) {
      await recorder.flush(60_000);
      widget = await writer.status(widget, update);
    }
    expect(widget.status).toEqual({
      observedGeneration: 1,
      conditions: [expect.objectContaining({ status: "False" })],
    });
    await recorder.flush(60_000);
    const written = await client.list(events, { namespace });
    expect(written.map((each) => `${each.type} ${each.reason} x${each.count}`).sort()).toEqual([
      "Normal Up x1",
      "Warning Down x2",
    ]);

    widget = await writer.addFinalizer(widget, "status.test/hold");
    await client.delete(resource, widget.metadata);
    await writer.removeFinalizer(await client.get(resource, widget.metadata), "status.test/hold");
    expect(await writer.status(widget, ready(true))).toBeUndefined();
  });

  test("a leader that is cut off stops before another starts, and a clean stop hands over", async () => {
    const { client, direct, relay, namespace, log } = await setUp();
    const history: string[] = [];
    const terms = new Map();
    const lease = { name: "leader", namespace };
    function stand(identity: string, through: Client) {
      const stop = new AbortController();
      const options = {
        lease,
        log,
        identity,
        leaseDurationMs: 4000,
        renewDeadlineMs: 3000,
        retryPeriodMs: 100,
        release: true,
      };
      const done = runElected(through, options, stop.signal, async (term) => {
        terms.set(identity, term);
        history.push(`${identity} leads`);
        await eventually(() => term.signal.aborted);
        history.push(`${identity} stops`);
      });
      return () => {
        stop.abort();
        return done;
      };
    }
    const stopA = stand("a", client);
    await eventually(() => terms.has("a"));
    const stopB = stand("b", direct);
    relay.cut();
    await eventually(() => terms.has("b"));
    relay.restore();
    await expect(terms.get("a").client.list(configMaps)).rejects.toThrow("no longer the leader");
    await stopB();
    await eventually(() => history.length === 5);
    await stopA();
    expect(history).toEqual(["a leads", "a stops", "b leads", "b stops", "a leads", "a stops"]);
    expect((await direct.get(leases, lease))?.spec).toMatchObject({ holderIdentity: "", leaseTransitions: 2 });
  });
});
