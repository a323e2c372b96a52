import type { Issue } from "../issue.ts";
import { type BinaryOperator, children, type Expr, type Range } from "./ast.ts";
import { type Token, tokenize } from "./lexer.ts";
import { readLiteral } from "./literals.ts";
import { RESERVED_WORDS } from "./names.ts";
import { EXPRESSION_STARTS, LITERALS, NAMES, ParseStop, PRIMARY_STARTS, TokenStream } from "./tokens.ts";

const MOST_CODE_POINTS = 100_000;
const DEEPEST = 250;

const RELATIONS: BinaryOperator[] = ["==", "!=", "<", "<=", ">", ">=", "in"];
const SUMS: BinaryOperator[] = ["+", "-"];
const PRODUCTS: BinaryOperator[] = ["*", "/", "%"];
const CONTINUATIONS = [...RELATIONS, ...SUMS, ...PRODUCTS, "&&", "||", "?", ".", "["];

const rangeOf = ({ start, end }: Range): Range => ({ start, end });

class Parser {
  /** What may end the expression being read. */
  private closers = ["<EOF>"];
  /** The server limits how deeply each of these grammar rules nests in itself. */
  private readonly depths = { expression: 0, relation: 0, arithmetic: 0 };
  private readonly tokens: TokenStream;
  private readonly issues: Issue[];
  private readonly whole: (message: string) => Issue;

  constructor(tokens: TokenStream, issues: Issue[], whole: (message: string) => Issue) {
    this.tokens = tokens;
    this.issues = issues;
    this.whole = whole;
  }

  all(): Expr {
    const expr = this.expression(this.closers);
    this.tokens.require(this.closers);
    return expr;
  }

  private nested(rule: keyof Parser["depths"], read: () => Expr): Expr {
    if (++this.depths[rule] > DEEPEST)
      throw new ParseStop(this.whole(`expression recursion limit exceeded: ${DEEPEST}`));
    const expr = read();
    this.depths[rule]--;
    return expr;
  }

  private report({ start, end }: Range, message: string, fix?: string): void {
    this.issues.push({ at: start, start, end, message, fix });
  }

  private close(kind: string): number {
    if (!this.tokens.accept(kind)) this.tokens.expect(kind, [...CONTINUATIONS, ...this.closers]);
    return this.tokens.end;
  }

  private expression(closers: string[]): Expr {
    const { tokens, closers: outer } = this;
    const { start } = tokens.peek();
    this.closers = closers;
    const expr = this.nested("expression", () => {
      const condition = this.logical("||");
      if (tokens.peek().kind !== "?") return condition;
      const at = tokens.next().start;
      this.closers = [":"];
      const ifTrue = this.logical("||");
      tokens.expect(":", EXPRESSION_STARTS);
      const ifFalse = this.expression(closers);
      return { kind: "conditional", at, start, end: tokens.end, condition, ifTrue, ifFalse };
    });
    this.closers = outer;
    return expr;
  }

  /** A chain becomes a balanced tree, so its length does not count as depth. */
  private logical(operator: "||" | "&&"): Expr {
    const terms: (Range & { expr: Expr; at: number })[] = [];
    do {
      const at = terms.length > 0 ? this.tokens.end - 2 : 0;
      const { start } = this.tokens.peek();
      const expr = operator === "||" ? this.logical("&&") : this.nested("relation", () => this.relation());
      terms.push({ expr, at, start, end: this.tokens.end });
    } while (this.tokens.accept(operator));
    function tree(first: number, last: number): Expr {
      if (first === last) return terms[first]!.expr;
      const split = ((first + last) >> 1) + 1;
      const place = { at: terms[split]!.at, start: terms[first]!.start, end: terms[last]!.end };
      return { kind: "binary", ...place, operator, left: tree(first, split - 1), right: tree(split, last) };
    }
    return tree(0, terms.length - 1);
  }

  private chain(operators: BinaryOperator[], rule: "relation" | "arithmetic", operand: () => Expr): Expr {
    const { start } = this.tokens.peek();
    let left = operand();
    for (;;) {
      const { kind, start: at } = this.tokens.peek();
      const operator = operators.find((each) => each === kind);
      if (!operator) return left;
      this.tokens.next();
      const right = this.nested(rule, operand);
      left = { kind: "binary", at, start, end: this.tokens.end, operator, left, right };
    }
  }

