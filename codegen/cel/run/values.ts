import type { JsonObject } from "../../json/value.ts";
import { goFloat } from "../../schema/go-format.ts";
import type { Literal } from "../syntax/ast.ts";
import { DURATION, TIMESTAMP, type Type } from "../types.ts";

/**
 * Every `Json` is a value as it stands, so objects need no converting. A `number` is an int when it is a safe integer
 * and a double otherwise; a `bigint` is an int past 2^53. What JSON cannot say is `Boxed`.
 */
export type Value = null | boolean | number | bigint | string | Uint8Array | readonly Value[] | JsonObject | Boxed;

export type Int = number | bigint;
export type Double = number | WholeDouble;
export type List = readonly Value[] | ListView;

export abstract class Boxed {
  /** What `type()` says of it. */
  abstract get typeName(): string;

  equals(other: Value): boolean | CelError {
    return this === other;
  }
}

/** A failure, passed along as a value because `&&`, `||`, `all` and `exists` can absorb it. */
export class CelError extends Boxed {
  readonly message: string;

  constructor(message: string) {
    super();
    this.message = message;
  }
  get typeName(): string {
    return "error";
  }
  override equals(): CelError {
    return this;
  }
}

/** A failure that nothing absorbs. */
export class Abort extends Error {}

export const NO_OVERLOAD = new CelError("no such overload");
export const INT_OVERFLOW = new CelError("integer overflow");
export const UINT_OVERFLOW = new CelError("unsigned integer overflow");

export class Uint extends Boxed {
  readonly value: bigint;

  constructor(value: bigint) {
    super();
    this.value = value;
  }
  get typeName(): string {
    return "uint";
  }
}

/** A double such as 2.0, which a bare number would pass off as an int. */
export class WholeDouble extends Boxed {
  readonly value: number;

  constructor(value: number) {
    super();
    this.value = value;
  }
  get typeName(): string {
    return "double";
  }
}

export class Duration extends Boxed {
  readonly nanos: bigint;

  constructor(nanos: bigint) {
    super();
    this.nanos = nanos;
  }
  get typeName(): string {
    return DURATION.name;
  }
  override equals(other: Value): boolean {
    return other instanceof Duration && other.nanos === this.nanos;
  }
}

export class Timestamp extends Boxed {
  readonly nanos: bigint;
  readonly offset: number;

  constructor(nanos: bigint, offset: number) {
    super();
    this.nanos = nanos;
    this.offset = offset;
  }
  get typeName(): string {
    return TIMESTAMP.name;
  }
  override equals(other: Value): boolean {
    return other instanceof Timestamp && other.nanos === this.nanos;
  }
}

export class TypeValue extends Boxed {
  readonly name: string;

  constructor(name: string) {
    super();
    this.name = name;
  }
  get typeName(): string {
    return "type";
  }
  override equals(other: Value): boolean {
    return other instanceof TypeValue && other.name === this.name;
  }
}

export class Optional extends Boxed {
  readonly value: Value | undefined;

  constructor(value: Value | undefined) {
    super();
    this.value = value;
  }
  get typeName(): string {
    return "optional_type";
  }
}

export const NONE = new Optional(undefined);

/** A value of one of Kubernetes' own types, such as a URL or a quantity. */
export class Opaque<T> extends Boxed {
  readonly type: Type;
  readonly data: T;
  private readonly same: ((this: void, a: never, b: never) => boolean | CelError) | undefined;
  /** What the cost meter takes for its length. */
  readonly size: number;

  constructor(type: Type, data: T, same?: (this: void, a: never, b: never) => boolean | CelError, size = 1) {
    super();
    this.type = type;
    this.data = data;
    this.same = same;
    this.size = size;
  }
  get typeName(): string {
    return this.type.name;
  }
  override equals(other: Value): boolean | CelError {
    if (!this.same || !(other instanceof Opaque) || other.type !== this.type) return NO_OVERLOAD;
    return this.same(this.data as never, other.data as never);
  }
}

