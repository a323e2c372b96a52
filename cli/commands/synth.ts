import { existsSync } from "node:fs";
import * as Args from "@oclif/core/args";
import * as Flags from "@oclif/core/flags";
import { findConfig } from "../../codegen/compile/config.ts";
import { applyChanges } from "../../codegen/emit/output.ts";
import { printable, styleFor } from "../../codegen/text/style.ts";
import { changeLines, count, listChanges } from "../changes.ts";
import { defineCommand, repeated } from "../command.ts";
import { cachedProject } from "../dry-run/project-cache.ts";
import { readState, readValues } from "../dry-run/run.ts";
import { admit, type Remark } from "../synth/admit.ts";
import { filesOf, planFolder } from "../synth/folder.ts";

function printRemarks(label: string, remarks: readonly Remark[]): void {
  for (const { construct, object, message } of remarks) {
    console.error(`${label}: ${printable(`${object ? `${object} (${construct})` : construct}: ${message}`)}`);
  }
}

export default defineCommand({
  usage: "[APP] --out DIR",
  description:
    "Runs a cdk8s app, gives its objects the API server's verdict offline, and writes one file for each with a kustomization.yaml. Nothing is written if any is refused.",
  examples: ["ag synth --out clusters/prod", "ag synth tenants.ts --out clusters/prod --check"],
  args: {
    app: Args.string({ description: "A file that exports a cdk8s App, or calls its synth(): main.ts by default." }),
  },
  flags: {
    out: Flags.string({ required: true, helpValue: "DIR", summary: "The folder that Argo CD or Flux reads." }),
    check: Flags.boolean({ summary: "Write nothing; show what is stale, and exit 1 if anything is." }),
    state: repeated("What the cluster already holds, such as other CRDs.", "PATH"),
    values: repeated("The install's chart values, for an app without a Platform.", "FILE"),
    "release-namespace": Flags.string({
      helpValue: "NAME",
      summary: "The install's namespace, for an app without a Platform.",
    }),
    "ignore-unknown-kinds": Flags.boolean({ summary: "Write objects whose kind has no definition, unchecked." }),
    "no-project": Flags.boolean({ summary: "Do not load the nearest ag.config.ts." }),
  },
  async run({ args: { app = "main.ts" }, flags }) {
    if (!existsSync(app)) throw new Error(`there is no ${app}; name the cdk8s app to run`);
    const { synthesize } = await import("../synth/app.ts");
    const config = flags["no-project"] ? undefined : findConfig();
    const { objects, errors, warnings } = await admit(await synthesize(app), {
      state: readState(flags.state ?? []),
      values: readValues(flags.values ?? []),
      releaseNamespace: flags["release-namespace"],
      project: config ? await cachedProject(config) : undefined,
      ignoreUnknownKinds: flags["ignore-unknown-kinds"] === true,
    });
    // An empty folder would have Argo CD or Flux delete everything that it held.
    if (objects.size + errors.length === 0) throw new Error(`${app} makes no objects`);
    const check = flags.check === true;
    const changes = errors.length > 0 ? [] : planFolder(flags.out, filesOf(objects));
    if (!check) applyChanges(flags.out, changes);
    const ok = errors.length === 0 && !(check && changes.length > 0);
    if (flags.output === "json") {
      console.log(
        JSON.stringify({ ok, objects: objects.size, errors, warnings, changes: listChanges(flags.out, changes) }),
      );
      return ok ? 0 : 1;
    }
    const style = styleFor(process.stderr);
    printRemarks(style.yellow("warning"), warnings);
    printRemarks(style.red("refused"), errors);
    const outcome = ok
      ? `${flags.out} is up to date`
      : `${count(changes.length, "file")} out of date. Run ag synth without --check`;
    if (errors.length > 0) console.error(`${count(errors.length, "error")}. Nothing was written.`);
    else
      console.log(
        [
          ...(await changeLines(flags.out, changes, check)),
          `${count(objects.size, "object")} admitted; ${outcome}`,
        ].join("\n"),
      );
    return ok ? 0 : 1;
  },
});