  private relation(): Expr {
    const product = (): Expr => this.chain(PRODUCTS, "arithmetic", () => this.unary());
    const sum = (): Expr => this.chain(SUMS, "arithmetic", product);
    return this.chain(RELATIONS, "relation", () => this.nested("arithmetic", sum));
  }

  private atNegativeNumber(): boolean {
    return this.tokens.peek().kind === "-" && ["NUM_INT", "NUM_FLOAT"].includes(this.tokens.peek(1).kind);
  }

  private unary(): Expr {
    const { tokens } = this;
    tokens.require(EXPRESSION_STARTS);
    const { kind: operator, start } = tokens.peek();
    if ((operator !== "!" && operator !== "-") || this.atNegativeNumber()) return this.member();
    let count = 0;
    while (tokens.peek().kind === operator) {
      if (operator === "-" && !PRIMARY_STARTS.includes(tokens.peek(1).kind)) tokens.failAhead(2);
      tokens.next();
      count++;
    }
    if (!PRIMARY_STARTS.includes(tokens.peek().kind)) tokens.require(EXPRESSION_STARTS);
    const operand = this.member();
    return count % 2 === 0 ? operand : { kind: "unary", at: start, start, end: tokens.end, operator, operand };
  }

  private member(): Expr {
    const { tokens } = this;
    const { start } = tokens.peek();
    let operand = this.primary();
    for (;;) {
      const { kind, start: at } = tokens.peek();
      if (kind === "[") {
        tokens.next();
        const { value: index, optional } = this.optionalExpression(["]"]);
        operand = { kind: "index", at, start, end: this.close("]"), operand, index, optional };
      } else if (kind === ".") {
        if (![...NAMES, "?"].includes(tokens.peek(1).kind)) tokens.failAhead(2);
        tokens.next();
        const optional = tokens.accept("?");
        const name = this.fieldName();
        operand =
          !optional && name.kind === "IDENTIFIER" && tokens.peek().kind === "("
            ? this.call(start, name.text, name, operand)
            : {
                kind: "select",
                at,
                start,
                end: name.end,
                operand,
                field: name.text,
                fieldRange: rangeOf(name),
                optional,
              };
      } else return operand;
    }
  }

  private fieldName(): Token {
    this.tokens.require(NAMES);
    const name = this.tokens.next();
    if (name.kind === "ESC_IDENTIFIER") {
      this.report(name, "unsupported syntax: '`'", "write __dash__, __dot__ and __slash__ for -, . and /");
    }
    return name;
  }

  private optionalExpression(closers: string[]): { value: Expr; optional: boolean } {
    this.tokens.require([...EXPRESSION_STARTS, "?"]);
    const optional = this.tokens.accept("?");
    return { optional, value: this.expression(closers) };
  }

  private call(start: number, name: string, nameRange: Range, target?: Expr): Expr {
    const at = this.tokens.next().start;
    const args: Expr[] = [];
    this.tokens.require([...EXPRESSION_STARTS, ")"]);
    if (this.tokens.peek().kind !== ")") {
      do args.push(this.expression([")", ","]));
      while (this.tokens.accept(","));
    }
    return { kind: "call", at, start, end: this.close(")"), target, name, nameRange: rangeOf(nameRange), args };
  }

  /** Comma-separated items up to and including `closer`. A last comma is allowed, even with no items. */
  private items<T>(starts: string[], closer: string, item: () => T): T[] {
    const { tokens } = this;
    const items: T[] = [];
    tokens.require([...starts, "?", ",", closer]);
    const startsItem = (ahead: number): boolean => [...starts, "?"].includes(tokens.peek(ahead).kind);
    if (startsItem(0)) items.push(item());
    while (items.length > 0 && tokens.peek().kind === "," && tokens.peek(1).kind !== closer) {
      if (!startsItem(1)) break;
      tokens.next();
      items.push(item());
    }
    tokens.require([",", closer]);
    tokens.accept(",");
    this.close(closer);
    return items;
  }

