import * as Args from "@oclif/core/args";
import { CONFIG_FILE } from "../../codegen/compile/config.ts";
import { defineCommand } from "../command.ts";
import config from "../init/sample/config.ts?raw";
import example from "../init/sample/examples/backup.yaml?raw";
import policy from "../init/sample/policies/production-retention.ts?raw";
import kind from "../init/sample/spec/backup.ts?raw";
import test from "../init/sample/test/backup.ts?raw";
import { scaffold } from "../init/scaffold.ts";

export default defineCommand({
  usage: "[DIR]",
  description: "Writes a kind, a policy, an example and a test of them. It never overwrites a file.",
  examples: ["ag init", "ag init my-api"],
  args: { dir: Args.string({ description: "The project's folder: the current one by default." }) },
  run({ args: { dir = "." }, flags }) {
    const created = scaffold(dir, {
      [CONFIG_FILE]: config,
      "spec/backup.ts": kind,
      "policies/production-retention.ts": policy,
      "examples/backup.yaml": example,
      "test/backup.test.ts": test,
    });
    if (flags.output === "json") {
      console.log(JSON.stringify({ created }));
      return 0;
    }
    console.log(created.map((file) => `created ${file}`).join("\n"));
    console.error(`
Next${dir === "." ? "" : `, in ${dir}`}:
  npx ag generate           compile the spec into generated/
  npx ag dry-run examples   get the API server's verdict, offline
  npx vitest run            test the rules (after: npm install --save-dev vitest)`);
    return 0;
  },
});
