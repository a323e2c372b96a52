import type { Json } from "../../json/value.ts";
import { isObject } from "../../json/value.ts";
import type { Schema } from "../../schema/types.ts";
import { notesOf } from "../../spec/notes.ts";

/** Every default and assumed value outside lists, maps and Kubernetes' own types, in the shape of the object. */
export function defaultsOf(schema: Schema): Json | undefined {
  const { assumed, core } = notesOf(schema);
  const own = schema.default ?? assumed;
  if (core || (own !== undefined && !isObject(own))) return own;
  const nested = Object.entries(schema.properties ?? {})
    .map(([key, field]) => [key, defaultsOf(field)] as const)
    .filter(([, value]) => value !== undefined);
  return nested.length > 0 ? { ...Object.fromEntries(nested), ...own } : own;
}
