import { createRequire } from "node:module";
import { resolve } from "node:path";
import { ApiObject, App } from "cdk8s";
import type { IConstruct } from "constructs";
import * as constructs from "../../charts/cdk8s/index.ts";
import { bundleProject } from "../../codegen/compile/bundle.ts";
import type { Diagnostic } from "../../codegen/compile/diagnostic.ts";
import { renderDiagnostic } from "../../codegen/compile/render.ts";
import { runBundle, thrownBy } from "../../codegen/compile/script.ts";
import { locate } from "../../codegen/compile/sources.ts";
import type { JsonObject } from "../../codegen/json/value.ts";
import * as types from "../../generated/index.ts";

export interface Synthesized {
  /** Each with the path of the construct that made it. */
  objects: { construct: string; value: JsonObject }[];
  /** What the constructs themselves object to. */
  faults: { construct: string; message: string }[];
  platform: constructs.Platform | undefined;
}

const OURS = new Map<string, unknown>([
  ["actions-gateway/cdk8s", constructs],
  ["actions-gateway/types", types],
]);

const failure = (diagnostics: Diagnostic[]): Error =>
  new Error(`the app did not run\n\n${diagnostics.map((each) => renderDiagnostic(each)).join("\n\n")}`);

/** Runs an app, and gives the `App` that it exports or calls `synth()` on. That call writes nothing. */
async function loadApp(file: string): Promise<IConstruct> {
  const bundle = await bundleProject(resolve(file), { packages: "external", external: [...OURS.keys()] });
  if (Array.isArray(bundle)) throw failure(bundle);
  const apps = new Set<IConstruct>();
  const intercept = ({ prototype }: typeof App): void => {
    prototype.synth = function (this: App) {
      apps.add(this);
    };
  };
  function provide(id: string, require: (id: string) => unknown): unknown {
    if (OURS.has(id)) return OURS.get(id);
    let module: unknown;
    try {
      module = require(id);
    } catch (error) {
      // A package manager need not let the app see our own dependencies.
      if (
        (error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND" ||
        !/^(?:cdk8s|cdk8s-plus-28|constructs)$/.test(id)
      )
        throw error;
      module = createRequire(import.meta.url)(id);
    }
    if (id === "cdk8s") intercept((module as { App: typeof App }).App);
    return module;
  }
  intercept(App);
  try {
    const exported = runBundle(bundle, provide);
    if (typeof exported === "object" && exported !== null && "node" in exported) apps.add(exported as IConstruct);
  } catch (thrown) {
    const { error, message } = thrownBy(thrown);
    const fix = "The app threw this while it ran. `npx tsc` may show why.";
    throw failure(locate(bundle, [{ code: "app-threw", severity: "error", message, fix, at: { site: error } }]));
  }
  const [app, another] = apps;
  if (!app || another) throw new Error(`${file} must export one cdk8s App by default, or call synth() on one`);
  return app;
}

/** An app's objects, in one pass over it: a chart's own `toJson` would walk the whole app again for each chart. */
export async function synthesize(file: string): Promise<Synthesized> {
  const all = (await loadApp(file)).node.findAll();
  const [platform, another] = all.filter((each) => constructs.Platform.isPlatform(each));
  if (another) throw new Error(`an app can have one Platform, and ${another.node.path} is a second`);
  const faults = all.flatMap(({ node }) => node.validate().map((message) => ({ construct: node.path, message })));
  const objects: Synthesized["objects"] = [];
  for (const each of all) {
    if (!(each instanceof ApiObject)) continue;
    try {
      objects.push({ construct: each.node.path, value: each.toJson() as JsonObject });
    } catch (error) {
      faults.push({
        construct: each.node.path,
        message: (error as Error).message.replace(/^(?:Failed serializing .*?: Error: )+/, ""),
      });
    }
  }
  return { objects, faults, platform };
}
