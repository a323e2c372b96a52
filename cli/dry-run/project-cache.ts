import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringifyJson } from "../../codegen/json/stringify.ts";
import { parseYaml } from "../../codegen/manifests/read.ts";
import { type ProjectOutline, projectOf } from "../admission/project.ts";
import type { Project } from "../admission/types.ts";

// Compiling a project takes several times as long as a small dry run, so the result is kept in node_modules/.cache:
// one line that describes the project and the files it came from, then one line for each CRD.

interface Header {
  config: string;
  stamps: [file: string, stamp: string][];
  outline: ProjectOutline;
}

/** A spec that reaches outside its own files can give another result from the same files. */
const IMPURE = /\bprocess\s*[.[]|\bDate\s*[.(]|\bMath\.random\b|\brequire\((?!"actions-gateway\/spec"\))/;
/** The unlikely integer that `JSON.parse` would round. */
const LONG_INTEGER = /[:,[]-?\d{16,19}[,\]}]/;

const TOOLCHAIN = fileURLToPath(import.meta.url);

function stampOf(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

function parseLine(line: string): unknown {
  return LONG_INTEGER.test(line) ? parseYaml(line) : JSON.parse(line);
}

function readCache(file: string, config: string): Project | undefined {
  try {
    const bytes = readFileSync(file);
    const ends = [0];
    for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) ends.push(at);
    const line = (index: number) => parseLine(bytes.toString("utf8", ends[index], ends[index + 1]));
    const header = line(0) as Header;
    const fresh =
      header.config === config &&
      header.stamps[0]?.[0] === TOOLCHAIN &&
      header.stamps.every(([input, stamp]) => stampOf(input) === stamp);
    return fresh && ends.length === header.outline.kinds.length + 2
      ? projectOf(header.outline, (index) => line(index + 1))
      : undefined;
  } catch {
    return undefined;
  }
}

function writeCache(file: string, lines: string[]): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(`${file}.${process.pid}`, `${lines.join("\n")}\n`);
    renameSync(`${file}.${process.pid}`, file);
  } catch {
    // A checkout that cannot be written to is only slower.
  }
}

/** The project of this `ag.config.ts`, compiled again only when one of its files or the toolchain has changed. */
export async function cachedProject(config: string): Promise<Project> {
  const modules = join(dirname(config), "node_modules");
  const file = join(modules, ".cache/actions-gateway/project.jsonl");
  const cached = readCache(file, config);
  if (cached) return cached;

  const started = Date.now();
  const [{ loadProject }, { outlineOf }, { crdCompactor }] = await Promise.all([
    import("../../codegen/compile/index.ts"),
    import("../admission/project-outline.ts"),
    import("../../codegen/emit/definitions.ts"),
  ]);
  const model = await loadProject(config, { check: false });
  const { bundle } = model;
  const outline = outlineOf(model);
  // A file saved while the compiler ran may or may not be in its result.
  const settled = () =>
    bundle.inputs.every((input) => (statSync(input, { throwIfNoEntry: false })?.ctimeMs ?? started) < started);
  if (existsSync(modules) && !IMPURE.test(bundle.code) && settled()) {
    const header: Header = {
      config,
      stamps: [TOOLCHAIN, ...bundle.inputs].map((input) => [input, stampOf(input)]),
      outline,
    };
    const compact = crdCompactor();
    writeCache(file, [stringifyJson(header), ...model.kinds.map(({ crd }) => compact(crd))]);
  }
  return projectOf(outline, (index) => model.kinds[index]?.crd);
}
