import { conversionTemplate } from "../compile/crd.ts";
import type { Model } from "../compile/model.ts";
import { Cel } from "../spec/cel.ts";
import { type Chart, type ChartContent, ChartCrd } from "../spec/chart/chart.ts";
import { Input } from "../spec/chart/inputs.ts";
import { Conditional, Operation, Spread } from "../spec/chart/operations.ts";
import { Deferred, DeferredText } from "../spec/deferred.ts";
import { SpecError } from "../spec/origin.ts";
import { Policy } from "../spec/policy.ts";
import type { Expression, Inputs, Member, Program } from "./portable/render.ts";
import type { Value } from "./portable/values.ts";

/** A chart with nothing left of the builders. The Helm templates and the generated functions are both made from it. */
export interface LoweredChart {
  inputs: Inputs;
  files: { name: string; objects: Member[] }[];
  shared: Program["shared"];
  policies: Member[];
  notes?: Expression;
}

/** A fixed part that appears twice is stored once from this many bytes on. */
const SHARED_BYTES = 2000;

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

function isPlain(value: unknown): value is object {
  if (typeof value !== "object" || value === null) return false;
  return Array.isArray(value) || (Object.getPrototypeOf(value) ?? Object.prototype) === Object.prototype;
}

/** Names for the large fixed parts that are reached by more than one way. */
function findShared(roots: unknown[]): Map<object, string> {
  const sizes = new Map<object, number>();
  const names = new Map<object, string>();
  const taken = new Map<string, number>();

  /** NaN when the value is not fixed. */
  function measure(value: unknown, hint: string): number {
    if (typeof value === "string") return value.length;
    if (!isPlain(value)) return typeof value === "object" && value !== null ? Number.NaN : 4;
    let size = sizes.get(value);
    if (size === undefined) {
      size = 0;
      for (const [key, child] of Object.entries(value)) {
        size += key.length + measure(child, /^(?:properties|items|\d+)$|\W/.test(key) ? hint : key);
      }
      sizes.set(value, size);
    } else if (size >= SHARED_BYTES && !names.has(value)) {
      const count = (taken.get(hint) ?? 0) + 1;
      taken.set(hint, count);
      names.set(value, count > 1 ? `${hint}-${count}` : hint);
    }
    return size;
  }

  for (const root of roots) measure(root, "object");
  return names;
}

const isLiteral = (member: Member): member is ["literal", Value] => member[0] === "literal";

export function lowerChart({ options }: Chart, model: Model): LoweredChart {
  const files = Object.entries(options.templates).map(([name, content]) => ({
    name,
    entries: entriesOf(content, model),
  }));
  const names = findShared(
    files.flatMap(({ entries }) => entries.flatMap(({ object, isPolicy }) => (isPolicy ? [] : [object]))),
  );
  const shared = new Map<string, Expression>();
  const lowered = new Map<object, Expression>();

  function text(parts: Expression[]): Expression {
    const merged: Expression[] = [];
    for (const part of parts) {
      const last = merged.at(-1);
      if (last && isLiteral(last) && isLiteral(part))
        merged[merged.length - 1] = ["literal", `${last[1] as string}${part[1] as string}`];
      else merged.push(part);
    }
    const [only = ["literal", ""]] = merged;
    return merged.length > 1 ? ["apply", "text", ...merged] : only;
  }

  function deferred(value: Deferred): Expression {
    if (value instanceof Operation) return ["apply", value.operator, ...value.operands.map(expression)];
    if (value instanceof DeferredText) {
      const part = (each: Deferred): Expression =>
        typeof each.preview() === "string" ? deferred(each) : ["apply", "json", deferred(each)];
      return text(value.parts.map((each) => (each instanceof Deferred ? part(each) : ["literal", String(each)])));
    }
    if (value instanceof Input && value.owner === options.inputs) return value.source;
    throw new SpecError(`the chart ${options.name} uses a value of another chart`, "Use only its own inputs.");
  }

  function collection(value: object): Expression {
    if (Array.isArray(value)) {
      const items = value.filter((item) => item !== undefined).map(member);
      return items.every(isLiteral) ? ["literal", items.map(([, item]) => item)] : ["list", items];
    }
    const fields: [string, Member][] = [];
    for (const [key, field] of Object.entries(value)) {
      if (field instanceof Spread) throw new SpecError(`each(…) stands at "${key}", outside a list`, "Drop each(…).");
      if (field !== undefined) fields.push([key, member(field)]);
    }
    if (!fields.every(([, field]) => isLiteral(field))) return ["object", fields];
    return ["literal", Object.fromEntries(fields.map(([key, field]) => [key, field[1] as Value]))];
  }

  function expression(value: unknown): Expression {
    if (typeof value === "string" || typeof value === "boolean" || value === null) return ["literal", value];
    if (typeof value === "number" && Number.isFinite(value)) return ["literal", value];
    if (isPlain(value)) {
      const result = lowered.get(value) ?? collection(value);
      lowered.set(value, result);
      const name = names.get(value);
      if (name === undefined) return result;
      shared.set(name, result);
      return ["shared", name];
    }
    if (value instanceof Deferred) return deferred(value as Deferred);
    if (value instanceof Cel) {
      return text(
        value.parts.map((part) =>
          "text" in part ? ["literal", part.text] : ["apply", "json", deferred(part.deferred)],
        ),
      );
    }
    throw new SpecError(
      `the chart ${options.name} holds a value that cannot be rendered`,
      "Use JSON, chart values, text`…` and cel`…`; when(…) and each(…) stand only for fields and list items.",
    );
  }

  function member(value: unknown): Member {
    if (value instanceof Conditional) return ["when", expression(value.condition), member(value.content)];
    return value instanceof Spread ? ["each", expression(value.list)] : expression(value);
  }

  const document = ({ object, conditions }: Entry): Member =>
    conditions.reduceRight<Member>((inner, condition) => ["when", deferred(condition), inner], expression(object));

  const { schema, defaults, defaultRelease } = options.inputs;
  const refusals = (options.refusals ?? []).map(({ when, message }): Inputs["refusals"][number] => [
    expression(when),
    expression(message),
  ]);
  return {
    inputs: { chart: options.name, schema, defaults, release: defaultRelease, refusals },
    files: files.map(({ name, entries }) => ({ name, objects: entries.map(document) })),
    policies: files.flatMap(({ entries }) => entries.filter(({ isPolicy }) => isPolicy).map(document)),
    notes: options.notes === undefined ? undefined : expression(options.notes),
    shared: Object.fromEntries(shared),
  };
}
