import type { JsonObject } from "../../codegen/json/value.ts";
import { describeError, describeObject } from "../admission/describe.ts";
import { dryRun } from "../admission/dry-run.ts";
import { identityOf, inNamespace } from "../admission/identity.ts";
import type { DryRunOptions } from "../admission/types.ts";
import type { Synthesized } from "./app.ts";
import { pathOf } from "./folder.ts";

export interface Remark {
  construct: string;
  object?: string;
  message: string;
}

export interface Admitted {
  /** By the path of their file. */
  objects: Map<string, JsonObject>;
  errors: Remark[];
  warnings: Remark[];
}

/** Gives an app's objects the API server's verdict, under the policies that its own Platform installs. */
export async function admit({ objects, faults, platform }: Synthesized, options: DryRunOptions): Promise<Admitted> {
  if (platform && (options.values ?? options.releaseNamespace)) {
    throw new Error("--values and --release-namespace are for an app without a Platform; this one has its own");
  }
  const install = platform && { values: platform.values, releaseNamespace: platform.releaseNamespace };
  const results = await dryRun(
    objects.map(({ value }) => value),
    { ...options, ...install },
  );
  const admitted: Admitted = { objects: new Map(), errors: [...faults], warnings: [] };
  const makers = new Map<string, string>();
  for (const [i, { construct, value: given }] of objects.entries()) {
    const result = results[i];
    if (!result) continue;
    // cdk8s puts a chart's namespace on cluster-scoped objects too.
    const isStray = result.object !== undefined && identityOf(result.object).namespace === "";
    const value = isStray ? inNamespace(given, "") : given;
    const identity = identityOf(value);
    const remark = (message: string): Remark => ({ construct, object: describeObject(identity), message });
    admitted.errors.push(...result.errors.map((error) => remark(describeError(error))));
    admitted.warnings.push(...result.warnings.map(({ message }) => remark(message)));
    const path = pathOf(identity);
    if (makers.has(path)) admitted.errors.push(remark(`${makers.get(path)} makes the same object`));
    makers.set(path, construct);
    admitted.objects.set(path, value);
  }
  return admitted;
}
