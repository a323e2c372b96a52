import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compile } from "../../codegen/compile/index.ts";
import { scratch } from "./cli.ts";

export const IMPORTS =
  'import { cel, check, column, defineProject, kind, on, policy, rule, s, version } from "actions-gateway/spec";\n';

/** A config whose one kind, Widget, has this `spec` and these further options of its version. */
export const widgetConfig = (spec: string, versionOptions = "", projectOptions = "") =>
  `${IMPORTS}const spec = ${spec};
const widget = kind({ group: "example.com", kind: "Widget", plural: "widgets", versions: [version("v1", { spec, ${versionOptions} })] });
export default defineProject({ kinds: [widget], ${projectOptions} });
`;

/** Compiles a project in memory. Each diagnostic gains `marked`, the source text that it points at. */
export async function compileProject(files: string | Record<string, string>, emitters: string[] = []) {
  const dir = scratch(typeof files === "string" ? { "ag.config.ts": files } : files);
  const result = await compile(join(dir, "ag.config.ts"), emitters);
  const marked = ({ file, line, column, length }) =>
    readFileSync(file, "utf8")
      .replace(/^\uFEFF/, "")
      .split(/\r?\n/)
      [line - 1].slice(column - 1, column - 1 + length);
  const diagnostics = result.diagnostics.map((each) => ({
    ...each,
    marked: marked(each),
    related: each.related?.map((note) => ({ ...note, marked: marked(note) })),
  }));
  return {
    ...result,
    dir,
    diagnostics,
    text: (path: string) => result.files.find((file) => file.path === path)?.content,
  };
}
