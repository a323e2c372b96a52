import { ACCUMULATOR, type Node, type NodeOf } from "../check/node.ts";
import { BuiltMap, findIn, isMap, keysOf } from "./collections.ts";
import { charge, type Frame, type Planner, type Step } from "./frame.ts";
import { CelError, isList, itemsOf, NO_OVERLOAD, typeNameOf, type Value } from "./values.ts";

function notIterable(range: Value, twoVariables: boolean): CelError {
  if (range instanceof CelError) return range;
  const name = range === null ? "null" : typeNameOf(range);
  const goType = `types.${name.charAt(0).toUpperCase()}${name.slice(1)}`;
  return new CelError(
    twoVariables ? `unsupported comprehension range type: ${goType}` : `got '${goType}', expected iterable type`,
  );
}

/** A list's items or a map's keys. */
const elementsOf = (range: Value): readonly Value[] | undefined =>
  isList(range) ? itemsOf(range) : isMap(range) ? keysOf(range) : undefined;

function setPair(frame: Frame, first: number, range: Value, element: Value, index: number): void {
  const isKey = isMap(range);
  frame.slots[first] = isKey ? element : index;
  frame.slots[first + 1] = isKey ? (findIn(range, element) ?? null) : element;
}

/** `all` and `exists`: stops at the first `decisive` answer, which also absorbs earlier errors. */
function quantify(source: Step, slot: number, pair: boolean, predicate: Step, decisive: boolean): Step {
  // What the expansion's loop condition costs: the accumulator, its test, and for `exists` a negation.
  const conditionCost = decisive ? 3 : 2;
  return (frame) => {
    const range = source(frame);
    const elements = elementsOf(range);
    if (!elements) return notIterable(range, pair);
    let result: Value = !decisive;
    for (let i = 0; i < elements.length; i++) {
      charge(frame, conditionCost);
      if (result === decisive) break;
      frame.cost++;
      if (pair) setPair(frame, slot, range, elements[i]!, i);
      else frame.slots[slot] = elements[i];
      const answer = predicate(frame);
      if (answer === decisive) result = answer;
      else if (answer !== !decisive && result === !decisive) result = answer instanceof CelError ? answer : NO_OVERLOAD;
    }
    frame.cost++;
    return result;
  };
}

function planStart(init: Node, planner: Planner): Step {
  if (init.kind === "list") return () => [];
  return init.kind === "map" ? () => new BuiltMap() : planner.plan(init).step;
}

export function planFold(node: NodeOf<"fold">, planner: Planner): Step {
  const source = planner.plan(node.range).step;
  const pair = node.variables.length === 2;
  return planner.within([ACCUMULATOR, ...node.variables], ([accumulator = 0, slot = 0]) => {
    if (node.step.kind === "call" && (node.step.name === "_&&_" || node.step.name === "_||_")) {
      return quantify(source, slot, pair, planner.plan(node.step.args[1]!).step, node.step.name === "_||_");
    }
    const start = planStart(node.init, planner);
    const [step, result] = [planner.plan(node.step).step, planner.plan(node.result).step];
    return (frame) => {
      const range = source(frame);
      const elements = elementsOf(range);
      if (!elements) return notIterable(range, pair);
      frame.slots[accumulator] = start(frame);
      for (let i = 0; i < elements.length; i++) {
        if (pair) setPair(frame, slot, range, elements[i]!, i);
        else frame.slots[slot] = elements[i];
        frame.slots[accumulator] = step(frame);
        charge(frame, 0);
      }
      return result(frame);
    };
  });
}

export function planBind(node: NodeOf<"bind">, planner: Planner): Step {
  const body = ([slot = 0]: number[]): Step => {
    const result = planner.plan(node.result).step;
    return (frame) => {
      frame.slots[slot] = undefined;
      return result(frame);
    };
  };
  return planner.within([node.name], body, planner.plan(node.init).step);
}
