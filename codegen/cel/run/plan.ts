import type { Node, NodeOf } from "../check/node.ts";
import { LIST_COST, MAP_COST, MESSAGE_COST } from "../cost/units.ts";
import { TYPE_NAMES } from "../library/index.ts";
import { MESSAGES } from "../library/messages.ts";
import { optionalValue, type Type } from "../types.ts";
import { isAccess, planAccess } from "./access.ts";
import { planCall } from "./calls.ts";
import { BuiltMap } from "./collections.ts";
import { resetEffort } from "./effort.ts";
import { ConstantError, constant, type Frame, OVER_LIMIT, type Planned, type Planner, type Step } from "./frame.ts";
import { planBind, planFold } from "./loops.ts";
import { Abort, CelError, literalValue, NONE, Optional, show, TypeValue, type Value } from "./values.ts";
import { read } from "./views.ts";

/** The most that one evaluation may cost on the API server. */
export const PER_CALL_LIMIT = 1_000_000;

/** Plain JSON by variable name. An optional `oldSelf` is absent when undefined. */
export type Bindings = Readonly<Record<string, Value | undefined>>;

export interface Outcome {
  /** A `CelError` when evaluation failed or passed its cost limit. */
  value: Value;
  cost: number;
}

export type Program = (bindings: Bindings, costLimit?: number) => Outcome;

const newFrame = (slots: Frame["slots"], limit: number): Frame => ({ slots, limit, cost: 0, value: null });

/** A list or map of constants is built once. */
function folded(step: Step, parts: Planned[]): Planned {
  return parts.every((part) => part.constant !== undefined) ? constant(step(newFrame([], Infinity))) : { step };
}

function planList(node: NodeOf<"list">, planner: Planner): Planned {
  const items = node.items.map(({ value, optional }) => ({ ...planner.plan(value), optional }));
  const build: Step = (frame) => {
    frame.cost += LIST_COST;
    const list: Value[] = [];
    for (const { step, optional } of items) {
      const value = step(frame);
      if (value instanceof CelError) return value;
      if (!optional) list.push(value);
      else if (!(value instanceof Optional)) {
        return new CelError(`cannot initialize optional list element from non-optional value ${show(value)}`);
      } else if (value.value !== undefined) list.push(value.value);
    }
    return list;
  };
  return folded(build, items);
}

const notOptional = (key: Value, value: Value) =>
  new CelError(`cannot initialize optional entry '${show(key)}' from non-optional value ${show(value)}`);

function planMap(node: NodeOf<"map">, planner: Planner): Planned {
  const entries = node.entries.map((entry) => ({
    ...entry,
    key: planner.plan(entry.key),
    value: planner.plan(entry.value),
  }));
  const build: Step = (frame) => {
    frame.cost += MAP_COST;
    const map = new BuiltMap();
    for (const entry of entries) {
      const key = entry.key.step(frame);
      const value = key instanceof CelError ? key : entry.value.step(frame);
      if (value instanceof CelError) return value;
      if (!entry.optional) map.set(key, value);
      else if (value instanceof Optional) map.set(key, value.value);
      else return notOptional(key, value);
    }
    return map;
  };
  return folded(
    build,
    entries.flatMap(({ key, value }) => [key, value]),
  );
}

function planMessage(node: NodeOf<"message">, planner: Planner): Step {
  const message = MESSAGES.get(node.name)!;
  const fields = node.fields.map((field) => ({ ...field, ...planner.plan(field.value) }));
  return (frame) => {
    frame.cost += MESSAGE_COST;
    const given = new Map<string, Value>();
    for (const { name, step, optional } of fields) {
      const value = step(frame);
      if (value instanceof CelError) return value;
      if (!optional) given.set(name, value);
      else if (!(value instanceof Optional)) return notOptional(name, value);
      else if (value.value !== undefined) given.set(name, value.value);
    }
    for (const [name, value] of given) {
      const held = message.fields.get(name)!.take(value);
      if (held instanceof CelError)
        return new CelError(`field type conversion error for ${node.name}.${name} value type: ${held.message}`);
      given.set(name, held);
    }
    return message.build(given);
  };
}

