import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, it } from "vitest";
import { toYamlStream } from "../../../codegen/manifests/index.ts";
import { seeded } from "../../admission/differential/random.ts";
import { ag, ROOT, scratch } from "../../support/cli.ts";
import { install, policiesInForce, serveConversion } from "../../testbed/install.ts";
import { eventually } from "../../testbed/process.ts";
import { CONTROL_PLANE, describeWith, useControlPlane } from "../../testbed/suite.ts";
import { dind, entry, GRANT_V1, gateway, group, migrated, namespace, PROFILE, pod, V1, V2 } from "./fixtures.ts";
import { randomTenant, VALUES } from "./tenants.ts";

const ADMISSION = "admissionregistration.k8s.io/v1";
const ENFORCE = "pod-security.kubernetes.io/enforce";

describeWith(CONTROL_PLANE, "ag migrate on a real API server", () => {
  const cluster = useControlPlane();
  let webhook: Awaited<ReturnType<typeof serveConversion>>;
  beforeAll(async () => {
    webhook = await serveConversion();
    await install(cluster, { values: VALUES, conversion: webhook.clientConfig });
  });
  afterAll(() => webhook?.close());

  const flags = (...args: string[]) => ["migrate", "--kubeconfig", cluster.kubeconfig, ...args];
  const apply = (name: string, ...args: string[]) => ag(flags("-n", name, "--apply", "-y", ...args));
  const list = async (apiVersion: string, plural: string, name: string) =>
    (await cluster.api.send("GET", `/apis/${apiVersion}/namespaces/${name}/${plural}`)).body.items;
  const v2 = (kind: string, namespace: string | undefined, name: string, spec?: object) => ({
    apiVersion: V2,
    kind,
    metadata: { name, namespace },
    spec,
  });
  /** Policies see a namespace's labels a moment after it is written. */
  async function create(...objects) {
    for (const object of objects) await eventually(() => cluster.api.apply(object).then(() => true));
  }

  it("asks first, migrates a privileged tenant, leaves v1 alone and then has nothing to do", async () => {
    const spec = { securityProfile: "privileged", runnerGroups: [entry("a", { podTemplate: dind() })] };
    await create(namespace("one", { ...GRANT_V1, [ENFORCE]: "privileged" }), gateway("one", spec), group("one", "b"));
    const v1 = () => Promise.all(["actionsgateways", "runnergroups"].map((plural) => list(V1, plural, "one")));
    const before = await v1();

    const printed = await ag(flags("-n", "one"));
    expect(printed.stdout).toContain("kind: ClusterRunnerTemplate");
    const declined = await ag(flags("-n", "one", "--apply"), { input: "n\n" });
    expect(declined).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/Context: \S+ \(https:[^]*\[y\/N\]/) });
    expect(await list(V2, "egressproxies", "one")).toEqual([]);

    const applied = await ag(flags("-n", "one", "--apply"), { input: "y\n" });
    expect(applied.exitCode, applied.stderr).toBe(0);
    expect(applied.stdout + applied.stderr).not.toContain("hunter2");
    const sets = await list(V2, "runnersets", "one");
    expect(sets.map(({ spec }) => [spec.acquisitionProtocol, spec.maxListeners])).toEqual(
      Array(2).fill(["Classic", 1]),
    );
    const { labels } = (await cluster.api.get(namespace("one"))).body.metadata;
    expect(labels).toMatchObject({ ...GRANT_V1, [PROFILE]: "privileged", "actions-gateway.com/tenant": "managed" });
    expect(await v1()).toEqual(before);

    const again = await ag(flags("-A", "--apply"));
    expect(again.exitCode, again.stderr).toBe(0);
    expect(again.stdout.split("\n").map((line) => line.split(" ")[2])).toEqual(Array(8).fill("unchanged"));
  });

  it("finishes what gag-migrate made, under that tool's names and spellings", async () => {
    const podTemplate = pod({ resources: { limits: { cpu: "0.5" } } });
    const tuning = { podTemplate, completedPodTTL: "5m", scaleUp: { maxPerSecond: 3 } };
    const earlier = { metadata: {}, spec: pod({ resources: { limits: { cpu: "500m" } } }).spec };
    const common = { gatewayRef: { name: "acme" }, acquisitionProtocol: "Classic", maxListeners: 1 };
    const published = v2("ClusterRunnerTemplate", undefined, "crt-two-0123456789ab", { podTemplate: dind() });
    published.metadata.labels = { "actions-gateway.com/migrated-from-namespace": "two" };
    await create(
      namespace("two"),
      gateway("two"),
      group("two", "a", tuning),
      group("two", "b", { podTemplate: dind() }),
      published,
      v2("EgressProxy", "two", "acme-egress", { logLevel: "info", resources: {} }),
      v2("RunnerTemplate", "two", "rt-0123456789ab", { podTemplate: earlier }),
      v2("ActionsGateway", "two", "acme", {
        githubURL: "https://github.com/two",
        credentials: { type: "GitHubApp", githubApp: { name: "app" } },
        defaultProxyRef: { name: "acme-egress" },
        tracing: {},
      }),
      v2("RunnerSet", "two", "a", {
        ...common,
        runnerLabels: ["a"],
        templateRef: { name: "rt-0123456789ab" },
        completedPodTTL: "5m0s",
      }),
    );
    const { stdout, stderr, exitCode } = await apply("two");
    expect(exitCode, stderr).toBe(0);
    expect(stdout.split("\n").filter((line) => !/unchanged$|^Namespace/.test(line))).toEqual([
      "RunnerSet two/a configured: spec.scaleUp",
      "RunnerSet two/b created",
    ]);
    expect(stderr).toContain("an earlier migration published its literal env values");
    expect((await list(V2, "runnersets", "two"))[0].spec.scaleUp).toEqual({ maxPerSecond: 3 });
  });

  it("puts no set under an existing gateway that has no proxy, until told to overwrite it", async () => {
    const credentials = { type: "GitHubApp", githubApp: { name: "app" } };
    const direct = v2("ActionsGateway", "three", "acme", { githubURL: "https://github.com/three", credentials });
    await create(namespace("three"), gateway("three"), group("three", "a"), direct);
    expect(await apply("three")).toMatchObject({
      exitCode: 1,
      stdout: "ActionsGateway three/acme differs: spec.defaultProxyRef",
    });
    expect(await list(V2, "runnersets", "three")).toEqual([]);
    expect((await apply("three", "--overwrite")).exitCode).toBe(0);
    expect((await cluster.api.get(direct)).body.spec.defaultProxyRef).toEqual({ name: "acme-egress" });
    const changed = await apply("three", "--overwrite", "--scale-sets");
    expect(changed).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("acquisitionProtocol is immutable") });
  });

  it("applies nothing that a live policy and its param would refuse, and does not retry a denial", async () => {
    const metadata = { name: "house-rule" };
    const rule = {
      apiGroups: ["actions-gateway.com"],
      apiVersions: ["v2beta1"],
      operations: ["CREATE"],
      resources: ["runnersets"],
    };
    await create(
      namespace("four"),
      gateway("four"),
      group("four", "banned"),
      {
        apiVersion: "v1",
        kind: "ConfigMap",
        metadata: { ...metadata, namespace: "default" },
        data: { name: "banned" },
      },
      {
        apiVersion: ADMISSION,
        kind: "ValidatingAdmissionPolicy",
        metadata,
        spec: {
          paramKind: { apiVersion: "v1", kind: "ConfigMap" },
          matchConstraints: { resourceRules: [rule] },
          validations: [{ expression: "object.metadata.name != params.data.name", message: "not in this house" }],
        },
      },
      {
        apiVersion: ADMISSION,
        kind: "ValidatingAdmissionPolicyBinding",
        metadata,
        spec: {
          policyName: metadata.name,
          validationActions: ["Deny"],
          paramRef: { ...metadata, namespace: "default", parameterNotFoundAction: "Allow" },
        },
      },
    );
    await policiesInForce(cluster.api);
    const refusal = { exitCode: 1, stderr: expect.stringContaining("not in this house") };
    expect(await apply("four")).toMatchObject(refusal);
    expect(await list(V2, "egressproxies", "four")).toEqual([]);
    expect((await cluster.api.get(namespace("four"))).body.metadata.labels[PROFILE]).toBeUndefined();

    const probe = v2("RunnerSet", "four", "banned", { gatewayRef: { name: "a" }, runnerLabels: ["a"] });
    await eventually(async () =>
      (await cluster.api.create(probe, { query: { dryRun: "All" } })).text.includes("house"),
    );
    const values = join(scratch({ "values.yaml": "{}" }), "values.yaml");
    expect(await apply("four", "--values", values, "--timeout", "0")).toMatchObject(refusal);
  });

  it("waits for the conversion webhook, and converges after it gave up", async () => {
    const crd = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "runnersets.actions-gateway.com" },
    };
    const point = (clientConfig) =>
      cluster.api.mergePatch(crd, { spec: { conversion: { webhook: { clientConfig } } } });
    await create(namespace("five"), gateway("five"), group("five", "a"));
    await point({ url: `${webhook.clientConfig.url}/nowhere` });
    await eventually(async () => !(await cluster.api.get(v2("RunnerSet", "one", "b"))).ok);

    const stopped = await apply("five", "--timeout", "1ms");
    expect(stopped).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("Run the same command again") });
    const waiting = execa(process.execPath, [join(ROOT, "dist/ag.js"), ...flags("-n", "five", "--apply")], {
      env: { ASSUME_YES: "1" },
    });
    for await (const line of waiting.iterable({ from: "stderr" }))
      if (line.includes("waiting for a webhook")) await point(webhook.clientConfig);
    expect((await waiting).stdout).toMatch(/five\/acme unchanged\nRunnerSet five\/a created$/);
  });

  it("has the server accept generated tenants as they are printed", async () => {
    const random = seeded(2, "migrate");
    const tenants = Array.from({ length: 12 }, (_, i) => randomTenant(random, `generated-${i}`));
    await create(...tenants.map(([home]) => home));
    const cwd = scratch({ "v1.yaml": toYamlStream(tenants.flat()), "values.json": JSON.stringify(VALUES) });
    const run = () => ag(flags("-f", "v1.yaml", "--apply", "-y", "-o", "json"), { cwd });
    const first = await run();
    expect(JSON.parse(first.stdout)).toMatchObject({ ok: true, applied: true, errors: [] });
    const { objects } = await migrated(tenants.flat(), "--values", join(cwd, "values.json"));
    for (const object of objects) expect((await cluster.api.get(object)).body).toMatchObject(object);
    expect(JSON.parse((await run()).stdout).results.map(({ result }) => result)).toEqual(
      objects.map(() => "unchanged"),
    );
  });
});
