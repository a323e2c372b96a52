import { execFileSync } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { TOOLS_DIR } from "../tools.ts";

const CACHE = join(TOOLS_DIR, "layers");

/** Each key is a path in the image. */
export interface LayerSpec {
  /** Files and folders of this machine. Links inside a folder stay links. */
  copies?: Record<string, string>;
  texts?: Record<string, string>;
  links?: Record<string, string>;
  /** Folders that anyone may write to. */
  scratch?: string[];
  /** The user and group of every entry; root by default. */
  owner?: number;
}

export const sha256 = (content: string | Uint8Array) => createHash("sha256").update(content).digest("hex");

function pack({ copies = {}, texts = {}, links = {}, scratch = [], owner = 0 }: LayerSpec, file: string) {
  const root = fs.mkdtempSync(join(tmpdir(), "ag-layer-"));
  const place = (path: string) => {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  try {
    for (const [path, source] of Object.entries(copies)) {
      fs.cpSync(fs.realpathSync(source), place(path), { recursive: true, verbatimSymlinks: true });
    }
    for (const [path, text] of Object.entries(texts)) fs.writeFileSync(place(path), text);
    for (const [path, target] of Object.entries(links)) fs.symlinkSync(target, place(path));
    for (const path of scratch) execFileSync("mkdir", ["-m", "1777", place(path)]);
    const repeatable = ["--sort=name", "--mtime=@0", `--owner=${owner}`, `--group=${owner}`, "--numeric-owner"];
    execFileSync("tar", ["-cf", file, "-C", root, "--mode=a+rX", ...repeatable, ...fs.readdirSync(root)]);
  } finally {
    fs.rmSync(root, { recursive: true });
  }
}

/**
 * A layer as a tar file. With `into` it is packed there afresh. Otherwise it is kept beside the tools until its
 * description or a source's size or time changes, which suits pinned programs.
 */
export function buildLayer(spec: LayerSpec, into?: string) {
  const stamps = Object.values(spec.copies ?? {})
    .map((source) => fs.statSync(source))
    .map(({ size, mtimeMs }) => [size, mtimeMs]);
  const entry = join(into ?? CACHE, into ? randomUUID() : sha256(JSON.stringify([spec, stamps])));
  if (!fs.existsSync(entry)) {
    // Renaming a finished folder into place lets several runs share the cache.
    const draft = `${entry}.${randomUUID()}`;
    fs.mkdirSync(draft, { recursive: true });
    pack(spec, join(draft, "layer"));
    fs.renameSync(join(draft, "layer"), join(draft, sha256(fs.readFileSync(join(draft, "layer")))));
    try {
      fs.renameSync(draft, entry);
    } catch (error) {
      fs.rmSync(draft, { recursive: true });
      if (!fs.existsSync(entry)) throw error;
    }
  }
  const [hash] = fs.readdirSync(entry);
  return { hash, file: join(entry, hash) };
}

/** A program at `path` and the libraries it loads: the system's where they are, its own in `lib` beside its `bin`. */
export function programFiles(source: string, path: string) {
  const real = fs.realpathSync(source);
  const files = { [path]: real };
  for (const [library] of execFileSync("ldd", [real], { encoding: "utf8" }).matchAll(/\/\S+/g)) {
    const own = library.startsWith(`${dirname(real)}/../`);
    files[own ? join(dirname(path), library.slice(dirname(real).length)) : library] = library;
  }
  return files;
}
