import { formatPath, getKey, setKey } from "../json/access.ts";
import { isObject, type Json, type JsonObject, type JsonPath } from "../json/value.ts";
import { type BuiltinSchema, builtinDefinition, builtinSchema } from "../kubernetes/builtin.ts";
import { isInt64 } from "../schema/go-format.ts";
import type { Problem } from "./problem.ts";

/** Go holds these as pointers, so their zero value differs from leaving them out. */
const KEPT_WHEN_ZERO = new Set([
  "$ref",
  "dependencies",
  "deprecationWarning",
  "failurePolicy",
  "matchPolicy",
  "optionalOldSelf",
  "reason",
  "scope",
  "url",
  "x-kubernetes-list-type",
  "x-kubernetes-map-type",
  "x-kubernetes-preserve-unknown-fields",
]);

const SCHEMA = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps";

class Malformed extends Error {
  readonly path: (string | number)[] = [];
}

function zero({ type }: BuiltinSchema): Json {
  if (type === "string") return "";
  if (type === "boolean") return false;
  return type === "array" ? [] : type ? {} : null;
}

function isZero(value: Json, type: BuiltinSchema): boolean {
  if (type.type === undefined) return false;
  if (Array.isArray(value)) return value.length === 0;
  if (type.additionalProperties) return isObject(value) && Object.keys(value).length === 0;
  return value === "" || value === false;
}

function child(step: string | number, value: Json | undefined, type: BuiltinSchema): Json {
  try {
    return decodeValue(value ?? zero(type), type);
  } catch (error) {
    if (error instanceof Malformed) error.path.unshift(step);
    throw error;
  }
}

/** OpenAPI cannot type the keywords that hold a schema or something else. */
function typeOfUnion(key: string, value: Json): BuiltinSchema | undefined {
  const schema = builtinDefinition(SCHEMA);
  if (key !== "items") return typeof value === "boolean" ? {} : schema;
  if (Array.isArray(value)) return { type: "array", items: schema };
  return isObject(value) ? schema : undefined;
}

const UNIONS = new Set(["items", "additionalProperties", "additionalItems"]);

// A shared schema node is decoded once, and stays the same object when it is already in normal form.
const decodedSchemas = new WeakMap<JsonObject, JsonObject>();

function decodeStruct(value: JsonObject, { properties = {}, required }: BuiltinSchema): JsonObject {
  const isSchema = "$ref" in properties;
  const known = isSchema && decodedSchemas.get(value);
  if (known) return known;
  let result = value;
  const change = (key: string, to: Json | undefined) => {
    if (result === value) result = { ...value };
    if (to === undefined) delete result[key];
    else result[key] = to;
  };
  for (const key in value) {
    const given = value[key] ?? undefined;
    const type = given === undefined ? given : UNIONS.has(key) ? typeOfUnion(key, given) : getKey(properties, key);
    const decoded = type && child(key, given, type);
    if (!type || decoded === undefined || (isZero(decoded, type) && !KEPT_WHEN_ZERO.has(key))) change(key, undefined);
    else if (decoded !== given) change(key, decoded);
  }
  for (const key of required ?? []) {
    if (result[key] === undefined) change(key, child(key, undefined, properties[key] ?? {}));
  }
  if (isSchema) decodedSchemas.set(value, result);
  return result;
}

function decodeMap(value: JsonObject, type: BuiltinSchema): JsonObject {
  let result = value;
  for (const key in value) {
    const decoded = child(key, value[key], type);
    if (decoded === value[key]) continue;
    if (result === value) result = { ...value };
    setKey(result, key, decoded);
  }
  return result;
}

function decodeValue(value: Json, type: BuiltinSchema): Json {
  const { type: wanted, items, additionalProperties, properties } = type;
  if (items && Array.isArray(value)) {
    const decoded = value.map((item, i) => child(i, item, items));
    return decoded.every((item, i) => item === value[i]) ? value : decoded;
  }
  if (wanted === "object" && isObject(value)) {
    if (additionalProperties) return decodeMap(value, additionalProperties);
    return properties ? decodeStruct(value, type) : value;
  }
  const found = Array.isArray(value) ? "array" : typeof value === "bigint" ? "number" : typeof value;
  if (wanted === undefined || wanted === found || (wanted === "integer" && isInt64(value))) return value;
  throw new Malformed(`cannot unmarshal ${found} into a value of type ${wanted}`);
}

/**
 * The object as the server holds it in Go: nulls, unknown fields and empty values are gone, and required fields are
 * there. The checks can then trust the object's TypeScript type, whatever JSON it came from.
 */
export function decode<T extends { apiVersion: string; kind: string }>(
  apiVersion: T["apiVersion"],
  kind: T["kind"],
  object: T,
): T | Problem[] {
  const type = { ...builtinSchema(apiVersion, kind), required: ["metadata", "spec"] };
  try {
    return decodeValue(object, type) as T;
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    const path: JsonPath = error.path;
    const message = `${kind} in version "v1" cannot be handled as a ${kind}: ${formatPath(path)}: ${error.message}`;
    const fix = "Give the field a value of the right type.";
    return [{ code: "malformed", severity: "error", path, field: "", message, summary: error.message, fix }];
  }
}