  private entryValue(): Expr {
    this.tokens.expect(":", EXPRESSION_STARTS);
    return this.expression(["}", ","]);
  }

  private primary(): Expr {
    const { tokens } = this;
    const { kind, start } = tokens.peek();
    if (kind === "IDENTIFIER" || kind === ".") return this.named();
    if (kind === "-" && !this.atNegativeNumber()) tokens.failAhead(2);
    if (kind === "-" || LITERALS.includes(kind)) {
      const negative = tokens.accept("-");
      const literal = readLiteral(tokens.next(), negative);
      const place = { at: start, start, end: tokens.end };
      if (typeof literal !== "string") return { kind: "literal", ...place, literal };
      this.report(place, literal);
      return { kind: "literal", ...place, literal: { type: "null", value: null } };
    }
    tokens.next();
    if (kind === "(") {
      const inner = this.expression([")"]);
      this.close(")");
      return inner;
    }
    if (kind === "[") {
      const items = this.items(EXPRESSION_STARTS, "]", () => this.optionalExpression(["]", ","]));
      return { kind: "list", at: start, start, end: tokens.end, items };
    }
    const entries = this.items(EXPRESSION_STARTS, "}", () => {
      const { value: key, optional } = this.optionalExpression([":"]);
      return { key, optional, value: this.entryValue() };
    });
    return { kind: "map", at: start, start, end: tokens.end, entries };
  }

  private named(): Expr {
    const { tokens } = this;
    const { start, kind } = tokens.peek();
    if (kind === "." && tokens.peek(1).kind !== "IDENTIFIER") tokens.failAhead(2);
    const root = tokens.accept(".") ? "." : "";
    let length = 1;
    while (tokens.peek(length).kind === "." && tokens.peek(length + 1).kind === "IDENTIFIER") length += 2;
    if (tokens.peek(length).kind === "{") {
      return this.message(start, root + Array.from({ length }, () => tokens.next().text).join(""));
    }
    const word = tokens.next();
    if (RESERVED_WORDS.has(word.text)) this.report({ start, end: word.end }, `reserved identifier: ${word.text}`);
    if (tokens.peek().kind === "(") return this.call(start, root + word.text, word);
    return { kind: "ident", at: word.start, start, end: word.end, name: root + word.text };
  }

  private message(start: number, name: string): Expr {
    const at = this.tokens.next().start;
    const fields = this.items(NAMES, "}", () => {
      const optional = this.tokens.accept("?");
      return { optional, name: this.fieldName().text, at: this.tokens.peek().start, value: this.entryValue() };
    });
    return { kind: "message", at, start, end: this.tokens.end, name, fields };
  }
}

function addsDepth(expr: Expr): boolean {
  if (expr.kind === "binary") return expr.operator !== "&&" && expr.operator !== "||";
  if (expr.kind === "call") return expr.target !== undefined;
  return expr.kind === "select" || expr.kind === "index" || expr.kind === "conditional";
}

function isDeeperThan(limit: number, expr: Expr): boolean {
  const left = addsDepth(expr) ? limit - 1 : limit;
  return left < 0 || children(expr).some((child) => isDeeperThan(left, child));
}

/** The tree, or the reasons that there is none. */
export function parse(source: string): { ast: Expr | undefined; issues: Issue[] } {
  const whole = (message: string): Issue => ({ at: -1, start: 0, end: source.length, message });
  const size = source.length > MOST_CODE_POINTS ? Array.from(source).length : 0;
  if (size > MOST_CODE_POINTS) {
    const message = `expression code point size exceeds limit: size: ${size}, limit ${MOST_CODE_POINTS}`;
    return { ast: undefined, issues: [whole(message)] };
  }
  const issues: Issue[] = [];
  try {
    const ast = new Parser(new TokenStream(tokenize(source, issues)), issues, whole).all();
    if (source.length > DEEPEST && isDeeperThan(DEEPEST, ast)) issues.push(whole("max recursion depth exceeded"));
    if (issues.length === 0) return { ast, issues };
  } catch (error) {
    if (!(error instanceof ParseStop)) throw error;
    issues.push(error.issue);
  }
  return { ast: undefined, issues: issues.sort((a, b) => a.at - b.at) };
}
