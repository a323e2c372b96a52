import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parseManifests, toYamlStream } from "../../../codegen/manifests/index.ts";
import { AppLabels } from "../../../generated/constants.ts";
import { Names } from "../../../generated/names.ts";
import { ag, ROOT, scratch, writeFiles } from "../../support/cli.ts";
import { dind, entry, GRANT_V1, gateway, group, migrated, namespace, PROFILE, pod, V2 } from "./fixtures.ts";

const names = (objects) => objects.map(({ metadata }) => metadata.name);
const privileged = (name: string, ...runnerGroups: object[]) => [
  namespace(name, GRANT_V1),
  gateway(name, { securityProfile: "privileged", runnerGroups }),
];

describe("ag migrate -f", () => {
  it("prints a proxied Classic tenant that ag dry-run admits, whatever the file's line ends", async () => {
    const file = join(ROOT, "examples/v1/tenant.yaml");
    const { stdout, exitCode } = await ag(["migrate", "-f", file]);
    expect(exitCode).toBe(0);
    const [labelled, proxy, template, v2, set] = parseManifests(stdout);
    expect(labelled.metadata.labels).toEqual({
      "actions-gateway.github.com/tenant": "true",
      "actions-gateway.com/tenant": "managed",
      [PROFILE]: "baseline",
    });
    expect(v2.spec.defaultProxyRef).toEqual({ name: proxy.metadata.name });
    expect(set.spec).toMatchObject({ acquisitionProtocol: "Classic", templateRef: { name: template.metadata.name } });
    expect((await ag(["dry-run", "-", "--no-project"], { input: stdout })).exitCode).toBe(0);
    const input = `\ufeff---\n${readFileSync(file, "utf8")}---\n`.replaceAll("\n", "\r\n");
    expect((await ag(["migrate", "-f", "-"], { input })).stdout).toBe(stdout);
  });

  it("collapses templates that mean the same, and no others", async () => {
    const sized = (cpu, memory, more = {}) => pod({ resources: { requests: { cpu, memory } }, ...more });
    const volume = (source) => pod({}, { volumes: [{ name: "v", ...source }] });
    const pods = {
      a: sized("500m", "1Gi"),
      b: {
        metadata: {},
        spec: { containers: [{ resources: { requests: { memory: 2 ** 30, cpu: 0.5 } }, name: "runner" }] },
      },
      c: sized("5e-1", "1024Mi", { env: [], tty: false, workingDir: "" }),
      d: sized("500m", "1G"),
      e: sized("500m", "1Gi", { securityContext: { allowPrivilegeEscalation: false } }),
      f: volume({}),
      g: volume({ emptyDir: {} }),
      h: pod({ env: [{ name: "N", value: "1000m" }] }),
      i: pod({ env: [{ name: "N", value: "1" }] }),
    };
    const groups = Object.entries(pods).map(([name, podTemplate]) => group("t", name, { podTemplate }));
    const { of } = await migrated([
      gateway("t"),
      ...groups,
      group("t", "j", { podTemplate: pods.a, workerImage: "x" }),
    ]);
    const used = of("RunnerSet").map(({ spec }) => spec.templateRef.name);
    expect(used.map((name) => used.indexOf(name))).toEqual([0, 0, 0, 3, 4, 5, 6, 7, 8, 9]);
    expect(of("RunnerTemplate")).toHaveLength(8);
    expect(of("RunnerSet")[0].spec.maxListeners).toBe(1);
  });

  it("lets a standalone group win over an inline one, and the last inline one over the first", async () => {
    const runnerGroups = [entry("a", { maxWorkers: 1 }), entry("b", { maxWorkers: 2 }), entry("b", { maxWorkers: 3 })];
    const standalone = group("t", Names.runnerGroup("acme", "a"), entry("a", { maxWorkers: 9 }));
    const { of, said } = await migrated([gateway("t", { runnerGroups }), standalone]);
    expect(of("RunnerSet").map(({ spec }) => spec.maxWorkers)).toEqual([9, 3]);
    expect(said).toMatch(/runnerGroups\[0\]: not carried: the RunnerGroup/);
    expect(said).toMatch(/runnerGroups\[1\]: not carried: entry 2/);
  });

  it("warns of a group's owners only where the GMC did not set them", async () => {
    const ownedBy = async (...kinds: string[]) => {
      const made = group("t", Names.runnerGroup("acme", "a"), entry("a"));
      const ownerReferences = kinds.map((kind) => ({ apiVersion: "v1", kind, name: "acme", uid: kind }));
      Object.assign(made.metadata, { labels: AppLabels.agc, ownerReferences });
      return (await migrated([gateway("t", { runnerGroups: [entry("a")] }), made])).said;
    };
    expect(await ownedBy("ActionsGateway", "NetworkPolicy")).not.toContain("ownerReferences");
    expect(await ownedBy("ActionsGateway", "ConfigMap")).toContain("ownerReferences");
  });

  it("gives names that fit, differ, and leave v1's children alone", async () => {
    const long = "l".repeat(60);
    const { of, exitCode } = await migrated([
      gateway("t", {}, "actions-gateway"),
      gateway("u", {}, "1.example"),
      ...[long, Names.migrated(long), "x", "rs-x"].map((name) => group("t", name)),
    ]);
    expect(exitCode).toBe(0);
    expect(names(of("ActionsGateway"))).toEqual(["actions-gateway-2", "gw-1-example"]);
    const byLabel = Object.fromEntries(of("RunnerSet").map((set) => [set.spec.runnerLabels[0], set.metadata.name]));
    expect(byLabel).toMatchObject({ [Names.migrated(long)]: Names.migrated(long), x: "x-2", "rs-x": "rs-x" });
    expect(new Set(Object.values(byLabel)).size).toBe(4);
  });

  it("keeps the name that gag-migrate gave a long inline group's set", async () => {
    const tenant = gateway("t", { runnerGroups: [entry("a")] }, "g".repeat(60));
    const [set] = (await migrated([tenant])).of("RunnerSet");
    set.metadata.name = `${"g".repeat(40)}-a-012345`;
    const { results } = await migrated([tenant, set]);
    expect(results.filter(({ kind }) => kind === "RunnerSet")).toMatchObject([
      { name: set.metadata.name, result: "unchanged" },
    ]);
  });

  it("takes the strictest profile, and shares out groups by their owner", async () => {
    const { of, said } = await migrated([
      namespace("t", { team: "x" }, { "actions-gateway.github.com/allow-profile-downgrade": "true" }),
      gateway("t", { securityProfile: "restricted" }, "b"),
      gateway("t", {}, "a"),
      group("t", "owned", {}, { labels: { "actions-gateway/owner-name": "b" } }),
      group("t", "stray", {}, { labels: { "actions-gateway/owner-name": "gone" } }),
      group("other", "orphan"),
    ]);
    expect(of("Namespace")[0].metadata).toMatchObject({
      labels: { team: "x", [PROFILE]: "restricted" },
      annotations: { "actions-gateway.com/allow-profile-downgrade": "allowed" },
    });
    const owners = of("RunnerSet").map(({ metadata, spec }) => `${metadata.name} ${spec.gatewayRef.name}`);
    expect(owners).toEqual(["stray a", "owned b"]);
    expect(said).toContain("not migrated: its namespace has no v1 ActionsGateway");
  });

  it("keeps a privileged tenant's env values in its own namespace", async () => {
    const other = dind([{ name: "TOKEN", value: "other" }]);
    const tenant = privileged(
      "t",
      entry("a", { podTemplate: dind() }),
      entry("b", { podTemplate: other }),
      entry("c", { podTemplate: dind() }),
    );
    const { of, exitCode } = await migrated(tenant);
    expect(exitCode).toBe(0);
    expect(of("Namespace")[0].metadata.labels).toMatchObject({
      [PROFILE]: "privileged",
      "actions-gateway.com/privileged-profile": "allowed",
    });
    const values = of("RunnerSet").map(({ spec: { templateRef } }) => {
      const template = of(templateRef.kind).find(({ metadata }) => metadata.name === templateRef.name);
      const { name, key } = template.spec.podTemplate.spec.containers[0].env[0].valueFrom.secretKeyRef;
      return atob(of("Secret").find(({ metadata }) => metadata.name === name).data[key]);
    });
    expect(values).toEqual(["hunter2", "other", "hunter2"]);
    expect(of("ClusterRunnerTemplate")).toHaveLength(2);

    const guessed = await migrated(privileged("t", entry("a", { podTemplate: other })));
    expect(guessed.of("ClusterRunnerTemplate")[0]).toEqual(of("ClusterRunnerTemplate")[0]);
    const published = await migrated(tenant, "--publish-env");
    expect(JSON.stringify(published.of("ClusterRunnerTemplate"))).toContain("hunter2");
    expect(published.of("Secret")).toEqual([]);
  });

  it("refuses a value that only works as a literal, and a privileged profile without its grant", async () => {
    const podTemplate = dind([{ name: "URL", value: "https://hunter2@$(HOST)" }]);
    const [, ungranted] = privileged("u");
    const { exitCode, said, objects } = await migrated([
      ...privileged("t", entry("a", { podTemplate })),
      namespace("u"),
      ungranted,
    ]);
    expect([exitCode, objects]).toEqual([1, []]);
    expect(said).toMatch(/env\[0\]: URL uses .*--publish-env/);
    expect(said).toContain("Namespace u would be refused");
    expect(said).not.toContain("hunter2");
  });

  it("moves single-label groups to scale sets on request, unless two would claim one label", async () => {
    const gitHubURL = "https://github.com/shared";
    const runnerGroups = [entry("a", { maxListeners: 4 }), entry("b", { runnerLabels: ["b", "c"] }), entry("d")];
    const { of } = await migrated(
      [gateway("t", { gitHubURL, runnerGroups }), gateway("u", { gitHubURL, runnerGroups: [entry("D")] })],
      "--scale-sets",
    );
    expect(of("RunnerSet").map(({ spec }) => [spec.acquisitionProtocol, spec.maxWorkers])).toEqual([
      ["ScaleSet", 4],
      ...Array(3).fill(["Classic", undefined]),
    ]);
  });

  it("judges by --values, and prints nothing when one object is refused", async () => {
    const priorityTiers = [{ priorityClassName: "high", threshold: 2 }];
    const cwd = scratch({
      "v1.yaml": toYamlStream([gateway("t"), group("t", "g", { priorityTiers })]),
      "values.yaml": "allowedPriorityClasses: [high]",
    });
    const refused = await ag(["migrate", "-f", "v1.yaml"], { cwd });
    expect(refused).toMatchObject({ exitCode: 1, stdout: "" });
    expect(refused.stderr).toMatch(/v1\.yaml:\d+: RunnerGroup t\/g: spec: RunnerSet t\/g would be refused.*high/);
    const admitted = await ag(["migrate", "-f", "v1.yaml", "--values", "values.yaml"], { cwd });
    expect(admitted.exitCode).toBe(0);
    expect(admitted.stdout).toContain(
      `# Also run: kubectl label namespace t actions-gateway.com/tenant=managed ${PROFILE}=baseline`,
    );
  });

  it("writes one private file for each gateway, and overwrites nobody's", async () => {
    const cwd = scratch({ "v1.yaml": toYamlStream([gateway("a-b", {}, "c"), gateway("a", {}, "b-c")]) });
    const run = (...args: string[]) => ag(["migrate", "-f", ".", "--output-dir", "out", ...args], { cwd });
    for (const scope of [["-n", "a"], ["-n", "a-b"], []]) expect((await run(...scope)).exitCode).toBe(0);
    expect(readdirSync(join(cwd, "out")).sort()).toEqual(["a-b-c.yaml", "a-b_c.yaml"]);
    expect(statSync(join(cwd, "out/a-b-c.yaml")).mode & 0o777).toBe(0o600);
    writeFiles(cwd, { "out/a-b-c.yaml": "mine: true\n" });
    expect(await run()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("out/a-b-c.yaml") });
  });

  it("reports a v2 object among the inputs that differs", async () => {
    const direct = {
      apiVersion: V2,
      kind: "EgressProxy",
      metadata: { name: "acme-egress", namespace: "t" },
      spec: { maxReplicas: 3 },
    };
    const { exitCode, results } = await migrated([gateway("t"), direct]);
    expect(exitCode).toBe(1);
    expect(results[0]).toMatchObject({ result: "differs", fields: ["spec.maxReplicas"] });
    const leaving = {
      ...direct,
      metadata: { ...direct.metadata, deletionTimestamp: "2030-01-01T00:00:00Z" },
      spec: {},
    };
    expect((await migrated([gateway("t"), leaving], "--overwrite")).results[0].result).toBe("differs");
  });

  it.each([
    [[], [], 2, "say what to migrate"],
    [["-f", "-"], [namespace("t")], 2, "no v1 ActionsGateway"],
    [["-f", "-"], [gateway("")], 2, "<stdin>:1: ActionsGateway acme names no namespace"],
    [["-f", "-"], [gateway("t"), gateway("t", { logLevel: "debug" })], 2, "is defined differently"],
    [["-f", "-", "--apply"], [gateway("t")], 2, "pass --assume-yes"],
    [["-f", "-"], [gateway("t", { runnerGroups: [{ runnerLabels: "a" }] })], 1, "runnerGroups[0].runnerLabels"],
    [["-f", "-"], [gateway("../t")], 1, "metadata.namespace"],
    [["-f", "-"], [gateway("t", { logLevl: "debug" })], 0, 'did you mean "logLevel"'],
  ])("names the fault in bad input: %j %#", async (args, objects, exitCode, message) => {
    const result = await ag(["migrate", ...args], { input: toYamlStream(objects) });
    expect(result).toMatchObject({ exitCode, stderr: expect.stringContaining(message) });
  });
});
