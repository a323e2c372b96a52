import type { RE2JS } from "re2js";
import { readPlainPattern } from "./plain-pattern.ts";
import { re2js } from "./re2.ts";

/** A pattern in Go's syntax, matched in time linear in the text. */
export interface Pattern {
  /** Whether it matches anywhere in the text. */
  test(text: string): boolean;
  /** The first `limit` matches, or all of them when it is negative. */
  findAll(text: string, limit: number): string[];
}

/** Its message is Go's: "error parsing regexp: missing closing ): `(a`". */
class PatternError extends Error {}

/** Finds the openings of named groups, stepping over quotes, escapes and classes. */
const GROUP_NAMES = /\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\\.?|\[:\w+:\]|[^\]\\])*\]?|\(\?P?<\w+>/gs;

function compileRe2(source: string): RE2JS {
  try {
    return re2js().RE2JS.compile(source);
  } catch (error) {
    if (!(error instanceof re2js().RE2JSSyntaxException)) throw error;
    // Go allows two groups of one name. Names mean nothing here, so they can go.
    const unnamed = source.replace(GROUP_NAMES, (text) => (text[0] === "(" ? "(" : text));
    if (error.message.includes("duplicate capture") && unnamed !== source) return compileRe2(unnamed);
    throw new PatternError(error.message.endsWith("`") ? error.message : `${error.message}: \`\``);
  }
}

function findAll(re2: RE2JS, text: string, limit: number): string[] {
  const found: string[] = [];
  const matcher = re2.matcher(text);
  for (let lastEnd = -1; found.length !== limit && matcher.find(); lastEnd = matcher.end()) {
    // Go skips an empty match that touches the match before it.
    if (matcher.end() !== lastEnd) found.push(matcher.group() ?? "");
  }
  return found;
}

/** The native matcher keeps a stack that grows with the text. */
const LONGEST_NATIVE_TEXT = 10_000;
const MOST_CACHED = 2000;
const cache = new Map<string, Pattern>();

/** Throws a `PatternError` for what Go refuses. */
export function compilePattern(source: string): Pattern {
  let pattern = cache.get(source);
  if (pattern) return pattern;
  const plain = readPlainPattern(source);
  const native = plain?.native;
  let compiled = plain ? undefined : compileRe2(source);
  const re2 = (): RE2JS => (compiled ??= compileRe2(source));
  pattern = {
    test: (text) => (native && text.length <= LONGEST_NATIVE_TEXT ? native.test(text) : re2().test(text)),
    findAll: (text, limit) => findAll(re2(), text, limit),
  };
  if (cache.size >= MOST_CACHED) cache.clear();
  cache.set(source, pattern);
  return pattern;
}

/** The pattern, or Go's reason for refusing it. */
export function tryPattern(source: string): Pattern | string {
  try {
    return compilePattern(source);
  } catch (error) {
    if (error instanceof PatternError) return error.message;
    throw error;
  }
}

export function patternError(source: string): string | undefined {
  const pattern = tryPattern(source);
  return typeof pattern === "string" ? pattern : undefined;
}
