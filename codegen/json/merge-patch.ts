import { getKey, setKey } from "./access.ts";
import { jsonEqual } from "./equal.ts";
import { isObject, type Json, type JsonObject } from "./value.ts";

/** Applies a JSON merge patch, in which null removes a key. The result shares the target's unchanged parts. */
export function mergePatch<T extends object>(target: T, patch: JsonObject | undefined): T {
  if (!patch) return target;
  const result = { ...target } as Record<string, unknown>;
  for (const [key, value] of Object.entries(patch)) {
    const current = getKey(result, key);
    if (value === null) delete result[key];
    else if (isObject(value)) setKey<unknown>(result, key, mergePatch(isObject(current) ? current : {}, value));
    else if (value !== undefined) setKey<unknown>(result, key, value);
  }
  return result as T;
}

/** The merge patch that turns one object into the other; undefined when they are equal. */
export function patchBetween(from: object, to: object): JsonObject | undefined {
  const patch: JsonObject = {};
  for (const key of new Set([...Object.keys(from), ...Object.keys(to)])) {
    const [before, after] = [getKey(from as JsonObject, key), getKey(to as JsonObject, key)];
    if (jsonEqual(before, after)) continue;
    setKey<Json | undefined>(
      patch,
      key,
      isObject(before) && isObject(after) ? patchBetween(before, after) : (after ?? null),
    );
  }
  return Object.keys(patch).length > 0 ? patch : undefined;
}
