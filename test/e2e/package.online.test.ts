import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import manifest from "../../package.json";
import { ROOT, scratch } from "../support/cli.ts";

async function install(...packages: string[]) {
  const cwd = scratch({ "package.json": '{"name":"newcomer","private":true,"type":"module"}' });
  const run = execa({ cwd, reject: false, all: true });
  const { exitCode, all } = await run`npm install --engine-strict --prefer-offline --save-dev ${packages}`;
  expect(exitCode, all).toBe(0);
  const succeed = async (...command: string[]) => {
    const result = await run`npx --no -- ${command}`;
    expect(result.exitCode, result.all).toBe(0);
    return result.stdout;
  };
  return { cwd, run, succeed };
}

async function startProject({ cwd, run, succeed }: Awaited<ReturnType<typeof install>>) {
  await succeed("ag", "init");
  await succeed("ag", "generate");
  expect(existsSync(join(cwd, "generated/crds/example.com_backups.yaml"))).toBe(true);
  await succeed("ag", "dry-run", "examples");

  const file = join(cwd, "spec/backup.ts");
  const source = readFileSync(file, "utf8");
  writeFileSync(file, source.replace("self.maxCopies", "self.maxCopys"));
  const { exitCode, stderr } = await run`npx --no -- ag generate`;
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/^spec\/backup\.ts:8:36: error.*maxCopys[^]*\^{8}\n +fix: .*maxCopies/);
  writeFileSync(file, source);
}

describe("the package, installed outside the checkout", () => {
  it("works from npm pack, with its types and its sample test", async () => {
    const dir = scratch();
    await execa({ cwd: ROOT })`npm pack --ignore-scripts --pack-destination ${dir}`;
    const tools = ["vitest", "typescript", "@types/node"].map((name) => `${name}@${manifest.devDependencies[name]}`);
    const project = await install(join(dir, `${manifest.name}-${manifest.version}.tgz`), ...tools);
    await startProject(project);
    await project.succeed("tsc");
    await project.succeed("vitest", "run");
  });

  it("works from a git URL", async () => {
    await startProject(await install(`git+${pathToFileURL(ROOT).href}`));
  });
});
