import { CHOMPING_MODE, EVENT_ID, getScalarValue, SCALAR_STYLE, type ScalarStyle } from "js-yaml";
import type { Json, JsonObject } from "../json/value.ts";
import { LIMITS } from "./limits.ts";
import { resolvePlain } from "./scalars.ts";

// A quick reader for the YAML that manifests are nearly always written in: collections, plain and quoted scalars,
// and literal blocks. At anything else, such as an anchor, a tag or a fault, it gives up and js-yaml decides.

const UNUSUAL = new Error("not plain YAML");
const [NEWLINE, SPACE, QUOTE, HASH, APOSTROPHE, COMMA, DASH, DOT, COLON] = [10, 32, 34, 35, 39, 44, 45, 46, 58];
const [OPEN_LIST, CLOSE_LIST, OPEN_MAP, BAR, CLOSE_MAP] = [91, 93, 123, 124, 125];
const LONGEST_KEY = 1000;

const ORDINARY = 0;
/** May be inside a plain scalar, but not start one. */
const INDICATOR = 1;
/** Means more inside a flow collection. */
const FLOW = 2;
/** May end a plain scalar, or needs js-yaml. */
const STOP = 3;
const CLASSES = new Uint8Array(128)
  .fill(STOP, 0, 33)
  .fill(STOP, 127)
  .fill(STOP, COLON, COLON + 1);
for (const char of "!\"#%&'*>@`|") CLASSES[char.charCodeAt(0)] = INDICATOR;
for (const char of ",?[]{}") CLASSES[char.charCodeAt(0)] = FLOW;

