import type { Compilation } from "../../codegen/compile/index.ts";
import { renderDiagnostic } from "../../codegen/compile/render.ts";
import type { Change } from "../../codegen/emit/output.ts";
import { styleFor } from "../../codegen/text/style.ts";
import { changeLines, count, listChanges } from "../changes.ts";
import type { Job } from "./run.ts";

export async function report(
  job: Job,
  { diagnostics, model, files }: Compilation,
  changes: Change[],
  ok: boolean,
): Promise<void> {
  if (job.output === "json") {
    console.log(JSON.stringify({ ok, diagnostics, changes: listChanges(job.root, changes) }));
    return;
  }
  for (const diagnostic of diagnostics) console.error(`${renderDiagnostic(diagnostic, styleFor(process.stderr))}\n`);
  if (!model) {
    const errors = diagnostics.filter(({ severity }) => severity === "error").length;
    console.error(`${count(errors, "error")}. Nothing was written.`);
    return;
  }
  const lines = await changeLines(job.root, changes, job.check);
  const checked = `${count(model.kinds.length, "kind")} and ${count(model.policies.length, "policy", "policies")} checked for Kubernetes ${model.kubernetesVersion}`;
  const outcome = ok
    ? `${count(files.length, "file")} up to date`
    : `${count(changes.length, "file")} out of date. Run: ag generate`;
  console.log([...lines, `${checked}; ${outcome}`].join("\n"));
}
