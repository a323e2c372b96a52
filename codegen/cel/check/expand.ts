import type { Issue } from "../issue.ts";
import type { Expr, Literal, Place, Range } from "../syntax/ast.ts";
import { DYN } from "../types.ts";
import { ACCUMULATOR, type Body, type Node } from "./node.ts";

type Call = Extract<Expr, { kind: "call" }>;

/** The oldest minor version that has each member macro, by name and number of arguments. */
const MACROS = new Map<string, Record<number, number>>([
  ["all", { 2: 0, 3: 33 }],
  ["exists", { 2: 0, 3: 33 }],
  ["exists_one", { 2: 0, 3: 33 }],
  ["existsOne", { 2: 33, 3: 33 }],
  ["map", { 2: 0, 3: 0 }],
  ["filter", { 2: 0 }],
  ["optMap", { 2: 0 }],
  ["optFlatMap", { 2: 0 }],
  ["transformList", { 3: 33, 4: 33 }],
  ["transformMap", { 3: 33, 4: 33 }],
  ["transformMapEntry", { 3: 33, 4: 33 }],
  ["sortBy", { 2: 35 }],
]);

export const macroSince = (name: string, argumentCount: number): number | undefined =>
  MACROS.get(name)?.[argumentCount];
export const macroNames = (): string[] => [...MACROS.keys()];

/** `optMap` repeats its target, so a chain of them doubles at each link. */
const MOST_NODES = 120_000;

const TRUE: Literal = { type: "bool", value: true };
const FALSE: Literal = { type: "bool", value: false };
const ONE: Literal = { type: "int", value: 1n };

const make = ({ at, start, end }: Place, body: Body): Node => ({ at, start, end, type: DYN, ...body });

function call(place: Place, name: string, args: Node[], member = false, nameRange: Range = place): Node {
  return make(place, { kind: "call", name, nameRange, member, args, overloads: [] });
}

/** The loop that a macro stands for. `rest` is what follows the variables: a predicate, a transform, or both. */
function fold(place: Place, macro: string, range: Node, variables: string[], rest: Node[]): Node {
  const literal = (value: Literal): Node => make(place, { kind: "literal", literal: value });
  const soFar = (): Node => make(place, { kind: "ident", name: ACCUMULATOR });
  const loop = (init: Node, step: Node, condition = literal(TRUE), result = soFar()): Node =>
    make(place, { kind: "fold", range, variables, init, condition, step, result });
  const list = (...values: Node[]): Node =>
    make(place, { kind: "list", items: values.map((value) => ({ value, optional: false })) });
  const [first, last] = [rest[0]!, rest.at(-1)!];
  const onlyIf = (step: Node): Node => call(place, "_?_:_", [first, step, soFar()]);
  const filtered = (step: Node): Node => (rest.length === 2 ? onlyIf(step) : step);
  const variable = make(place, { kind: "ident", name: variables[0]! });
  switch (macro) {
    case "all":
      return loop(literal(TRUE), call(place, "_&&_", [soFar(), first]), call(place, "@not_strictly_false", [soFar()]));
    case "exists": {
      const condition = call(place, "@not_strictly_false", [call(place, "!_", [soFar()])]);
      return loop(literal(FALSE), call(place, "_||_", [soFar(), first]), condition);
    }
    case "exists_one":
    case "existsOne": {
      const count = onlyIf(call(place, "_+_", [soFar(), literal(ONE)]));
      return loop(
        literal({ type: "int", value: 0n }),
        count,
        literal(TRUE),
        call(place, "_==_", [soFar(), literal(ONE)]),
      );
    }
    case "filter":
      return loop(list(), onlyIf(call(place, "_+_", [soFar(), list(variable)])));
    case "transformMap":
    case "transformMapEntry": {
      const entry = macro === "transformMap" ? [variable, last] : [last];
      return loop(
        make(place, { kind: "map", entries: [] }),
        filtered(call(place, "cel.@mapInsert", [soFar(), ...entry])),
      );
    }
    default:
      return loop(list(), filtered(call(place, "_+_", [soFar(), list(last)])));
  }
}

class Expander {
  private nodes = 0;
  private readonly minor: number;
  private readonly issues: Issue[];

  constructor(minor: number, issues: Issue[]) {
    this.minor = minor;
    this.issues = issues;
  }

  private refuse(place: Place, message: string, fix?: string): Node {
    this.issues.push({ at: place.at, start: place.start, end: place.end, message, fix });
    return make(place, { kind: "literal", literal: FALSE });
  }

