import type { Json, JsonObject } from "../json/value.ts";
import type { FieldPath } from "./field-error.ts";
import type { SchemaNode } from "./node.ts";

type Visitor = (node: SchemaNode, value: Json[] | JsonObject, at: FieldPath) => void;

/** Visits the lists and objects that the schema describes, outermost first, or only those on the way to a feature. */
export function eachContainer(
  node: SchemaNode,
  value: Json | undefined,
  at: FieldPath,
  visit: Visitor,
  feature?: number,
): void {
  if (typeof value !== "object" || value === null || (feature && !node.mayHave(feature))) return;
  visit(node, value, at);
  if (Array.isArray(value)) {
    for (let index = 0; node.items && index < value.length; index++) {
      if (typeof value[index] === "object") eachContainer(node.items, value[index], at.index(index), visit, feature);
    }
    return;
  }
  for (const key in value) {
    const member = value[key];
    const child = typeof member === "object" && node.member(key);
    if (child) eachContainer(child, member, node.isMap ? at.key(key) : at.child(key), visit, feature);
  }
}
