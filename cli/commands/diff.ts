import * as Args from "@oclif/core/args";
import { stringifyJson } from "../../codegen/json/index.ts";
import { styleFor } from "../../codegen/text/style.ts";
import { clusterFlags } from "../cluster.ts";
import { defineCommand, repeated } from "../command.ts";
import { renderReport } from "../diff/report.ts";
import { compare } from "../diff/run.ts";
import { currentProject, readSides } from "../diff/sources.ts";

const { namespace: _, ...connectionFlags } = clusterFlags;

export default defineCommand({
  usage: "OLD [NEW]",
  description:
    "Each side is a file, a folder, - for standard input, a git REVISION or REVISION:PATH, or cluster or cluster:CONTEXT. Exits 1 on a breaking change, and on a tightening that cannot be shown safe.",
  examples: ["ag diff main", "ag diff cluster generated --objects live.yaml", "ag diff v1.2.0:config/crd config/crd"],
  args: {
    old: Args.string({ required: true, description: "The API as it is." }),
    new: Args.string({ description: "The API as it would be: the current project by default." }),
  },
  flags: {
    objects: repeated("Replay these objects, and list those that are newly refused or pruned.", "PATH"),
    ...connectionFlags,
  },
  async run({ args, flags }) {
    const report = await compare(...(await readSides(args.old, args.new ?? currentProject(), flags)), flags.objects);
    console.log(flags.output === "json" ? stringifyJson(report) : renderReport(report, styleFor(process.stdout)));
    return report.ok ? 0 : 1;
  },
});
