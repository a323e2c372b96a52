import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { cloneJson } from "../../codegen/json/index.ts";
import { describeError } from "../../codegen/schema/field-error.ts";
import { formatCheck } from "../../codegen/schema/formats.ts";
import { goFloat, goJson, goQuote } from "../../codegen/schema/go-format.ts";
import { validateLists } from "../../codegen/schema/lists.ts";
import { prune } from "../../codegen/schema/prune.ts";
import { parseRulePath } from "../../codegen/schema/rule-path.ts";
import { validateRules } from "../../codegen/schema/rules.ts";
import { validateValue } from "../../codegen/schema/validate.ts";
import { seeded } from "../admission/differential/random.ts";
import { struct } from "../admission/differential/schemas.ts";
import { randomValue } from "../admission/differential/values.ts";

const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });

describe("pruning", () => {
  test("names each unknown field with the keys that belong there", () => {
    const schema = object({ list: { type: "array", items: object({ name: { type: "string" } }) } });
    expect(prune(schema, { list: [{ name: "a", nmae: "b" }] })).toEqual({
      value: { list: [{ name: "a" }] },
      unknown: [{ path: ["list", 0, "nmae"], knownFields: ["name"] }],
      strayNull: false,
    });
  });

  test("gives each use of a shared value its own schema's treatment", () => {
    const shared = { a: 1, b: 2 };
    const schema = object({ x: object({ a: { type: "integer" } }), y: object({ b: { type: "integer" } }) });
    expect(prune(schema, { x: shared, y: shared }).value).toEqual({ x: { a: 1 }, y: { b: 2 } });
    expect(shared).toEqual({ a: 1, b: 2 });
  });

  test("never hands out the schema's own default", () => {
    const schema = object({ list: { type: "array", items: { type: "integer" }, default: [1] } });
    prune(schema, {}, { defaults: true }).value.list.push(2);
    expect(schema.properties.list.default).toEqual([1]);
  });

  test("treats inherited names as ordinary keys", () => {
    const value = JSON.parse('{"__proto__":{"a":1},"constructor":1,"toString":2}');
    expect(prune(object({}), value).unknown.map(({ path }) => path[0])).toEqual([
      "__proto__",
      "constructor",
      "toString",
    ]);
    expect(validateValue(object({}, { required: ["constructor"] }), {}).map(describeError)).toEqual([
      "constructor: Required value",
    ]);
  });

  test("changes nothing the second time, for any schema and value", async () => {
    const property = fc.property(fc.integer(), (seed) => {
      const random = seeded(seed, "prune");
      const schema = cloneJson(struct(random, 0, true));
      const once = prune(schema, randomValue(random, schema, 0.05), { defaults: true });
      const twice = prune(schema, once.value, { defaults: true });
      if (!once.malformed) expect([goJson(twice.value), twice.unknown]).toEqual([goJson(once.value), []]);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });
});

describe("validation", () => {
  test("places an error that the server names no field for", () => {
    const schema = object({ a: { type: "integer", not: { minimum: 1 } } });
    expect(validateValue(schema, { a: 1 })).toMatchObject([{ field: "<nil>", path: ["a"] }]);
  });

  test("keeps a map key with dots as one step of the path", () => {
    const schema = object({ m: { type: "object", additionalProperties: { type: "string", enum: ["x"] } } });
    expect(validateValue(schema, { m: { "a.b": "y" } })).toMatchObject([
      { field: "m.a.b", path: ["m", "a.b"], knownValues: ["x"] },
    ]);
  });

  test("reads no part of the schema that the value does not reach", () => {
    const untouchable = new Proxy({}, { get: (_, key) => expect.fail(`read ${String(key)}`) });
    const schema = object({ used: { type: "string" }, unused: object({ deep: untouchable }) });
    const { value } = prune(schema, { used: "a" }, { defaults: true });
    expect([validateValue(schema, value), validateLists(schema, value), validateRules(schema, value).errors]).toEqual([
      [],
      [],
      [],
    ]);
  });

  test("finds the same faults in the thousandth value as in the first", () => {
    const set = { type: "array", "x-kubernetes-list-type": "set", items: { type: "integer" } };
    const ruled = { type: "integer", "x-kubernetes-validations": [{ rule: "self > 0" }] };
    const schema = { type: "array", items: object({ a: object({ set }), b: object({ ruled }), c: object({}) }) };
    const values = Array.from({ length: 1000 }, () => ({ a: { set: [1, 1] }, b: { ruled: 0 }, c: {} }));
    expect([validateLists(schema, values).length, validateRules(schema, values).errors.length]).toEqual([1000, 1000]);
  });

  test.each(["email", "hostname", "mac", "ipv4", "cidr", "uri"])("format %s refuses long hostile text", (format) => {
    const hostile = ["a.", "a ", '"a', "(", "0", "a@b ()"].map((unit) => `${unit.repeat(100_000)}\n`);
    expect(hostile.map(formatCheck(format))).toEqual(hostile.map(() => false));
  });
});

describe("a rule's fieldPath", () => {
  const schema = object({
    a: object({ "b.c": { type: "string" } }),
    m: { type: "object", additionalProperties: { type: "string" } },
  });

  test.each([
    [".a['b.c']", "a.b.c"],
    [String.raw`.m['it\'s']`, "m[it's]"],
    [".x", "does not refer to a valid field"],
    ["a", "expected [ or . but got: a"],
    [".m[0]", "expected single quoted string but got 0"],
    [".m['k'", "unexpected end of JSON path"],
  ])("%s gives %s", (text, expected) => {
    const parsed = parseRulePath(text, schema);
    expect(parsed.error ?? parsed.path.toString()).toBe(expected);
  });
});

test("values are spelt as Go spells them", () => {
  expect([0.5, 100000.5, 1234567.5, 1e-7].map(goFloat)).toEqual(["0.5", "100000.5", "1.2345675e+06", "1e-07"]);
  expect(goQuote('é"\n\u00a0\x7f')).toBe(String.raw`"é\"\n\u00a0\x7f"`);
  expect(goJson({ b: "<", a: [9007199254740993n] })).toBe(String.raw`{"a":[9007199254740993],"b":"\u003c"}`);
});
