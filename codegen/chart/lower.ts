import { conversionTemplate } from "../compile/crd.ts";
import type { Model } from "../compile/model.ts";
import { type Chart, type ChartContent, ChartCrd } from "../spec/chart/chart.ts";
import { Conditional } from "../spec/chart/operations.ts";
import type { Deferred } from "../spec/deferred.ts";
import { SpecError } from "../spec/origin.ts";
import { Policy } from "../spec/policy.ts";
import { lowering } from "./expressions.ts";
import { isPlain } from "./parts.ts";
import type { Expression, Inputs, Member, Program } from "./portable/render.ts";

/** A chart with nothing left of the builders. The Helm templates and the generated functions are both made from it. */
export interface LoweredChart {
  inputs: Inputs;
  files: { name: string; objects: Member[] }[];
  shared: Program["shared"];
  policies: Member[];
  notes?: Expression;
}

interface Entry {
  object: unknown;
  conditions: Deferred[];
  isPolicy: boolean;
}

function crdTemplate({ kind, options }: ChartCrd, model: Model): object {
  const crd = model.kinds.find(({ source }) => source === kind)?.crd;
  if (!crd) throw new SpecError(`the kind ${kind.options.kind} is not in the project`, 'Add it to "kinds".');
  const { name, labels, annotations } = crd.metadata;
  const { conversion } = kind.options;
  const webhook =
    conversion && options.webhook ? { reviewVersions: conversion.reviewVersions, ...options.webhook } : conversion;
  return {
    ...crd,
    metadata: {
      name,
      labels: (labels ?? options.labels) && { ...labels, ...options.labels },
      annotations: { ...annotations, ...options.annotations },
    },
    spec: { ...crd.spec, conversion: webhook && conversionTemplate(webhook) },
  };
}

function entriesOf(content: ChartContent, model: Model, conditions: Deferred[] = []): Entry[] {
  if (Array.isArray(content)) return content.flatMap((each: ChartContent) => entriesOf(each, model, conditions));
  if (content instanceof Conditional) return entriesOf(content.content, model, [...conditions, content.condition]);
  if (content instanceof ChartCrd) return [{ object: crdTemplate(content, model), conditions, isPolicy: false }];
  if (content instanceof Policy) {
    if (!model.policies.some(({ source }) => source === content)) {
      throw new SpecError("a policy of the chart is not in the project, so nothing checks it", 'Add it to "policies".');
    }
    return content.templates.map((object) => ({ object, conditions, isPolicy: true }));
  }
  if (isPlain(content) && "apiVersion" in content && "kind" in content)
    return [{ object: content, conditions, isPolicy: false }];
  throw new SpecError(
    "a template holds something that is no object",
    "Give apiVersion and kind; wrap a kind in crd(…).",
  );
}

export function lowerChart({ options }: Chart, model: Model): LoweredChart {
  const files = Object.entries(options.templates).map(([name, content]) => ({
    name,
    entries: entriesOf(content, model),
  }));
  const all = files.flatMap(({ entries }) => entries);
  const sharing = lowering(
    options,
    all.flatMap(({ object, isPolicy }) => (isPolicy ? [] : [object])),
  );
  // Policies and refusals are rendered without the rest of the chart, so they share nothing with it.
  const { expression } = lowering(options, []);

  const document = ({ object, conditions, isPolicy }: Entry): Member =>
    conditions.reduceRight<Member>(
      (inner, condition) => ["when", expression(condition), inner],
      isPolicy ? expression(object) : sharing.expression(object),
    );
  const documents = new Map(all.map((entry) => [entry, document(entry)]));
  const documentsOf = (entries: Entry[]): Member[] => entries.map((entry) => documents.get(entry) as Member);

  const { schema, defaults, defaultRelease } = options.inputs;
  const refusals = (options.refusals ?? []).map(({ when, message }): Inputs["refusals"][number] => [
    expression(when),
    expression(message),
  ]);
  return {
    inputs: { chart: options.name, schema, defaults, release: defaultRelease, refusals },
    files: files.map(({ name, entries }) => ({ name, objects: documentsOf(entries) })),
    policies: documentsOf(all.filter(({ isPolicy }) => isPolicy)),
    notes: options.notes === undefined ? undefined : expression(options.notes),
    shared: Object.fromEntries(sharing.shared),
  };
}
