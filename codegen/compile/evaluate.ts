import * as builders from "../spec/index.ts";
import { choices } from "../spec/options.ts";
import { SpecError } from "../spec/origin.ts";
import { Project } from "../spec/project.ts";
import { BUILDERS_MODULE, type Bundle } from "./bundle.ts";
import type { Finding } from "./diagnostic.ts";
import { missingMethodAdvice } from "./methods.ts";
import { runBundle, thrownBy } from "./script.ts";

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
  try {
    const project = runBundle(bundle, (id, require) => (id === BUILDERS_MODULE ? strictBuilders : require(id)));
    if (project instanceof Project) return project;
    throw new SpecError("the config does not export a project", "End it with: export default defineProject({ … });");
  } catch (thrown) {
    const { error, message } = thrownBy(thrown);
    return {
      code: error instanceof SpecError ? "builder" : "spec-threw",
      severity: "error",
      message,
      fix:
        error instanceof SpecError
          ? error.fix
          : (missingMethodAdvice(message) ?? "The spec threw this while it ran. `npx tsc` may show why."),
      at: { site: error },
    };
  }
}
