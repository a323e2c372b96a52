import {
  canonicalJson,
  getKey,
  isObject,
  type Json,
  type JsonObject,
  jsonEqual,
  setKey,
} from "../../codegen/json/index.ts";
import type { BuiltinSchema } from "../../codegen/kubernetes/builtin.ts";

const hasStrategy = (schema: BuiltinSchema | undefined, strategy: string) =>
  schema?.["x-kubernetes-patch-strategy"]?.split(",").includes(strategy) ?? false;

const objectOrEmpty = (value: Json | undefined) => (isObject(value) ? value : {});
const listOrEmpty = (value: Json | undefined) => (Array.isArray(value) ? value : []);

/** Items by merge key. Ports may repeat one, so each repeat counts as a key of its own. */
function byKey(items: Json[], mergeKey: string | undefined): Map<string, Json> {
  const seen = new Map<string, number>();
  return new Map(
    items.map((item) => {
      const key = canonicalJson(mergeKey && isObject(item) ? getKey(item, mergeKey) : item);
      const repeat = mergeKey ? (seen.get(key) ?? 0) : 0;
      seen.set(key, repeat + 1);
      return [`${repeat} ${key}`, item];
    }),
  );
}

function mergeList(applied: Json[], wanted: Json[], live: Json[], schema: BuiltinSchema): Json[] {
  const mergeKey = schema["x-kubernetes-patch-merge-key"];
  const [before, after, stored] = [byKey(applied, mergeKey), byKey(wanted, mergeKey), byKey(live, mergeKey)];
  const place = new Map([...stored.keys()].map((key, index) => [key, index]));
  // The server puts new items in the room that deleted ones leave at the end of the stored list, and sorts by that too.
  const deleted = mergeKey ? [...stored.keys()].filter((key) => before.has(key) && !after.has(key)).length : 0;
  for (const key of after.keys()) if (!place.has(key) && place.size < stored.size + deleted) place.set(key, place.size);
  const foreign = [...stored].filter(([key]) => !before.has(key) && !after.has(key)).reverse();
  const retainKeys = hasStrategy(schema, "retainKeys");
  const merged: Json[] = [];
  for (const [key, item] of after) {
    // What others added stays ahead of the items that it was ahead of.
    for (let next = foreign.at(-1); next && (place.get(next[0]) ?? 0) < (place.get(key) ?? 0); next = foreign.at(-1)) {
      merged.push(next[1]);
      foreign.pop();
    }
    const current = objectOrEmpty(stored.get(key));
    merged.push(
      isObject(item) ? mergeObject(objectOrEmpty(before.get(key)), item, current, schema.items, retainKeys) : item,
    );
  }
  return [...merged, ...foreign.reverse().map(([, item]) => item)];
}

function mergeValue(applied: Json | undefined, wanted: Json, live: Json | undefined, schema?: BuiltinSchema): Json {
  if (Array.isArray(wanted) && Array.isArray(live) && schema && hasStrategy(schema, "merge"))
    return mergeList(listOrEmpty(applied), wanted, live, schema);
  if (!isObject(wanted) || hasStrategy(schema, "replace")) return wanted;
  return mergeObject(objectOrEmpty(applied), wanted, objectOrEmpty(live), schema, hasStrategy(schema, "retainKeys"));
}

function mergeObject(
  applied: JsonObject,
  wanted: JsonObject,
  live: JsonObject,
  schema: BuiltinSchema | undefined,
  retainKeys: boolean,
): JsonObject {
  const merged: JsonObject = {};
  for (const [key, value] of Object.entries(live)) if (getKey(applied, key) === undefined) setKey(merged, key, value);
  for (const [key, value] of Object.entries(wanted)) {
    if (value === undefined) continue;
    const [before, current] = [getKey(applied, key), getKey(live, key)];
    const field = schema?.properties ? getKey(schema.properties, key) : schema?.additionalProperties;
    if (value !== null) setKey(merged, key, mergeValue(before, value, current, field));
    // A JSON merge patch sends a null only the first time; a strategic one sends it whenever the field is set.
    else if (before === null && !schema && current !== undefined) setKey(merged, key, current);
    else delete merged[key];
  }
  if (!retainKeys || jsonEqual(merged, live)) return merged;
  return Object.fromEntries(Object.entries(merged).filter(([key]) => Object.hasOwn(wanted, key)));
}

/**
 * What `kubectl apply` turns `live` into. Fields that were `applied` before and are no longer `wanted` go, and those
 * that others set stay. With a built-in kind's schema, lists merge as its patch strategies say; otherwise they are replaced.
 */
export const threeWayMerge = (applied: JsonObject, wanted: JsonObject, live: JsonObject, schema?: BuiltinSchema) =>
  mergeObject(applied, wanted, live, schema, false);
