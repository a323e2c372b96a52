import { createRequire } from "node:module";
import { dirname } from "node:path";
import { compileFunction } from "node:vm";
import * as builders from "../spec/index.ts";
import { choices } from "../spec/options.ts";
import { SpecError } from "../spec/origin.ts";
import { Project } from "../spec/project.ts";
import { BUILDERS_MODULE, type Bundle } from "./bundle.ts";
import type { Finding } from "./diagnostic.ts";

/** The file name that a spec's own frames have in a stack. */
export const SCRIPT_NAME = "ag:spec";

const known = Object.keys(builders);

const strictBuilders = new Proxy<Record<PropertyKey, unknown>>(
  { ...builders },
  {
    get(target, name) {
      if (typeof name === "symbol" || name in target || name === "__esModule") return target[name];
      throw new SpecError(`${BUILDERS_MODULE} has no export "${name}"`, choices(name, known));
    },
  },
);

/** Runs a bundled spec and gives the project that it exports. */
export function evaluate(bundle: Bundle): Project | Finding {
  const module: { exports: { default?: unknown } } = { exports: {} };
  const nodeRequire = createRequire(bundle.config);
  const require = (id: string): unknown => (id === BUILDERS_MODULE ? strictBuilders : nodeRequire(id));
  try {
    const run = compileFunction(bundle.code, ["module", "exports", "require", "__dirname"], { filename: SCRIPT_NAME });
    Reflect.apply(run, undefined, [module, module.exports, require, dirname(bundle.config)]);
    if (module.exports.default instanceof Project) return module.exports.default;
    throw new SpecError("the config does not export a project", "End it with: export default defineProject({ … });");
  } catch (thrown) {
    const error = thrown instanceof Error ? thrown : new Error(String(thrown));
    return {
      code: error instanceof SpecError ? "builder" : "spec-threw",
      severity: "error",
      // The bundler reaches the builders through a name that the author never wrote.
      message: error.message.replace(/\(0 ?, import_\w+\.(\w+)\)|\bimport_\w+\./g, "$1"),
      fix: error instanceof SpecError ? error.fix : "The spec threw this while it ran. `npx tsc` may show why.",
      at: { site: error },
    };
  }
}
