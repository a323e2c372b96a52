import { createRequire } from "node:module";
import { dirname } from "node:path";
import { compileFunction } from "node:vm";
import type { Bundle } from "./bundle.ts";

/** The file name that a bundle's own frames have in a stack. */
export const SCRIPT_NAME = "ag:spec";

/** Runs a bundle and gives its default export. `provide` may stand in for a module, or load it as usual. */
export function runBundle(bundle: Bundle, provide: (id: string, require: (id: string) => unknown) => unknown): unknown {
  const module: { exports: { default?: unknown } } = { exports: {} };
  const nodeRequire = createRequire(bundle.config);
  const run = compileFunction(bundle.code, ["module", "exports", "require", "__dirname"], { filename: SCRIPT_NAME });
  Reflect.apply(run, undefined, [
    module,
    module.exports,
    (id: string) => provide(id, nodeRequire),
    dirname(bundle.config),
  ]);
  return module.exports.default;
}

/** What a bundle threw, without the names that the bundler made up and the author never wrote. */
export function thrownBy(thrown: unknown): { error: Error; message: string } {
  const error = thrown instanceof Error ? thrown : new Error(String(thrown));
  return { error, message: error.message.replace(/\(0 ?, import_\w+\.(\w+)\)|\bimport_\w+\./g, "$1") };
}
