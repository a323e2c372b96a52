export const str = (more = {}) => ({ type: "string", ...more });
export const int = (more = {}) => ({ type: "integer", ...more });
const list = (items, more = {}) => ({ type: "array", items, ...more });
export const obj = (properties, more = {}) => ({ type: "object", properties, ...more });
export const rules = (...texts: string[]) => ({ "x-kubernetes-validations": texts.map((rule) => ({ rule })) });

const pair = (more = {}) => obj({ min: int(), max: int() }, { required: ["min", "max"], ...more });
const names = (more = {}) => list(str({ maxLength: 9 }), { maxItems: 9, ...more });
const union = (members: string[]) =>
  obj(
    { type: str({ enum: members }), ...Object.fromEntries(members.map((name) => [name, str()])) },
    { required: ["type"], ...rules(...members.map((name) => `has(self.${name}) == (self.type == '${name}')`)) },
  );

export function crd(field: object, version = {}, name = "Widget") {
  const plural = `${name.toLowerCase()}s`;
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.example.com` },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: name, plural },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          schema: { openAPIV3Schema: obj({ spec: obj({ x: field }) }) },
          ...version,
        },
      ],
    },
  };
}

/** Changes to one field that must each be found breaking, with a request that proves it. */
export const PROVABLE: [name: string, before: object, after: object, code: string][] = [
  ["a removed field", obj({ a: str(), b: str() }), obj({ a: str() }), "field-removed"],
  ["a removed field of a list's items", list(obj({ a: str(), b: int() })), list(obj({ a: str() })), "field-removed"],
  ["another type", str(), int(), "type"],
  ["number to integer", { type: "number" }, int(), "type"],
  ["a newly required field", obj({ a: str() }), obj({ a: str() }, { required: ["a"] }), "required"],
  ["a new required field", obj({ a: str() }), obj({ a: str(), b: str() }, { required: ["b"] }), "required"],
  ["a removed enum value", str({ enum: ["a", "b"] }), str({ enum: ["a"] }), "enum"],
  ["a new enum", str(), str({ enum: ["a"] }), "enum"],
  ["a lower maximum", int({ maximum: 100 }), int({ maximum: 50 }), "maximum"],
  ["an exclusive minimum", int({ minimum: 0 }), int({ minimum: 0, exclusiveMinimum: true }), "minimum"],
  [
    "a shorter string",
    str({ maxLength: 253, pattern: "^[a-z]+$" }),
    str({ maxLength: 63, pattern: "^[a-z]+$" }),
    "maxLength",
  ],
  ["fewer items", list(str()), list(str(), { maxItems: 8 }), "maxItems"],
  [
    "a bound on a map's values",
    { type: "object", additionalProperties: int() },
    { type: "object", additionalProperties: int({ minimum: 1 }) },
    "minimum",
  ],
  ["a narrower pattern", str({ pattern: "^[a-z0-9-]+$" }), str({ pattern: "^[a-z]+$" }), "pattern"],
  ["a new format", str(), str({ format: "date-time" }), "format"],
  ["a list that becomes a set", list(str()), list(str(), { "x-kubernetes-list-type": "set" }), "list-type"],
  [
    "unknown fields no longer kept",
    obj({ a: str() }, { "x-kubernetes-preserve-unknown-fields": true }),
    obj({ a: str() }),
    "unknown-fields",
  ],
  ["a new rule", pair(), pair(rules("self.min <= self.max")), "rule-added"],
  [
    "a new default that an old rule refuses",
    obj({ min: int(), max: int() }, rules("!has(self.min) || !has(self.max) || self.min <= self.max")),
    obj({ min: int(), max: int({ default: 0 }) }, rules("!has(self.min) || !has(self.max) || self.min <= self.max")),
    "default-checked",
  ],
  [
    "a new default for one of two exclusive fields",
    obj({ a: str(), b: str() }, { oneOf: [{ required: ["a"] }, { required: ["b"] }] }),
    obj({ a: str({ default: "x" }), b: str() }, { oneOf: [{ required: ["a"] }, { required: ["b"] }] }),
    "default-checked",
  ],
  ["a stricter rule", pair(rules("self.min <= self.max")), pair(rules("self.min < self.max")), "rule-changed"],
  ["a rule about a literal", names(), names(rules("!self.exists(n, n.startsWith('kube-'))")), "rule-added"],
  ["a field that becomes immutable", str(), str(rules("self == oldSelf")), "rule-added"],
  ["a number that may only grow", pair(), pair(rules("self.max >= oldSelf.max")), "rule-added"],
  [
    "a rule in a union",
    union(["a", "b"]),
    { ...union(["a", "b"]), properties: { ...union(["a", "b"]).properties, b: str({ minLength: 3 }) } },
    "minLength",
  ],
];

/** Changes that refuse nothing, with the number of changes that each is reported as. */
export const HARMLESS: [name: string, before: object, after: object, count: number][] = [
  [
    "a reformatted rule",
    pair(rules("self.min<=self.max && self.min>0")),
    pair(rules("(0 < self.min) &&\tself.max >= self.min")),
    0,
  ],
  ["a renamed variable", names(rules("self.all(a, a.size() > 0)")), names(rules("self.all(name, size(name) > 0)")), 0],
  ["reordered values", str({ enum: ["a", "b"] }), str({ enum: ["b", "a"] }), 0],
  ["a list type spelt out", list(str()), list(str(), { "x-kubernetes-list-type": "atomic" }), 0],
  ["a new optional field", obj({ a: str() }), obj({ a: str(), b: str(rules("self != ''")) }), 1],
  [
    "a new required field with a default",
    obj({ a: str() }),
    obj({ a: str(), b: str({ default: "x" }) }, { required: ["b"] }),
    1,
  ],
  ["a higher maximum", int({ maximum: 5 }), int({ maximum: 6 }), 1],
  ["the same bound put another way", int({ maximum: 5, exclusiveMaximum: true }), int({ maximum: 4 }), 1],
  [
    "a bound that the enum already meets",
    str({ enum: ["a", "b"] }),
    str({ enum: ["a", "b"], maxLength: 1, pattern: "^[ab]$" }),
    2,
  ],
  ["a weaker comparison", int(rules("self <= 5")), int(rules("self <= 10")), 1],
  ["one more alternative", pair(rules("self.min == 1")), pair(rules("self.min == 1 || self.max == 2")), 1],
  ["a rule split in two", pair(rules("self.min > 0 && self.max > 0")), pair(rules("self.min > 0", "self.max > 0")), 2],
  ["a rule that the bounds already imply", int({ maximum: 5 }), int({ maximum: 5, ...rules("self < 6") }), 1],
  ["a rule about a new field", obj({ a: int() }), obj({ a: int(), b: int() }, rules("!has(self.b) || has(self.a)")), 2],
  ["a new member of a union", union(["a", "b"]), union(["a", "b", "c"]), 3],
  ["a removed rule", pair(rules("self.min <= self.max")), pair(), 1],
];
