import { resolve } from "node:path";
import type { GeneratedFile } from "../emit/emitter.ts";
import { type Bundle, bundleProject } from "./bundle.ts";
import { type Diagnostic, hasErrors } from "./diagnostic.ts";
import type { Model } from "./model.ts";

export type { Model };

export interface Compilation {
  diagnostics: Diagnostic[];
  /** Left out when there are errors. */
  model?: Model;
  files: GeneratedFile[];
  bundle?: Bundle;
}

/** Loads a project, checks it, and runs these emitters in memory. It writes nothing. */
export async function compile(
  config: string,
  emitters: readonly string[],
  { check = true } = {},
): Promise<Compilation> {
  // The bundler is another process, so it works while this one loads the rest of the compiler.
  const [bundle, { modelOf }, { locate }, checks, emit] = await Promise.all([
    bundleProject(resolve(config)),
    import("./load.ts"),
    import("./sources.ts"),
    check ? import("./check.ts") : undefined,
    import("../emit/index.ts").then(({ loadEmitters }) => loadEmitters(emitters)),
  ]);
  if (Array.isArray(bundle)) return { diagnostics: bundle, files: [] };
  const model = modelOf(bundle);
  if (!("project" in model)) return { diagnostics: locate(bundle, [model]), files: [], bundle };
  const findings = checks?.checkModel(model) ?? [];
  const { files, findings: more } = hasErrors(findings) ? { files: [], findings: [] } : await emit(model);
  const diagnostics = locate(bundle, [...findings, ...more]);
  return hasErrors(diagnostics) ? { diagnostics, files: [], bundle } : { diagnostics, model, files, bundle };
}

/** A project's definitions, for commands that use them rather than build them. Throws its errors, rendered. */
export async function loadProject(config: string, options?: { check?: boolean }): Promise<Model & { bundle: Bundle }> {
  const { model, bundle, diagnostics } = await compile(config, [], options);
  if (model && bundle) return { ...model, bundle };
  const { renderDiagnostic } = await import("./render.ts");
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  throw new Error(`the project does not compile\n\n${errors.map((each) => renderDiagnostic(each)).join("\n\n")}`);
}
