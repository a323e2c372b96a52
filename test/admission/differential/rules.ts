import { escapeName } from "../../../codegen/cel/index.ts";
import type { Random } from "./random.ts";

const BY_FORMAT = {
  byte: ["size(self) > 1", "self != b'a'"],
  date: ["self > timestamp('2000-01-01T00:00:00Z')"],
  "date-time": ["self.getHours() == 3", "self < timestamp('2024-01-02T03:00:00Z')"],
  duration: ["self > duration('1h')", "self >= duration('0s')"],
};

const BY_TYPE = {
  string: [
    "self != 'a'",
    "self.size() < 3",
    "self.startsWith('a')",
    "self.matches('^[a-z]*$')",
    "int(self) > 0",
    "self.lowerAscii() == self",
  ],
  integer: ["self > 0", "self % 2 == 0", "10 / self > 2", "self + 1 != 3", "self * self < 20", "self in [1, 2, 3]"],
  number: ["self > 0.5", "self != 1.0", "int(self) < 2", "self < 3"],
  boolean: ["self", "!self"],
  array: [
    "size(self) < 3",
    "self.size() > 0",
    "self[0] == self[1]",
    "self.all(x, self.exists_one(y, y == x))",
    "self + self == self",
  ],
  map: [
    "size(self) < 2",
    "'a' in self",
    "self.all(k, k.size() < 2)",
    "self['a'] == self['b']",
    "self[?'b'].hasValue()",
  ],
  either: [
    "self == 1 || self == 'a'",
    "type(self) == int",
    "self > 1",
    "type(self) == string ? self.endsWith('%') : self < 4",
  ],
};

const TRANSITIONS = {
  integer: ["self >= oldSelf"],
  array: ["oldSelf.all(x, x in self)", "size(self) >= size(oldSelf)"],
  map: ["oldSelf.all(k, k in self)"],
};

function shapeOf(schema) {
  if (schema["x-kubernetes-int-or-string"]) return "either";
  return schema.additionalProperties ? "map" : schema.type;
}

/** Whether CEL can see a value of this schema. */
export function isTyped(schema) {
  const inner = schema.items ?? schema.additionalProperties;
  return Boolean(shapeOf(schema)) && (!inner || (inner !== true && isTyped(inner)));
}

function objectRules(random: Random, schema) {
  const fields = Object.entries(schema.properties ?? {}).filter(([name, each]) => escapeName(name) && isTyped(each));
  const own = schema["x-kubernetes-embedded-resource"] ? ["self.kind == 'Pod'", "self.metadata.name != 'a'"] : [];
  if (fields.length === 0) return { plain: [...own, "self == self"], transitions: [] };
  const [[name, field], [other]] = [random.pick(fields), random.pick(fields)];
  const [a, b] = [escapeName(name), escapeName(other)];
  const inner = expressions(random, field).plain.map((rule) => rule.replaceAll("self", `self.${a}`));
  const rule = random.pick(inner);
  return {
    plain: [
      ...own,
      `has(self.${a})`,
      `has(self.${a}) != has(self.${b})`,
      rule,
      `!has(self.${a}) || (${rule})`,
      `self.?${a}.hasValue()`,
    ],
    transitions: [`has(self.${a}) == has(oldSelf.${a})`, `self.${a} == oldSelf.${a}`, `self.?${a} == oldSelf.?${a}`],
  };
}

function expressions(random: Random, schema): { plain: string[]; transitions: string[] } {
  const shape = shapeOf(schema);
  if (shape === "object") return objectRules(random, schema);
  return {
    plain: (shape === "string" && BY_FORMAT[schema.format]) || BY_TYPE[shape],
    transitions: TRANSITIONS[shape] ?? [],
  };
}

const MESSAGES = [
  "'plain'",
  "' padded '",
  "''",
  String.raw`'a\nb'`,
  "self == self ? 'same' : 'not'",
  "1 / 0 == 1 ? 'a' : 'b'",
];

/** `correlatable` says whether the value has an old self: not inside a list without keys. */
export function randomRule(random: Random, schema, correlatable: boolean) {
  const { plain, transitions } = expressions(random, schema);
  const rule = { rule: random.pick(plain) };
  if (correlatable && random.chance(0.35)) {
    rule.rule = random.pick(["self == oldSelf", "self != oldSelf", ...transitions]);
    if (random.chance(0.3)) {
      rule.optionalOldSelf = true;
      rule.rule = random.pick([
        "oldSelf.hasValue()",
        "oldSelf.orValue(self) == self",
        ...transitions.map((each) => `!oldSelf.hasValue() || (${each.replaceAll("oldSelf", "oldSelf.value()")})`),
        ...plain.slice(0, 4).map((each) => `oldSelf.optMap(was, ${each.replaceAll("self", "was")}).orValue(true)`),
        `oldSelf.hasValue() || (${random.pick(plain)})`,
      ]);
    }
  }
  const withOld = rule.optionalOldSelf
    ? ["oldSelf.hasValue() ? 'had' : 'new'", "oldSelf.orValue(self) == self ? 'kept' : 'changed'"]
    : ["self == oldSelf ? 'kept' : 'changed'"];
  const messageExpression = random.pick([...MESSAGES, ...(correlatable ? withOld : [])]);
  const reason = random.pick(["FieldValueInvalid", "FieldValueForbidden", "FieldValueRequired", "FieldValueDuplicate"]);
  Object.assign(
    rule,
    random.maybe({ message: random.pick(["refused", " no <way> "]), messageExpression, reason }, 0.3),
  );
  const names = schema.additionalProperties ? ["k", "a.b"] : Object.keys(schema.properties ?? {});
  if (names.length > 0 && random.chance(0.3)) {
    const name = random.pick(names);
    rule.fieldPath = name.includes(".") || random.chance(0.3) ? `['${name}']` : `.${name}`;
  }
  return rule;
}
