import { formatPath } from "../json/access.ts";
import type { JsonObject } from "../json/value.ts";
import { builtinResource } from "../kubernetes/builtin.ts";
import { goTypes, JSON_SCHEMA } from "../kubernetes/go-types.ts";
import { DecodeError, goDecode } from "../schema/go-decode.ts";
import type { Problem } from "./problem.ts";

/** Without the server's defaults and Go's nulls. A schema node that is shared stays shared. */
const authoredType = goTypes((name, { properties = {}, required = [] }) => ({
  decoded: name === JSON_SCHEMA ? new WeakMap() : undefined,
  finish(value) {
    for (const key of required) if (properties[key]?.type === "array") value[key] ??= [];
    for (const key in value) if (value[key] === null) delete value[key];
  },
}));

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
    const fix = "Give the field a value of the right type.";
    return [{ code: "malformed", severity: "error", path, field: "", message, summary, fix }];
  }
}
