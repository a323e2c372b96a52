import { existsSync, mkdtempSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "./cli.ts";

/** Fills or updates a folder as the kubelet does a Secret's volume: by swapping the `..data` link. */
export function project(dir: string, files: Record<string, string>) {
  const version = mkdtempSync(join(dir, "..version-"));
  writeFiles(version, files);
  symlinkSync(version, join(dir, "..data_tmp"));
  renameSync(join(dir, "..data_tmp"), join(dir, "..data"));
  for (const name of Object.keys(files)) {
    if (!existsSync(join(dir, name))) symlinkSync(join("..data", name), join(dir, name));
  }
}
