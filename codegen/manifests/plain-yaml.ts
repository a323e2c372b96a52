import { CHOMPING_MODE, EVENT_ID, getScalarValue, SCALAR_STYLE, type ScalarStyle } from "js-yaml";
import type { Json, JsonObject } from "../json/value.ts";
import * as Char from "./characters.ts";
import { LIMITS } from "./limits.ts";
import { type Place, type Places } from "./locate.ts";
import { resolvePlain } from "./scalars.ts";

// A quick reader for the YAML that manifests are nearly always written in: collections, plain and quoted scalars,
// and literal blocks. At anything else, such as an anchor, a tag or a fault, it gives up and js-yaml decides.

const UNUSUAL = new Error("not plain YAML");
const LONGEST_KEY = 1000;

const CLASSES = new Uint8Array(128)
  .fill(Char.Stop, 0, 33)
  .fill(Char.Stop, 127)
  .fill(Char.Stop, Char.Colon, Char.Colon + 1);
for (const char of "!\"#%&'*>@`|") CLASSES[char.charCodeAt(0)] = Char.Indicator;
for (const char of ",?[]{}") CLASSES[char.charCodeAt(0)] = Char.Flow;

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
/** Where the scalar last read ends. */
let scalarEnd = 0;
let itemStarts: number[] | undefined;
let places: Places | undefined;

function giveUp(): never {
  throw UNUSUAL;
}

function checked(part: string): string {
  return UNPRINTABLE.test(part) ? giveUp() : part;
}

function skipSpaces(): number {
  let char = text.charCodeAt(at);
  while (char === Char.Space) char = text.charCodeAt(++at);
  return char;
}