class ScopedPlanner implements Planner {
  slotCount = 0;
  /** The declared variables in use, each with its slot. */
  readonly inputs = new Map<string, number>();
  private readonly locals: { name: string; slot: number; fill?: Step }[] = [];

  variable(name: string): { slot: number; fill?: Step } {
    const local = this.locals.findLast((each) => each.name === name);
    if (local) return local;
    const slot = this.inputs.get(name) ?? this.slotCount++;
    this.inputs.set(name, slot);
    return { slot };
  }

  within<T>(names: readonly string[], body: (slots: number[]) => T, fill?: Step): T {
    const added = names.map((name) => ({ name, slot: this.slotCount++, fill }));
    this.locals.push(...added);
    const result = body(added.map(({ slot }) => slot));
    this.locals.length -= added.length;
    return result;
  }

  plan(node: Node): Planned {
    if (isAccess(node)) return { step: planAccess(node, this) };
    switch (node.kind) {
      case "literal":
        return constant(literalValue(node.literal));
      case "call":
        return planCall(node, this);
      case "list":
        return planList(node, this);
      case "map":
        return planMap(node, this);
      case "message":
        return { step: planMessage(node, this) };
      case "fold":
        return { step: planFold(node, this) };
      case "bind":
        return { step: planBind(node, this) };
      default: {
        // The server takes any name whose value is a type, a loop variable included, for the name of a type.
        const name = node.kind === "select" ? node.field : node.name;
        if (TYPE_NAMES.get(name)?.name !== name) throw new ConstantError(node, `reference to undefined type: ${name}`);
        return constant(new TypeValue(name));
      }
    }
  }
}

function reader(type: Type | undefined): (data: Value | undefined) => Value {
  const inner = type && optionalValue(type);
  if (inner) {
    const readInner = reader(inner);
    return (data) => (data === undefined ? NONE : new Optional(readInner(data)));
  }
  const shape = type?.shape;
  return shape ? (data) => read(data ?? null, shape) : (data) => data ?? null;
}

/** A set remembers what was added to it, and the rules that share bindings share that memory, as on the server. */
const setViews = new WeakMap<object, Record<string, Value>>();

/** Turns a checked expression into closures. Throws a `ConstantError` where the server cannot instantiate it. */
export function plan(root: Node, variables: ReadonlyMap<string, Type>): Program {
  const planner = new ScopedPlanner();
  const { step } = planner.plan(root);
  const emptySlots = Array.from({ length: planner.slotCount }, () => undefined);
  const inputs = Array.from(planner.inputs, ([name, slot]) => {
    const type = variables.get(name);
    return { name, slot, convert: reader(type), isSet: type?.shape?.schema["x-kubernetes-list-type"] === "set" };
  });
  return (bindings, costLimit = PER_CALL_LIMIT) => {
    const frame = newFrame(emptySlots.slice(), costLimit);
    for (let i = 0; i < inputs.length; i++) {
      const { name, slot, convert, isSet } = inputs[i]!;
      const view = convert(bindings[name]);
      if (isSet) setViews.set(bindings, { [name]: view, ...setViews.get(bindings) });
      frame.slots[slot] = isSet ? setViews.get(bindings)?.[name] : view;
    }
    resetEffort();
    try {
      frame.value = step(frame);
    } catch (error) {
      // A string too long to build would have been over any cost limit.
      if (!(error instanceof Abort || error instanceof RangeError)) throw error;
      frame.value = new CelError(error instanceof Abort ? error.message : OVER_LIMIT);
    }
    if (frame.cost > costLimit) frame.value = new CelError(OVER_LIMIT);
    return frame;
  };
}
