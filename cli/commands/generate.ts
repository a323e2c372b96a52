import { dirname, resolve } from "node:path";
import * as Flags from "@oclif/core/flags";
import { CONFIG_FILE, findConfig } from "../../codegen/compile/config.ts";
import { EMITTER_NAMES } from "../../codegen/emit/index.ts";
import { defineCommand } from "../command.ts";
import { generate } from "../generate/run.ts";

export default defineCommand({
  description: `Compiles the project of the nearest ${CONFIG_FILE}. Nothing is written if a check fails.`,
  examples: ["ag generate", "ag generate --check", "ag generate --only crds,policies --out build"],
  flags: {
    check: Flags.boolean({ summary: "Write nothing; show what is stale, and exit 1 if anything is." }),
    watch: Flags.boolean({ summary: "Compile again whenever a file of the spec is saved." }),
    out: Flags.string({ helpValue: "DIR", summary: "Put generated/ and charts/ here, not in the project's folder." }),
    only: Flags.string({
      multiple: true,
      delimiter: ",",
      options: EMITTER_NAMES,
      helpValue: "NAME,",
      summary: `Emit only these: ${EMITTER_NAMES.join(", ")}.`,
    }),
    config: Flags.file({ exists: true, helpValue: "FILE", summary: `Use this file, not the nearest ${CONFIG_FILE}.` }),
  },
  async run({ flags }) {
    const config = flags.config === undefined ? findConfig() : resolve(flags.config);
    if (!config) throw new Error(`there is no ${CONFIG_FILE} here or above. Start a project with: ag init`);
    const job = {
      config,
      root: resolve(flags.out ?? dirname(config)),
      emitters: flags.only ?? EMITTER_NAMES,
      check: flags.check === true,
      output: flags.output,
    };
    if (flags.watch) return (await import("../generate/watch.ts")).watch(job);
    return (await generate(job)).exitCode;
  },
});
