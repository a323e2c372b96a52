import { stringifyJson } from "../../json/index.ts";
import type { Json } from "../../json/value.ts";
import type { Schema, ValidationRule } from "../../schema/types.ts";
import { notesOf } from "../../spec/notes.ts";
import { code, prose } from "../markdown.ts";

const value = (json: Json): string => code(typeof json === "string" ? json : stringifyJson(json));

function between(min: number | undefined, max: number | undefined, unit = ""): string | undefined {
  const counted = (n: number): string => (unit ? `${n} ${unit}${n === 1 ? "" : "s"}` : String(n));
  if (max === undefined) return min === undefined ? undefined : `at least ${counted(min)}`;
  if (min === undefined) return `at most ${counted(max)}`;
  return min === max ? `exactly ${counted(max)}` : `${min} to ${counted(max)}`;
}

function numberBounds({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Schema): (string | undefined)[] {
  return [
    exclusiveMinimum ? `above ${minimum}` : undefined,
    between(exclusiveMinimum ? undefined : minimum, exclusiveMaximum ? undefined : maximum),
    exclusiveMaximum ? `below ${maximum}` : undefined,
  ];
}

/** What a node's own keywords ask of a value, as phrases. */
export function constraints(schema: Schema): string[] {
  const { reference } = notesOf(schema);
  const keys = schema["x-kubernetes-list-map-keys"];
  const combined = (["allOf", "anyOf", "oneOf", "not"] as const).filter((keyword) => schema[keyword]);
  return [
    schema.enum && `one of ${schema.enum.map(value).join(", ")}`,
    ...numberBounds(schema),
    schema.multipleOf !== undefined && `a multiple of ${schema.multipleOf}`,
    between(schema.minLength, schema.maxLength, "character"),
    schema.pattern !== undefined && `matches ${code(schema.pattern)}`,
    between(schema.minItems, schema.maxItems, "item"),
    between(schema.minProperties, schema.maxProperties, "key"),
    schema["x-kubernetes-list-type"] === "set" && "no repeats",
    keys && `unique by ${keys.map(code).join(" and ")}`,
    ...(schema["x-kubernetes-int-or-string"] ? [] : combined).map((k) => `${k} ${code(stringifyJson(schema[k]))}`),
    schema.nullable && "may be null",
    schema["x-kubernetes-preserve-unknown-fields"] && schema.type !== undefined && "keeps unknown fields",
    schema.default !== undefined && `default ${value(schema.default)}`,
    reference && `names ${/^[AEIOU]/.test(reference.kind) ? "an" : "a"} ${prose(reference.kind)}`,
  ].filter((phrase) => typeof phrase === "string");
}

/** What a rule asks, in its author's words. */
export function ruleWords({
  rule,
  message,
  messageExpression,
}: Pick<ValidationRule, "rule" | "message" | "messageExpression">): string {
  if (message) return prose(message);
  return messageExpression ? `Fails with ${code(messageExpression)}` : `${code(rule)} must hold`;
}
