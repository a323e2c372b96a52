import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  canonicalJson,
  cloneJson,
  formatPath,
  getPath,
  jsonEqual,
  stringifyJson,
} from "../../../codegen/json/index.ts";

test("a clone equals its source, and values are equal exactly when their canonical text is", async () => {
  const small = fc.jsonValue({
    maxDepth: 2,
    stringUnit: fc.constantFrom("a", "__proto__", "constructor"),
    depthSize: "small",
  });
  await fc.assert(
    fc.property(small, small, (a, b) => {
      expect(JSON.stringify(cloneJson(a))).toBe(JSON.stringify(a));
      expect(jsonEqual(a, cloneJson(a))).toBe(true);
      expect(jsonEqual(a, b)).toBe(canonicalJson(a) === canonicalJson(b));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("key order and undefined keys do not count", () => {
  expect(jsonEqual({ a: 1, b: 2, c: undefined }, { b: 2, a: 1 })).toBe(true);
  expect(jsonEqual({ a: 1 }, { a: 1, b: null })).toBe(false);
  expect(canonicalJson({ b: [{ d: 1, c: undefined }], a: 2 })).toBe('{"a":2,"b":[{"d":1}]}');
});

test("a bigint is written as its digits, in JSON.stringify's layout", () => {
  const around = (value) => ({ a: [value, {}, []], b: { c: "x" } });
  for (const indent of [0, 2])
    expect(stringifyJson(around(2n ** 60n), indent)).toBe(
      JSON.stringify(around(7), null, indent).replace("7", "1152921504606846976"),
    );
});

test("paths see only a value's own keys", () => {
  expect(getPath({ a: [{ b: 1 }] }, ["a", 0, "b"])).toBe(1);
  expect(getPath({ a: [] }, ["a", "length"])).toBeUndefined();
  expect(getPath({}, ["constructor"])).toBeUndefined();
  expect(formatPath(["a", 0, "b"])).toBe("a[0].b");
});
