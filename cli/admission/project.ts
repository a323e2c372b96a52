import type { Conversion } from "../../codegen/admission/types.ts";
import { type Inputs, type Program, renderProgram } from "../../codegen/chart/portable/render.ts";
import { convertWith, type Routes } from "../../codegen/conversion/steps.ts";
import type { JsonObject } from "../../codegen/json/value.ts";
import type { Project } from "./types.ts";

/** A compiled project as plain data, without its CRDs. */
export interface ProjectOutline {
  kinds: { group: string; kind: string; plural: string; routes: Routes }[];
  /** The policies and bindings that do not depend on `--values`. */
  policies: object[];
  chart?: { inputs: Inputs; program: Program };
}

/** `crdAt` gives the CRD of the kind at an index. */
export function projectOf({ kinds, policies, chart }: ProjectOutline, crdAt: (index: number) => unknown): Project {
  const conversions = kinds
    .filter(({ routes }) => Object.keys(routes).length > 0)
    .map(({ group, plural, routes }): [string, Conversion] => [
      `${plural}.${group}`,
      (object, apiVersion) => convertWith(routes, object, apiVersion) as JsonObject,
    ]);
  return {
    crds: kinds.map(({ group, kind, plural }, index) => ({ group, kind, plural, load: () => crdAt(index) })),
    conversions: Object.fromEntries(conversions),
    chart: chart?.inputs.chart,
    policies: (values, release) => [
      ...policies,
      ...(chart ? renderProgram(chart.inputs, chart.program, values, release) : []),
    ],
  };
}
