import { isObject } from "../../json/value.ts";
import type { Node } from "../check/node.ts";
import type { Shape } from "../shape.ts";
import { unescapeName } from "../syntax/names.ts";
import { optionalValue } from "../types.ts";
import { findIn, isMap } from "./collections.ts";
import { ConstantError, type Planner, type Step } from "./frame.ts";
import {
  CelError,
  isArray,
  isInt,
  isList,
  NO_OVERLOAD,
  NONE,
  numberIn,
  Opaque,
  Optional,
  show,
  TypeValue,
  typeNameOf,
  type Value,
} from "./values.ts";
import { read, SchemaMap, unwrapped } from "./views.ts";

/**
 * The server runs a variable, a conditional, or any expression followed by fields and indexes, as one unit. It costs
 * one for each field or index reached, and one for the whole, except as an index or as a branch of a conditional.
 */
export const isAccess = (node: Node): boolean =>
  node.kind === "select" ||
  (node.kind === "ident" && node.type.kind !== "type") ||
  (node.kind === "call" && ["_[_]", "_[?_]", "_?_:_"].includes(node.name));

interface Qualifier {
  /** Undefined for a key that is computed. */
  key: Value | undefined;
  compute: Step | undefined;
  optional: boolean;
}

const GO_TYPES: Record<string, string> = {
  null_type: "types.Null",
  bytes: "types.Bytes",
  list: "*types.baseList",
  map: "*types.baseMap",
};

function keyProblem(key: Value): string | undefined {
  if (typeof key !== "object" || numberIn(key) !== undefined) return undefined;
  return `invalid qualifier type: ${GO_TYPES[typeNameOf(key)] ?? typeNameOf(key)}`;
}

/** Undefined when it is not there. */
function lookUp(owner: Value, key: Value): Value | undefined {
  if (isMap(owner)) return findIn(owner, key);
  if (!isList(owner)) return undefined;
  const number = numberIn(key);
  if (number === undefined) return new CelError(`unsupported index type '${typeNameOf(key)}' in list`);
  const index = Number(number);
  if (!Number.isInteger(index) || Math.abs(index) > 2 ** 63)
    return new CelError(`unsupported index value ${show(key)} in list`);
  if (isArray(owner)) return owner[index];
  if (index < 0 || index >= owner.size) return undefined;
  return isInt(key) ? owner.at(index) : new CelError(`unsupported index: ${show(key)}`);
}

/** The server takes an optional apart wherever an access starts from one, and its content loses its schema. */
function bare(content: Value): Value {
  if (content instanceof Optional) return content.value === undefined ? null : bare(content.value);
  if (content instanceof TypeValue) return content.name;
  if (!(content instanceof Opaque)) return unwrapped(content);
  return new CelError(`unsupported conversion to ref.Val: ${content.typeName}`);
}

/** For an access that has no fields or indexes. */
function baring({ type }: Node, step: Step): Step {
  if (type.kind !== "dyn" && !optionalValue(type)) return step;
  return (frame) => {
    const value = step(frame);
    return value instanceof Optional && value.value !== undefined ? new Optional(bare(value.value)) : value;
  };
}

function follow(root: Step, qualifiers: Qualifier[], presence: boolean, cost: number): Step {
  const last = qualifiers.at(-1);
  return (frame) => {
    frame.cost += cost;
    let value = root(frame);
    if (value instanceof CelError) return value;
    let optional = false;
    if (value instanceof Optional) {
      if (value.value === undefined) return presence ? false : value;
      value = bare(value.value);
      optional = true;
    }
    for (const qualifier of qualifiers) {
      optional ||= qualifier.optional;
      const key = qualifier.compute ? qualifier.compute(frame) : (qualifier.key ?? null);
      const found: Value | undefined = key instanceof CelError ? key : lookUp(value, key);
      const failed = found instanceof CelError;
      if (!optional || (found !== undefined && !failed)) frame.cost++;
      if (failed) return found;
      if (presence && (qualifier === last || (optional && found === undefined))) return found !== undefined;
      if (found === undefined) {
        return optional ? NONE : new CelError(`${isList(value) ? "index out of bounds" : "no such key"}: ${show(key)}`);
      }
      value = found;
    }
    return optional ? new Optional(value) : value;
  };
}

