import type { Issue } from "../issue.ts";
import type { Token } from "./lexer.ts";

/** Ends a parse. The server recovers and goes on to list knock-on errors; the first is the one that helps. */
export class ParseStop extends Error {
  readonly issue: Issue;

  constructor(issue: Issue) {
    super(issue.message);
    this.issue = issue;
  }
}

export const LITERALS = ["true", "false", "null", "NUM_FLOAT", "NUM_INT", "NUM_UINT", "STRING", "BYTES"];
export const PRIMARY_STARTS = ["[", "{", "(", ".", "-", ...LITERALS, "IDENTIFIER"];
export const EXPRESSION_STARTS = [...PRIMARY_STARTS, "!"];
export const NAMES = ["IDENTIFIER", "ESC_IDENTIFIER"];

/** The order in which the server lists what it expected. */
const LISTING_ORDER = ["<EOF>", ...Array.from("[]{}().,-!?:"), ...LITERALS, ...NAMES];

const quoted = (text: string): string =>
  `'${text.replaceAll("\t", "\\t").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}'`;

function listing(kinds: readonly string[]): string {
  const names = LISTING_ORDER.filter((kind) => kinds.includes(kind)).map((kind) =>
    /^[A-Z<]/.test(kind) ? kind : `'${kind}'`,
  );
  return names.length > 1 ? `{${names.join(", ")}}` : names.join("");
}

/** A position in the tokens, which words its complaints as the server's parser does. */
export class TokenStream {
  private index = 0;
  private readonly tokens: Token[];

  constructor(tokens: Token[]) {
    this.tokens = tokens;
  }

  peek(ahead = 0): Token {
    return this.tokens[Math.min(this.index + ahead, this.tokens.length - 1)]!;
  }

  next(): Token {
    const token = this.peek();
    this.index++;
    return token;
  }

  /** Where the last token taken ends. */
  get end(): number {
    return this.peek(-1).end;
  }

  accept(kind: string): boolean {
    if (this.peek().kind !== kind) return false;
    this.index++;
    return true;
  }

  fail({ start, end }: Token, message: string): never {
    throw new ParseStop({ at: start, start, end, message: `Syntax error: ${message}` });
  }

  /** Fails on the last of the next `count` tokens, which together start nothing. */
  failAhead(count: number): never {
    const seen = Array.from({ length: count }, (_, i) => this.peek(i));
    const text = seen.map((token) => (token.kind === "<EOF>" ? "" : token.text)).join("");
    const keyword = /^.(true|false|null)$/.exec(text)?.[1];
    const token = this.peek(count - 1);
    if (keyword) this.fail(token, `mismatched input '${keyword}' expecting IDENTIFIER`);
    this.fail(token, `no viable alternative at input ${quoted(text)}`);
  }

  /** Fails unless one of these is next. `followers` may come after it, and show that it was left out. */
  require(kinds: readonly string[], followers?: readonly string[]): void {
    const token = this.peek();
    if (kinds.includes(token.kind)) return;
    const [found, wanted] = [quoted(token.text), listing(kinds)];
    if (kinds.includes(this.peek(1).kind)) this.fail(token, `extraneous input ${found} expecting ${wanted}`);
    if (followers?.includes(token.kind)) this.fail(token, `missing ${wanted} at ${found}`);
    this.fail(token, `mismatched input ${found} expecting ${wanted}`);
  }

  expect(kind: string, followers: readonly string[]): Token {
    this.require([kind], followers);
    return this.next();
  }
}
