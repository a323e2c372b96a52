import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { findTool, TOOL_NAMES } from "../testbed/tools.ts";

// Usage: run.ts [PART OF A FILE'S NAME]... [--VITEST-FLAG=VALUE]...
const flags = process.argv.slice(2).filter((argument) => argument.startsWith("-"));
const wanted = process.argv.slice(2).filter((argument) => !argument.startsWith("-"));
const files = readdirSync(import.meta.dirname, { recursive: true, encoding: "utf8" })
  .map((name) => join("test/e2e", name))
  .filter((file) => file.endsWith(".test.ts") && (wanted.length === 0 || wanted.some((part) => file.includes(part))))
  .sort();
if (files.length === 0) throw new Error(`no file in test/e2e matches ${wanted.join(" or ")}`);

// Nothing can be downloaded from inside.
for (const name of TOOL_NAMES) findTool(name);

const failed = files.filter((file) => {
  const isolation = file.endsWith(".online.test.ts") ? [] : ["test/testbed/node/isolate.sh"];
  const vitest = ["node_modules/.bin/vitest", "run", "--project=e2e", ...flags, file];
  return spawnSync("setpriv", ["--pdeathsig=TERM", ...isolation, ...vitest], { stdio: "inherit" }).status !== 0;
});
console.log(failed.length > 0 ? `Failed: ${failed.join(", ")}` : `Passed: ${files.join(", ")}`);
process.exitCode = failed.length > 0 ? 1 : 0;
