import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { ROOT, scratch } from "../support/cli.ts";

const readme = readFileSync(join(ROOT, "README.md"), "utf8");
const firstBlock = (language) => readme.split(`\`\`\`${language}\n`)[1].split("```")[0];

it("the README's quick start works from a fresh clone, and a misspelt field gives the error that it shows", async () => {
  const dir = scratch();
  const run = execa({ all: true, reject: false, env: { npm_config_engine_strict: "true", NO_COLOR: "1" } });
  await execa`git clone --quiet ${ROOT} ${join(dir, "clone")}`;
  const started = await run({ cwd: join(dir, "clone") })`bash -e -c ${firstBlock("sh")}`;
  expect(started.exitCode, started.all).toBe(0);

  const cwd = join(dir, "my-api");
  expect(existsSync(join(cwd, "generated/crds/example.com_backups.yaml"))).toBe(true);
  const spec = join(cwd, "spec/backup.ts");
  writeFileSync(spec, readFileSync(spec, "utf8").replace("self.maxCopies", "self.maxCopys"));
  const { exitCode, stderr } = await run({ cwd })`npx --no -- ag generate`;
  expect(exitCode).toBe(1);
  expect(stderr.split("\n")).toEqual(expect.arrayContaining(firstBlock("text").trimEnd().split("\n")));
});
