import { tryPattern } from "../../text/regex.ts";
import { ACCUMULATOR, type NodeOf } from "../check/node.ts";
import { comparisonCost, meterFor } from "../cost/meter.ts";
import { CONVERSIONS } from "../library/conversions.ts";
import type { Overload } from "../library/overload.ts";
import { PATTERN_FUNCTIONS } from "../library/strings.ts";
import type { Type } from "../types.ts";
import { equal, hashKey } from "./collections.ts";
import { ConstantError, charge, constant, type Frame, type Planned, type Planner, type Step } from "./frame.ts";
import {
  Abort,
  CelError,
  isArray,
  isList,
  NO_OVERLOAD,
  numberIn,
  Opaque,
  Optional,
  typeNameOf,
  type Value,
} from "./values.ts";

type Call = NodeOf<"call">;
type Implementation = (...args: Value[]) => Value;

/** `&&` and `||`: a decisive side wins even when the other fails. */
function logical(left: Step, right: Step, decisive: boolean): Step {
  return (frame) => {
    const a = left(frame);
    if (a === decisive) return a;
    const b = right(frame);
    if (b === decisive) return b;
    const doubtful = a === !decisive ? b : a;
    return doubtful === !decisive || doubtful instanceof CelError ? doubtful : NO_OVERLOAD;
  };
}

function compared(frame: Frame, a: Value, b: Value, wanted: boolean): Value {
  charge(frame, wanted && a instanceof Opaque ? 1 : comparisonCost(a, b));
  if (a instanceof CelError) return a;
  if (b instanceof CelError) return b;
  const same = equal(a, b);
  return wanted ? same : same !== true;
}

const equality =
  (left: Step, right: Step, wanted: boolean): Step =>
  (frame) =>
    compared(frame, left(frame), right(frame), wanted);

/** The commonest test of all: a string against a literal of at most ten characters, which costs one unless empty. */
function equalityWithWord(left: Step, word: string, wanted: boolean): Step {
  return (frame) => {
    const value = left(frame);
    if (typeof value !== "string") return compared(frame, value, word, wanted);
    if (value !== "" && word !== "") frame.cost++;
    return (value === word) === wanted;
  };
}

function negation(operand: Step): Step {
  return (frame) => {
    const value = operand(frame);
    frame.cost++;
    return typeof value === "boolean" ? !value : value instanceof CelError ? value : NO_OVERLOAD;
  };
}

function fallback(left: Step, right: Step, unwrap: boolean): Step {
  return (frame) => {
    const first = left(frame);
    if (!(first instanceof Optional)) return first;
    if (first.value === undefined) return right(frame);
    return unwrap ? first.value : first;
  };
}

/** The server turns `in` over a constant list of scalars into a lookup that costs nothing. */
function membership(left: Step, list: readonly Value[]): Planned | undefined {
  if (list.length === 0) return constant(false);
  const isScalar = (item: Value): boolean => typeof item !== "object" || numberIn(item) !== undefined;
  if (!list.every(isScalar)) return undefined;
  const members = new Set(list.map(hashKey));
  return {
    step(frame) {
      const value = left(frame);
      if (typeof value === "string") return members.has(value);
      if (value instanceof Uint8Array)
        throw new Abort("internal error: runtime error: hash of unhashable type types.Bytes");
      return value instanceof CelError ? value : members.has(hashKey(value));
    },
  };
}

/** A list is judged by its first item. */
function isInstance(value: Value, type: Type): boolean {
  if (type.kind === "dyn" || type.kind === "parameter") return true;
  if (typeNameOf(value) !== type.name) return false;
  if (!isList(value)) return true;
  const first = isArray(value) ? value[0] : value.size > 0 ? value.at(0) : undefined;
  return first === undefined || isInstance(first, type.parameters[0]!);
}

