import { isObject, type JsonObject } from "../json/value.ts";
import { type JsonRange, scanJson } from "./json-scan.ts";
import { readPlainYaml } from "./plain-yaml.ts";

/** A stretch of a file that can be parsed on its own: a document, or one item of a List. */
export interface Piece {
  start: number;
  end: number;
  json?: JsonRange;
  /** The List around it, without the items. */
  list?: JsonObject;
  /** Why kubectl would stop at this place. */
  fault?: string;
}

const SEPARATOR = /---[^\S\n]*(?:#[^\n]*)?\n/y;
const CONTENT = /\S/g;
/** In a stream of JSON objects, one that opens a line with nothing before it to continue. */
const NEXT_OBJECT = /(?<![,[:\s])\s*\n(?=\{")/g;

function search(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return pattern.test(text) ? pattern.lastIndex : Infinity;
}

function parseHead(json: string): JsonObject | undefined {
  try {
    return JSON.parse(json) as JsonObject;
  } catch {
    return undefined;
  }
}

/** Adds the JSON objects that follow each other from `start`, and gives the offset of what is left. */
function splitJson(text: string, start: number, limit: number, pieces: Piece[], lists: boolean): number {
  for (let at = start; ;) {
    const open = search(CONTENT, text, at) - 1;
    if (open >= limit || text[open] !== "{") return at;
    const json = scanJson(text, open, limit);
    const end = json?.end ?? search(NEXT_OBJECT, text, open);
    if (end > limit) return at;
    const [first, last] = [json?.items?.[0], json?.items?.at(-1)];
    const list = lists && first && last && parseHead(text.slice(open, first.start) + text.slice(last.end, end));
    if (list) for (const item of json?.items ?? []) pieces.push({ start: item.start, end: item.end, json: item, list });
    else pieces.push({ start: open, end, json: json?.items ? { ...json, inexact: true } : json });
    at = end;
  }
}

function splitList(text: string, start: number, end: number, pieces: Piece[]): void {
  const bounds: number[] = [];
  const list = readPlainYaml(text, start, end, { items: bounds });
  if (!isObject(list) || bounds.length === 0) pieces.push({ start, end });
  else for (let i = 0; i < bounds.length; i += 2) pieces.push({ start: bounds[i] ?? 0, end: bounds[i + 1] ?? 0, list });
}

/** Cuts a file where kubectl does: at each line that starts with `---`, whatever surrounds it, and between JSON objects. */
export function splitPieces(text: string, { lists } = { lists: true }): Piece[] {
  const pieces: Piece[] = [];
  const lineWith = (prefix: string, from: number) =>
    text.startsWith(prefix, from) ? from : text.indexOf(`\n${prefix}`, from) + 1 || text.length;
  let items = -1;
  for (let start = 0; start < text.length;) {
    const end = lineWith("---", start);
    if (start === 0) start = splitJson(text, start, end, pieces, lists);
    if (items < start) items = lineWith("items:", start);
    if (lists && items < end) splitList(text, start, end, pieces);
    else if (start < end) pieces.push({ start, end });
    if (end === text.length) break;
    start = text.indexOf("\n", end) + 1;
    if (start > end + 4 && search(SEPARATOR, text, end) !== start)
      pieces.push({ start: end, end: start, fault: "only a comment may follow --- on its line" });
  }
  return pieces;
}
