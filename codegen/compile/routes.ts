import type { Routes, Step } from "../conversion/steps.ts";
import type { Kind } from "../spec/kind.ts";
import type { Version } from "../spec/version.ts";

function reverse(step: Step): Step {
  if (step.op === "move") return { op: "move", from: step.to, to: step.from };
  return { ...step, op: step.op === "stash" ? "restore" : "stash" };
}

/** Versions derived from one another share the steps that lead from their common ancestor. */
function route({ state: from }: Version, { state: to }: Version): Step[] {
  const firstDifference = from.steps.findIndex((step, i) => step !== to.steps[i]);
  const shared = firstDifference < 0 ? from.steps.length : firstDifference;
  return [...from.steps.slice(shared).toReversed().map(reverse), ...to.steps.slice(shared)];
}

export function routesOf({ options: { group, versions } }: Kind): Routes {
  const pairs = versions.flatMap((from) => versions.filter((to) => to !== from).map((to) => [from, to] as const));
  return Object.fromEntries(
    pairs.map(([from, to]) => [`${group}/${from.state.name}>${group}/${to.state.name}`, route(from, to)]),
  );
}
