import { children, type Expr, parse, print } from "../cel/index.ts";

/** By macro, how many of its first arguments name variables. */
const BINDERS = new Map<string, (argumentCount: number) => number>([
  ...["all", "exists", "exists_one", "existsOne"].map((name) => [name, (count: number) => count - 1] as const),
  ...["map", "filter", "optMap", "optFlatMap", "sortBy"].map((name) => [name, () => 1] as const),
  ...["transformList", "transformMap", "transformMapEntry"].map((name) => [name, () => 2] as const),
]);

type Binary = Extract<Expr, { kind: "binary" }>;

interface Scope {
  /** A macro's variables, renamed by their depth. */
  renamed: ReadonlyMap<string, string>;
  depth: number;
  variables: ReadonlyMap<string, Expr>;
}

/** The operands of a chain of one operator. */
export const operands = (expr: Expr, operator: "&&" | "||"): Expr[] =>
  expr.kind === "binary" && expr.operator === operator
    ? [...operands(expr.left, operator), ...operands(expr.right, operator)]
    : [expr];

const sorted = (list: Expr[]): Expr[] =>
  list
    .map((expr) => [print(expr), expr] as const)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, expr]) => expr);

function binary(expr: Binary, left: Expr, right: Expr): Expr {
  const { operator } = expr;
  if (operator === ">" || operator === ">=")
    return { ...expr, operator: operator === ">" ? "<" : "<=", left: right, right: left };
  // CEL's && and || absorb an error on either side, so their order changes nothing.
  const parts =
    operator === "&&" || operator === "||"
      ? sorted([...operands(left, operator), ...operands(right, operator)])
      : operator === "==" || operator === "!="
        ? sorted([left, right])
        : [left, right];
  return parts.reduce((a, b) => ({ ...expr, left: a, right: b }));
}

function negated(expr: Expr, place: Expr): Expr {
  if (expr.kind === "unary" && expr.operator === "!") return expr.operand;
  if (expr.kind === "binary" && (expr.operator === "==" || expr.operator === "!=")) {
    return { ...expr, operator: expr.operator === "==" ? "!=" : "==" };
  }
  if (expr.kind === "binary" && (expr.operator === "&&" || expr.operator === "||")) {
    const flipped: Binary = { ...expr, operator: expr.operator === "&&" ? "||" : "&&" };
    return binary(flipped, negated(expr.left, place), negated(expr.right, place));
  }
  return { start: place.start, end: place.end, at: place.at, kind: "unary", operator: "!", operand: expr };
}

function callOf(expr: Extract<Expr, { kind: "call" }>, scope: Scope): Expr {
  const target = expr.target && normal(expr.target, scope);
  if (target && expr.name === "size" && expr.args.length === 0) return { ...expr, target: undefined, args: [target] };
  const count = (target && BINDERS.get(expr.name)?.(expr.args.length)) ?? 0;
  const renamed = new Map(scope.renamed);
  for (const [i, argument] of expr.args.slice(0, count).entries()) {
    if (argument.kind === "ident") renamed.set(argument.name, `@${scope.depth + i}`);
  }
  const inner = { ...scope, renamed, depth: scope.depth + count };
  return { ...expr, target, args: expr.args.map((argument) => normal(argument, inner)) };
}

function normal(expr: Expr, scope: Scope): Expr {
  const inner = (child: Expr): Expr => normal(child, scope);
  switch (expr.kind) {
    case "literal":
      return expr;
    case "ident":
      return { ...expr, name: scope.renamed.get(expr.name) ?? expr.name };
    case "select": {
      const operand = inner(expr.operand);
      const isVariable = operand.kind === "ident" && operand.name === "variables";
      return (isVariable && scope.variables.get(expr.field)) || { ...expr, operand };
    }
    case "index":
      return { ...expr, operand: inner(expr.operand), index: inner(expr.index) };
    case "call":
      return callOf(expr, scope);
    case "unary":
      return expr.operator === "!" ? negated(inner(expr.operand), expr) : { ...expr, operand: inner(expr.operand) };
    case "binary":
      return binary(expr, inner(expr.left), inner(expr.right));
    case "conditional":
      return { ...expr, condition: inner(expr.condition), ifTrue: inner(expr.ifTrue), ifFalse: inner(expr.ifFalse) };
    case "list":
      return { ...expr, items: expr.items.map((item) => ({ ...item, value: inner(item.value) })) };
    case "map":
      return {
        ...expr,
        entries: expr.entries.map((entry) => ({ ...entry, key: inner(entry.key), value: inner(entry.value) })),
      };
    case "message":
      return { ...expr, fields: expr.fields.map((field) => ({ ...field, value: inner(field.value) })) };
  }
}

/**
 * One tree for every spelling of an expression: layout, quoting, the order of `&&`, `||` and `==`, and the names of
 * a macro's variables. A policy's `variables` are put in place. Text that does not parse is one opaque name.
 */
export function canonical(source: string, variables: ReadonlyMap<string, Expr> = new Map()): Expr {
  const { ast } = parse(source);
  if (!ast) return { kind: "ident", name: `<${source}>`, start: 0, end: 0, at: 0 };
  return normal(ast, { renamed: new Map(), depth: 0, variables });
}

export function* nodesOf(expr: Expr): Generator<Expr> {
  yield expr;
  for (const child of children(expr)) yield* nodesOf(child);
}
