import { join, relative } from "node:path";
import type { Change } from "../codegen/emit/output.ts";
import { printable, type Style, styleFor } from "../codegen/text/style.ts";

const SHOWN_LINES = 12;

export const count = (n: number, one: string, many = `${one}s`): string => `${n} ${n === 1 ? one : many}`;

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

const shownPath = (root: string, { path }: Change): string => relative(".", join(root, path));

export const listChanges = (root: string, changes: readonly Change[]): { file: string; state: Change["state"] }[] =>
  changes.map((change) => ({ file: shownPath(root, change), state: change.state }));

/** What was done to the files under `root`, or with `check`, how they are stale. */
export async function changeLines(root: string, changes: readonly Change[], check: boolean): Promise<string[]> {
  const lines: string[] = [];
  for (const change of changes) {
    const file = shownPath(root, change);
    lines.push(check ? `${file}: ${STALE[change.state]}` : `${DONE[change.state]} ${file}`);
    if (!check || change.state !== "changed") continue;
    const shown = await excerpt(change.current, change.content, styleFor(process.stdout));
    lines.push(...shown.map((line) => `    ${line}`));
  }
  return lines;
}
