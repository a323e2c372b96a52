import { type Pattern, tryPattern } from "../../text/regex.ts";
import {
  CelError,
  codePointCount,
  hasAstral,
  type Int,
  itemsOf,
  type List,
  NO_OVERLOAD,
  show,
  type Value,
} from "../run/values.ts";
import { BOOL, DYN, INT, listOf, STRING } from "../types.ts";
import { interpolate } from "./interpolate.ts";
import { unsupported } from "./operators.ts";
import { fn, method, type Overload, sharing } from "./overload.ts";

const outOfRange = (index: Int): CelError => new CelError(`index out of range: ${index}`);

/** `String.slice` by code points. */
function cut(text: string, start: number, end?: number): string {
  return hasAstral(text) ? Array.from(text).slice(start, end).join("") : text.slice(start, end);
}

function substring(text: string, start: Int, end?: Int): Value {
  if (end !== undefined && start > end) return new CelError(`invalid substring range. start: ${start}, end: ${end}`);
  const length = codePointCount(text);
  const outside = [start, end ?? length].find((index) => index < 0 || index > length);
  return outside === undefined ? cut(text, Number(start), Number(end ?? length)) : outOfRange(outside);
}

function charAt(text: string, index: Int): Value {
  return index < 0 || index > codePointCount(text) ? outOfRange(index) : cut(text, Number(index), Number(index) + 1);
}

function search(direction: "indexOf" | "lastIndexOf") {
  return (text: string, part: string, offset?: Int): Value => {
    const length = codePointCount(text);
    if (part === "") return offset ?? (direction === "indexOf" ? 0 : length);
    if (offset !== undefined && offset < 0) return outOfRange(offset);
    if (offset !== undefined && offset >= length) return -1;
    const found = text[direction](part, offset === undefined ? undefined : cut(text, 0, Number(offset)).length);
    return found < 0 ? -1 : codePointCount(text.slice(0, found));
  };
}

/** At most `limit` pieces, the last holding the rest. A negative limit means no limit. */
function split(text: string, separator: string, limit: Int = -1): string[] {
  const pieces = separator === "" ? Array.from(text) : text.split(separator);
  const count = Number(limit);
  if (count < 0 || count >= pieces.length) return pieces;
  return count === 0 ? [] : [...pieces.slice(0, count - 1), pieces.slice(count - 1).join(separator)];
}

function replace(text: string, old: string, replacement: string, limit: Int = -1): string {
  const pieces = old === "" ? ["", ...Array.from(text), ""] : text.split(old);
  const count = limit < 0 ? pieces.length : Number(limit) + 1;
  const rest = pieces.slice(count).map((piece) => old + piece);
  return pieces.slice(0, count).join(replacement) + rest.join("");
}

/** Go's white space, which has U+0085 and lacks U+FEFF. */
export function trim(text: string): string {
  const isSpace = (at: number): boolean => /\p{White_Space}/u.test(text.charAt(at));
  let [start, end] = [0, text.length];
  while (start < end && isSpace(start)) start++;
  while (end > start && isSpace(end - 1)) end--;
  return text.slice(start, end);
}

function join(list: List, separator = ""): Value {
  const items = itemsOf(list);
  const wrong = items.find((item) => typeof item !== "string");
  return wrong === undefined
    ? (items as string[]).join(separator)
    : new CelError(`join: invalid input: ${show(wrong)}`);
}

const QUOTED = new Map(Array.from('\x07\b\f\n\r\t\v\\"', (char, i) => [char, `\\${'abfnrtv\\"'.charAt(i)}`]));
const quote = (text: string): string => `"${text.replace(/["\\\p{Cc}]/gu, (char) => QUOTED.get(char) ?? char)}"`;

/** The functions whose second argument is a pattern. */
export const PATTERN_FUNCTIONS = new Map<string, (pattern: Pattern, text: string, limit: number) => Value>([
  ["matches", (pattern, text) => pattern.test(text)],
  ["find", (pattern, text) => pattern.findAll(text, 1)[0] ?? ""],
  ["findAll", (pattern, text, limit) => pattern.findAll(text, limit)],
]);

function withComputedPattern(name: string, errorPrefix: string) {
  return (text: Value, source: Value, limit: Value = -1): Value => {
    if (typeof text !== "string" || typeof source !== "string") return unsupported(name, text, false);
    const pattern = tryPattern(source);
    if (typeof pattern === "string") return new CelError(errorPrefix + pattern);
    return PATTERN_FUNCTIONS.get(name)?.(pattern, text, Number(limit)) ?? NO_OVERLOAD;
  };
}

function test(name: string, holds: (text: string, part: string) => boolean): Overload[] {
  const run = (text: Value, part: Value): Value =>
    typeof text === "string" && typeof part === "string" ? holds(text, part) : NO_OVERLOAD;
  return sharing(run, [method(name, [STRING, STRING], BOOL)]);
}

const STRINGS = listOf(STRING);

export const STRING_FUNCTIONS: Overload[] = [
  ...test("contains", (text, part) => text.includes(part)),
  ...test("startsWith", (text, part) => text.startsWith(part)),
  ...test("endsWith", (text, part) => text.endsWith(part)),
  ...sharing(withComputedPattern("matches", ""), [
    fn("matches", [STRING, STRING], BOOL),
    method("matches", [STRING, STRING], BOOL),
  ]),
  method("find", [STRING, STRING], STRING, withComputedPattern("find", "Illegal regex: ")),
  method("findAll", [STRING, STRING], STRINGS, withComputedPattern("findAll", "Illegal regex: ")),
  method("findAll", [STRING, STRING, INT], STRINGS, withComputedPattern("findAll", "Illegal regex: ")),
  method("charAt", [STRING, INT], STRING, charAt),
  ...(["indexOf", "lastIndexOf"] as const).flatMap((name) => [
    method(name, [STRING, STRING], INT, search(name)),
    method(name, [STRING, STRING, INT], INT, search(name)),
  ]),
  method("lowerAscii", [STRING], STRING, (text: string) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase())),
  method("upperAscii", [STRING], STRING, (text: string) => text.replace(/[a-z]+/g, (run) => run.toUpperCase())),
  method("replace", [STRING, STRING, STRING], STRING, replace),
  method("replace", [STRING, STRING, STRING, INT], STRING, replace),
  method("split", [STRING, STRING], STRINGS, split),
  method("split", [STRING, STRING, INT], STRINGS, split),
  method("substring", [STRING, INT], STRING, substring),
  method("substring", [STRING, INT, INT], STRING, substring),
  method("trim", [STRING], STRING, trim),
  method("join", [STRINGS], STRING, join),
  method("join", [STRINGS, STRING], STRING, join),
  method("format", [STRING, listOf(DYN)], STRING, interpolate),
  fn("strings.quote", [STRING], STRING, quote),
];