export abstract class ListView extends Boxed {
  abstract get size(): number;
  abstract get items(): readonly Value[];
  abstract at(index: number): Value;
  abstract concat(other: List): Value;
  get typeName(): string {
    return "list";
  }
}

export abstract class MapView extends Boxed {
  abstract get size(): number;
  abstract keys(): readonly Value[];
  abstract find(key: Value): Value | undefined;
  get typeName(): string {
    return "map";
  }
}

export const isArray = (value: unknown): value is readonly Value[] => Array.isArray(value);
export const isList = (value: Value): value is List => Array.isArray(value) || value instanceof ListView;
export const itemsOf = (list: List): readonly Value[] => (isArray(list) ? list : list.items);

export function isJsonObject(value: Value | undefined): value is JsonObject {
  if (typeof value !== "object" || value === null) return false;
  return !(value instanceof Boxed || Array.isArray(value) || value instanceof Uint8Array);
}

export const isInt = (value: Value): value is Int => Number.isSafeInteger(value) || typeof value === "bigint";
export const double = (value: number): Double => (Number.isSafeInteger(value) ? new WholeDouble(value) : value);

/** Undefined for anything but a double. */
export function doubleValue(value: Value): number | undefined {
  if (typeof value === "number") return Number.isSafeInteger(value) ? undefined : value;
  return value instanceof WholeDouble ? value.value : undefined;
}

/** The magnitude of an int, uint or double. */
export function numberIn(value: Value): number | bigint | undefined {
  if (typeof value === "number" || typeof value === "bigint") return value;
  return value instanceof WholeDouble || value instanceof Uint ? value.value : undefined;
}

export const narrowed = (value: bigint): Int => (Number.isSafeInteger(Number(value)) ? Number(value) : value);
export const int = (value: bigint): Int | CelError =>
  BigInt.asIntN(64, value) === value ? narrowed(value) : INT_OVERFLOW;
export const uint = (value: bigint): Uint | CelError =>
  BigInt.asUintN(64, value) === value ? new Uint(value) : UINT_OVERFLOW;

export function literalValue(literal: Literal): Value {
  if (literal.type === "int") return narrowed(literal.value);
  if (literal.type === "uint") return new Uint(literal.value);
  return literal.type === "double" ? double(literal.value) : literal.value;
}

export function typeNameOf(value: Value): string {
  if (typeof value === "string") return "string";
  if (typeof value === "boolean") return "bool";
  if (typeof value !== "object") return isInt(value) ? "int" : "double";
  if (value === null) return "null_type";
  if (value instanceof Boxed) return value.typeName;
  return Array.isArray(value) ? "list" : value instanceof Uint8Array ? "bytes" : "map";
}

export function formatDouble(value: number): string {
  if (Number.isFinite(value)) return Object.is(value, -0) ? "-0" : goFloat(value);
  return Number.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
}

/** A value as error messages show it. */
export function show(value: Value): string {
  const fraction = doubleValue(value);
  if (fraction !== undefined) return formatDouble(fraction);
  if (value instanceof Uint) return String(value.value);
  if (value instanceof CelError) return value.message;
  if (value === null) return "0";
  return typeof value === "object" ? typeNameOf(value) : String(value);
}

const HIGH_SURROGATE = /[\ud800-\udbff]/;

/** Below this length a loop beats the call into the pattern matcher. */
const SHORT_TEXT = 24;

export function hasAstral(text: string): boolean {
  if (text.length > SHORT_TEXT) return HIGH_SURROGATE.test(text);
  for (let at = 0; at < text.length; at++) if ((text.charCodeAt(at) & 0xfc00) === 0xd800) return true;
  return false;
}

/** CEL measures and indexes strings by code point. */
export function codePointCount(text: string): number {
  if (!hasAstral(text)) return text.length;
  let count = 0;
  for (let at = 0; at < text.length; count++) at += (text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
  return count;
}
