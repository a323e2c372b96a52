import { isObject, type Json, type JsonObject, type JsonPath } from "./value.ts";

/** `object[key]`, blind to what every object inherits, such as `constructor`. */
export function getKey<T>(object: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** `object[key] = value`, with `__proto__` as an ordinary key. */
export function setKey<T>(object: Record<string, T>, key: string, value: T): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

export function getPath(root: Json | undefined, path: JsonPath): Json | undefined {
  let value = root;
  for (const step of path) {
    if (typeof step === "number") value = Array.isArray(value) ? value[step] : undefined;
    else value = isObject(value) ? getKey(value, step) : undefined;
  }
  return value;
}

/** The string at this path; undefined when something else is there. */
export function stringAt(root: Json | undefined, ...path: JsonPath): string | undefined {
  const value = getPath(root, path);
  return typeof value === "string" ? value : undefined;
}

/** The object at this path; undefined when something else is there. */
export function objectAt(root: Json | undefined, ...path: JsonPath): JsonObject | undefined {
  const value = getPath(root, path);
  return isObject(value) ? value : undefined;
}

/** The list at this path; empty when something else is there. */
export function listAt(root: Json | undefined, ...path: JsonPath): Json[] {
  const value = getPath(root, path);
  return Array.isArray(value) ? value : [];
}

/** Such as `spec.rules[0].name`. */
export function formatPath(path: JsonPath): string {
  return path.map((step, i) => (typeof step === "number" ? `[${step}]` : i === 0 ? step : `.${step}`)).join("");
}
