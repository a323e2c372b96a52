import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { writeFiles } from "./files.ts";

export const ROOT = join(import.meta.dirname, "../..");

/** Runs the built CLI. Resolves for every exit code. */
export function ag(
  args: string[],
  options: { cwd?: string; input?: string | Uint8Array; env?: NodeJS.ProcessEnv } = {},
) {
  return execa(process.execPath, [join(ROOT, "dist/ag.js"), ...args], {
    reject: false,
    maxBuffer: 1 << 30,
    input: "",
    ...options,
  });
}

export { writeFiles };

/** A folder that holds these files until the current test ends. */
export function scratch(files: Record<string, string | Uint8Array> = {}) {
  const dir = mkdtempSync(join(tmpdir(), "ag-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  writeFiles(dir, files);
  return dir;
}
