import { readFileSync } from "node:fs";
import { createRequire, type SourceMapPayload } from "node:module";
import { dirname, relative, resolve } from "node:path";
import type * as esbuild from "esbuild";
import type { Diagnostic } from "./diagnostic.ts";

export const BUILDERS_MODULE = "actions-gateway/spec";

/** A project's TypeScript as one CommonJS script. */
export interface Bundle {
  config: string;
  code: string;
  sourceMap: SourceMapPayload;
  /** Every file that was read. The source map leaves out those that hold only data or re-exports. */
  inputs: string[];
}

/** A file imported as text gives the same output whichever line ends Git or an editor gave it. */
const textFiles: esbuild.Plugin = {
  name: "text-files",
  setup(bundler) {
    bundler.onLoad({ filter: /\.(?:txt|md|ya?ml)$/ }, ({ path }) => ({
      contents: new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n"),
      loader: "text",
    }));
  },
};

function toDiagnostic(config: string, { id, text, location, notes }: esbuild.Message): Diagnostic {
  const advice = location?.suggestion ? `Write ${location.suggestion}.` : notes[0]?.text;
  // esbuild counts bytes.
  const before = Buffer.from(location?.lineText ?? "").subarray(0, location?.column);
  return {
    code: "typescript",
    severity: "error",
    message: id === "empty-import-meta" ? "import.meta cannot be used here" : text,
    fix:
      id === "empty-import-meta"
        ? "Import the file instead: JSON files give their data, and .txt, .md and .yaml files their text."
        : text.startsWith("Could not resolve")
          ? "Correct the path, or install the package."
          : (advice ?? "Correct the TypeScript."),
    file: relative(".", resolve(dirname(config), location?.file ?? config)),
    line: location?.line ?? 1,
    column: before.toString().length + 1,
    length: location?.length || 1,
  };
}

/** Bundles a file with what it imports: by default all but the builders, which come from the running toolchain. */
export async function bundleProject(
  config: string,
  imports: Pick<esbuild.BuildOptions, "external" | "packages"> = { external: [BUILDERS_MODULE] },
): Promise<Bundle | Diagnostic[]> {
  // require() spares Node a scan of this large CommonJS file for export names.
  const { build } = createRequire(import.meta.url)("esbuild") as typeof esbuild;
  try {
    const { outputFiles, metafile } = await build({
      entryPoints: [config],
      absWorkingDir: dirname(config),
      outfile: "ag.config.cjs",
      write: false,
      metafile: true,
      bundle: true,
      platform: "node",
      format: "cjs",
      target: `node${process.versions.node}`,
      charset: "utf8",
      ...imports,
      plugins: [textFiles],
      sourcemap: "external",
      sourcesContent: false,
      logLevel: "silent",
      logOverride: { "empty-import-meta": "error", "duplicate-object-key": "error", "import-is-undefined": "error" },
    });
    const output = (ending: string): string => outputFiles.find(({ path }) => path.endsWith(ending))?.text ?? "";
    const inputs = Object.keys(metafile.inputs).map((input) =>
      resolve(dirname(config), input.replace(/\?raw$| with \{.*$/, "")),
    );
    return { config, code: output(".cjs"), inputs, sourceMap: JSON.parse(output(".map")) as SourceMapPayload };
  } catch (error) {
    const { errors } = error as Partial<esbuild.BuildFailure>;
    if (!errors) throw error;
    return errors.map((message) => toDiagnostic(config, message));
  }
}
