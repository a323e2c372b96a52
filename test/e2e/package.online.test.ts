import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parseManifests } from "../../codegen/manifests/index.ts";
import manifest from "../../package.json";
import { ROOT, writeFiles } from "../support/cli.ts";
import { tool } from "../testbed/tools.ts";

const NEWER_PLUS = { name: "cdk8s-plus-34", version: "2.0.54" };

describe("the package, packed and installed outside the checkout", () => {
  const cwd = mkdtempSync(join(tmpdir(), "ag-package-"));
  afterAll(() => rmSync(cwd, { recursive: true, force: true }));
  const read = (file: string) => readFileSync(join(cwd, file), "utf8");

  async function run(command: string, exitCode = 0) {
    const [name, ...args] = command.split(" ");
    const options = { cwd, reject: false, all: true, env: { COSIGN_PASSWORD: "" } } as const;
    const result = await execa(join(cwd, "node_modules/.bin", name), args, options);
    expect(result.exitCode, `${command}\n${result.all}`).toBe(exitCode);
    return result;
  }

  beforeAll(async () => {
    writeFiles(cwd, { "package.json": '{"name":"newcomer","private":true,"type":"module"}' });
    await execa({ cwd: ROOT })`npm pack --ignore-scripts --pack-destination ${cwd}`;
    const packages = [
      `./${manifest.name}-${manifest.version}.tgz`,
      `${NEWER_PLUS.name}@${NEWER_PLUS.version}`,
      ...["vitest", "typescript", "@types/node"].map((name) => `${name}@${manifest.devDependencies[name]}`),
    ];
    await execa({ cwd })`npm install --engine-strict --prefer-offline --no-audit --save-dev ${packages}`;
    await run("ag init");
    await run("ag generate");
  }, 600_000);

  it("starts a project whose types and sample test pass, and points at a mistake in it", async () => {
    await run("ag dry-run examples");
    await run("tsc");
    await run("vitest run");
    const source = read("spec/backup.ts");
    writeFiles(cwd, { "spec/backup.ts": source.replace("self.maxCopies", "self.maxCopys") });
    const { stderr } = await run("ag generate", 1).finally(() => writeFiles(cwd, { "spec/backup.ts": source }));
    expect(stderr).toMatch(/^spec\/backup\.ts:8:36: error.*maxCopys[^]*\^{8}\n +fix: .*maxCopies/);
  });

  it("migrates", async () => {
    cpSync(join(ROOT, "examples/v1"), join(cwd, "v1"), { recursive: true });
    await run("ag migrate -f v1 --output-dir v2");
    expect(parseManifests(read("v2/team-f-acme.yaml")).map(({ kind }) => kind)).toContain("RunnerSet");
    await run("ag dry-run v2");
  });

  it("imports, and finds no difference in what that generates", async () => {
    await run("ag import generated/crds generated/policies --out imported");
    await execa({ cwd: join(cwd, "imported") })`${join(cwd, "node_modules/.bin/ag")} generate`;
    expect((await run("ag diff generated imported")).stdout).toBe("No changes.");
  });

  it("proves a break", async () => {
    cpSync(join(ROOT, "examples/diff"), join(cwd, "diff"), { recursive: true });
    expect((await run("ag diff diff/old.yaml diff/new.yaml", 1)).stdout).toContain("The new one refuses it");
  });

  it("builds, signs and verifies a bundle, and notices one altered byte", async () => {
    await execa({ cwd, env: { COSIGN_PASSWORD: "" } })`${tool("cosign")} generate-key-pair`;
    await run("ag bundle build --out crds.yaml");
    await run("ag bundle sign crds.yaml --key cosign.key");
    await run("ag bundle verify crds.yaml --key cosign.pub");
    writeFiles(cwd, { "crds.yaml": read("crds.yaml").replace("maximum: 100\n", "maximum: 900\n") });
    await run("ag bundle verify crds.yaml --key cosign.pub", 1);
  });

  it("type-checks and synthesises the examples, also with a newer cdk8s-plus", async () => {
    cpSync(join(ROOT, "examples/cdk8s"), join(cwd, "apps"), { recursive: true });
    const newer = read("apps/docker-in-docker.ts").replace("cdk8s-plus-28", NEWER_PLUS.name);
    writeFiles(cwd, { "apps/newer.ts": newer, "apps/tsconfig.json": '{"extends":"../tsconfig.json","include":["."]}' });
    await run("tsc -p apps");
    await run("ag synth apps/minimal.ts --out minimal");
    expect(existsSync(join(cwd, "minimal/kustomization.yaml"))).toBe(true);
    await run("ag synth apps/docker-in-docker.ts --out dind");
    await run("ag synth apps/newer.ts --out newer");
    const template = (folder: string) =>
      parseManifests(read(`${folder}/_cluster/clusterrunnertemplate.actions-gateway.com_dind.yaml`));
    expect(template("newer")).toMatchObject(template("dind"));
  });
});
