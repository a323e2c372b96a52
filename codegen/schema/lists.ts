import { getKey, setKey } from "../json/access.ts";
import { isObject, type Json, type JsonObject } from "../json/value.ts";
import { eachContainer } from "./containers.ts";
import { duplicate, type FieldError, FieldPath, invalid } from "./field-error.ts";
import { goJson } from "./go-format.ts";
import { Feature, SchemaNode } from "./node.ts";
import type { Schema } from "./types.ts";

/** Reports the second occurrence of each value, and no later one. */
function reportRepeats(values: Json[], at: FieldPath, errors: FieldError[]): void {
  if (values.length < 2) return;
  const counts = new Map<string, number>();
  for (const [index, value] of values.entries()) {
    const text = goJson(value);
    const count = (counts.get(text) ?? 0) + 1;
    counts.set(text, count);
    if (count === 2) errors.push(duplicate(at.index(index), value));
  }
}

function keyOf(item: Json, keys: readonly string[]): JsonObject {
  const key: JsonObject = {};
  for (const name of keys) setKey(key, name, isObject(item) ? getKey(item, name) : undefined);
  return key;
}

/** The repeats in lists of type `set` and `map`. */
export function validateLists(schema: Schema, value: Json, base: FieldPath = FieldPath.root): FieldError[] {
  const errors: FieldError[] = [];
  const check = (node: SchemaNode, list: Json, at: FieldPath) => {
    if (!Array.isArray(list)) return;
    if (node.listType === "set") reportRepeats(list, at, errors);
    if (node.listType !== "map") return;
    const stray = list.findIndex((item) => item !== null && !isObject(item));
    if (stray >= 0) {
      errors.push(invalid(at.index(stray), list[stray], "must be an object for an array of list-type map"));
    } else if (list.length > 1) {
      const keys = node.schema["x-kubernetes-list-map-keys"] ?? [];
      const identities = list.map((item) => keyOf(item, keys));
      reportRepeats(identities, at, errors);
    }
  };
  eachContainer(SchemaNode.of(schema), value, base, check, Feature.keyedLists);
  return errors;
}
