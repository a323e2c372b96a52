/** Offsets into the source in UTF-16 units, as `String.slice` takes them. */
export interface Range {
  start: number;
  end: number;
}

/** `at` is the offset that the API server reports for a node: its operator, dot or opening bracket. */
export interface Place extends Range {
  at: number;
}

export type Literal =
  | { type: "null"; value: null }
  | { type: "bool"; value: boolean }
  | { type: "int" | "uint"; value: bigint }
  | { type: "double"; value: number }
  | { type: "string"; value: string }
  | { type: "bytes"; value: Uint8Array };

export type BinaryOperator = "||" | "&&" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "in" | "+" | "-" | "*" | "/" | "%";

/** An expression as written. Macros such as `has` and `all` are calls here, and parentheses leave no node. */
export type Expr = Place &
  (
    | { kind: "literal"; literal: Literal }
    | { kind: "ident"; name: string }
    | { kind: "select"; operand: Expr; field: string; fieldRange: Range; optional: boolean }
    | { kind: "index"; operand: Expr; index: Expr; optional: boolean }
    | { kind: "call"; target?: Expr; name: string; nameRange: Range; args: Expr[] }
    | { kind: "unary"; operator: "!" | "-"; operand: Expr }
    | { kind: "binary"; operator: BinaryOperator; left: Expr; right: Expr }
    | { kind: "conditional"; condition: Expr; ifTrue: Expr; ifFalse: Expr }
    | { kind: "list"; items: { value: Expr; optional: boolean }[] }
    | { kind: "map"; entries: { key: Expr; value: Expr; optional: boolean }[] }
    | { kind: "message"; name: string; fields: { name: string; at: number; value: Expr; optional: boolean }[] }
  );

/** The direct subexpressions, in source order. */
export function children(expr: Expr): Expr[] {
  switch (expr.kind) {
    case "literal":
    case "ident":
      return [];
    case "select":
    case "unary":
      return [expr.operand];
    case "index":
      return [expr.operand, expr.index];
    case "call":
      return expr.target ? [expr.target, ...expr.args] : expr.args;
    case "binary":
      return [expr.left, expr.right];
    case "conditional":
      return [expr.condition, expr.ifTrue, expr.ifFalse];
    case "list":
      return expr.items.map((item) => item.value);
    case "map":
      return expr.entries.flatMap((entry) => [entry.key, entry.value]);
    case "message":
      return expr.fields.map((field) => field.value);
  }
}
