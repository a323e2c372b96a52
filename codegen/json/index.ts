export { formatPath, getKey, getPath, listAt, objectAt, setKey, stringAt } from "./access.ts";
export { cloneJson } from "./clone.ts";
export { jsonEqual } from "./equal.ts";
export { canonicalJson, stringifyJson } from "./stringify.ts";
export { isObject, type Json, type JsonObject, type JsonPath } from "./value.ts";
