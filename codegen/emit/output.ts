import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import type { GeneratedFile } from "./emitter.ts";
import { emitterOf, HEADER_BYTES } from "./header.ts";

/** How a file on disk differs from what the spec gives. */
export type Change =
  | { path: string; state: "missing"; content: string }
  | { path: string; state: "changed"; content: string; current: string }
  | { path: string; state: "obsolete" }
  /** A file that `ag` did not write stands where it would write one. */
  | { path: string; state: "foreign" };

/** As much of a file as its header may be in. */
export function startOf(file: string): string {
  const buffer = Buffer.alloc(HEADER_BYTES);
  const descriptor = openSync(file, "r");
  try {
    return buffer.toString("utf8", 0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
}

function* filesUnder(root: string, folder: string): Generator<string> {
  if (!existsSync(join(root, folder))) return;
  for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
    if (entry.isDirectory()) yield* filesUnder(root, `${folder}/${entry.name}`);
    else if (entry.isFile()) yield `${folder}/${entry.name}`;
  }
}

/** `generated` and the charts that `ag` wrote. A generated file that was copied anywhere else is its copier's. */
function outputFolders(root: string): string[] {
  const charts = existsSync(join(root, "charts")) ? readdirSync(join(root, "charts")) : [];
  const ours = (chart: string): boolean => existsSync(chart) && emitterOf(startOf(chart)) !== undefined;
  return ["generated", ...charts.map((name) => `charts/${name}`).filter((dir) => ours(join(root, dir, "Chart.yaml")))];
}

/** `hasHeader` says whether a file that starts so is ours to overwrite. */
export function compareFile(
  root: string,
  { path, content }: GeneratedFile,
  hasHeader: (start: string, path: string) => boolean,
): Change | undefined {
  if (!existsSync(join(root, path))) return { path, state: "missing", content };
  const bytes = readFileSync(join(root, path));
  if (bytes.equals(Buffer.from(content))) return undefined;
  // Git may have checked the file out with CRLF line ends.
  const current = new TextDecoder().decode(bytes).replaceAll("\r\n", "\n");
  if (current === content) return undefined;
  const isOurs = current.trim() === "" || hasHeader(current.slice(0, HEADER_BYTES), path);
  return isOurs ? { path, state: "changed", content, current } : { path, state: "foreign" };
}

/** What writing these emitters' files under `root` would change. */
export function planChanges(root: string, files: readonly GeneratedFile[], emitters: readonly string[]): Change[] {
  const wanted = new Set(files.map(({ path }) => path));
  const obsolete = outputFolders(root)
    .flatMap((folder) => [...filesUnder(root, folder)])
    .filter((path) => !wanted.has(path) && emitters.includes(emitterOf(startOf(join(root, path))) ?? ""));
  return [
    ...obsolete.map((path): Change => ({ path, state: "obsolete" })),
    ...files.flatMap((file) => compareFile(root, file, (start) => emitterOf(start) !== undefined) ?? []),
  ];
}

function remove(root: string, path: string): void {
  rmSync(join(root, path));
  for (let dir = dirname(path); dir !== "." && readdirSync(join(root, dir)).length === 0; dir = dirname(dir)) {
    rmdirSync(join(root, dir));
  }
}

/** Makes all the changes, or none when a file of someone else's is in the way. */
export function applyChanges(root: string, changes: readonly Change[], mode?: number): void {
  const foreign = changes.filter(({ state }) => state === "foreign").map(({ path }) => relative(".", join(root, path)));
  if (foreign.length > 0) {
    throw new Error(
      `nothing was written, because ag would overwrite files that it did not generate. Move or delete them:\n  ${foreign.join("\n  ")}`,
    );
  }
  for (const change of changes) {
    if (!("content" in change)) {
      remove(root, change.path);
      continue;
    }
    const file = join(root, change.path);
    mkdirSync(dirname(file), { recursive: true });
    // A reader, or a run that is cut short, never sees half a file.
    const partial = `${file}.${process.pid}.tmp`;
    writeFileSync(partial, change.content, { mode });
    renameSync(partial, file);
  }
}
