import { BuiltMap, compareNumbers, contains, findIn, isMap, keysOf, sizeOf } from "../run/collections.ts";
import { refuseBeyondEffort } from "../run/effort.ts";
import {
  CelError,
  Duration,
  double,
  doubleValue,
  INT_OVERFLOW,
  int,
  isArray,
  isInt,
  isList,
  itemsOf,
  type List,
  NO_OVERLOAD,
  numberIn,
  show,
  Timestamp,
  typeNameOf,
  Uint,
  uint,
  type Value,
} from "../run/values.ts";
import { BOOL, BYTES, DOUBLE, DURATION, INT, listOf, mapOf, STRING, TIMESTAMP, type Type, UINT } from "../types.ts";
import { timestamp } from "./conversions.ts";
import { A, B, fn, method, type Overload, sharing, since } from "./overload.ts";

/** The server names the function only when the first operand is of a type that has no such operation or methods. */
export function unsupported(name: string, first: Value, supported: boolean): CelError {
  const hasMethods = typeof first === "string" || first instanceof Duration || first instanceof Timestamp;
  return supported || hasMethods ? NO_OVERLOAD : new CelError(`no such overload: ${name}`);
}

const isNumber = (value: Value): boolean => numberIn(value) !== undefined;
const duration = (nanos: bigint): Value => (BigInt.asIntN(64, nanos) === nanos ? new Duration(nanos) : INT_OVERFLOW);

/** Arithmetic on two numbers of one type; undefined for any other pair. */
function numeric(
  a: Value,
  b: Value,
  whole: (a: bigint, b: bigint) => bigint | CelError,
  fractional?: (a: number, b: number) => number,
): Value | undefined {
  const checked = (result: bigint | CelError, type: (value: bigint) => Value): Value =>
    result instanceof CelError ? result : type(result);
  if (isInt(a) && isInt(b)) return checked(whole(BigInt(a), BigInt(b)), int);
  if (a instanceof Uint && b instanceof Uint) return checked(whole(a.value, b.value), uint);
  const [x, y] = [doubleValue(a), doubleValue(b)];
  return x === undefined || y === undefined || !fractional ? undefined : double(fractional(x, y));
}

const isSmall = (value: Value): value is number => Number.isSafeInteger(value);

function concat(a: List, b: List): Value {
  refuseBeyondEffort((sizeOf(a) ?? 0) + (sizeOf(b) ?? 0));
  if (!isArray(a)) return a.concat(b);
  return a.length === 0 ? b : a.concat(itemsOf(b));
}

export function add(a: Value, b: Value): Value {
  if (isSmall(a) && isSmall(b) && isSmall(a + b)) return a + b;
  if (typeof a === "string" && typeof b === "string") return a + b;
  if (isList(a) && isList(b)) return concat(a, b);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.concat([a, b]);
  if (a instanceof Duration && b instanceof Duration) return duration(a.nanos + b.nanos);
  if (a instanceof Timestamp && b instanceof Duration) return timestamp(a.nanos + b.nanos, a.offset);
  if (a instanceof Duration && b instanceof Timestamp) return add(b, a);
  const result = numeric(
    a,
    b,
    (x, y) => x + y,
    (x, y) => x + y,
  );
  return result ?? unsupported("_+_", a, isNumber(a) || isList(a) || a instanceof Uint8Array);
}

function subtract(a: Value, b: Value): Value {
  if (isSmall(a) && isSmall(b) && isSmall(a - b)) return a - b;
  if (a instanceof Duration && b instanceof Duration) return duration(a.nanos - b.nanos);
  if (a instanceof Timestamp && b instanceof Timestamp) return duration(a.nanos - b.nanos);
  if (a instanceof Timestamp && b instanceof Duration) return timestamp(a.nanos - b.nanos, a.offset);
  return (
    numeric(
      a,
      b,
      (x, y) => x - y,
      (x, y) => x - y,
    ) ?? unsupported("_-_", a, isNumber(a))
  );
}

function multiply(a: Value, b: Value): Value {
  // Adding zero turns JavaScript's -0 into the only zero that an int has.
  if (isSmall(a) && isSmall(b) && isSmall(a * b)) return a * b + 0;
  return (
    numeric(
      a,
      b,
      (x, y) => x * y,
      (x, y) => x * y,
    ) ?? unsupported("_*_", a, isNumber(a))
  );
}

function divide(a: Value, b: Value): Value {
  const result = numeric(
    a,
    b,
    (x, y) => (y === 0n ? new CelError("division by zero") : x / y),
    (x, y) => x / y,
  );
  return result ?? unsupported("_/_", a, isNumber(a));
}

function remainder(a: Value, b: Value): Value {
  if (isSmall(a) && isSmall(b) && b !== 0) return (a % b) + 0;
  if (a === -(2n ** 63n) && b === -1) return INT_OVERFLOW;
  const result = numeric(a, b, (x, y) => (y === 0n ? new CelError("modulus by zero") : x % y));
  return result ?? unsupported("_%_", a, isInt(a) || a instanceof Uint);
}

function negate(a: Value): Value {
  if (isInt(a)) return int(-BigInt(a));
  if (a instanceof Duration) return duration(-a.nanos);
  const fraction = doubleValue(a);
  return fraction === undefined ? unsupported("-_", a, typeof a === "boolean") : double(-fraction);
}

