import * as fc from "fast-check";
import { load, YAML11_SCHEMA } from "js-yaml";
import { expect, test } from "vitest";
import { parseYaml, toYaml, toYamlStream, yamlWriter } from "../../../codegen/manifests/index.ts";
import { awkwardJson, SCALARS } from "./arbitraries.ts";

test("writes block YAML in key order, with quotes only where they are needed", () => {
  const value = { b: [{ x: "plain text", on: "1" }, [], {}], a: "one\n\ntwo\n", gone: undefined, big: 2n ** 60n };
  expect(toYaml(value)).toBe(
    'b:\n  - x: plain text\n    "on": "1"\n  - []\n  - {}\na: |\n  one\n\n  two\nbig: 1152921504606846976\n',
  );
  expect(toYamlStream([{ b: 1, a: 2 }, { c: 3 }], { sortKeys: true })).toBe("a: 2\nb: 1\n---\nc: 3\n");
});

test("a shared object reads back the same at every depth and in every document", async () => {
  await fc.assert(
    fc.property(awkwardJson, (shared) => {
      const write = yamlWriter();
      const inner = { shared };
      for (const value of [inner, { deep: [[{ inner }]], inner }, inner, { shared }, [shared, [shared]]])
        expect(parseYaml(write(value))).toEqual(value);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("strings stay strings for readers of YAML 1.1 and 1.2 too", () => {
  expect(load(toYaml(SCALARS))).toEqual(SCALARS);
  expect(load(toYaml(SCALARS), { schema: YAML11_SCHEMA })).toEqual(SCALARS);
});

test("refuses what JSON cannot hold", () => {
  expect(() => toYaml({ a: Number.NaN })).toThrow("NaN cannot be written");
  expect(() => toYaml({ a: () => 1 })).toThrow("a function cannot be written");
});
