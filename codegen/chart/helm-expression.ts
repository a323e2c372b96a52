import { SpecError } from "../spec/origin.ts";
import type { Expression, Member, Operator } from "./portable/render.ts";
import { isMap, type Value } from "./portable/values.ts";

const call = (name: string, ...operands: string[]): string => `(${[name, ...operands].join(" ")})`;
const boolean = (operand: string): string =>
  operand.startsWith("(not ") ? operand : call("not", call("empty", operand));

/** A JSON string is a Go string too. */
export const goString = (text: string): string => JSON.stringify(text);

function literal(value: Value): string {
  if (value === null) return "nil";
  if (Array.isArray(value)) return call("list", ...value.map(literal));
  if (isMap(value))
    return call("dict", ...Object.entries(value).flatMap(([key, item]) => [goString(key), literal(item)]));
  return typeof value === "string" ? goString(value) : String(value);
}

const OPERATORS: Record<Operator, (...operands: string[]) => string> = {
  not: (value) => call("not", value),
  and: (...values) => boolean(call("and", ...values)),
  or: (...values) => boolean(call("or", ...values)),
  first: (...values) => call("or", ...values),
  // Helm reads a number as an integer or a float, depending on where it came from, and cannot compare the two.
  equals: (left, right) => call("eq", call("toJson", left), call("toJson", right)),
  choose: (condition, yes, no) => call("ternary", yes, no, boolean(condition)),
  text: (...parts) => call("print", ...parts),
  join: (items, separator) => call("join", separator, items),
  json: (value) => call("toJson", value),
};

function valuePath(path: string[]): string {
  const isPlain = path.every((key) => /^[a-z]\w*$/.test(key));
  return isPlain ? `.Values.${path.join(".")}` : call("index", ".Values", ...path.map(goString));
}

/** The expression as one operand of a Go template. */
export function operand(expression: Expression): string {
  switch (expression[0]) {
    case "literal":
      return literal(expression[1]);
    case "value": {
      const [, path, empty] = expression;
      return empty === null ? valuePath(path) : call("default", literal(empty), valuePath(path));
    }
    case "release":
      return expression[1] === "name" ? ".Release.Name" : ".Release.Namespace";
    case "apply": {
      const [, operator, ...operands] = expression;
      return OPERATORS[operator](...operands.map(operand));
    }
    default:
      throw new SpecError(
        "a list or object that holds chart values is given to a function such as choose(…) or first(…)",
        "Give the function single values, or make the fields conditional with when(…).",
      );
  }
}

/** The same where only its truth matters. */
export function condition(expression: Expression): string {
  if (expression[0] === "value") return valuePath(expression[1]);
  if (expression[0] !== "apply") return operand(expression);
  const [, operator, ...operands] = expression;
  const isLogical = operator === "and" || operator === "or" || operator === "not";
  return isLogical ? call(operator, ...operands.map(condition)) : operand(expression);
}

/** Holds when the member stands for anything. */
export function presence(member: Member): string {
  if (member[0] === "each") return condition(member[1]);
  if (member[0] !== "when") return "true";
  const inner = presence(member[2]);
  return inner === "true" ? condition(member[1]) : call("and", condition(member[1]), inner);
}
