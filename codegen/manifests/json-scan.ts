import { LIMITS } from "./limits.ts";

/** Where one JSON object lies, and what must be known to trust `JSON.parse` with it. */
export interface JsonRange {
  start: number;
  end: number;
  /** The keys written at every depth. A value with fewer has lost a duplicate. */
  keys: number;
  /** It may hold a number that a double cannot keep exactly. */
  inexact: boolean;
}

export interface JsonScan extends JsonRange {
  /** The elements of a top-level `items`, when all of them are objects. */
  items: JsonRange[] | undefined;
}

const ITEMS = /"items"\s*:\s*\[\s*\{/y;
const NEXT_ITEM = /\s*(?:,\s*\{|\])/y;
const LITERAL = /true|false|null|-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?/y;

function matchAt(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

/** The index after the string that opens at `at`, or 0 when it never closes. */
function skipString(text: string, at: number): number {
  for (let end = text.indexOf('"', at + 1); ; end = text.indexOf('"', end + 1)) {
    let before = end - 1;
    while (text.charCodeAt(before) === 0x5c) before--;
    if (end < 0 || (end - before) % 2 === 1) return end + 1;
  }
}

/** Finds the end of the object that opens at `start`. Undefined when the text is plainly not JSON, or too deep. */
export function scanJson(text: string, start: number, limit: number, depth = 0): JsonScan | undefined {
  const scan: JsonScan = { start, end: start, keys: 0, inexact: false, items: undefined };
  const outside = depth;
  let afterValue = false;
  let sawItems = false;
  for (let at = start; at < limit;) {
    const char = text.charCodeAt(at);
    if (char <= 0x20) at++;
    else if (char === 0x2c || char === 0x3a) {
      if (char === 0x3a) scan.keys++;
      afterValue = false;
      at++;
    } else if (char === 0x7d || char === 0x5d) {
      afterValue = true;
      scan.end = ++at;
      if (--depth === outside) return scan;
    } else if (afterValue) return undefined;
    else if (char === 0x7b || char === 0x5b) {
      if (++depth > LIMITS.depth) return undefined;
      at++;
    } else if (char === 0x22) {
      const isItems = depth === 1 && text.startsWith('"items"', at);
      const opened = isItems && !sawItems ? matchAt(ITEMS, text, at) : -1;
      if (isItems) scan.items = opened < 0 ? undefined : scanItems(text, opened - 1, limit);
      sawItems ||= isItems;
      const last = isItems ? scan.items?.at(-1) : undefined;
      at = last ? matchAt(NEXT_ITEM, text, last.end) : skipString(text, at);
      if (at <= 0) return undefined;
      afterValue = true;
    } else {
      const end = matchAt(LITERAL, text, at);
      if (end < 0) return undefined;
      if (end - at > 15 || (char <= 0x39 && end - at > 2 && /e/i.test(text.slice(at, end)))) scan.inexact = true;
      afterValue = true;
      at = end;
    }
  }
  return undefined;
}

function scanItems(text: string, first: number, limit: number): JsonRange[] | undefined {
  const items: JsonRange[] = [];
  for (let at = first; text[at] !== "]";) {
    const item = scanJson(text, at, limit, 2);
    at = item ? matchAt(NEXT_ITEM, text, item.end) - 1 : -1;
    if (!item || at < 0) return undefined;
    items.push(item);
  }
  return items;
}

export function countKeys(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  let keys = 0;
  if (Array.isArray(value)) for (const item of value) keys += countKeys(item);
  else for (const key in value) keys += 1 + countKeys((value as Record<string, unknown>)[key]);
  return keys;
}
