import { describe, expect, test } from "vitest";
import {
  compile,
  DYN,
  estimateCost,
  maxCardinality,
  policyEnvironment,
  ruleEnvironment,
  schemaType,
  typeName,
} from "../../../codegen/cel/index.ts";
import type { Schema } from "../../../codegen/schema/types.ts";
import { SCHEMA } from "./expressions.ts";

const rule = (source: string, options = {}, schema = SCHEMA) => compile(source, ruleEnvironment(schema, options));

describe("a refusal", () => {
  test.each([
    ["has(self.lables)", "lables", 'did you mean "labels"?'],
    ["self.s.startWith('a')", "startWith", 'did you mean "startsWith"?'],
    ["self.words.every(self.b)", "every", 'did you mean "all"?'],
    ["self.words.length > 0", "length", "did you mean size()?"],
    ["oldself == self", "oldself", 'did you mean "oldSelf"?'],
    ["mode == 'Fast'", "mode", 'did you mean "self.mode"?'],
    ["self.x-1 == 0", "x", 'write "x-y" as x__dash__y'],
    ["self.s = 'a'", "= ", 'did you mean "=="?'],
    ["self.s != null", "self.s != null", "test for an absent field with has()"],
    ["self.s.matches('(')", "'('", "error parsing regexp: missing closing ): `(`"],
    ["self.wait < duration('1d')", "'1d'", "use the units h, m, s, ms, us and ns, as in '1h30m'"],
    ["self.s.charAt('a')", "self.s.charAt('a')", "it takes string.charAt(int)"],
  ])("of %s points at the slip and says what to write", (source, underlined, fix) => {
    const [issue] = rule(source).issues;
    expect([source.slice(issue.start, issue.end), issue.fix]).toEqual([underlined, fix]);
  });

  test.each([
    ["format.uuid().validate(self.s).hasValue()", "1.31", "1.32"],
    ["self.namespace == ''", "1.31", "1.32"],
    ["self.s.format([1]) == ''", "1.31", "1.32"],
    ["self.?s.optMap(s, s).optMap(s, s).hasValue()", "1.31", "1.32"],
    ["self.words.all(i, w, i < size(w))", "1.32", "1.33"],
    ["self.words.first().hasValue()", "1.32", "1.33"],
    ["isSemver(self.s)", "1.33", "1.34"],
    ["self.words.sort() == self.words", "1.34", "1.35"],
  ])("of %s by %s names the version that takes it", (source, version, needs) => {
    expect(new Set(rule(source, { version }).issues.map((issue) => issue.needs))).toEqual(new Set([needs]));
    expect([rule(source, { version: needs }).ok, rule(source).ok]).toEqual([true, true]);
  });

  test("is drawn as the server draws it, by line and code point", () => {
    expect(rule("true &&\n\t'😀' == nope").message).toBe(
      "ERROR: <input>:2:9: undeclared reference to 'nope' (in container '')\n |  '😀' == nope\n | ..．.....^",
    );
  });

  test("of a failing constant is at instantiation", () => {
    expect(rule("int('x') > 0")).toMatchObject({
      stage: "instantiation",
      message: "type conversion error from 'string' to 'int'",
    });
  });
});

describe("types from schemas", () => {
  const typeOf = (source: string, schema: Schema, options = {}) => {
    const compiled = rule(source, options, schema);
    return compiled.ok ? typeName(compiled.type) : compiled.issues[0].message;
  };

  test("a resource shows its type and names, and no other metadata", () => {
    const embedded: Schema = { type: "object", "x-kubernetes-embedded-resource": true };
    const root: Schema = { type: "object", properties: { embedded } };
    expect(typeOf("self.metadata.name + self.embedded.kind", root, { resourceRoot: true })).toBe("string");
    expect(typeOf("self.metadata.labels", root, { resourceRoot: true })).toBe("undefined field 'labels'");
    expect(typeOf("self.kind", root)).toBe("undefined field 'kind'");
  });

  test("what has no type cannot be reached", () => {
    const free: Schema = { "x-kubernetes-preserve-unknown-fields": true };
    expect([schemaType(free), schemaType({ type: "array", items: free })]).toEqual([undefined, undefined]);
    expect(rule("has(self.free)", {}, { type: "object", properties: { free } }).issues[0].fix).toMatch(/no type/);
  });

  test("a cyclic schema is read only as far as the rule goes", () => {
    const node: Schema = { type: "object", properties: { name: { type: "string" } }, required: ["name", "next"] };
    node.properties.next = node;
    expect(typeOf("self.next.next.name", node)).toBe("string");
    expect(maxCardinality(node)).toBeGreaterThan(0);
  });

  test("use of oldSelf is reported, and an optional one has to be unwrapped", () => {
    expect([rule("self.b").usesOldSelf, rule("self.b || oldSelf.b").usesOldSelf]).toEqual([false, true]);
    expect(typeOf("oldSelf.i", SCHEMA, { optionalOldSelf: true })).toBe("optional_type(int)");
  });

  test("a policy declares params and the authorizer only when it has them, and keeps its variables' plain types", () => {
    const ok = (source: string, options) => compile(source, policyEnvironment(options)).ok;
    expect([ok("params.x", {}), ok("params.x", { params: DYN })]).toEqual([false, true]);
    expect([ok("authorizer.requestResource", {}), ok("authorizer", { authorizer: false })]).toEqual([true, false]);
    const variables = new Map([["users", compile("[request.userInfo]", policyEnvironment()).type]]);
    expect(typeName(compile("variables.users", policyEnvironment({ variables })).type)).toBe("list(dyn)");
  });
});

describe("a cost estimate", () => {
  const blamed = (source: string) =>
    estimateCost(rule(source)).unbounded.map(({ path, keyword }) => `${path.join(".")} ${keyword}`);

  test("names the missing bounds that it leans on, the costliest first", () => {
    expect(blamed("self.free.contains('a') && self.endless.all(a, self.endless.all(b, a.name == b.name))")).toEqual([
      "endless maxItems",
      "free maxLength",
    ]);
  });

  test("does not blame a bound that would change nothing", () => {
    expect(blamed("self.free == 'a' && size(self.endless) > 0")).toEqual([]);
  });

  test("points at a part whose size no bound can give", () => {
    const source = "(string(self.i) + self.s).size() > 0";
    const { unbounded, unknownSizes } = estimateCost(rule(source));
    expect([unbounded, unknownSizes.map(({ start, end }) => source.slice(start, end))]).toEqual([
      [],
      ["string(self.i)"],
    ]);
  });

  test("sticks at the top of uint64", () => {
    expect(estimateCost(rule(`${"self.endless.all(x, ".repeat(5)}true${")".repeat(5)}`)).max).toBe(2n ** 64n - 1n);
  });
});