const UNORDERED = new CelError("NaN values cannot be ordered");

export const isOrdered = (value: Value): boolean =>
  value !== null && (typeof value !== "object" || ORDERED.some((type) => type.name === typeNameOf(value)));

/** Negative, zero or positive. Strings go by code point, which UTF-16 order matches only below the surrogates. */
export function compare(a: Value, b: Value): number | CelError {
  if (typeof a === "string" && typeof b === "string") {
    if (/[\ud800-\uffff]/.test(a)) return Buffer.compare(Buffer.from(a), Buffer.from(b));
    return a < b ? -1 : a > b ? 1 : 0;
  }
  const order = compareNumbers(a, b);
  if (Number.isNaN(order ?? numberIn(a))) return UNORDERED;
  if (order !== undefined) return order;
  if (typeof a === "boolean" && typeof b === "boolean") return Number(a) - Number(b);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  if (a instanceof Duration && b instanceof Duration) return Number(a.nanos - b.nanos);
  return a instanceof Timestamp && b instanceof Timestamp ? Number(a.nanos - b.nanos) : NO_OVERLOAD;
}

export const ORDERED = [INT, UINT, DOUBLE, BOOL, DURATION, TIMESTAMP, STRING, BYTES];
const NUMBERS = [INT, UINT, DOUBLE];

function relation(name: string, below: boolean, same: boolean, above: boolean): Overload[] {
  const pairs = ORDERED.flatMap((type) => (NUMBERS.includes(type) ? NUMBERS : [type]).map((other) => [type, other]));
  const run = (a: Value, b: Value): Value => {
    const order = isSmall(a) && isSmall(b) ? a - b : compare(a, b);
    if (typeof order !== "number") return isOrdered(a) ? order : unsupported(name, a, false);
    return order < 0 ? below : order > 0 ? above : same;
  };
  return sharing(
    run,
    pairs.map((pair) => fn(name, pair, BOOL)),
  );
}

function isIn(value: Value, container: Value): Value {
  if (isList(container)) return contains(container, value);
  if (!isMap(container)) return NO_OVERLOAD;
  const found = findIn(container, value);
  return found instanceof CelError ? found : found !== undefined;
}

/** Only `transformMap` and `transformMapEntry` call this, on the map that they are building. */
function insert(map: BuiltMap, key: Value, value: Value): Value {
  if (map.find(key) !== undefined) return new CelError(`insert failed: key ${show(key)} already exists`);
  map.set(key, value);
  return map;
}

function insertAll(map: BuiltMap, entries: BuiltMap): Value {
  for (const key of keysOf(entries)) {
    const result = insert(map, key, findIn(entries, key) ?? null);
    if (result !== map) return result;
  }
  return map;
}

const LIST = listOf(A);
const MAP = mapOf(A, B);
const closed = (name: string, types: Type[]): Overload[] => types.map((type) => fn(name, [type, type], type));

export const OPERATORS: Overload[] = [
  fn("_?_:_", [BOOL, A, A], A),
  ...closed("_&&_", [BOOL]),
  ...closed("_||_", [BOOL]),
  fn("@not_strictly_false", [BOOL], BOOL),
  fn("_==_", [A, A], BOOL),
  fn("_!=_", [A, A], BOOL),
  fn("_[_]", [LIST, INT], A),
  fn("_[_]", [MAP, A], B),
  fn("!_", [BOOL], BOOL),
  ...sharing(negate, [fn("-_", [DOUBLE], DOUBLE), fn("-_", [INT], INT)]),
  ...sharing(add, [
    ...closed("_+_", [BYTES, DOUBLE, DURATION]),
    fn("_+_", [DURATION, TIMESTAMP], TIMESTAMP),
    fn("_+_", [TIMESTAMP, DURATION], TIMESTAMP),
    ...closed("_+_", [INT, LIST, STRING, UINT]),
  ]),
  ...sharing(subtract, [
    ...closed("_-_", [DOUBLE, DURATION, INT]),
    fn("_-_", [TIMESTAMP, DURATION], TIMESTAMP),
    fn("_-_", [TIMESTAMP, TIMESTAMP], DURATION),
    ...closed("_-_", [UINT]),
  ]),
  ...sharing(multiply, closed("_*_", [DOUBLE, INT, UINT])),
  ...sharing(divide, closed("_/_", [DOUBLE, INT, UINT])),
  ...sharing(remainder, closed("_%_", [INT, UINT])),
  ...relation("_<_", true, false, false),
  ...relation("_<=_", true, true, false),
  ...relation("_>_", false, false, true),
  ...relation("_>=_", false, true, true),
  ...sharing(isIn, [fn("@in", [A, LIST], BOOL), fn("@in", [A, MAP], BOOL)]),
  ...sharing(
    (value) => sizeOf(value) ?? unsupported("size", value, false),
    [BYTES, LIST, MAP, STRING].flatMap((type) => [fn("size", [type], INT), method("size", [type], INT)]),
  ),
  ...since(33, [fn("cel.@mapInsert", [MAP, A, B], MAP, insert), fn("cel.@mapInsert", [MAP, MAP], MAP, insertAll)]),
];