  expand = (expr: Expr): Node => {
    const { expand } = this;
    if (++this.nodes === MOST_NODES) this.refuse(expr, `expression expands to more than ${MOST_NODES} terms`);
    if (this.nodes >= MOST_NODES) return make(expr, { kind: "literal", literal: FALSE });
    switch (expr.kind) {
      case "literal":
        return make(expr, { kind: "literal", literal: expr.literal });
      case "ident":
        return make(expr, { kind: "ident", name: expr.name });
      case "message": {
        const fields = expr.fields.map((field) => ({ ...field, value: expand(field.value) }));
        return make(expr, { kind: "message", name: expr.name, fields });
      }
      case "select": {
        const { field, fieldRange } = expr;
        const mode = expr.optional ? "optional" : "value";
        return make(expr, { kind: "select", operand: expand(expr.operand), field, fieldRange, mode });
      }
      case "index":
        return call(expr, expr.optional ? "_[?_]" : "_[_]", [expand(expr.operand), expand(expr.index)]);
      case "unary":
        return call(expr, `${expr.operator}_`, [expand(expr.operand)]);
      case "binary":
        return call(expr, expr.operator === "in" ? "@in" : `_${expr.operator}_`, [
          expand(expr.left),
          expand(expr.right),
        ]);
      case "conditional":
        return call(expr, "_?_:_", [expr.condition, expr.ifTrue, expr.ifFalse].map(expand));
      case "list":
        return make(expr, { kind: "list", items: expr.items.map((item) => ({ ...item, value: expand(item.value) })) });
      case "map": {
        const entries = expr.entries.map((entry) => ({ ...entry, key: expand(entry.key), value: expand(entry.value) }));
        return make(expr, { kind: "map", entries });
      }
      case "call": {
        const { target, name, args } = expr;
        if (!target && name === "has" && args.length === 1) return this.has(expr, expand(args[0]!));
        const since = macroSince(name, args.length);
        if (target && since !== undefined && since <= this.minor) return this.macro(expr, target);
        return call(expr, name, (target ? [target, ...args] : args).map(expand), target !== undefined, expr.nameRange);
      }
    }
  };

  private has(place: Place, argument: Node): Node {
    if (argument.kind === "select" && argument.mode !== "optional") {
      return { ...argument, at: place.at, start: place.start, end: place.end, mode: "presence" };
    }
    const fix = "has() takes a field, as in has(self.name); for a map key write 'key' in self";
    return this.refuse(argument, "invalid argument to has() macro", fix);
  }

  private macro(expr: Call, target: Expr): Node {
    const { name, args } = expr;
    const range = this.expand(target);
    const count = name !== "map" && args.length > 2 ? 2 : 1;
    const rest = args.slice(count).map(this.expand);
    const variables: string[] = [];
    for (const variable of args.slice(0, count)) {
      if (variable.kind !== "ident") return this.refuse(this.expand(variable), notANameMessage(name));
      if (variables.includes(variable.name)) return this.refuse(variable, `duplicate variable name: ${variable.name}`);
      if (variable.name === "__result__" && !name.startsWith("opt")) {
        return this.refuse(variable, "iteration variable overwrites accumulator variable");
      }
      variables.push(variable.name);
    }
    if (name.startsWith("opt")) {
      const init = call(expr, "value", [this.expand(target)], true);
      const mapped = make(expr, { kind: "bind", name: variables[0]!, init, result: rest[0]! });
      const present = name === "optMap" ? call(expr, "optional.of", [mapped]) : mapped;
      return call(expr, "_?_:_", [call(expr, "hasValue", [range], true), present, call(expr, "optional.none", [])]);
    }
    if (name !== "sortBy") return fold(expr, name, range, variables, rest);
    if (range.kind === "literal" || range.kind === "map" || range.kind === "message") {
      const message = "sortBy can only be applied to a list, identifier, comprehension, call or select expression";
      return this.refuse(range, message);
    }
    const input = (): Node => make(expr, { kind: "ident", name: "@input" });
    const result = call(expr, "@sortByAssociatedKeys", [input(), fold(expr, "map", input(), variables, rest)], true);
    return make(expr, { kind: "bind", name: "@input", init: range, result });
  }
}

function notANameMessage(macro: string): string {
  if (macro.startsWith("opt")) return `${macro}() variable name must be a simple identifier`;
  return ["map", "filter", "sortBy"].includes(macro)
    ? "argument is not an identifier"
    : "argument must be a simple name";
}

/** Expands the macros that this minor version has. The rest stay calls, to functions that do not exist. */
export const expand = (expr: Expr, minor: number, issues: Issue[]): Node => new Expander(minor, issues).expand(expr);
