import type { NodeOf } from "../check/node.ts";
import { patternSizeOf } from "../library/formats.ts";
import { findIn, isMap, keysOf, sizeOf } from "../run/collections.ts";
import { spendEffort } from "../run/effort.ts";
import {
  Abort,
  CelError,
  codePointCount,
  isList,
  itemsOf,
  numberIn,
  Opaque,
  Optional,
  type Value,
} from "../run/values.ts";
import {
  AUTHORIZATION_COST,
  LIST_COST,
  PER_CHARACTER,
  PER_PATTERN_CHARACTER,
  priceGroup,
  REQUIREMENT_COST,
} from "./units.ts";

type Cost = (first: Value, second: Value) => number;

/** What a call costs as it runs: by its first two arguments, by its result, or with neither, one. */
export interface Meter {
  before?: Cost;
  after?: (result: Value) => number;
}

function size(value: Value): number {
  if (typeof value === "string") return codePointCount(value);
  if (value instanceof Optional && value.value !== undefined) return size(value.value);
  return sizeOf(value) ?? (value instanceof Opaque ? value.size : 1);
}

const scan = (length: number): number => Math.ceil(length * PER_CHARACTER);

/** Up to ten characters cost one, however many of them are surrogate pairs. */
const scanOf = (value: Value): number =>
  typeof value === "string" && value.length <= 10 ? (value === "" ? 0 : 1) : scan(size(value));

const search = (text: Value, patternSize: number): number =>
  scan(size(text) + 1) * Math.ceil(patternSize * PER_PATTERN_CHARACTER);

export function comparisonCost(a: Value, b: Value): number {
  return typeof a === typeof b && (typeof a === "number" || typeof a === "boolean")
    ? 1
    : Math.min(scanOf(a), scanOf(b));
}

function traversal(value: Value): number {
  if (typeof value === "string" || value instanceof Uint8Array)
    return Math.floor(Buffer.byteLength(value) * PER_CHARACTER);
  if (typeof value === "object") spendEffort();
  if (isList(value)) return itemsOf(value).reduce<number>((sum, item) => sum + traversal(item), 0);
  if (!isMap(value)) return 1;
  return keysOf(value).reduce<number>((sum, key) => sum + traversal(key) + traversal(findIn(value, key) ?? null), 0);
}

const newList = (work: number): number => Math.max(0, Math.floor(work)) + 1 + LIST_COST;

function pairwise(list: Value): number {
  if (list instanceof CelError) {
    throw new Abort("internal error: interface conversion: *types.Err is not traits.Lister: missing method Add");
  }
  const first = isList(list) ? itemsOf(list)[0] : undefined;
  return newList(size(list) ** 2 * (typeof first === "string" || first instanceof Uint8Array ? 2 + PER_CHARACTER : 2));
}

const scanFirstTwice: Cost = (a) => scan(size(a) * 2);
const searchCost: Cost = (text, pattern) => search(text, size(pattern));

/** Kubernetes prices these by name, whichever overload runs. */
function byName(name: string, takesText: boolean): Cost | undefined {
  switch (priceGroup(name)) {
    case "check":
      return () => AUTHORIZATION_COST;
    case "fieldSelector":
    case "labelSelector":
      return (_, text) => LIST_COST + scanOf(text) + Math.ceil(size(text) / 2) * REQUIREMENT_COST;
    case "@walk":
      return traversal;
    case "url":
    case "@copy":
    case "@parse":
      return scanOf;
    case "ip":
      return takesText ? scanOf : undefined;
    case "replace":
    case "split":
    case "ip.isCanonical":
      return scanFirstTwice;
    case "find":
    case "findAll":
      return searchCost;
    case "containsIP":
      return (range, other) => scan(size(range) * 2) + (takesText ? scanOf(other) : 0);
    case "containsCIDR":
      return (range, other) => scan(size(range) * 2) + scanOf(range) + 1 + (takesText ? scanOf(other) : 0);
    case "validate":
      return (format, text) => {
        const patternSize = patternSizeOf(format);
        return patternSize === undefined ? 1 : search(text, patternSize);
      };
    default:
      return undefined;
  }
}

/** These cost one unless the static types single out an overload. `last` is the kind of its last parameter. */
function byOverload({ name, member, args }: NodeOf<"call">, last: string | undefined): Cost | undefined {
  const isText = last === "string" || last === "bytes";
  switch (name) {
    case "startsWith":
    case "endsWith":
    case "strings.quote":
    case "format":
      return scanOf;
    case "bytes":
    case "string":
      return isText && last !== name ? scanOf : undefined;
    case "@in":
      return last === "list" ? (_, list) => size(list) : undefined;
    case "_<_":
    case "_<=_":
    case "_>_":
    case "_>=_":
      return isText ? comparisonCost : undefined;
    case "_+_":
      return isText ? (a, b) => scan(size(a) + size(b)) : undefined;
    case "matches":
      return member ? searchCost : undefined;
    case "contains":
      return (text, part) => scanOf(text) * scanOf(part);
    case "sets.contains":
    case "sets.intersects":
      return (a, b) => 1 + size(a) * size(b);
    case "sets.equivalent":
      return (a, b) => 1 + size(a) * size(b) * 2;
    case "lists.range":
      return (count) => newList(Number(numberIn(count) ?? 1));
    case "reverse":
      return (list) => newList(size(list));
    case "flatten":
      return (list, depth) => newList(size(list) * (args.length === 2 ? Number(numberIn(depth) ?? 1) : 1));
    case "distinct":
    case "sort":
      return pairwise;
    case "@sortByAssociatedKeys":
      return (_, keys) => pairwise(keys);
    default:
      return undefined;
  }
}

export function meterFor(node: NodeOf<"call">): Meter {
  if (node.name === "join") return { after: (text) => scan(size(text) * 2) };
  if (node.name === "slice") return { after: (list) => newList(size(list)) };
  const only = node.overloads.length === 1 ? node.overloads[0] : undefined;
  const last = only?.parameters.at(-1)?.kind;
  return { before: byName(node.name, last === "string") ?? (only && byOverload(node, last)) };
}
