import { setKey } from "./access.ts";

/** A deep copy of JSON data, many times quicker than `structuredClone`. Keys that hold `undefined` are left out. */
export function cloneJson<T>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(cloneJson) as T;
  const copy: Record<string, unknown> = {};
  for (const key in value) {
    const item = value[key];
    if (item !== undefined) setKey(copy, key, typeof item === "object" ? cloneJson(item) : item);
  }
  return copy as T;
}
