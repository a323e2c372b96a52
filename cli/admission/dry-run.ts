import { findConfig } from "../../codegen/compile/config.ts";
import type { JsonObject } from "../../codegen/json/value.ts";
import { createJudge } from "./judge.ts";
import { projectOf } from "./project.ts";
import type { DryRunOptions, Project, Result, Scan } from "./types.ts";

/** What the API server would answer if each of these objects were applied: one result for each, in order. */
export async function dryRun(objects: Iterable<object>, options: DryRunOptions = {}): Promise<Result[]> {
  const inputs = Array.from(objects, (value) => ({ value: value as JsonObject }));
  const scan: Scan = (kinds) => inputs.filter(({ value }) => kinds.some((kind) => value.kind === kind));
  const judge = await createJudge(scan, options);
  const results: Result[] = [];
  for (const input of inputs) results.push(await judge(input));
  return results;
}

/** Compiles and checks a project: by default that of the nearest `ag.config.ts`. */
export async function loadProject(config = findConfig()): Promise<Project> {
  if (!config) throw new Error("there is no ag.config.ts in this folder or above it");
  const [compiler, { outlineOf }] = await Promise.all([
    import("../../codegen/compile/index.ts"),
    import("./project-outline.ts"),
  ]);
  const model = await compiler.loadProject(config);
  return projectOf(outlineOf(model), (index) => model.kinds[index]?.crd);
}
