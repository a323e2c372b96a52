import { cloneJson } from "../../../codegen/json/index.ts";
import { validateEmbedded } from "../../../codegen/schema/embedded.ts";
import { validateLists } from "../../../codegen/schema/lists.ts";
import { prune } from "../../../codegen/schema/prune.ts";
import { validateRules } from "../../../codegen/schema/rules.ts";
import { validateValue } from "../../../codegen/schema/validate.ts";
import type { Random } from "./random.ts";
import { isTyped, randomRule } from "./rules.ts";
import { FORMATS, INTEGERS, NAMES, NUMBERS, PATTERNS, STRINGS } from "./samples.ts";
import { randomValue } from "./values.ts";

const RULES = "x-kubernetes-validations";

/** Keywords that only narrow a value, which `anyOf` and its kin may hold too. */
function limits(random: Random, schema, probability: number, depth = 0) {
  const [low, high] = [random.int(0, 2), random.int(2, 4)];
  const members = (pool) => [...new Set(random.times(1, 4, () => random.pick(pool.slice(0, 10))))];
  const bounds = {
    minimum: random.pick([0, 1, 1.5, -2.5]),
    maximum: random.pick([3, 4.5, 10, 1e6, 1e30]),
    multipleOf: random.pick([1, 2, 3, 0.5, 0.1, 1.5]),
    exclusiveMinimum: true,
    exclusiveMaximum: true,
  };
  const text = { minLength: low, maxLength: high, pattern: random.pick(PATTERNS) };
  const names = Object.keys(schema.properties ?? {});
  const choices = {
    string: schema.format ? {} : { ...text, enum: members(STRINGS) },
    integer: { ...bounds, enum: members(INTEGERS) },
    number: { ...bounds, enum: members(NUMBERS) },
    boolean: { enum: [true] },
    array: { minItems: low, maxItems: high },
    object: { minProperties: low, maxProperties: high, required: random.some(names, 0.4) },
  }[schema.type] ?? { ...text, minimum: 1, enum: [1, "A", "a", 2.5] };
  const chosen = random.maybe(choices, probability);
  if (depth > 0 && names.length > 0 && random.chance(0.5)) {
    const name = random.pick(names.filter((each) => each !== "metadata").concat(names[0]));
    if (name !== "metadata") chosen.properties = { [name]: limits(random, schema.properties[name], 0.5, depth + 1) };
  }
  if (depth > 0 && schema.items && random.chance(0.5)) chosen.items = limits(random, schema.items, 0.5, depth + 1);
  if (depth < 2 && random.chance(0.08)) {
    const branch = () => limits(random, schema, 0.4, depth + 1);
    const keyword = random.pick(["anyOf", "oneOf", "allOf", "not"]);
    chosen[keyword] = keyword === "not" ? branch() : random.times(1, 3, branch);
  }
  return chosen;
}

function list(random: Random, depth: number, correlatable: boolean) {
  const listType = random.pick([undefined, "atomic", "set", "map", "map"]);
  const schema = { type: "array", maxItems: 8, "x-kubernetes-list-type": listType };
  if (listType === "set") {
    const pair = {
      type: "object",
      "x-kubernetes-map-type": "atomic",
      properties: { a: { type: "integer" }, b: { type: "boolean" } },
    };
    return {
      ...schema,
      items: decorate(
        random,
        random.pick([{ type: "string", maxLength: 20 }, { type: "integer" }, { type: "number" }, pair]),
        false,
        true,
      ),
    };
  }
  if (listType !== "map") return { ...schema, items: randomSchema(random, depth + 1, false) };
  const items = struct(random, depth + 1, correlatable);
  const keys = random.pick([["id"], ["id", "port"]]);
  items.properties.id = { type: "string", maxLength: 20, enum: ["a", "b", "c", "d"] };
  items.properties.port = { type: "integer", default: 1 };
  decorate(random, items, correlatable, true);
  items.required = [...(items.required ?? []).filter((key) => key !== "id"), "id"];
  return { ...schema, items, "x-kubernetes-list-map-keys": keys };
}

