import { execFileSync, spawnSync } from "node:child_process";
import { basename } from "node:path";
import { type Entry, readSource, Source } from "../../codegen/manifests/index.ts";

const git = (...args: string[]): Buffer =>
  execFileSync("git", args, { maxBuffer: 1 << 30, stdio: ["ignore", "pipe", "pipe"] });

export const isRevision = (revision: string): boolean =>
  spawnSync("git", ["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{tree}`]).status === 0;

export const isShallow = (): boolean =>
  spawnSync("git", ["rev-parse", "--is-shallow-repository"], { encoding: "utf8" }).stdout?.trim() === "true";

/** The files of a revision under a path that is relative to the working directory. */
export function filesAt(revision: string, path: string): string[] {
  const listing = git("--literal-pathspecs", "ls-tree", "-r", "-z", "--name-only", "--end-of-options", revision, path);
  return listing.toString().split("\0").filter(Boolean);
}

/** The documents that these files held at a revision. */
export function* readRevision(revision: string, files: readonly string[]): Generator<Entry> {
  for (const file of files) {
    if (!/\.(?:ya?ml|json)$/i.test(file) || basename(file).startsWith("kustomization.")) continue;
    const text = new TextDecoder().decode(git("cat-file", "blob", `${revision}:./${file}`));
    yield* readSource(new Source(`${revision}:${file}`, text, true));
  }
}
