import type { Resource } from "../../codegen/admission/types.ts";
import type { JsonObject } from "../../codegen/json/value.ts";
import { Catalog } from "./catalog.ts";
import { installDefinitions } from "./definitions.ts";
import { gatewayAdvisor } from "./gateway-advice.ts";
import { installedApi } from "./installed.ts";
import { referenceAdvisor } from "./references.ts";
import { isReview } from "./review.ts";
import { surroundingsOf } from "./surroundings.ts";
import type { Advice, DryRunOptions, Input, Result, Scan } from "./types.ts";
import { Writer } from "./writes.ts";

export type Judge = (input: Input) => Promise<Result>;

/**
 * Judges inputs one at a time, each against the state and the definitions among all the inputs, which `scan` finds.
 * Any other input affects only the warnings about references.
 */
export async function createJudge(scan: Scan, options: DryRunOptions): Promise<Judge> {
  const state = [...(options.state ?? [])] as JsonObject[];
  const catalog = new Catalog(installedApi(options));
  const writer = new Writer(catalog, options);
  await writer.hold(state);
  const definitions = await installDefinitions(catalog, writer, scan);

  const surroundings = surroundingsOf(state, scan, options.namespace || "default");
  const advisors = [referenceAdvisor(catalog, surroundings), gatewayAdvisor(surroundings)];
  const advice = new Map<Resource, Advice[]>();
  function adviceFor(resource: Resource): Advice[] {
    const found = advice.get(resource) ?? advisors.flatMap((advisor) => advisor(resource));
    advice.set(resource, found);
    return found;
  }

  return async (input) => {
    if (isReview(input.value)) return writer.review(input);
    const prepared = writer.prepare(input);
    const write = prepared instanceof Promise ? await prepared : prepared;
    const result = definitions.get(input.value) ?? (await writer.send(write));
    if (!result.object || !write.resource) return result;
    for (const advise of adviceFor(write.resource))
      for (const warning of await advise(result.object, result.namespace)) result.warnings.push(warning);
    return result;
  };
}
