import type { BinaryOperator, Expr, Literal } from "./ast.ts";

const [CONDITIONAL, OR, AND, RELATION, SUM, PRODUCT, UNARY, MEMBER] = [0, 1, 2, 3, 4, 5, 6, 7];

const BINDING: Partial<Record<BinaryOperator, number>> = {
  "||": OR,
  "&&": AND,
  "+": SUM,
  "-": SUM,
  "*": PRODUCT,
  "/": PRODUCT,
  "%": PRODUCT,
};

function binding(expr: Expr): number {
  if (expr.kind === "binary") return BINDING[expr.operator] ?? RELATION;
  if (expr.kind === "conditional") return CONDITIONAL;
  return expr.kind === "unary" ? UNARY : MEMBER;
}

const NAMED_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", "'": "\\'", "\\": "\\\\" };

function quote(text: string, unsafe: RegExp): string {
  const hex = (char: string): string => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`;
  return `'${text.replace(unsafe, (char) => NAMED_ESCAPES[char] ?? hex(char))}'`;
}

function printLiteral(literal: Literal): string {
  switch (literal.type) {
    case "string":
      return quote(literal.value, /['\\\p{Cc}]/gu);
    case "bytes":
      return `b${quote(Buffer.from(literal.value).toString("latin1"), /['\\]|[^ -~]/g)}`;
    case "uint":
      return `${literal.value}u`;
    case "double":
      return Object.is(literal.value, -0) ? "-0.0" : String(literal.value).replace(/^-?\d+$/, "$&.0");
    default:
      return String(literal.value);
  }
}

const operand = (expr: Expr, loosest: number): string => (binding(expr) < loosest ? `(${print(expr)})` : print(expr));
const mark = (optional: boolean): string => (optional ? "?" : "");

/** One spelling for every way of writing the same tree. Chains of `&&` or `||` lose their grouping. */
export function print(expr: Expr): string {
  switch (expr.kind) {
    case "literal":
      return printLiteral(expr.literal);
    case "ident":
      return expr.name;
    case "select":
      return `${operand(expr.operand, MEMBER)}.${mark(expr.optional)}${expr.field}`;
    case "index":
      return `${operand(expr.operand, MEMBER)}[${mark(expr.optional)}${print(expr.index)}]`;
    case "call":
      return `${expr.target ? `${operand(expr.target, MEMBER)}.` : ""}${expr.name}(${expr.args.map(print).join(", ")})`;
    case "unary": {
      const text = operand(expr.operand, MEMBER);
      // A minus in front of a number would become part of it.
      return expr.operator === "-" && /^[-\d]/.test(text) ? `-(${text})` : expr.operator + text;
    }
    case "binary": {
      const level = binding(expr);
      return `${operand(expr.left, level)} ${expr.operator} ${operand(expr.right, level > AND ? level + 1 : level)}`;
    }
    case "conditional":
      return `${operand(expr.condition, OR)} ? ${operand(expr.ifTrue, OR)} : ${print(expr.ifFalse)}`;
    case "list":
      return `[${expr.items.map((item) => mark(item.optional) + print(item.value)).join(", ")}]`;
    case "map":
      return `{${expr.entries.map((entry) => `${mark(entry.optional)}${print(entry.key)}: ${print(entry.value)}`).join(", ")}}`;
    case "message":
      return `${expr.name}{${expr.fields.map((field) => `${mark(field.optional)}${field.name}: ${print(field.value)}`).join(", ")}}`;
  }
}
