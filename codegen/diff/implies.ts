import { type Expr, print } from "../cel/index.ts";
import { operands } from "./canonical.ts";

/** `term <= limit`, or `limit <= term` when it is not an upper bound. */
export interface Bound {
  term: Expr;
  isUpper: boolean;
  isStrict: boolean;
  limit: number | bigint;
}

function numberOf(expr: Expr): number | bigint | undefined {
  if (expr.kind !== "literal") return undefined;
  const { value } = expr.literal;
  return typeof value === "number" || typeof value === "bigint" ? value : undefined;
}

/** A canonical comparison of something with a number. */
export function boundOf(expr: Expr): Bound | undefined {
  if (expr.kind !== "binary" || (expr.operator !== "<" && expr.operator !== "<=")) return undefined;
  const [lower, upper, isStrict] = [numberOf(expr.left), numberOf(expr.right), expr.operator === "<"];
  if (upper !== undefined) return { term: expr.left, isUpper: true, isStrict, limit: upper };
  return lower === undefined ? undefined : { term: expr.right, isUpper: false, isStrict, limit: lower };
}

/** Whether every number within `inner` is within `outer`. Both bound the same side. */
export function isWithin(inner: Omit<Bound, "term">, outer: Omit<Bound, "term">): boolean {
  if (outer.isUpper ? inner.limit < outer.limit : inner.limit > outer.limit) return true;
  const isBeyond = outer.isUpper ? inner.limit > outer.limit : inner.limit < outer.limit;
  return !isBeyond && (inner.isStrict || !outer.isStrict);
}

/** `term in [literals]` or `term == literal`. */
export function membershipOf(expr: Expr): { term: Expr; members: Expr[] } | undefined {
  if (expr.kind !== "binary") return undefined;
  const { operator, left, right } = expr;
  if (operator === "==" && (left.kind === "literal" || right.kind === "literal")) {
    return left.kind === "literal" ? { term: right, members: [left] } : { term: left, members: [right] };
  }
  if (operator !== "in" || right.kind !== "list" || right.items.some(({ value }) => value.kind !== "literal"))
    return undefined;
  return { term: left, members: right.items.map(({ value }) => value) };
}

function atomImplies(fact: Expr, goal: Expr): boolean {
  const [inner, outer] = [boundOf(fact), boundOf(goal)];
  if (inner && outer)
    return inner.isUpper === outer.isUpper && print(inner.term) === print(outer.term) && isWithin(inner, outer);
  const [few, many] = [membershipOf(fact), membershipOf(goal)];
  if (few && many && print(few.term) === print(many.term)) {
    const allowed = new Set(many.members.map(print));
    return few.members.every((member) => allowed.has(print(member)));
  }
  if (
    fact.kind === "call" &&
    goal.kind === "call" &&
    fact.name === "all" &&
    goal.name === "all" &&
    fact.target &&
    goal.target
  ) {
    const [before, after] = [fact.args.at(-1), goal.args.at(-1)];
    const isSameLoop = fact.args.length === goal.args.length && print(fact.target) === print(goal.target);
    return isSameLoop && before !== undefined && after !== undefined && implies([before], after);
  }
  return false;
}

function factImplies(fact: Expr, goal: Expr): boolean {
  if (print(fact) === print(goal)) return true;
  const cases = operands(fact, "||");
  if (cases.length > 1) return cases.every((each) => implies([each], goal));
  const alternatives = operands(goal, "||");
  return alternatives.length > 1 ? alternatives.some((each) => implies([fact], each)) : atomImplies(fact, goal);
}

/**
 * Whether the canonical `goal` is true whenever all the `facts` are. It is never wrongly true, and is often false
 * for want of a proof. `isKnown` may vouch for a part of the goal.
 */
export function implies(facts: readonly Expr[], goal: Expr, isKnown?: (part: Expr) => boolean): boolean {
  const known = facts.flatMap((fact) => operands(fact, "&&"));
  return operands(goal, "&&").every(
    (part) =>
      print(part) === "true" ||
      isKnown?.(part) ||
      known.some((fact) => factImplies(fact, part)) ||
      (part.kind === "binary" && part.operator === "||" && operands(part, "||").some((each) => implies(known, each))),
  );
}
