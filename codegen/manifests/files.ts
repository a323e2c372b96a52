import { closeSync, fstatSync, openSync, readdirSync, readSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { LIMITS, mebibytes } from "./limits.ts";
import { Source } from "./source.ts";

/** Something in a folder that holds no manifests. */
export interface Skipped {
  type: "skipped";
  file: string;
  reason: string;
}

const STDIN = "<stdin>";

function readSome(fd: number, buffer: Buffer): number {
  for (;;) {
    try {
      return readSync(fd, buffer);
    } catch (error) {
      // The program at the other end of a pipe may have made it non-blocking.
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}

function readBytes(fd: number): Buffer {
  const { size } = fstatSync(fd);
  const chunks: Buffer[] = [];
  for (let total = 0; Math.max(size, total) <= LIMITS.fileBytes;) {
    const chunk = Buffer.allocUnsafe(size === 0 ? 65536 : Math.max(size - total, 1));
    const length = readSome(fd, chunk);
    if (length === 0) return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
    chunks.push(length === chunk.length ? chunk : Buffer.from(chunk.subarray(0, length)));
    total += length;
  }
  throw new Error(`it is larger than ${mebibytes(LIMITS.fileBytes)}`);
}

/** kubectl reads UTF-8, and UTF-16 that starts with a byte order mark. */
function decode(bytes: Buffer): string {
  return new TextDecoder({ fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)]).decode(bytes);
}

function reading<T>(file: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    const reason = (error as Error).message.replace(/^E[A-Z]+: ([^,]*),.*/s, "$1");
    throw new Error(`cannot read ${file}: ${reason}`, { cause: error });
  }
}

/** One file, or standard input for `-`. */
export function loadFile(path: string, incidental = false): Source {
  if (path === "-") return reading(STDIN, () => new Source(STDIN, decode(readBytes(0))));
  return reading(path, () => {
    const fd = openSync(path, "r");
    try {
      return new Source(path, decode(readBytes(fd)), incidental);
    } finally {
      closeSync(fd);
    }
  });
}

function* walk(folder: string, ancestors: string[]): Generator<Source | Skipped> {
  const real = realpathSync(folder);
  if (ancestors.includes(real)) return;
  const entries = reading(folder, () => readdirSync(folder, { withFileTypes: true }));
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const file = join(folder, entry.name);
    const skipped = (reason: string): Skipped => ({ type: "skipped", file, reason });
    const target = entry.isSymbolicLink() ? statSync(file, { throwIfNoEntry: false }) : entry;
    if (target?.isDirectory()) {
      if (entry.name.startsWith(".") || entry.name === "node_modules") yield skipped("a hidden or package folder");
      else yield* walk(file, [...ancestors, real]);
    } else if (/^(?:kustomization\.ya?ml|Kustomization)$/.test(entry.name)) yield skipped("a kustomization");
    else if (!/\.(?:ya?ml|json)$/i.test(entry.name) || target?.isFile() === false) yield skipped("not YAML or JSON");
    else yield loadFile(file, true);
  }
}

/** The files that these paths name, in order. A folder is read to any depth, by name. Throws if one cannot be read. */
export function* loadPaths(paths: readonly string[]): Generator<Source | Skipped> {
  for (const path of paths) {
    if (path !== "-" && reading(path, () => statSync(path)).isDirectory()) yield* walk(path, []);
    else yield loadFile(path);
  }
}
