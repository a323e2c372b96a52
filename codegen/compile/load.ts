import { Project } from "../spec/project.ts";
import type { Bundle } from "./bundle.ts";
import type { Finding } from "./diagnostic.ts";
import { evaluate } from "./evaluate.ts";
import { buildModel, type Model } from "./model.ts";

/** Runs a bundled spec and lowers it to Kubernetes objects, unchecked. */
export function modelOf(bundle: Bundle): Model | Finding {
  const project = evaluate(bundle);
  if (!(project instanceof Project)) return project;
  try {
    return buildModel(project);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    const fix = "An option has a value of the wrong type. `npx tsc` shows which.";
    return { code: "spec-threw", severity: "error", message: error.message, fix, at: { site: project.site } };
  }
}
