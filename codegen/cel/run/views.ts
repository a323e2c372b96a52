import { jsonEqual } from "../../json/equal.ts";
import type { Json, JsonObject } from "../../json/value.ts";
import { isInt64 } from "../../schema/go-format.ts";
import { parseSchemaDuration } from "../../text/duration.ts";
import { base64Error } from "../../text/formats.ts";
import { parseDate, parseRfc3339, timeError } from "../../text/time.ts";
import type { Shape } from "../shape.ts";
import { escapeName, unescapeName } from "../syntax/names.ts";
import { equal, findIn, isMap, keysOf, sizeOf } from "./collections.ts";
import {
  Abort,
  Boxed,
  CelError,
  Duration,
  double,
  isArray,
  isInt,
  isJsonObject,
  isList,
  itemsOf,
  type List,
  ListView,
  MapView,
  NO_OVERLOAD,
  narrowed,
  numberIn,
  Timestamp,
  typeNameOf,
  type Value,
  WholeDouble,
} from "./values.ts";

const GO_TYPES: Record<string, string> = {
  int: "int64",
  uint: "uint64",
  double: "float64",
  bytes: "[]uint8",
  list: "[]interface {}",
  map: "map[string]interface {}",
  "google.protobuf.Duration": "time.Duration",
  "google.protobuf.Timestamp": "time.Time",
};

const goType = (value: Value): string => GO_TYPES[typeNameOf(value)] ?? typeNameOf(value);
const invalid = (problem: string): CelError => new CelError(`invalid data, ${problem}`);

function readFormatted(text: string, form: string): Value {
  if (form === "duration") {
    const nanos = parseSchemaDuration(text);
    if (nanos !== undefined) return new Duration(nanos);
    return new CelError(`Invalid duration ${text}: unable to parse ${text} as duration`);
  }
  if (form === "byte") {
    // The server decodes with the URL alphabet, although it validates with the standard one.
    const error = base64Error(text, "url");
    return error ? new CelError(`Invalid byte formatted string ${text}: ${error}`) : Buffer.from(text, "base64url");
  }
  const instant =
    form === "date" ? parseDate(text) : (parseRfc3339(text) ?? parseRfc3339(`${text || "1970-01-01T00:00:00"}Z`));
  if (instant) return new Timestamp(instant.nanos, instant.offset);
  return new CelError(`Invalid ${form} formatted string ${text}: ${timeError(text, form === "date" ? form : "local")}`);
}

function readInteger(data: Value): Value | undefined {
  if (isInt(data)) return data;
  return isInt64(data) ? narrowed(BigInt(data)) : undefined;
}

/** Data as a rule sees it under its schema. Lists and objects are wrapped, not copied. */
export function read(data: Value, shape: Shape): Value {
  if (data === null) return shape.schema.nullable ? null : invalid("got null for schema with nullable=false");
  switch (shape.form) {
    case "string":
      return typeof data === "string" ? data : invalid(`expected string, got ${goType(data)}`);
    case "object":
    case "map":
      if (isJsonObject(data)) return new SchemaMap(data, shape);
      return invalid("expected a map for the provided schema with type=object");
    case "list":
      if (isArray(data)) return new SchemaList(data, shape);
      return invalid("expected an array for the provided schema with type=array");
    case "integer":
      return readInteger(data) ?? invalid(`expected int, got ${goType(data)}`);
    case "boolean":
      return typeof data === "boolean" ? data : invalid(`expected bool, got ${goType(data)}`);
    case "number": {
      const number = numberIn(data);
      return number === undefined ? invalid(`expected float, got ${goType(data)}`) : double(Number(number));
    }
    case "int-or-string":
      if (typeof data === "string") return data;
      return readInteger(data) ?? invalid("expected XIntOrString value to be either a string or integer");
    case "untyped":
      return new Untyped(data);
    default:
      return typeof data === "string"
        ? readFormatted(data, shape.form)
        : invalid(`expected string, got ${goType(data)}`);
  }
}

/** The data under a view, without its schema. */
export const unwrapped = (value: Value): Value =>
  value instanceof SchemaMap || value instanceof SchemaList || value instanceof Untyped ? value.data : value;

const sameData = (a: Value | undefined, b: Value | undefined): boolean => jsonEqual(a as Json, b as Json);

/** What a schema preserves without giving it a type. It only takes part in comparing what holds it. */
class Untyped extends Boxed {
  readonly data: Value;

  constructor(data: Value) {
    super();
    this.data = data;
  }
  get typeName(): string {
    return "unknown";
  }
  override equals(other: Value): boolean {
    return sameData(this.data, unwrapped(other));
  }
}

export class SchemaMap extends MapView {
  private knownSize = -1;
  readonly data: JsonObject;
  readonly shape: Shape;

  constructor(data: JsonObject, shape: Shape) {
    super();
    this.data = data;
    this.shape = shape;
  }

  get size(): number {
    if (this.knownSize < 0) this.knownSize = keysOf(this.data).length;
    return this.knownSize;
  }

  keys(): readonly Value[] {
    if (this.shape.form === "map") return keysOf(this.data);
    const declared = Object.keys(this.data).filter((key) => this.shape.property(key));
    return declared.map((key) => escapeName(key) ?? key);
  }

  find(key: Value): Value | undefined {
    if (typeof key !== "string") return NO_OVERLOAD;
    const { data, shape } = this;
    if (shape.form === "map") {
      const found = findIn(data, key);
      return found === undefined ? undefined : read(found, shape.element);
    }
    const name = unescapeName(key);
    const property = name === undefined ? undefined : shape.property(name);
    const found = property && findIn(data, name ?? key);
    // A null property counts as absent, though a null map value does not.
    return property && found != null ? read(found, property) : undefined;
  }

