import type { Issue } from "../issue.ts";
import type { Range } from "./ast.ts";

export interface Token extends Range {
  /** Punctuation and keywords are their own text. The rest have the names that the server's messages use. */
  kind: string;
  text: string;
}

const SIMPLE = new RegExp(
  [
    String.raw`([\t\n\f\r ]+|//[^\n]*)`,
    String.raw`(0x[\da-fA-F]+[uU]?|\d*\.\d+(?:[eE][+-]?\d+)?|\d+(?:[eE][+-]?\d+|[uU])?)`,
    String.raw`([bB]?[rR]?["'])`,
    String.raw`([A-Za-z_]\w*)`,
    String.raw`(${"`"}[\w.\-/ ]+${"`"})`,
    String.raw`[=!<>]=|&&|\|\||[-<>[\]{}().,!?:+*/%]`,
  ].join("|"),
  "y",
);
const ESCAPE = /\\(?:[abfnrtv"'\\?`]|[0-3][0-7]{2}|[xX][\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y;
/** As much of a broken token as could still have become a good one. */
const BROKEN_START = /\\(?:[0-3][0-7]?|[xXuU][\da-fA-F]*)?|`[\w.\-/ ]*|[=&|]|/y;
const KEYWORDS = new Set(["true", "false", "null", "in"]);

function matchAt(pattern: RegExp, source: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(source);
}

/** Where a string whose opening quote is at `from` ends, or where it stops making sense. */
function scanString(source: string, from: number, quote: string, raw: boolean): { end: number; closed: boolean } {
  let at = from + quote.length;
  while (at < source.length) {
    if (source.startsWith(quote, at)) return { end: at + quote.length, closed: true };
    const char = source[at];
    if (quote.length === 1 && (char === "\n" || char === "\r")) break;
    if (char !== "\\" || raw) at++;
    else if (matchAt(ESCAPE, source, at)) at = ESCAPE.lastIndex;
    else return { end: at + (matchAt(BROKEN_START, source, at)?.[0].length ?? 0), closed: false };
  }
  return { end: at, closed: false };
}

function numberKind(text: string): string {
  if (/u$/i.test(text)) return "NUM_UINT";
  return !text.startsWith("0x") && /[.e]/i.test(text) ? "NUM_FLOAT" : "NUM_INT";
}

const MOST_ISSUES = 100;

/** The tokens, ending in "<EOF>". Text that is no token is reported and skipped. */
export function tokenize(source: string, issues: Issue[]): Token[] {
  const tokens: Token[] = [];
  let at = 0;
  function emit(kind: string, end: number): void {
    tokens.push({ kind, text: source.slice(at, end), start: at, end });
    at = end;
  }
  function skipThrough(offender: number): void {
    const end = Math.min(source.length, offender + ((source.codePointAt(offender) ?? 0) > 0xffff ? 2 : 1));
    const message = `Syntax error: token recognition error at: '${source.slice(at, end)}'`;
    issues.push({ at, start: at, end, message, fix: slipFix(source.slice(at, end)) });
    at = end;
  }
  function emitString(opening: string): void {
    const from = at + opening.length - 1;
    const quote = source.charAt(from);
    const raw = /r/i.test(opening);
    const triple = source.startsWith(quote.repeat(3), from) && scanString(source, from, quote.repeat(3), raw);
    const { end, closed } = triple && triple.closed ? triple : scanString(source, from, quote, raw);
    if (closed) emit(/^b/i.test(opening) ? "BYTES" : "STRING", end);
    else if (from > at) emit("IDENTIFIER", from);
    else skipThrough(end);
  }
  while (at < source.length && issues.length < MOST_ISSUES) {
    const match = matchAt(SIMPLE, source, at);
    if (!match) {
      skipThrough(at + (source[at] === "\\" ? 0 : (matchAt(BROKEN_START, source, at)?.[0].length ?? 0)));
      continue;
    }
    const text = match[0];
    const end = at + text.length;
    if (match[1]) at = end;
    else if (match[2]) emit(numberKind(text), end);
    else if (match[3]) emitString(text);
    else if (match[4]) emit(KEYWORDS.has(text) ? text : "IDENTIFIER", end);
    else emit(match[5] ? "ESC_IDENTIFIER" : text, end);
  }
  tokens.push({ kind: "<EOF>", text: "<EOF>", start: source.length, end: source.length });
  return tokens;
}

function slipFix(text: string): string | undefined {
  if (/^[=&|]/.test(text)) return `did you mean "${text.charAt(0).repeat(2)}"?`;
  if (!/^["']/.test(text)) return undefined;
  return /\\[^]$/.test(text) ? "double the backslash, or use a raw string: r'...'" : "close the string";
}
