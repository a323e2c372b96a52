import { jsonEqual } from "../json/equal.ts";
import type { Json } from "../json/value.ts";
import { type Pattern, tryPattern } from "../text/regex.ts";
import { type FieldError, invalid, notSupported, type Place, tooLong, typeInvalid } from "./field-error.ts";
import { formatCheck } from "./formats.ts";
import { goFloat, goJson, goQuote, isInt64 } from "./go-format.ts";
import type { Schema } from "./types.ts";

/** An error that waits to be told where it is. `name` is the path as the message spells it. */
export type Complaint = (at: Place, name: string) => FieldError;
export type Check<T> = (value: T) => Complaint | undefined;
export type JsonNumber = number | bigint;

export const mustBe =
  (value: Json, demand: string): Complaint =>
  (at, name) =>
    invalid(at, value, `${name} in body should ${demand}`);

const wrongType =
  (wanted: string, found: string): Complaint =>
  (at, name) =>
    typeInvalid(at, found, `${name} in body must be of type ${wanted}: ${goQuote(found)}`);

/** kube-openapi takes a float for an integer when it is within a billionth above one. */
function isNearlyInteger(value: number): boolean {
  if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) return false;
  const whole = Math.trunc(value);
  return value === whole || (whole > 0 && (value - whole) / (value + whole) < 1e-9);
}

/** Go's conversion of a float64 to an int64, on amd64. */
function toInt64(value: number): JsonNumber {
  return Math.abs(value) < 2 ** 63 ? Math.trunc(value) : -(2n ** 63n);
}

function typeOf(value: Json): string {
  if (typeof value === "number" || typeof value === "bigint") return isInt64(value) ? "integer" : "number";
  if (typeof value === "object") return value === null ? "null" : Array.isArray(value) ? "array" : "object";
  return typeof value;
}

export function typeCheck(schema: Schema): Check<Json> | undefined {
  const types: string[] = schema["x-kubernetes-int-or-string"]
    ? ["integer", "string"]
    : schema.type
      ? [schema.type]
      : [];
  // The server discards a format it has no check for, `int32` and `int64` among them.
  const format = schema.format && formatCheck(schema.format) ? schema.format : undefined;
  if (types.length === 0 && !format) return undefined;
  const [first, second] = types;
  const takesNumbers = first === "number" || first === "integer";
  const nullable = schema.nullable === true || types.length === 0;
  return (value) => {
    const found = typeOf(value);
    if (found === first || found === second) return undefined;
    if (value === null) return nullable ? undefined : wrongType(types.join(), found);
    if (found === "integer" && first === "number") return undefined;
    if (found === "number" && first === "integer" && isNearlyInteger(Number(value))) return undefined;
    if (!format) return wrongType(types.join(), found);
    if (found === "string" || found === "array") return takesNumbers ? wrongType(types.join(), found) : undefined;
    return wrongType(format, found === "integer" ? "int64" : found === "number" ? "float64" : "");
  };
}

/** Go converts the value to each member's type before comparing, so 1.5 is 1 and 65 is "A". */
function isMember(value: Json, member: Json): boolean {
  if (value === null) return false;
  if (typeof value !== "number") return jsonEqual(value, member);
  if (typeof member !== "string") return member === (isInt64(member) ? toInt64(value) : value);
  if (!Number.isInteger(value)) return false;
  const isRune = value >= 0 && value <= 0x10ffff && (value < 0xd800 || value > 0xdfff);
  return member === String.fromCodePoint(isRune ? value : 0xfffd);
}

export function enumCheck({ enum: members }: Schema): Check<Json> | undefined {
  if (!members?.length) return undefined;
  const strings = new Set(members);
  return (value) => {
    if (typeof value === "string" ? strings.has(value) : members.some((member) => isMember(value, member))) return;
    const known = members.map((member) => (typeof member === "string" ? member : goJson(member)));
    return (at) => notSupported(at, value, known);
  };
}

function runeCount(text: string): number {
  let count = 0;
  for (const _ of text) count++;
  return count;
}

function patternCheck(pattern: string): Check<string> {
  let regex: Pattern | string | undefined;
  return (value) => {
    regex ??= tryPattern(pattern);
    if (typeof regex === "string") return mustBe(value, `match '${pattern}, but pattern is invalid: ${regex}'`);
    return regex.test(value) ? undefined : mustBe(value, `match '${pattern}'`);
  };
}

/** The first of the length and pattern keywords that a string breaks. */
export function textCheck({ minLength, maxLength, pattern }: Schema): Check<string> | undefined {
  if (minLength == null && maxLength == null && !pattern) return undefined;
  const [min, max] = [minLength ?? 0, maxLength ?? Number.POSITIVE_INFINITY];
  const matches = pattern ? patternCheck(pattern) : undefined;
  return (value) => {
    // A character takes one or two UTF-16 units, so most strings need no counting.
    if (value.length > max && runeCount(value) > max) return (at) => tooLong(at, max);
    if (value.length < min * 2 && runeCount(value) < min) return mustBe(value, `be at least ${min} chars long`);
    return matches?.(value);
  };
}

export function textFormatCheck({ format }: Schema): Check<string> | undefined {
  const isValid = format ? formatCheck(format) : undefined;
  return format && isValid ? (value) => (isValid(value) ? undefined : wrongType(format, value)) : undefined;
}

function multipleCheck(factor: number): Check<JsonNumber> {
  const wholeFactor = toInt64(factor);
  return (value) => {
    const isWhole = isInt64(value);
    const shown = isWhole ? `${wholeFactor}` : goFloat(factor);
    const used = isWhole ? wholeFactor : factor;
    if (used <= 0) {
      return (at, name) => invalid(at, used, `factor MultipleOf declared for ${name} must be positive: ${shown}`);
    }
    const isMultiple = isWhole
      ? BigInt(value) % BigInt(wholeFactor) === 0n
      : isNearlyInteger(factor < 1 ? (1 / factor) * Number(value) : Number(value) / factor);
    return isMultiple ? undefined : mustBe(value, `be a multiple of ${shown}`);
  };
}

/** An integer is compared with the bound cut down to an integer. */
function boundCheck(side: "greater" | "less", bound: number, exclusive: boolean | undefined): Check<JsonNumber> {
  const wholeBound = toInt64(bound);
  return (value) => {
    const isWhole = isInt64(value);
    const limit = isWhole ? wholeBound : bound;
    const [low, high] = side === "greater" ? [limit, value] : [value, limit];
    if (exclusive ? low < high : low <= high) return undefined;
    return mustBe(value, `be ${side} than ${exclusive ? "" : "or equal to "}${isWhole ? limit : goFloat(bound)}`);
  };
}

export function numberChecks(schema: Schema): Check<JsonNumber>[] {
  const checks: Check<JsonNumber>[] = [];
  if (schema.multipleOf != null) checks.push(multipleCheck(Number(schema.multipleOf)));
  if (schema.minimum != null) checks.push(boundCheck("greater", Number(schema.minimum), schema.exclusiveMinimum));
  if (schema.maximum != null) checks.push(boundCheck("less", Number(schema.maximum), schema.exclusiveMaximum));
  return checks;
}
