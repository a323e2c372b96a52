import { Cel } from "../spec/cel.ts";
import type { ChartOptions } from "../spec/chart/chart.ts";
import { Input } from "../spec/chart/inputs.ts";
import { Conditional, Operation, Spread } from "../spec/chart/operations.ts";
import { Deferred, DeferredText } from "../spec/deferred.ts";
import { SpecError } from "../spec/origin.ts";
import { isPlain, surveyParts } from "./parts.ts";
import type { Expression, Member } from "./portable/render.ts";
import type { Value } from "./portable/values.ts";

const isLiteral = (member: Member): member is ["literal", Value] => member[0] === "literal";

/** Turns what the builders made into expressions. Large parts that repeat within `roots` collect in `shared`. */
export function lowering(options: ChartOptions, roots: unknown[]) {
  const { names, isWhole } = surveyParts(roots);
  const shared = new Map<string, Expression>();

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
      const lower = (): Expression => (isWhole(value) ? ["literal", value as Value] : collection(value));
      const name = names.get(value);
      if (name === undefined) return lower();
      if (!shared.has(name)) shared.set(name, lower());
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

  return { expression, shared };
}
