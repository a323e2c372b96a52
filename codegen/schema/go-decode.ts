import { setKey } from "../json/access.ts";
import { isObject, type Json, type JsonObject, type JsonPath } from "../json/value.ts";
import { parseRfc3339, timeError, wholeSeconds } from "../text/time.ts";
import { isInt64 } from "./go-format.ts";

/** A Go type that the API server decodes JSON into. `name` is what its error messages call it. */
export type GoType = GoScalar | GoCollection | GoStruct | GoUnion;

export interface GoScalar {
  kind: "scalar";
  name: string;
  zero: Json;
  /** The value as Go writes it back; undefined when the JSON type is wrong. Throws a `DecodeError` for bad text. */
  read(value: Json): Json | undefined;
}

export interface GoCollection {
  kind: "list" | "map";
  name: string;
  element: GoType;
}

export interface GoStruct {
  kind: "struct";
  name: string;
  readonly fields: ReadonlyMap<string, GoField>;
  /** Fills in a decoded value's defaults. */
  readonly finish?: (value: JsonObject) => void;
  /** With this, a value that occurs many times is decoded once, and its result is shared. */
  readonly decoded?: WeakMap<JsonObject, JsonObject>;
}

/** A type that takes several forms. Go decodes one without reporting unknown fields. */
export interface GoUnion {
  kind: "union";
  name: string;
  pick(value: Json): GoType;
}

export interface GoField {
  type: GoType;
  /** When Go writes the field: if it is set (a pointer), unless it is empty, or always, as its zero value or as null. */
  written: "set" | "nonEmpty" | "always" | "orNull";
}

export interface UnknownField {
  path: JsonPath;
  knownFields: readonly string[];
  /** Where the server does not spell the path with dots alone. */
  spelling?: string;
}

/** A value that Go cannot decode, in Go's words. */
export class DecodeError extends Error {
  path: JsonPath = [];
}

export const goScalar = (name: string, zero: Json, read: GoScalar["read"]): GoScalar => ({
  kind: "scalar",
  name,
  zero,
  read,
});

export const STRING = goScalar("string", "", (value) => (typeof value === "string" ? value : undefined));
export const BOOL = goScalar("bool", false, (value) => (typeof value === "boolean" ? value : undefined));
export const INT64 = goScalar("int64", 0, (value) => (isInt64(value) ? value : undefined));
export const INT32 = goScalar("int32", 0, (value) =>
  typeof value === "number" && (value | 0) === value ? value : undefined,
);
export const RAW = goScalar("runtime.RawExtension", null, (value) => value);

/** A timestamp, which Go writes back in UTC with this many digits of fraction. */
export function goTime(digits: 0 | 6): GoScalar {
  return goScalar("string", null, (value) => {
    if (typeof value !== "string") return undefined;
    const instant = parseRfc3339(value);
    if (!instant) throw new DecodeError(timeError(value, "rfc3339"));
    const seconds = wholeSeconds(instant.nanos);
    const text = new Date(Number(seconds) * 1000).toISOString().slice(0, -5);
    const fraction = `${instant.nanos - seconds * 1_000_000_000n}`.padStart(9, "0").slice(0, digits);
    return text === "0001-01-01T00:00:00" ? null : `${text}${fraction && `.${fraction}`}Z`;
  });
}

export const goList = (element: GoType): GoCollection => ({ kind: "list", name: `[]${element.name}`, element });
export const goMap = (element: GoType): GoCollection => ({ kind: "map", name: `map[string]${element.name}`, element });

export function goStruct(name: string, groups: Partial<Record<GoField["written"], Record<string, GoType>>>): GoStruct {
  const fields = new Map<string, GoField>();
  for (const written of ["always", "nonEmpty", "set"] as const) {
    for (const [key, type] of Object.entries(groups[written] ?? {})) fields.set(key, { type, written });
  }
  return { kind: "struct", name, fields };
}