const UNPRINTABLE = /[^\t\n -~\u00a0-\u2027\u202a-\ufefe\uff00-\ufffd]/;
const SINGLE_QUOTED = /'[^']*(?:''[^']*)*'/y;
const DOUBLE_QUOTED = /"[^"\\]*(?:\\["\\nrt \n][^"\\]*)*"/y;
const NO_PROPERTIES = { anchorStart: -1, anchorEnd: -1, tagStart: -1, tagEnd: -1 };

let text = "";
let at = 0;
let limit = 0;
/** The column of `at` once it has moved to a new line; -1 at the end of the document. */
let indent = 0;
let depth = 0;
/** Whether the scalar last read was followed by a key's colon. */
let isKey = false;
let itemStarts: number[] | undefined;

function giveUp(): never {
  throw UNUSUAL;
}

function checked(part: string): string {
  return UNPRINTABLE.test(part) ? giveUp() : part;
}

function skipSpaces(): number {
  let char = text.charCodeAt(at);
  while (char === SPACE) char = text.charCodeAt(++at);
  return char;
}

/** Moves from the end of a line's content to the next content. */
function nextLine(): void {
  for (let char = skipSpaces(); ; ) {
    if (char === HASH && (at === 0 || text.charCodeAt(at - 1) <= SPACE)) {
      const end = text.indexOf("\n", at);
      checked(text.slice(at, end));
      at = end;
    } else if (char !== NEWLINE) giveUp();
    const lineStart = ++at;
    if (at >= limit) {
      indent = -1;
      return;
    }
    char = skipSpaces();
    if (char !== NEWLINE && char !== HASH) {
      indent = at - lineStart;
      return;
    }
  }
}

/** The value of a scalar that has escapes or several lines. */
function unfold(written: string, style: ScalarStyle): string {
  if (written.includes("\n...")) giveUp();
  const extent = { valueStart: 0, valueEnd: written.length, chomping: CHOMPING_MODE.CLIP, indent: -1, fast: false };
  return getScalarValue(written, { type: EVENT_ID.SCALAR, style, ...extent, ...NO_PROPERTIES });
}

/** The rest of a line of plain text. */
function plain(inFlow: boolean): string {
  const source = text;
  const start = at;
  const stop = inFlow ? FLOW : STOP;
  let char = source.charCodeAt(start);
  let end = start;
  isKey = false;
  for (let i = start; ; char = source.charCodeAt(++i)) {
    if (char >= 128) checked(source.charAt(i));
    else if ((CLASSES[char] ?? STOP) >= stop) {
      if (char === SPACE) {
        if (source.charCodeAt(i + 1) !== HASH) continue;
      } else if (char === COLON) {
        const next = source.charCodeAt(i + 1);
        if (next !== SPACE && next !== NEWLINE) {
          if (inFlow && CLASSES[next] === FLOW) giveUp();
          end = i + 1;
          continue;
        }
        isKey = true;
        i++;
      }
      at = i;
      return source.slice(start, end);
    }
    end = i + 1;
  }
}

function quoted(double: boolean): string {
  const pattern = double ? DOUBLE_QUOTED : SINGLE_QUOTED;
  const start = at;
  pattern.lastIndex = start;
  if (!pattern.test(text) || pattern.lastIndex >= limit) giveUp();
  at = pattern.lastIndex;
  const body = checked(text.slice(start + 1, at - 1));
  const next = text.charCodeAt(at + 1);
  const isOneLine = !body.includes("\n");
  isKey = isOneLine && text.charCodeAt(at) === COLON && (next === SPACE || next === NEWLINE);
  if (isKey) at++;
  if (isOneLine && !body.includes(double ? "\\" : "'")) return body;
  return unfold(body, double ? SCALAR_STYLE.DOUBLE_QUOTED : SCALAR_STYLE.SINGLE_QUOTED);
}

/** Plain text whose first line starts at `start`, and whose second starts at `at`. */
function continued(start: number, parent: number): string {
  let end = start;
  while (indent > parent) {
    end = at + plain(false).length;
    if (isKey) giveUp();
    nextLine();
  }
  const written = text.slice(start, end);
  return /\s#/.test(written) ? giveUp() : unfold(written, SCALAR_STYLE.PLAIN);
}

function startsPlain(char: number): boolean {
  if (char === DASH) return CLASSES[text.charCodeAt(at + 1)] === ORDINARY;
  return char >= 128 || (CLASSES[char] === ORDINARY && (char !== DOT || !text.startsWith("...", at)));
}

/** A scalar, which may turn out to be a key. */
function scalar(inFlow: boolean): Json {
  const start = at;
  const char = text.charCodeAt(start);
  const value = startsPlain(char) ? resolvePlain(plain(inFlow)) : quoted(char === QUOTE);
  if (isKey && (typeof value !== "string" || at - start > LONGEST_KEY)) giveUp();
  return typeof value === "number" && !Number.isFinite(value) ? giveUp() : value;
}

/** `in` also sends inherited names such as `__proto__` to the careful reader. */
function newKey(object: JsonObject, key: Json): string {
  return isKey && typeof key === "string" && key !== "<<" && !(key in object) ? key : giveUp();
}

function skipFlowSpace(): number {
  const char = skipSpaces();
  if (char !== NEWLINE && char !== HASH) return char;
  nextLine();
  return indent < 0 ? giveUp() : text.charCodeAt(at);
}

function flowNode(): Json {
  const char = skipFlowSpace();
  if (char !== OPEN_LIST && char !== OPEN_MAP) {
    const value = scalar(true);
    return isKey ? giveUp() : value;
  }
  if (++depth > LIMITS.depth) giveUp();
  const collection: Json[] | JsonObject = char === OPEN_LIST ? [] : {};
  const close = char === OPEN_LIST ? CLOSE_LIST : CLOSE_MAP;
  for (at++; skipFlowSpace() !== close; ) {
    if (Array.isArray(collection)) collection.push(flowNode());
    else collection[newKey(collection, scalar(true))] = flowNode();
    const next = skipFlowSpace();
    if (next === COMMA) at++;
    else if (next !== close) giveUp();
  }
  at++;
  depth--;
  return collection;
}

/** A `|` or `|-` block whose first line has text. */
function literal(parent: number): string {
  const strip = text.charCodeAt(++at) === DASH;
  if (strip) at++;
  if (text.charCodeAt(at) !== NEWLINE || at + 1 >= limit) giveUp();
  const first = ++at;
  if (skipSpaces() < SPACE || at - first <= parent) giveUp();
  const margin = at - first;
  let value = "";
  let breaks = "";
  for (let lineStart = first; lineStart < limit; ) {
    at = lineStart;
    const blank = skipSpaces() === NEWLINE;
    if (!blank && at - lineStart < margin) {
      at = lineStart;
      break;
    }
    const end = text.indexOf("\n", at);
    if (blank && end - lineStart <= margin) breaks += "\n";
    else {
      value += breaks + text.slice(lineStart + margin, end);
      breaks = "\n";
    }
    lineStart = at = end + 1;
  }
  at--;
  nextLine();
  return checked(strip ? value : `${value}\n`);
}

const atDash = () => text.charCodeAt(at) === DASH && text.charCodeAt(at + 1) <= SPACE;

/** What starts at `at`. A block collection may start there only when `column` is not -1. */
function node(parent: number, column: number): Json {
  const char = text.charCodeAt(at);
  if (char === BAR) return literal(parent);
  if (column >= 0 && atDash()) return sequence(column);
  const start = at;
  const isFlow = char === OPEN_LIST || char === OPEN_MAP;
  const value = isFlow ? flowNode() : scalar(false);
  if (isKey && !isFlow) return column < 0 ? giveUp() : mapping(column, value);
  nextLine();
  return indent > parent && !isFlow && char !== QUOTE && char !== APOSTROPHE ? continued(start, parent) : value;
}

function sequence(column: number, starts?: number[]): Json[] {
  if (++depth > LIMITS.depth) giveUp();
  const items: Json[] = [];
  do {
    const dash = at++;
    const char = skipSpaces();
    const sameLine = char !== NEWLINE && char !== HASH;
    if (!sameLine) nextLine();
    if (starts) starts.push(sameLine ? at : giveUp());
    const item = sameLine ? node(column, column + at - dash) : indent > column ? node(column, indent) : null;
    if (!starts) items.push(item);
    else starts.push(indent < 0 ? limit : at - indent);
  } while (indent === column && atDash());
  depth--;
  return items;
}

function mapping(column: number, firstKey: Json): JsonObject {
  if (++depth > LIMITS.depth) giveUp();
  const object: JsonObject = {};
  for (let key = newKey(object, firstKey); ; key = newKey(object, scalar(false))) {
    const char = skipSpaces();
    if (char !== NEWLINE && char !== HASH) object[key] = node(column, -1);
    else {
      nextLine();
      if (indent >= column && atDash())
        object[key] = sequence(indent, depth === 1 && key === "items" ? itemStarts : undefined);
      else object[key] = indent > column ? node(column, indent) : null;
    }
    if (indent < column) break;
    if (indent > column) giveUp();
  }
  depth--;
  return object;
}

/**
 * The mapping or sequence from `start` to `end`, which follows a line break; undefined if the YAML is unusual.
 * With `items`, the elements of a top-level `items` are left out, and their starts and ends are added to that list.
 */
export function readPlainYaml(source: string, start: number, end: number, items?: number[]): Json | undefined {
  [text, at, limit, depth, itemStarts] = [source, start, end, 0, items];
  try {
    if (start === end) return null;
    const lineStart = start === 0 ? 0 : source.lastIndexOf("\n", start - 1) + 1;
    const char = skipSpaces();
    if (char === NEWLINE || char === HASH) nextLine();
    else indent = at - lineStart;
    if (indent < 0) return null;
    const value = node(-1, indent);
    return indent < 0 && typeof value === "object" ? value : undefined;
  } catch (error) {
    if (error !== UNUSUAL) throw error;
    return undefined;
  } finally {
    text = "";
  }
}
