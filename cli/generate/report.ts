import { join, relative } from "node:path";
import type { Compilation } from "../../codegen/compile/index.ts";
import { renderDiagnostic } from "../../codegen/compile/render.ts";
import type { Change } from "../../codegen/emit/output.ts";
import { printable, type Style, styleFor } from "../../codegen/text/style.ts";
import type { Job } from "./run.ts";

const SHOWN_LINES = 12;

const count = (n: number, one: string, many = `${one}s`): string => `${n} ${n === 1 ? one : many}`;

/** The first lines of the difference between a file and what it should be. */
async function excerpt(current: string, wanted: string, style: Style): Promise<string[]> {
  const { structuredPatch } = await import("diff");
  const patch = structuredPatch("", "", current, wanted, "", "", { context: 1, maxEditLength: 500 });
  if (!patch) return ["(too many changes to show)"];
  const lines = patch.hunks.flatMap((hunk) => [`@@ line ${hunk.oldStart}`, ...hunk.lines]);
  const paint = { "-": style.red, "+": style.green } as Record<string, Style["red"]>;
  const shown = lines
    .slice(0, SHOWN_LINES)
    .map((line) => (paint[line.charAt(0)] ?? style.dim)(printable(line.slice(0, 160))));
  return lines.length > SHOWN_LINES
    ? [...shown, style.dim(`… ${count(lines.length - SHOWN_LINES, "more line")}`)]
    : shown;
}

const DONE = { missing: "created", changed: "updated", obsolete: "removed", foreign: "" };
const STALE = { missing: "missing", changed: "stale", obsolete: "no longer generated", foreign: "not written by ag" };

export async function report(
  job: Job,
  { diagnostics, model, files }: Compilation,
  changes: Change[],
  ok: boolean,
): Promise<void> {
  const shownPath = ({ path }: Change): string => relative(".", join(job.root, path));
  if (job.output === "json") {
    const listed = changes.map((change) => ({ file: shownPath(change), state: change.state }));
    console.log(JSON.stringify({ ok, diagnostics, changes: listed }));
    return;
  }
  for (const diagnostic of diagnostics) console.error(`${renderDiagnostic(diagnostic, styleFor(process.stderr))}\n`);
  if (!model) {
    const errors = diagnostics.filter(({ severity }) => severity === "error").length;
    console.error(`${count(errors, "error")}. Nothing was written.`);
    return;
  }
  const lines: string[] = [];
  for (const change of changes) {
    lines.push(
      job.check ? `${shownPath(change)}: ${STALE[change.state]}` : `${DONE[change.state]} ${shownPath(change)}`,
    );
    if (!job.check || change.state !== "changed") continue;
    lines.push(
      ...(await excerpt(change.current, change.content, styleFor(process.stdout))).map((line) => `    ${line}`),
    );
  }
  const checked = `${count(model.kinds.length, "kind")} and ${count(model.policies.length, "policy", "policies")} checked for Kubernetes ${model.kubernetesVersion}`;
  const outcome = ok
    ? `${count(files.length, "file")} up to date`
    : `${count(changes.length, "file")} out of date. Run: ag generate`;
  console.log([...lines, `${checked}; ${outcome}`].join("\n"));
}