export function struct(random: Random, depth: number, correlatable: boolean, names = NAMES) {
  const chosen = new Set(random.times(depth === 0 ? 4 : 1, depth === 0 ? 6 : 3, () => random.pick(names)));
  const properties = Object.fromEntries(
    [...chosen].map((name) => [name, randomSchema(random, depth + 1, correlatable)]),
  );
  return { type: "object", properties, ...random.maybe({ "x-kubernetes-preserve-unknown-fields": true }, 0.08) };
}

function shape(random: Random, depth: number, correlatable: boolean) {
  const scalars = ["string", "string", "format", "format", "integer", "integer", "number", "boolean", "either", "any"];
  const kind = random.pick(
    depth > 2
      ? scalars
      : [...scalars, "list", "list", "list", "list", "struct", "struct", "struct", "map", "map", "embedded"],
  );
  if (kind === "string") return { type: "string", maxLength: 20 };
  if (kind === "format") return { type: "string", maxLength: 80, format: random.pick(Object.keys(FORMATS)) };
  if (kind === "integer")
    return { type: kind, ...random.maybe({ format: random.pick(["int32", "int64", "date"]) }, 0.3) };
  if (kind === "either") return { "x-kubernetes-int-or-string": true, maxLength: 20 };
  if (kind === "any") return { "x-kubernetes-preserve-unknown-fields": true };
  if (kind === "list") return list(random, depth, correlatable);
  if (kind === "struct") return struct(random, depth, correlatable);
  if (kind === "map") {
    const additionalProperties = random.chance(0.1) || randomSchema(random, depth + 1, correlatable);
    return { type: "object", maxProperties: 8, additionalProperties };
  }
  if (kind !== "embedded") return { type: kind };
  const resource = struct(random, depth, correlatable, ["a", "b"]);
  const labels = { type: "object", additionalProperties: { type: "string" } };
  const metadata = {
    type: "object",
    properties: { name: { type: "string", maxLength: 20, pattern: "^[a-z]" }, labels },
  };
  Object.assign(resource.properties, random.maybe({ kind: { type: "string", maxLength: 20 }, metadata }, 0.3));
  return { ...resource, "x-kubernetes-embedded-resource": true };
}

function isGoodDefault(schema, value) {
  const pruned = prune(schema, value);
  if (value === null || pruned.unknown.length > 0 || pruned.malformed) return false;
  const rules = [undefined, value].map((old) => validateRules(schema, value, { old }).errors);
  return (
    [validateValue(schema, value), validateLists(schema, value), validateEmbedded(schema, value), ...rules].flat()
      .length === 0
  );
}

export function decorate(random: Random, schema, correlatable: boolean, bare = false) {
  Object.assign(schema, limits(random, schema, 0.16));
  if (isTyped(schema) && random.chance(0.3))
    schema[RULES] = random.times(1, 2, () => randomRule(random, schema, correlatable));
  if (bare) return schema;
  if (random.chance(0.12)) schema.nullable = true;
  const value = random.chance(0.2) ? randomValue(random, cloneJson(schema), 0) : null;
  if (isGoodDefault(cloneJson(schema), value)) schema.default = value;
  return schema;
}

export const randomSchema = (random: Random, depth: number, correlatable: boolean) =>
  decorate(random, shape(random, depth, correlatable), correlatable);

/** The same structure with nothing to break: objects stored under it may be invalid under the original. */
export function loosened(schema) {
  const { type, properties, items, additionalProperties: values, nullable } = schema;
  const marks = ["preserve-unknown-fields", "embedded-resource", "int-or-string"].map((name) => `x-kubernetes-${name}`);
  return cloneJson({
    type,
    nullable,
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([key, each]) => [key, loosened(each)])),
    items: items && loosened(items),
    additionalProperties: typeof values === "object" ? loosened(values) : values,
    ...Object.fromEntries(marks.map((mark) => [mark, schema[mark]])),
  });
}
