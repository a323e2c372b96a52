import type { Shape } from "./shape.ts";

export type Kind =
  | "bool"
  | "int"
  | "uint"
  | "double"
  | "string"
  | "bytes"
  | "null"
  | "duration"
  | "timestamp"
  | "list"
  | "map"
  | "object"
  | "opaque"
  | "type"
  | "dyn"
  | "parameter"
  | "error";

export interface Fields {
  /** By the name that a rule uses. */
  get(name: string): Type | undefined;
  keys(): Iterable<string>;
}

export interface Type {
  readonly kind: Kind;
  readonly name: string;
  readonly parameters: readonly Type[];
  /** How many names it takes to write out. */
  readonly size: number;
  readonly fields?: Fields;
  /** The schema that it came from. */
  readonly shape?: Shape;
  /** A protobuf wrapper of a scalar, which may also be null. */
  readonly nullable?: boolean;
}

export function makeType(
  kind: Kind,
  name: string,
  parameters: readonly Type[] = [],
  fields?: Fields,
  shape?: Shape,
): Type {
  return { kind, name, parameters, size: parameters.reduce((sum, each) => sum + each.size, 1), fields, shape };
}

export const BOOL = makeType("bool", "bool");
export const INT = makeType("int", "int");
export const UINT = makeType("uint", "uint");
export const DOUBLE = makeType("double", "double");
export const STRING = makeType("string", "string");
export const BYTES = makeType("bytes", "bytes");
export const NULL = makeType("null", "null_type");
export const DURATION = makeType("duration", "google.protobuf.Duration");
export const TIMESTAMP = makeType("timestamp", "google.protobuf.Timestamp");
export const DYN = makeType("dyn", "dyn");
export const ERROR = makeType("error", "error");

export const listOf = (item: Type): Type => makeType("list", "list", [item]);
export const mapOf = (key: Type, value: Type): Type => makeType("map", "map", [key, value]);
export const optionalOf = (value: Type): Type => makeType("opaque", "optional_type", [value]);
export const typeOf = (type: Type): Type => makeType("type", "type", [type]);
export const parameter = (name: string): Type => makeType("parameter", name);
export const objectType = (name: string, fields: Record<string, Type> = {}): Type =>
  makeType("object", name, [], new Map(Object.entries(fields)));

/** The type inside an optional; undefined for any other type. */
export const optionalValue = (type: Type): Type | undefined =>
  type.name === "optional_type" ? type.parameters[0] : undefined;

export const isGeneric = (type: Type): boolean => type.kind === "parameter" || type.parameters.some(isGeneric);

export function sameType(a: Type, b: Type): boolean {
  if (a === b) return true;
  if (a.kind !== b.kind || a.name !== b.name || a.parameters.length !== b.parameters.length) return false;
  return a.parameters.every((each, i) => sameType(each, b.parameters[i]!));
}

function written(type: Type, name: (type: Type) => string): string {
  if (type.parameters.length === 0) return type.nullable ? `wrapper(${name(type)})` : name(type);
  return `${type.name}(${type.parameters.map((each) => written(each, name)).join(", ")})`;
}

/** As in "must evaluate to bool but got X". */
export const typeName = (type: Type): string => written(type, (each) => each.name);

/** As the type checker's messages have it. */
export const describeType = (type: Type): string =>
  written(type, ({ kind, name }) => {
    if (kind === "error") return "!error!";
    return kind === "null" || kind === "duration" || kind === "timestamp" ? kind : name;
  });
