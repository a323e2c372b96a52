import { isUtf8 } from "node:buffer";
import { parseGoDuration } from "../../text/duration.ts";
import { formatRfc3339, parseRfc3339, wholeSeconds } from "../../text/time.ts";
import {
  CelError,
  type Double,
  Duration,
  double,
  doubleValue,
  INT_OVERFLOW,
  type Int,
  int,
  isInt,
  numberIn,
  show,
  Timestamp,
  TypeValue,
  typeNameOf,
  UINT_OVERFLOW,
  type Uint,
  uint,
  type Value,
} from "../run/values.ts";
import { BOOL, BYTES, DOUBLE, DURATION, DYN, INT, STRING, TIMESTAMP, type Type, typeOf, UINT } from "../types.ts";
import { A, fn, type Overload, sharing } from "./overload.ts";

const SECOND = 1_000_000_000n;
export const YEAR_1 = -62_135_596_800n * SECOND;
const YEAR_10000 = 253_402_300_800n * SECOND;

export const timestamp = (nanos: bigint, offset: number): Value =>
  nanos >= YEAR_1 && nanos < YEAR_10000 ? new Timestamp(nanos, offset) : new CelError("timestamp overflow");

const failed = (value: Value, to: Type): CelError =>
  new CelError(`type conversion error from '${typeNameOf(value)}' to '${to.name}'`);

export function toDuration(value: Value): Value {
  const nanos = typeof value === "string" ? parseGoDuration(value) : undefined;
  return nanos === undefined ? failed(value, DURATION) : new Duration(nanos);
}

export function toTimestamp(value: Value): Value {
  if (isInt(value)) return timestamp(BigInt(value) * SECOND, 0);
  const instant = typeof value === "string" ? parseRfc3339(value) : undefined;
  return instant ? timestamp(instant.nanos, instant.offset) : failed(value, TIMESTAMP);
}

function parseWhole(text: string, type: Type): Value {
  const digits = (type === INT ? /^([+-]?)0*(\d{1,20})$/ : /^()0*(\d{1,20})$/).exec(text);
  const value = digits && (type === INT ? int : uint)(BigInt(`${digits[1]}${digits[2]}`));
  return value === null || value instanceof CelError ? failed(text, type) : value;
}

function parseDouble(written: string): Value {
  const separator = /^[+-]?0x/i.test(written) ? /(?<=[\da-fx])_(?=[\da-f])/gi : /(?<=\d)_(?=\d)/g;
  const text = written.replace(separator, "");
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return text[0] === "-" ? -Infinity : Infinity;
  const hex = /^([+-]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i.exec(text);
  let value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  if (hex) {
    const [, sign, whole, fraction = "", exponent] = hex;
    value = (sign === "-" ? -1 : 1) * Number(`0x${whole}${fraction}`) * 2 ** (Number(exponent) - 4 * fraction.length);
  }
  return Number.isFinite(value) ? double(value) : failed(text, DOUBLE);
}

function parseBool(text: string): Value {
  if (["1", "t", "T", "true", "TRUE", "True"].includes(text)) return true;
  return ["0", "f", "F", "false", "FALSE", "False"].includes(text) ? false : failed(text, BOOL);
}

function doubleToInt(value: Double): Value {
  const number = doubleValue(value) ?? 0;
  return Math.abs(number) < 2 ** 63 ? int(BigInt(Math.trunc(number))) : INT_OVERFLOW;
}

function doubleToUint(value: Double): Value {
  const number = doubleValue(value) ?? 0;
  return number >= 0 && number < 2 ** 64 ? uint(BigInt(Math.trunc(number))) : UINT_OVERFLOW;
}

/** Through a float64, as Go counts the hours, minutes or seconds of a duration. */
export const inUnits = (nanos: bigint, unit: number): number =>
  Number(nanos / BigInt(unit)) + Number(nanos % BigInt(unit)) / unit;

/** Never with an exponent. */
function durationText({ nanos }: Duration): string {
  const seconds = inUnits(nanos, 1e9);
  return `${String(seconds).includes("e") ? seconds.toFixed(9).replace(/0+$/, "") : seconds}s`;
}

/** `string()` of any scalar. */
export function toText(value: Value): string | CelError {
  if (value instanceof Duration) return durationText(value);
  if (value instanceof Timestamp) return formatRfc3339(value);
  if (value instanceof TypeValue) return value.name;
  if (!(value instanceof Uint8Array)) return value === null ? "null" : show(value);
  return isUtf8(value)
    ? Buffer.from(value).toString()
    : new CelError("invalid UTF-8 in bytes, cannot convert to string");
}

const itself = (value: Value): Value => value;
const toDouble = (value: Int | Uint): Value => double(Number(numberIn(value)));

export const CONVERSION_OVERLOADS: Overload[] = [
  ...sharing((value) => new TypeValue(typeNameOf(value)), [fn("type", [A], typeOf(A))]),
  ...sharing(itself, [fn("dyn", [A], DYN)]),
  ...[BOOL, BYTES, DOUBLE, DURATION, INT, STRING, TIMESTAMP, UINT].map((type) => fn(type.kind, [type], type, itself)),
  fn("bool", [STRING], BOOL, parseBool),
  fn("bytes", [STRING], BYTES, (text: string) => Buffer.from(text)),
  fn("double", [INT], DOUBLE, toDouble),
  fn("double", [STRING], DOUBLE, parseDouble),
  fn("double", [UINT], DOUBLE, toDouble),
  fn("duration", [INT], DURATION, toDuration),
  fn("duration", [STRING], DURATION, toDuration),
  fn("int", [DOUBLE], INT, doubleToInt),
  fn("int", [DURATION], INT, ({ nanos }: Duration) => int(nanos)),
  fn("int", [STRING], INT, (text: string) => parseWhole(text, INT)),
  fn("int", [TIMESTAMP], INT, ({ nanos }: Timestamp) => int(wholeSeconds(nanos))),
  fn("int", [UINT], INT, ({ value }: Uint) => int(value)),
  ...[BOOL, BYTES, DOUBLE, DURATION, INT, TIMESTAMP, UINT].map((type) => fn("string", [type], STRING, toText)),
  fn("timestamp", [INT], TIMESTAMP, toTimestamp),
  fn("timestamp", [STRING], TIMESTAMP, toTimestamp),
  fn("uint", [DOUBLE], UINT, doubleToUint),
  fn("uint", [INT], UINT, (value: Int) => uint(BigInt(value))),
  fn("uint", [STRING], UINT, (text: string) => parseWhole(text, UINT)),
];

/** The server works these out in advance when their argument is constant. */
export const CONVERSIONS: ReadonlySet<string> = new Set(CONVERSION_OVERLOADS.map(({ name }) => name));
