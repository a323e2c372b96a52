import { cel, rule, s } from "actions-gateway/spec";
import { describe, expect, it } from "vitest";

const json = (field) => JSON.parse(JSON.stringify(field.schema));
const rules = (field) => json(field)["x-kubernetes-validations"]?.map((each) => each.rule);

describe("schema builders", () => {
  it("cover the keywords of a CRD's schema", () => {
    expect(
      json(
        s
          .string()
          .length(1, 5)
          .pattern(/^a\/b$/i)
          .format("email")
          .nullable()
          .title("T")
          .example("a"),
      ),
    ).toEqual({
      type: "string",
      minLength: 1,
      maxLength: 5,
      pattern: "(?i)^a/b$",
      format: "email",
      nullable: true,
      title: "T",
      example: "a",
    });
    expect(json(s.number().above(0).below(1).multipleOf(0.25).externalDocs("https://example.com"))).toEqual({
      type: "number",
      minimum: 0,
      exclusiveMinimum: true,
      maximum: 1,
      exclusiveMaximum: true,
      multipleOf: 0.25,
      externalDocs: { url: "https://example.com" },
    });
    expect(
      json(
        s
          .list(s.object({ name: s.string().required() }))
          .minItems(1)
          .maxItems(2)
          .keyedBy("name"),
      ),
    ).toEqual({
      type: "array",
      minItems: 1,
      maxItems: 2,
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["name"],
      items: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
    });
    expect(json(s.map(s.boolean()).minProperties(1).maxProperties(3).atomic())).toEqual({
      type: "object",
      additionalProperties: { type: "boolean" },
      minProperties: 1,
      maxProperties: 3,
      "x-kubernetes-map-type": "atomic",
    });
    expect(json(s.resource())).toEqual({
      type: "object",
      "x-kubernetes-embedded-resource": true,
      "x-kubernetes-preserve-unknown-fields": true,
    });
    expect(
      json(
        s
          .object()
          .oneOf({ required: ["a"] })
          .not({ required: ["b"] }),
      ),
    ).toEqual({
      type: "object",
      oneOf: [{ required: ["a"] }],
      not: { required: ["b"] },
    });
  });

  it("never change a field that is shared", () => {
    const base = s.object({ a: s.string() });
    const before = json(base);
    base
      .extend({ b: s.int32().required() })
      .edit("a", (a) => a.doc("x"))
      .rule(cel`true`)
      .omit("a");
    expect(json(base)).toEqual(before);
  });

  it("edit deep inside a core type without touching other uses of it", () => {
    const edited = s.core("PodSpec").edit("containers.*.image", (image) => image.maxLength(100).required());
    expect(json(edited).properties.containers.items.properties.image.maxLength).toBe(100);
    expect(json(edited).properties.containers.items.required).toEqual(["name", "image"]);
    expect(json(edited).properties.initContainers.items.properties.image.maxLength).toBeUndefined();
    expect(json(s.core("PodSpec")).properties.containers.items.properties.image.maxLength).toBeUndefined();
  });

  it("carry a shape's rules into the object that extends it, and drop a named one", () => {
    const positive = rule(cel`self.n > 0`, "n must be positive");
    const merged = s.object({ a: s.string() }).extend(s.object({ n: s.int32() }).rule(positive));
    expect(rules(merged)).toEqual(["self.n > 0"]);
    expect(rules(merged.withoutRule(positive))).toBeUndefined();
  });

  it("guard the presence of an immutable field only while it is optional and there", () => {
    const object = s.object({
      a: s.string().immutable(),
      b: s.string().immutable().required(),
      c: s.string().immutable().default(""),
    });
    expect(rules(object)).toEqual(["has(self.a) == has(oldSelf.a)"]);
    expect(rules(object.omit("a"))).toBeUndefined();
    expect(rules(object.edit("a", (a) => a.required()))).toBeUndefined();
  });

  it("give a union one rule for each member", () => {
    const union = s.union("type", { A: { a: s.string() }, B: { b: s.string(), a: s.string() }, None: {} });
    expect(rules(union)).toEqual([
      "has(self.a) == ((self.type == 'A') || (self.type == 'B'))",
      "has(self.b) == (self.type == 'B')",
    ]);
    expect(json(union).required).toEqual(["type"]);
  });

  it("treat inherited names as ordinary fields", () => {
    const object = s.object({ ["__proto__"]: s.string(), constructor: s.int32() }).extend({ toString: s.boolean() });
    expect(Object.keys(json(object).properties)).toEqual(["__proto__", "constructor", "toString"]);
    expect(() => s.object({}).field("constructor")).toThrow('no field "constructor"');
  });

  it("say what was assumed once, however often a shape is reused", () => {
    const object = s.object({ ttl: s.string().doc("How long.").assumed("5m") });
    expect(
      json(
        s
          .object({})
          .extend(object)
          .edit("ttl", (ttl) => ttl.maxLength(9)),
      ).properties.ttl.description,
    ).toBe("How long. When unset, 5m is assumed.");
  });
});
