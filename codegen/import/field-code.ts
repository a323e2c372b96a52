import { jsonEqual } from "../json/index.ts";
import type { Json } from "../json/value.ts";
import type { Schema, ValidationRule } from "../schema/types.ts";
import { cel } from "../spec/cel.ts";
import { type Code, call, chain, data, record } from "./code.ts";

/** Gives the code of a nested node. `key` is its field's name, or undefined for an item or a map's value. */
export type Nested = (schema: Schema, key?: string) => Code;

type Keyword = keyof Schema;

/** Keywords that a method of the same meaning sets, by the type that has the method. */
const SETTERS: Record<string, Partial<Record<Keyword, string>>> = {
  string: { minLength: "minLength", maxLength: "maxLength", pattern: "pattern" },
  integer: { minimum: "min", maximum: "max", multipleOf: "multipleOf" },
  number: { minimum: "min", maximum: "max", multipleOf: "multipleOf" },
  array: { minItems: "minItems", maxItems: "maxItems" },
  object: { minProperties: "minProperties", maxProperties: "maxProperties" },
};

const ANY_TYPE: Partial<Record<Keyword, string>> = {
  format: "format",
  not: "not",
  title: "title",
  example: "example",
  default: "default",
};

/** Methods without arguments, with the type that has each and what it sets. */
const MARKS: [method: string, type: string | undefined, sets: Schema][] = [
  ["atomic", "array", { "x-kubernetes-list-type": "atomic" }],
  ["asSet", "array", { "x-kubernetes-list-type": "set" }],
  ["atomic", "object", { "x-kubernetes-map-type": "atomic" }],
  ["granular", "object", { "x-kubernetes-map-type": "granular" }],
  ["preserveUnknown", undefined, { "x-kubernetes-preserve-unknown-fields": true }],
  ["nullable", undefined, { nullable: true }],
];

const LEAVES: [builder: string, sets: Schema][] = [
  ["s.intOrString", { anyOf: [{ type: "integer" }, { type: "string" }], "x-kubernetes-int-or-string": true }],
  ["s.timestamp", { type: "string", format: "date-time" }],
  ["s.bytes", { type: "string", format: "byte" }],
  ["s.string", { type: "string" }],
  ["s.int32", { type: "integer", format: "int32" }],
  ["s.int64", { type: "integer", format: "int64" }],
  ["s.integer", { type: "integer" }],
  ["s.number", { type: "number" }],
  ["s.boolean", { type: "boolean" }],
];

/** A node's keywords, from which each piece of code takes those that it sets. */
class Keywords {
  readonly left: Schema;

  constructor(schema: Schema) {
    this.left = { ...schema };
  }

  take<K extends Keyword>(keyword: K): Schema[K] {
    const value = this.left[keyword];
    delete this.left[keyword];
    return value;
  }

  /** Takes these keywords if all have these values. */
  takeAll(wanted: Schema): boolean {
    const keywords = Object.keys(wanted) as Keyword[];
    if (!keywords.every((keyword) => jsonEqual(this.left[keyword] as Json, wanted[keyword] as Json))) return false;
    for (const keyword of keywords) this.take(keyword);
    return true;
  }
}

function objectCode(keywords: Keywords, nested: Nested): Code {
  const { properties = {}, additionalProperties, required = [] } = keywords.left;
  const names = Object.keys(properties);
  if (names.length === 0 && typeof additionalProperties === "object") {
    keywords.take("additionalProperties");
    return call("s.map", nested(additionalProperties));
  }
  if (names.length > 0) keywords.take("properties");
  if (required.length > 0) keywords.takeAll({ required: names.filter((key) => required.includes(key)) });
  const fields = Object.entries(properties).map(
    ([key, field]) => [key, chain(nested(field, key), required.includes(key) ? [call(".required")] : [])] as const,
  );
  return fields.length > 0 ? call("s.object", record(fields)) : call("s.object");
}

function builderCode(keywords: Keywords, nested: Nested): Code {
  const { type, items, enum: values } = keywords.left;
  if (keywords.takeAll({ type: "object" })) return objectCode(keywords, nested);
  if (items && keywords.takeAll({ type: "array" })) return call("s.list", nested(keywords.take("items") ?? items));
  if (values?.length && values.every((value) => typeof value === "string") && keywords.takeAll({ type: "string" })) {
    return call("s.enum", ...(keywords.take("enum") ?? []).map(data));
  }
  const leaf = LEAVES.find(
    ([, sets]) => (sets.type ?? type) === type && (type === undefined || sets.type) && keywords.takeAll(sets),
  );
  if (leaf) return call(leaf[0]);
  if (type === undefined && keywords.takeAll({ "x-kubernetes-preserve-unknown-fields": true })) return call("s.any");
  return call("s.schema", data({ type: keywords.take("type") }));
}

function ruleCall({ rule, messageExpression, ...rest }: ValidationRule): Code {
  const options = {
    ...rest,
    ...(messageExpression !== undefined && { messageExpression: cel.raw(messageExpression) }),
  };
  const [first, second] = Object.entries(options);
  const details = !second && first?.[0].startsWith("message") ? first[1] : options;
  return call(".rule", data(cel.raw(rule)), ...(first ? [data(details)] : []));
}

function methodCalls(keywords: Keywords, type: string | undefined): Code[] {
  const calls: Code[] = [];
  const { left } = keywords;
  for (const [keyword, method] of Object.entries({ ...(type && SETTERS[type]), ...ANY_TYPE })) {
    const value = keywords.take(keyword as Keyword);
    if (value !== undefined) calls.push(call(`.${method}`, data(value)));
  }
  for (const keyword of ["allOf", "anyOf", "oneOf"] as const) {
    if (left[keyword]) calls.push(call(`.${keyword}`, ...(keywords.take(keyword) ?? []).map(data)));
  }
  if (type === "array" && left["x-kubernetes-list-map-keys"] && keywords.takeAll({ "x-kubernetes-list-type": "map" })) {
    calls.push(call(".keyedBy", ...(keywords.take("x-kubernetes-list-map-keys") ?? []).map(data)));
  }
  for (const [method, owner, sets] of MARKS) {
    if ((owner ?? type) === type && keywords.takeAll(sets)) calls.push(call(`.${method}`));
  }
  if (left["x-kubernetes-validations"]?.length)
    calls.push(...(keywords.take("x-kubernetes-validations") ?? []).map(ruleCall));
  const description = keywords.take("description");
  if (Object.keys(left).length > 0) calls.push(call(".with", data(left)));
  if (description !== undefined) calls.push(call(".doc", data(description)));
  return calls;
}

/** Builder calls that give exactly this node. What no method says goes through `.with`. */
export function fieldCode(schema: Schema, nested: Nested): Code {
  const keywords = new Keywords(schema);
  const builder = builderCode(keywords, nested);
  return chain(builder, methodCalls(keywords, builder.flat?.startsWith("s.schema") ? undefined : schema.type));
}

/** The calls that add these keywords to a field of any type. */
export const keywordCalls = (keywords: Schema): Code[] => methodCalls(new Keywords(keywords), undefined);