/** Picks by the types of the values, since the static types may have been dyn. */
function dispatch(name: string, overloads: Overload[]): Implementation {
  if (overloads[0]?.checksOperands) return overloads[0].run as Implementation;
  return (...args) => {
    for (const { parameters, run } of overloads) {
      if (parameters.every((type, i) => isInstance(args[i] ?? null, type))) return (run as Implementation)(...args);
    }
    return new CelError(`no such overload: ${name}(${args.map(typeNameOf).join(", ")})`);
  };
}

/** A loop's list is its own until the loop ends, so it grows in place. */
const append: Implementation = (list, items) => {
  (list as Value[]).push(...(items as Value[]));
  return list;
};

function withPattern(node: Call, source: string): Implementation | undefined {
  const run = PATTERN_FUNCTIONS.get(node.name);
  if (!run) return undefined;
  const pattern = tryPattern(source);
  if (typeof pattern === "string") throw new ConstantError(node.args[1]!, pattern);
  return (text, _, limit = -1) =>
    typeof text === "string" && numberIn(limit) !== undefined ? run(pattern, text, Number(limit)) : NO_OVERLOAD;
}

/** With `stopEarly`, an error skips the later arguments, and then the call itself is not charged. */
function invoke(node: Call, steps: Step[], run: Implementation, stopEarly: boolean): Step {
  const { before, after } = meterFor(node);
  const [first, second] = steps;
  if (first && !second && !before && !after) {
    return (frame) => {
      const a = first(frame);
      frame.cost++;
      return typeof a === "object" && a instanceof CelError ? a : run(a);
    };
  }
  if (first && second && steps.length === 2 && !after) {
    return (frame) => {
      const a = first(frame);
      const failed = typeof a === "object" && a instanceof CelError;
      if (failed && stopEarly) return a;
      const b = second(frame);
      if (before) charge(frame, before(a, b));
      else frame.cost++;
      return failed ? a : typeof b === "object" && b instanceof CelError ? b : run(a, b);
    };
  }
  return (frame) => {
    const args: Value[] = [];
    for (const step of steps) {
      const value = step(frame);
      args.push(value);
      if (value instanceof CelError && args.length < steps.length && (stopEarly || steps.length > 2)) return value;
    }
    if (!after) charge(frame, before ? before(args[0] ?? null, args[1] ?? null) : 1);
    const result = args.find((value) => value instanceof CelError) ?? run(...args);
    if (after) charge(frame, after(result));
    return result;
  };
}

export function planCall(node: Call, planner: Planner): Planned {
  const { name, overloads } = node;
  const args = node.args.map((argument) => planner.plan(argument));
  const steps = args.map(({ step }) => step);
  const [left, right] = steps;
  const [leftValue, rightValue] = [args[0]?.constant, args[1]?.constant];
  if (left && name === "!_") return { step: negation(left) };
  if (left && right) {
    if (name === "_&&_" || name === "_||_") return { step: logical(left, right, name === "_||_") };
    if (name === "_==_" || name === "_!=_") {
      const isWord = typeof rightValue === "string" && rightValue.length <= 10;
      return {
        step: isWord ? equalityWithWord(left, rightValue, name === "_==_") : equality(left, right, name === "_==_"),
      };
    }
    if (name === "or" || name === "orValue") return { step: fallback(left, right, name === "orValue") };
    const lookup = name === "@in" && overloads.length === 1 && isArray(rightValue) && membership(left, rightValue);
    if (lookup) return lookup;
    const matcher = typeof rightValue === "string" && withPattern(node, rightValue);
    if (matcher) return { step: invoke(node, steps, matcher, true) };
  }
  const accumulates = node.args[0]?.kind === "ident" && node.args[0].name === ACCUMULATOR;
  const run = accumulates && name === "_+_" && node.type.kind === "list" ? append : dispatch(name, overloads);
  if (CONVERSIONS.has(name) && leftValue !== undefined) {
    const value = run(leftValue);
    if (value instanceof CelError) throw new ConstantError(node, value.message);
    return constant(value);
  }
  return { step: invoke(node, steps, run, overloads.length > 1 && !overloads[0]?.checksOperands) };
}
