import { isRecord } from "../documents.ts";

/** Where `actual` is not `expected`, in words. It never goes deeper than `expected` does. */
export function differences(expected: unknown, actual: unknown, path = ""): string[] {
  const at = (key: string) => (path ? `${path}${/^\w+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`}` : key);
  if (Array.isArray(expected) && Array.isArray(actual)) {
    if (expected.length !== actual.length) return [`${path} has ${actual.length} entries, not ${expected.length}`];
    return expected.flatMap((item, index) => differences(item, actual[index], `${path}[${index}]`));
  }
  if (isRecord(expected) && isRecord(actual)) {
    const extra = Object.keys(actual).filter((key) => !Object.hasOwn(expected, key));
    return [
      ...Object.entries(expected).flatMap(([key, value]) => differences(value, actual[key], at(key))),
      ...extra.map((key) => `${at(key)} must not be set`),
    ];
  }
  if (expected === actual) return [];
  if (actual === undefined) return [`${path} is missing`];
  const show = (value: unknown) =>
    Array.isArray(value) ? "a list" : isRecord(value) ? "an object" : JSON.stringify(value);
  return [`${path || "the document"} is ${show(actual)}, not ${show(expected)}`];
}
