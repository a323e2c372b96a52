import type { JsonObject } from "../../json/value.ts";
import { spendEffort } from "./effort.ts";
import {
  Boxed,
  CelError,
  codePointCount,
  doubleValue,
  isArray,
  isJsonObject,
  isList,
  itemsOf,
  type List,
  ListView,
  MapView,
  narrowed,
  numberIn,
  Optional,
  type Value,
} from "./values.ts";

export type AnyMap = JsonObject | MapView;

export const isMap = (value: Value): value is AnyMap => value instanceof MapView || isJsonObject(value);

export const keysOf = (map: AnyMap): readonly Value[] =>
  map instanceof MapView ? map.keys() : Object.keys(map).filter((key) => map[key] !== undefined);

export function findIn(map: AnyMap, key: Value): Value | undefined {
  if (map instanceof MapView) return map.find(key);
  return typeof key === "string" && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Undefined for what has no size. */
export function sizeOf(value: Value): number | undefined {
  if (typeof value === "string") return codePointCount(value);
  if (typeof value !== "object" || value === null) return undefined;
  if (value instanceof Boxed) return value instanceof ListView || value instanceof MapView ? value.size : undefined;
  return isArray(value) || value instanceof Uint8Array ? value.length : keysOf(value).length;
}

/** One JavaScript key for numbers that are equal in CEL, whatever their types. */
export function hashKey(key: Value): Value {
  if (typeof key === "string") return key;
  const number = numberIn(key);
  if (number === undefined) return key;
  return typeof number === "bigint" || Number.isInteger(number) ? narrowed(BigInt(number)) : number;
}

/** A map that an expression builds, whose keys need not be strings. */
export class BuiltMap extends MapView {
  private readonly entries = new Map<Value, [key: Value, value: Value]>();

  get size(): number {
    return this.entries.size;
  }
  keys(): Value[] {
    return Array.from(this.entries.values(), ([key]) => key);
  }
  find(key: Value): Value | undefined {
    return this.entries.get(hashKey(key))?.[1];
  }
  set(key: Value, value: Value | undefined): void {
    if (value === undefined) this.entries.delete(hashKey(key));
    else this.entries.set(hashKey(key), [key, value]);
  }
  override equals(other: Value): boolean {
    return sameEntries(this, other);
  }
}

function sameEntries(map: AnyMap, other: Value): boolean {
  const keys = keysOf(map);
  if (!isMap(other) || keys.length !== sizeOf(other)) return false;
  return keys.every((key) => {
    const theirs = findIn(other, key);
    return theirs !== undefined && equal(findIn(map, key) ?? null, theirs) !== false;
  });
}

/** Negative, zero or positive; NaN when either is NaN; undefined unless both are numbers. */
export function compareNumbers(a: Value, b: Value): number | undefined {
  let [x, y] = [numberIn(a), numberIn(b)];
  if (x === undefined || y === undefined) return undefined;
  // Against a double, an integer is first rounded to one.
  if (doubleValue(a) !== undefined || doubleValue(b) !== undefined) [x, y] = [Number(x), Number(y)];
  return x < y ? -1 : x > y ? 1 : x >= y ? 0 : Number.NaN;
}

export function equal(a: Value, b: Value): boolean | CelError {
  if (typeof a === "string" || typeof a === "boolean" || a === null || b === null) return a === b;
  if (typeof a === "number" && typeof b === "number") return a === b;
  if (typeof a !== "object" || numberIn(a) !== undefined) return compareNumbers(a, b) === 0;
  spendEffort();
  if (a instanceof Optional) {
    if (!(b instanceof Optional)) return false;
    return a.value === undefined || b.value === undefined ? a.value === b.value : equal(a.value, b.value);
  }
  if (a instanceof Boxed) return a.equals(b);
  if (a instanceof Uint8Array) return b instanceof Uint8Array && Buffer.compare(a, b) === 0;
  if (!isArray(a)) return sameEntries(a, b);
  if (!isList(b) || a.length !== sizeOf(b)) return false;
  return itemsOf(b).every((theirs, i) => equal(a[i] ?? null, theirs) !== false);
}

export function contains(list: List, value: Value): boolean | CelError {
  if (isArray(list)) return list.some((item) => equal(value, item) === true);
  let failure: CelError | undefined;
  for (const item of list.items) {
    const same = equal(item, value);
    if (same === true) return true;
    if (same instanceof CelError) failure ??= same;
  }
  return failure ?? false;
}