/** Moves from the end of a line's content to the next content. */
function nextLine(): void {
  for (let char = skipSpaces(); ;) {
    if (char === Char.Hash && (at === 0 || text.charCodeAt(at - 1) <= Char.Space)) {
      const end = text.indexOf("\n", at);
      checked(text.slice(at, end));
      at = end;
    } else if (char !== Char.Newline) giveUp();
    const lineStart = ++at;
    if (at >= limit) {
      indent = -1;
      return;
    }
    char = skipSpaces();
    if (char !== Char.Newline && char !== Char.Hash) {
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
  const stop = inFlow ? Char.Flow : Char.Stop;
  let char = source.charCodeAt(start);
  let end = start;
  isKey = false;
  for (let i = start; ; char = source.charCodeAt(++i)) {
    if (char >= 128) checked(source.charAt(i));
    else if ((CLASSES[char] ?? Char.Stop) >= stop) {
      if (char === Char.Space) {
        if (source.charCodeAt(i + 1) !== Char.Hash) continue;
      } else if (char === Char.Colon) {
        const next = source.charCodeAt(i + 1);
        if (next !== Char.Space && next !== Char.Newline) {
          if (inFlow && CLASSES[next] === Char.Flow) giveUp();
          end = i + 1;
          continue;
        }
        isKey = true;
        i++;
      }
      at = i;
      scalarEnd = end;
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
  at = scalarEnd = pattern.lastIndex;
  const body = checked(text.slice(start + 1, at - 1));
  const next = text.charCodeAt(at + 1);
  const isOneLine = !body.includes("\n");
  isKey = isOneLine && text.charCodeAt(at) === Char.Colon && (next === Char.Space || next === Char.Newline);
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
  if (char === Char.Dash) return CLASSES[text.charCodeAt(at + 1)] === Char.Ordinary;
  return char >= 128 || (CLASSES[char] === Char.Ordinary && (char !== Char.Dot || !text.startsWith("...", at)));
}

/** Keys that were read before, by their first characters. Using the same string again spares hashing a new one. */
const knownKeys = Array.from({ length: 1024 }, () => "");

const slotAt = (start: number) =>
  (text.charCodeAt(start) * 961 +
    text.charCodeAt(start + 1) * 31 +
    text.charCodeAt(start + 2) +
    text.charCodeAt(start + 4) * 7) &
  1023;

/** Moves past the key at `at` and its colon, if it is a known one. */
function knownKey(): string | undefined {
  const source = text;
  const start = at;
  const key = start + 4 < limit ? knownKeys[slotAt(start)] : undefined;
  if (!key || start + key.length >= limit || source.charCodeAt(start + key.length) !== Char.Colon) return undefined;
  for (let i = 0; i < key.length; i++) if (source.charCodeAt(start + i) !== key.charCodeAt(i)) return undefined;
  const next = source.charCodeAt(start + key.length + 1);
  if (next !== Char.Space && next !== Char.Newline) return undefined;
  scalarEnd = start + key.length;
  at = scalarEnd + 1;
  isKey = true;
  return key;
}

function checkedKey(key: Json, start: number): string {
  if (typeof key !== "string" || key === "<<" || key in Object.prototype || at - start > LONGEST_KEY) giveUp();
  // Taking the key back out of an object gives the engine's own copy of it.
  if (start + 4 < limit && at - start === key.length + 1 && /^\w+$/.test(key))
    knownKeys[slotAt(start)] = Object.keys({ [key]: 0 })[0] ?? "";
  return key;
}

/** A scalar, which may turn out to be a key. */
function scalar(inFlow: boolean): Json {
  const start = at;
  const char = text.charCodeAt(start);
  const value = startsPlain(char) ? resolvePlain(plain(inFlow)) : quoted(char === Char.Quote);
  if (isKey) return checkedKey(value, start);
  return typeof value === "number" && !Number.isFinite(value) ? giveUp() : value;
}

function newKey(object: JsonObject, inFlow: boolean): string {
  const key = knownKey() ?? scalar(inFlow);
  return isKey && typeof key === "string" && object[key] === undefined ? key : giveUp();
}

/** Records where the member just read is written. Its value starts at `start`, unless it is empty. */
function note(owner: object, step: string | number, value: Json | undefined, start: number, key?: Place["key"]): void {
  const isScalar = scalarEnd > start && (typeof value !== "object" || value === null);
  const members = places?.get(owner) ?? new Map<string | number, Place>();
  places?.set(owner, members.set(step, { key, scalar: isScalar ? { start, end: scalarEnd } : undefined, value }));
}

function skipFlowSpace(): number {
  const char = skipSpaces();
  if (char !== Char.Newline && char !== Char.Hash) return char;
  nextLine();
  return indent < 0 ? giveUp() : text.charCodeAt(at);
}

function flowNode(): Json {
  const char = skipFlowSpace();
  if (char !== Char.OpenList && char !== Char.OpenMap) {
    const value = scalar(true);
    return isKey ? giveUp() : value;
  }
  if (++depth > LIMITS.depth) giveUp();
  const collection: Json[] | JsonObject = char === Char.OpenList ? [] : {};
  const close = char === Char.OpenList ? Char.CloseList : Char.CloseMap;
  for (at++; skipFlowSpace() !== close;) {
    const start = at;
    if (Array.isArray(collection)) {
      collection.push(flowNode());
      if (places) note(collection, collection.length - 1, collection.at(-1), start);
    } else {
      const key = newKey(collection, true);
      const keyEnd = scalarEnd;
      skipFlowSpace();
      const from = at;
      collection[key] = flowNode();
      if (places) note(collection, key, collection[key], from, { start, end: keyEnd });
    }
    const next = skipFlowSpace();
    if (next === Char.Comma) at++;
    else if (next !== close) giveUp();
  }
  at++;
  depth--;
  return collection;
}

const patternsByColumn: { margin: RegExp; outdented: RegExp }[] = [];

/** CRDs are mostly blocks of text, and patterns get through them long before a loop would be compiled. */
function blockPatterns(column: number) {
  return (patternsByColumn[column] ??= {
    margin: new RegExp(`\\n {0,${column}}`, "g"),
    outdented: new RegExp(`\\n(?= {0,${column - 1}}[^ \\n])`, "g"),
  });
}

/** A `|` or `|-` block whose first line has text. */
function literal(parent: number): string {
  const strip = text.charCodeAt(++at) === Char.Dash;
  if (strip) at++;
  if (text.charCodeAt(at) !== Char.Newline || at + 1 >= limit) giveUp();
  const first = ++at;
  if (skipSpaces() < Char.Space || at - first <= Math.max(parent, 0)) giveUp();
  const { margin, outdented } = blockPatterns(at - first);
  outdented.lastIndex = at;
  at = Math.min(outdented.test(text) ? outdented.lastIndex : limit, limit) - 1;
  const lines = checked(text.slice(first - 1, at)).replace(margin, "\n");
  let end = lines.length;
  while (lines.charCodeAt(end - 1) === Char.Newline) end--;
  nextLine();
  return lines.slice(1, end) + (strip ? "" : "\n");
}

const atDash = () => text.charCodeAt(at) === Char.Dash && text.charCodeAt(at + 1) <= Char.Space;

/** What starts at `at`. A block collection may start there only when `column` is not -1. */
function node(parent: number, column: number): Json {
  const char = text.charCodeAt(at);
  if (char === Char.Bar) return literal(parent);
  if (column >= 0 && atDash()) return sequence(column);
  const start = at;
  const isFlow = char === Char.OpenList || char === Char.OpenMap;
  const value = isFlow ? flowNode() : ((column < 0 ? undefined : knownKey()) ?? scalar(false));
  if (isKey && !isFlow) return column < 0 || typeof value !== "string" ? giveUp() : mapping(column, value, start);
  nextLine();
  return indent > parent && !isFlow && char !== Char.Quote && char !== Char.Apostrophe
    ? continued(start, parent)
    : value;
}

function sequence(column: number, starts?: number[]): Json[] {
  if (++depth > LIMITS.depth) giveUp();
  const items: Json[] = [];
  do {
    const dash = at++;
    const char = skipSpaces();
    const sameLine = char !== Char.Newline && char !== Char.Hash;
    if (!sameLine) nextLine();
    if (starts) starts.push(sameLine ? at : giveUp());
    const start = at;
    const item = sameLine ? node(column, column + at - dash) : indent > column ? node(column, indent) : null;
    if (places) note(items, items.length, item, start);
    if (!starts) items.push(item);
    else starts.push(indent < 0 ? limit : at - indent);
  } while (indent === column && atDash());
  depth--;
  return items;
}

function mapping(column: number, firstKey: string, firstStart: number): JsonObject {
  if (++depth > LIMITS.depth) giveUp();
  const object: JsonObject = {};
  for (let key = firstKey, start = firstStart; ; start = at, key = newKey(object, false)) {
    const end = scalarEnd;
    const char = skipSpaces();
    let from = at;
    if (char !== Char.Newline && char !== Char.Hash) object[key] = node(column, -1);
    else {
      nextLine();
      from = at;
      if (indent >= column && atDash())
        object[key] = sequence(indent, depth === 1 && key === "items" ? itemStarts : undefined);
      else object[key] = indent > column ? node(column, indent) : null;
    }
    if (places) note(object, key, object[key], from, { start, end });
    if (indent < column) break;
    if (indent > column) giveUp();
  }
  depth--;
  return object;
}

/**
 * The mapping or sequence from `start` to `end`, which follows a line break; undefined if the YAML is unusual.
 * With `items`, the elements of a top-level `items` are left out, and their starts and ends are added to that list.
 * With `places`, it is filled with where everything is written.
 */
export function readPlainYaml(
  source: string,
  start: number,
  end: number,
  wanted?: { items?: number[]; places?: Places },
): Json | undefined {
  text = source;
  at = start;
  limit = end;
  depth = 0;
  itemStarts = wanted?.items;
  places = wanted?.places;
  try {
    if (start === end) return null;
    const lineStart =
      start === 0 || source.charCodeAt(start - 1) === Char.Newline ? start : source.lastIndexOf("\n", start - 1) + 1;
    const char = skipSpaces();
    if (char === Char.Newline || char === Char.Hash) nextLine();
    else indent = at - lineStart;
    if (indent < 0) return null;
    const value = node(-1, indent);
    return indent < 0 && typeof value === "object" ? value : undefined;
  } catch (error) {
    if (error !== UNUSUAL) throw error;
    return undefined;
  } finally {
    text = "";
    places = undefined;
  }
}