/** Plain fields of a variable with a schema, read straight from the JSON. Anything unusual takes the `general` way. */
function followTyped(
  slot: number,
  shape: Shape,
  fields: Qualifier[],
  presence: boolean,
  cost: number,
  general: Step,
): Step {
  const names: string[] = [];
  let leaf: Shape | undefined = shape;
  for (const { key, optional } of fields) {
    const name = typeof key === "string" && !optional && leaf.form === "object" ? unescapeName(key) : undefined;
    if (name === undefined || name in Object.prototype) return general;
    leaf = leaf.property(name);
    if (!leaf) return general;
    names.push(name);
  }
  const total = cost + names.length;
  const name = names.pop() ?? "";
  const leafShape = leaf;
  const isText = leaf.form === "string";
  return (frame) => {
    const view = frame.slots[slot];
    if (!(view instanceof SchemaMap) || view.shape !== shape) return general(frame);
    let owner = view.data;
    for (let i = 0; i < names.length; i++) {
      const next = owner[names[i]!];
      if (!isObject(next)) return general(frame);
      owner = next;
    }
    const data = owner[name];
    if (data == null && !presence) return general(frame);
    frame.cost += total;
    if (data == null) return false;
    if (isText && typeof data === "string") return presence || data;
    const value = read(data, leafShape);
    return presence && !(value instanceof CelError) ? true : value;
  };
}

function planVariable(name: string, planner: Planner, cost: number): Step {
  const { slot, fill } = planner.variable(name);
  return (frame) => {
    frame.cost += cost;
    const value = frame.slots[slot];
    if (value !== undefined) return value;
    return (frame.slots[slot] = fill ? fill(frame) : null);
  };
}

const planPart = (node: Node, planner: Planner): Step =>
  isAccess(node) ? planAccess(node, planner, false) : baring(node, planner.plan(node).step);

function planConditional([condition, ifTrue, ifFalse]: Node[], planner: Planner): Step {
  const test = planner.plan(condition!).step;
  const [first, second] = [planPart(ifTrue!, planner), planPart(ifFalse!, planner)];
  return (frame) => {
    const chosen = test(frame);
    if (typeof chosen === "boolean") return chosen ? first(frame) : second(frame);
    return chosen instanceof CelError ? chosen : NO_OVERLOAD;
  };
}

function planIndex(index: Node, optional: boolean, planner: Planner): Qualifier {
  const { step, constant } = isAccess(index)
    ? { step: planPart(index, planner), constant: undefined }
    : planner.plan(index);
  if (constant !== undefined) {
    const problem = keyProblem(constant);
    if (problem) throw new ConstantError(index, problem);
    return { key: constant, compute: undefined, optional };
  }
  const compute: Step = (frame) => {
    const key = step(frame);
    const problem = key instanceof CelError ? undefined : keyProblem(key);
    return problem ? new CelError(problem) : key;
  };
  return { key: undefined, compute, optional };
}

/** `whole` is false for an index or a branch. */
export function planAccess(node: Node, planner: Planner, whole = true): Step {
  const presence = node.kind === "select" && node.mode === "presence";
  const qualifiers: Qualifier[] = [];
  let root = node;
  for (;;) {
    if (root.kind === "select" && (root.mode !== "presence" || root === node)) {
      qualifiers.unshift({ key: root.field, compute: undefined, optional: root.mode === "optional" });
      root = root.operand;
    } else if (root.kind === "call" && (root.name === "_[_]" || root.name === "_[?_]")) {
      qualifiers.unshift(planIndex(root.args[1]!, root.name === "_[?_]", planner));
      root = root.args[0]!;
    } else break;
  }
  const branches = root.kind === "call" && root.name === "_?_:_" ? root.args : undefined;
  const cost = whole ? (branches ? 0 : 1) - (presence ? 1 : 0) : 0;
  if (root.kind !== "ident" || root.type.kind === "type") {
    const start = branches
      ? planConditional(branches, planner)
      : isAccess(root)
        ? planPart(root, planner)
        : planner.plan(root).step;
    return qualifiers.length === 0 ? start : follow(start, qualifiers, presence, cost);
  }
  if (qualifiers.length === 0) return baring(root, planVariable(root.name, planner, cost));
  const general = follow(planVariable(root.name, planner, 0), qualifiers, presence, cost);
  const { shape } = root.type;
  return shape ? followTyped(planner.variable(root.name).slot, shape, qualifiers, presence, cost, general) : general;
}
