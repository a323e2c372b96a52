import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { parseManifests } from "../../codegen/manifests/index.ts";
import { ag, ROOT, scratch, writeFiles } from "../support/cli.ts";
import { eventually } from "../testbed/process.ts";
import { CONTROL_PLANE, describeWith, useControlPlane } from "../testbed/suite.ts";
import { tool } from "../testbed/tools.ts";

const app = (body: string) => `import { EgressProxy, Platform, RunnerTemplate, Tenant } from "actions-gateway/cdk8s";
import { ApiObject, App } from "cdk8s";
const app = new App();
const gateway = { githubURL: "https://github.com/acme", githubApp: "app" };
${body}
app.synth();
`;
const synth = (cwd: string, ...flags: string[]) => ag(["synth", "--out", "out", ...flags], { cwd });
const read = (cwd: string, file: string) => readFileSync(join(cwd, "out", file), "utf8");
const LINUX = "a/runnerset.actions-gateway.com_linux.yaml";

describe("ag synth", () => {
  it("writes a stable file for each object, finds stale ones, and prunes only its own", async () => {
    const cwd = scratch({ "main.ts": app('new Tenant(app, "a", { gateway, runnerSets: { linux: {}, arm: {} } });') });
    expect(await synth(cwd)).toMatchObject({ exitCode: 0, stderr: "" });
    expect(readdirSync(cwd)).toEqual(["main.ts", "out"]);
    expect(parseManifests(read(cwd, LINUX))[0].spec).toEqual({ gatewayRef: { name: "a" }, runnerLabels: ["linux"] });
    expect(read(cwd, "kustomization.yaml")).toContain(`resources:\n  - _cluster/namespace_a.yaml\n`);

    const mine = { "out/a/copy.yaml": read(cwd, LINUX), "out/a/notes.md": "mine" };
    writeFiles(cwd, { ...mine, "main.ts": app('new Tenant(app, "a", { gateway, runnerSets: { arm: {} } });') });
    expect(await synth(cwd, "--check")).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining(`${LINUX}: no longer generated`),
    });
    expect((await synth(cwd)).stdout.split("\n").slice(0, -1)).toEqual([
      `removed out/${LINUX}`,
      "updated out/kustomization.yaml",
    ]);
    expect(Object.keys(mine).filter((file) => !existsSync(join(cwd, file)))).toEqual([]);
    expect((await synth(cwd, "--check")).exitCode).toBe(0);
  });

  it("will not overwrite someone's kustomization", async () => {
    const cwd = scratch({ "main.ts": app('new Tenant(app, "a");'), "out/kustomization.yaml": "resources: []\n" });
    expect(await synth(cwd)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("out/kustomization.yaml") });
  });

  it("judges objects under the app's own Platform values, and writes nothing when one is refused", async () => {
    const tiered = (classes: string[]) =>
      app(`new Platform(app, "p", { crds: false, values: { allowedPriorityClasses: ${JSON.stringify(classes)} } });
        new Tenant(app, "a", { gateway, runnerSets: { linux: { priorityTiers: [{ priorityClassName: "gold", threshold: 5 }] } } });`);
    const cwd = scratch({ "main.ts": tiered(["silver"]) });
    expect(await synth(cwd)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/refused: RunnerSet a\/linux .*gold/),
    });
    expect(existsSync(join(cwd, "out"))).toBe(false);
    writeFiles(cwd, { "main.ts": tiered(["gold"]) });
    expect((await synth(cwd)).exitCode).toBe(0);
  });

  it("reports every mistaken reference, repeat and misspelling in one run", async () => {
    const cwd = scratch({
      "main.ts": `import { Pod } from "cdk8s-plus-28";\n${app(`const other = new Tenant(app, "other");
        const a = new Tenant(app, "a", { gateway, proxy: new EgressProxy(other, "pool"), runnerSets: {
          far: { template: new RunnerTemplate(other, "t") },
          typo: { maxWorker: 3 },
          locked: { template: { pod: new Pod(other, "pod", { containers: [{ image: "x" }] }) } },
        } });
        new ApiObject(a, "again", { apiVersion: "v1", kind: "Namespace", metadata: { name: "other" } });`)}`,
    });
    const { errors } = JSON.parse((await synth(cwd, "-o", "json")).stdout);
    expect(errors.map(({ message }) => message)).toEqual([
      expect.stringContaining("other/pool is not shared with a"),
      expect.stringContaining("is in the namespace other"),
      expect.stringMatching(/^the runner writes to .* set securityContext.readOnlyRootFilesystem to false$/),
      expect.stringContaining("maxWorker"),
      expect.stringContaining("makes the same object"),
    ]);
  });

  it("shows where an app threw", async () => {
    const cwd = scratch({ "main.ts": app('new Tenant(app, "a", { runnerSets: { linux: {} } });') });
    expect(await synth(cwd)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(/main\.ts:5:1: .*needs a gateway/),
    });
  });
});

describeWith([...CONTROL_PLANE, "kustomize"], "the examples' output", () => {
  const cluster = useControlPlane();

  it("builds with kustomize, and applies to a real API server", async () => {
    const applied = new Map();
    for (const example of ["minimal", "shared-proxy", "docker-in-docker", "several-gateways"]) {
      const cwd = scratch();
      expect(await synth(cwd, join(ROOT, "examples/cdk8s", `${example}.ts`)), example).toMatchObject({
        exitCode: 0,
        stderr: "",
      });
      const objects = parseManifests(
        (await execa(tool("kustomize"), ["build", "out"], { cwd, maxBuffer: 1 << 28 })).stdout,
      );
      const changed = objects.filter((object) => !applied.has(JSON.stringify(object)));
      for (const object of changed) applied.set(JSON.stringify(object), object);
      // As Argo CD and Flux do, try again what was refused by a policy that this same sync changes.
      const refused = [];
      for (const object of changed) await cluster.api.apply(object).catch(() => refused.push(object));
      await eventually(() => cluster.api.apply(...refused));
    }
    const kinds = [...applied.values()].map(({ kind }) => kind);
    expect(kinds).not.toContain("Pod");
    expect(kinds.filter((kind) => kind === "CustomResourceDefinition")).toHaveLength(7);
    const { body } = await cluster.api.send("GET", "/apis/actions-gateway.com/v2beta1/clusterrunnertemplates/dind");
    expect(body.spec.podTemplate.spec.initContainers[0]).toMatchObject({
      restartPolicy: "Always",
      securityContext: { privileged: true },
    });
  });
});
