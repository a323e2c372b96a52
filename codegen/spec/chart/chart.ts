import type { Json } from "../../json/value.ts";
import type { Cel } from "../cel.ts";
import type { Deferred, Late } from "../deferred.ts";
import type { Kind } from "../kind.ts";
import { checkOptions } from "../options.ts";
import { here, type Site, SpecError } from "../origin.ts";
import type { Policy } from "../policy.ts";
import { ChartInputs } from "./inputs.ts";
import type { Condition, Conditional, Spread } from "./operations.ts";

/** JSON in which anything may be deferred or conditional. */
export type ChartValue =
  Exclude<Json, object> | Deferred | Cel | Spread | Conditional<ChartValue> | readonly ChartValue[] | ChartMap;

export interface ChartMap {
  readonly [key: string]: ChartValue | undefined;
}

export interface ChartObject extends ChartMap {
  apiVersion: string;
  kind: string;
  metadata: ChartMap;
}

export interface CrdOptions {
  labels?: ChartMap;
  annotations?: ChartMap;
  /** Replaces the `clientConfig` of the kind's conversion webhook, if it has one. */
  webhook?: ChartMap;
}

export class ChartCrd {
  readonly kind: Kind;
  readonly options: CrdOptions;

  constructor(kind: Kind, options: CrdOptions) {
    this.kind = kind;
    this.options = options;
  }
}

/** A kind's CRD. Helm keeps it on uninstall, because deleting a CRD deletes every object of its kind. */
export function crd(kind: Kind, options: CrdOptions = {}): ChartCrd {
  checkOptions("crd()", options, [], ["labels", "annotations", "webhook"]);
  return new ChartCrd(kind, { ...options, annotations: { "helm.sh/resource-policy": "keep", ...options.annotations } });
}

export type ChartContent = ChartObject | ChartCrd | Policy | Conditional<ChartContent> | readonly ChartContent[];

export interface ChartOptions {
  name: string;
  version: string;
  description: string;
  appVersion?: string;
  inputs: ChartInputs;
  /** Combinations of values that stop the render, each with the message that says what to change. */
  refusals?: { when: Condition; message: Late<string> }[];
  /** The objects of each file `templates/NAME.yaml`. */
  templates: Record<string, ChartContent>;
  /** What Helm prints after an install. */
  notes?: Late<string>;
}

export class Chart {
  readonly options: ChartOptions;
  readonly site: Site = here();

  constructor(options: ChartOptions) {
    this.options = options;
  }
}

const NAME = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;

/** A Helm chart, written to `charts/NAME` and, as functions that need no Helm, to `generated/charts/NAME`. */
export function chart(options: ChartOptions): Chart {
  const required = ["name", "version", "description", "inputs", "templates"] as const;
  checkOptions("a chart", options, required, ["appVersion", "refusals", "notes"]);
  if (!(options.inputs instanceof ChartInputs))
    throw new SpecError('"inputs" is not right', "Make it with chartInputs(…).");
  const invalid = [options.name, ...Object.keys(options.templates)].find((name) => !NAME.test(name));
  if (invalid !== undefined) {
    throw new SpecError(`"${invalid}" cannot name a chart or a template`, "Use lower-case letters, digits and dashes.");
  }
  if (!/^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/.test(options.version)) {
    throw new SpecError(`"${options.version}" is not a semantic version`, "Use one such as 1.0.0.");
  }
  return new Chart(options);
}
