import type { Overload } from "../library/overload.ts";
import type { Literal, Place, Range } from "../syntax/ast.ts";
import type { Type } from "../types.ts";

export type Body =
  /** One that is `named` was written as an enum's member, which is priced as a variable. */
  | { kind: "literal"; literal: Literal; named?: boolean }
  | { kind: "ident"; name: string }
  | { kind: "select"; operand: Node; field: string; fieldRange: Range; mode: "value" | "presence" | "optional" }
  /** A member call has its target first in `args`. `overloads` are those that the argument types allow. */
  | { kind: "call"; name: string; nameRange: Range; member: boolean; args: Node[]; overloads: Overload[] }
  | { kind: "list"; items: { value: Node; optional: boolean }[] }
  | { kind: "map"; entries: { key: Node; value: Node; optional: boolean }[] }
  | { kind: "message"; name: string; fields: { name: string; at: number; value: Node; optional: boolean }[] }
  /** A loop. `ACCUMULATOR` starts as `init` and becomes `step` for each element, while `condition` holds. */
  | { kind: "fold"; range: Node; variables: string[]; init: Node; condition: Node; step: Node; result: Node }
  /** Names a value for the length of `result`. */
  | { kind: "bind"; name: string; init: Node; result: Node };

/** An expression with macros expanded and operators as calls: what is checked, costed and run. */
export type Node = Place & { type: Type } & Body;

export type NodeOf<K extends Node["kind"]> = Extract<Node, { kind: K }>;

export const ACCUMULATOR = "@result";

export function subnodes(node: Node): Node[] {
  switch (node.kind) {
    case "select":
      return [node.operand];
    case "call":
      return node.args;
    case "list":
      return node.items.map((item) => item.value);
    case "map":
      return node.entries.flatMap((entry) => [entry.key, entry.value]);
    case "message":
      return node.fields.map((field) => field.value);
    case "fold":
      return [node.range, node.init, node.condition, node.step, node.result];
    case "bind":
      return [node.init, node.result];
    default:
      return [];
  }
}