  override equals(other: Value): boolean | CelError {
    if (!isMap(other)) return NO_OVERLOAD;
    if (this.size !== sizeOf(other)) return false;
    // The server meets a difference or an unreadable field first by chance. Here the order of keys never counts.
    let error: CelError | undefined;
    for (const key of Object.keys(this.data)) {
      if (this.shape.form === "map" || this.shape.property(key)) {
        const [ours, theirs] = [this.find(key), findIn(other, key)];
        const same = ours === undefined || theirs === undefined ? ours === theirs : equal(ours, theirs);
        if (same === false) return false;
        if (same !== true) error ??= same;
      } else {
        if (!(other instanceof SchemaMap)) return NO_OVERLOAD;
        const theirs = findIn(other.data, key);
        if (theirs !== undefined && !sameData(this.data[key], theirs)) return false;
      }
    }
    return error ?? true;
  }
}

/** The server hashes set members as Go values, so 1.0 is not the 1 in the JSON, and a list or object is a panic. */
function setMember(data: Value, soughtIn?: Set<Value>): Value {
  if (isArray(data) || isJsonObject(data) || data instanceof Uint8Array) {
    // Go words it another way when it searches an empty map.
    const panic = soughtIn?.size === 0 ? "hash of unhashable type:" : "runtime error: hash of unhashable type";
    throw new Abort(`internal error: ${panic} ${goType(data)}`);
  }
  return data instanceof WholeDouble ? `${data.value}.0` : data;
}

class SchemaList extends ListView {
  private knownItems: Value[] | undefined = undefined;
  private knownMembers: Set<Value> | undefined = undefined;
  readonly data: readonly Value[];
  private readonly shape: Shape;

  constructor(data: readonly Value[], shape: Shape) {
    super();
    this.data = data;
    this.shape = shape;
  }

  get size(): number {
    return this.data.length;
  }

  get items(): readonly Value[] {
    if (this.knownItems) return this.knownItems;
    const { element } = this.shape;
    this.knownItems = [];
    for (const item of this.data) this.knownItems.push(read(item, element));
    return this.knownItems;
  }

  at(index: number): Value {
    return read(this.data[index] ?? null, this.shape.element);
  }

  private get members(): Set<Value> {
    if (this.knownMembers) return this.knownMembers;
    // Kept even if a member panics, as on the server.
    this.knownMembers = new Set();
    for (const item of this.data) this.knownMembers.add(setMember(item));
    return this.knownMembers;
  }

  /** The server looks a map list's keys up by their escaped names, so a key that needs escaping is never found. */
  private keyOf(item: Value): unknown {
    if (!isJsonObject(item)) return {};
    const names = this.shape.schema["x-kubernetes-list-map-keys"] ?? [];
    const parts = names.map((name) => findIn(item, escapeName(name) ?? name) ?? null);
    return parts.length === 1
      ? parts[0]
      : JSON.stringify(parts, (_, part) => (typeof part === "bigint" ? [`${part}`] : (part as Json)));
  }

  /** Order does not count in a set or a map list. */
  override equals(other: Value): boolean | CelError {
    if (!isList(other)) return NO_OVERLOAD;
    if (this.size !== sizeOf(other)) return false;
    const listType = this.shape.schema["x-kubernetes-list-type"];
    if (listType === "set") {
      const { members } = this;
      return itemsOf(other).every((item) => members.has(setMember(unwrapped(item), members)));
    }
    const byKey = listType === "map" ? new Map(this.data.map((item, i) => [this.keyOf(item), i])) : undefined;
    for (const [position, theirs] of itemsOf(other).entries()) {
      const index = byKey ? byKey.get(this.keyOf(unwrapped(theirs))) : position;
      const same = index !== undefined && equal(this.at(index), theirs);
      if (same !== true) return same;
    }
    return true;
  }

  /** A set gains what it lacks; in a map list an item replaces the one with its key. */
  concat(other: List): Value {
    const listType = this.shape.schema["x-kubernetes-list-type"];
    const joined = [...this.data];
    const places = listType === "map" ? new Map(joined.map((item, i) => [this.keyOf(item), i])) : undefined;
    const members = listType === "set" ? this.members : undefined;
    for (const item of itemsOf(other).map(unwrapped)) {
      if (members?.has(setMember(item, members))) continue;
      // As on the server, this list too takes the item for a member from now on.
      members?.add(setMember(item));
      joined[places?.get(this.keyOf(item)) ?? joined.length] = item;
    }
    return new SchemaList(joined, this.shape);
  }
}

class LazyVariables extends MapView {
  private readonly known = new Map<string, Value>();
  private readonly names: readonly string[];
  private readonly evaluate: (name: string) => Value;

  constructor(names: readonly string[], evaluate: (name: string) => Value) {
    super();
    this.names = names;
    this.evaluate = evaluate;
  }
  override get typeName(): string {
    return "kubernetes.variables";
  }
  get size(): number {
    return this.names.length;
  }
  keys(): readonly string[] {
    return this.names;
  }
  find(key: Value): Value | undefined {
    const name = typeof key === "string" ? unescapeName(key) : undefined;
    if (name === undefined) return undefined;
    if (!this.known.has(name) && this.names.includes(name)) {
      // Only dyn(variables) lets one reach itself.
      this.known.set(name, new CelError(`variable "${name}" depends on itself`));
      this.known.set(name, this.evaluate(name));
    }
    return this.known.get(name);
  }
}

/** The binding for `variables`. `evaluate` runs at most once per name, on first use. */
export const lazyVariables = (names: readonly string[], evaluate: (name: string) => Value): Value =>
  new LazyVariables(names, evaluate);
