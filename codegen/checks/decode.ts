import { formatPath } from "../json/access.ts";
import { isObject, type Json, type JsonObject, type JsonPath } from "../json/value.ts";
import { builtinResource } from "../kubernetes/builtin.ts";
import { goTypes, JSON_SCHEMA } from "../kubernetes/go-types.ts";
import { DecodeError, type GoType, goDecode, type UnknownField } from "../schema/go-decode.ts";
import type { Problem } from "./problem.ts";

/** Without the server's defaults and Go's nulls. A schema node that is shared stays shared. */
const authoredType = goTypes((name, { properties = {}, required = [] }) => ({
  decoded: name === JSON_SCHEMA ? new WeakMap() : undefined,
  finish(value) {
    for (const key of required) if (properties[key]?.type === "array") value[key] ??= [];
    for (const key in value) if (value[key] === null) delete value[key];
  },
}));

const GO_TYPES: [RegExp, string][] = [
  [/of type \[\]uint8$/, "base64 text"],
  [/of type \[\]/, "a list"],
  [/of type u?int/, "a whole number"],
  [/of type float/, "a number"],
  [/of type bool$/, "true or false"],
  [/of type string$/, "a string"],
  [/of type map\[/, "a map"],
];

const expectation = (complaint: string): string =>
  GO_TYPES.find(([pattern]) => pattern.test(complaint))?.[1] ?? "a value of the right type";

/**
 * The object as the server holds it in Go: nulls, unknown fields and empty values are gone, and required fields are
 * there. The checks can then trust the object's TypeScript type, whatever JSON it came from.
 */
export function decode<T extends { apiVersion: string; kind: string }>(
  apiVersion: T["apiVersion"],
  kind: T["kind"],
  object: T,
): T | Problem[] {
  try {
    const decoded: JsonObject = goDecode(authoredType(builtinResource(apiVersion, kind)?.definition ?? kind), object);
    if (!("status" in object)) delete decoded.status;
    return decoded as T;
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    const { path } = error;
    const summary = error.message.replace(/^json: | Go struct field \S+/g, (found) =>
      found === "json: " ? "" : " a value",
    );
    const message = `${kind} in version "v1" cannot be handled as a ${kind}: ${formatPath(path)}: ${summary}`;
    const fix = `Give the field ${expectation(summary)}.`;
    return [{ code: "malformed", severity: "error", path, field: "", message, summary, fix }];
  }
}

/** The keys that decoding drops, also where the server does so without a word, as in a list's `items`. */
export function unknownFields(object: { apiVersion: string; kind: string }): UnknownField[] {
  const found: UnknownField[] = [];
  const seen = new Set<Json>();
  const path: JsonPath[number][] = [];
  const visit = (declared: GoType, value: Json | undefined): void => {
    if (typeof value !== "object" || value === null) return;
    const type = declared.kind === "union" ? declared.pick(value) : declared;
    if (type.kind === "scalar" || type.kind === "union") return;
    if (type.kind === "list" ? !Array.isArray(value) : !isObject(value)) return;
    if (type.kind === "struct" && type.decoded && seen.size === seen.add(value).size) return;
    const fields = type.kind === "struct" ? type.fields : undefined;
    for (const key of Object.keys(value)) {
      const item = (value as JsonObject)[key];
      const inner = type.kind === "struct" ? fields?.get(key)?.type : type.element;
      if (item === undefined || (inner && typeof item !== "object")) continue;
      path.push(type.kind === "list" ? Number(key) : key);
      if (inner) visit(inner, item);
      else found.push({ path: [...path], knownFields: [...(fields?.keys() ?? [])] });
      path.pop();
    }
  };
  const { apiVersion, kind } = object;
  visit(authoredType(builtinResource(apiVersion, kind)?.definition ?? kind), object);
  return found;
}