function isEmpty(value: Json, type: GoType): boolean {
  if (type.kind === "scalar") return value === type.zero;
  if (Array.isArray(value)) return value.length === 0;
  for (const _ in value as JsonObject) return false;
  return true;
}

const alwaysWritten = new WeakMap<GoStruct, [string, GoField][]>();

class Decoder {
  private readonly path: (string | number)[] = [];
  /** The struct fields along `path`, and the struct that holds the last of them. */
  private readonly fields: string[] = [];
  private struct = "";
  private unknown: UnknownField[] | undefined;

  constructor(unknown: UnknownField[] | undefined) {
    this.unknown = unknown;
  }

  run(type: GoType, value: Json): Json {
    try {
      return this.decode(type, value);
    } catch (error) {
      if (error instanceof DecodeError) error.path = this.path;
      throw error;
    }
  }

  private decode(type: GoType, value: Json): Json {
    if (type.kind === "struct") return this.decodeStruct(type, value ?? {});
    if (type.kind === "scalar") {
      const read = value === null ? type.zero : type.read(value);
      return read === undefined ? this.mismatch(type, value) : read;
    }
    if (value === null) return null;
    if (type.kind === "union") {
      const { unknown } = this;
      this.unknown = undefined;
      const decoded = this.decode(type.pick(value), value);
      this.unknown = unknown;
      return decoded;
    }
    if (type.kind === "list") {
      if (!Array.isArray(value)) return this.mismatch(type, value);
      return value.map((item, index) => this.below(index, type.element, item));
    }
    if (!isObject(value)) return this.mismatch(type, value);
    const map: JsonObject = {};
    for (const key in value) {
      const item = value[key];
      if (item !== undefined) setKey(map, key, this.below(key, type.element, item));
    }
    return map;
  }

  private below(step: string | number, type: GoType, value: Json): Json {
    this.path.push(step);
    const result = this.decode(type, value);
    this.path.pop();
    return result;
  }

  private decodeStruct(type: GoStruct, value: Json): JsonObject {
    if (!isObject(value)) return this.mismatch(type, value);
    const known = type.decoded?.get(value);
    if (known) return known;
    const result: JsonObject = {};
    for (const key in value) {
      const item = value[key];
      if (item === undefined) continue;
      const field = type.fields.get(key);
      if (!field) this.unknown?.push({ path: [...this.path, key], knownFields: [...type.fields.keys()] });
      if (!field || item === null) continue;
      const outer = this.struct;
      this.struct = type.name;
      this.fields.push(key);
      const decoded = this.below(key, field.type, item);
      this.fields.pop();
      this.struct = outer;
      if (field.written !== "nonEmpty" || !isEmpty(decoded, field.type)) result[key] = decoded;
    }
    let always = alwaysWritten.get(type);
    if (!always) {
      always = [...type.fields].filter(([, field]) => field.written === "always" || field.written === "orNull");
      alwaysWritten.set(type, always);
    }
    for (const [key, field] of always)
      result[key] ??= field.written === "always" ? this.decode(field.type, null) : null;
    type.finish?.(result);
    type.decoded?.set(value, result);
    return result;
  }

  private mismatch(type: GoType, value: Json): never {
    let found: string = Array.isArray(value) ? "array" : typeof value === "boolean" ? "bool" : typeof value;
    if (typeof value === "number" || typeof value === "bigint")
      found = type.name.startsWith("int") ? `number ${value}` : "number";
    const struct = this.struct.slice(this.struct.indexOf(".") + 1);
    const into = this.fields.length > 0 ? `struct field ${struct}.${this.fields.join(".")}` : "value";
    throw new DecodeError(`json: cannot unmarshal ${found} into Go ${into} of type ${type.name}`);
  }
}

/** What is left of a value after Go decodes and encodes it. Throws a `DecodeError`. */
export function goDecode(type: GoStruct, value: Json, unknown?: UnknownField[]): JsonObject {
  return new Decoder(unknown).run(type, value) as JsonObject;
}
