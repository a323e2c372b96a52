import type { SchemaObject } from "ajv";
import type { Schema } from "../../schema/types.ts";

const KEPT = [
  "title",
  "description",
  "type",
  "default",
  "enum",
  "multipleOf",
  "minLength",
  "maxLength",
  "pattern",
  "minItems",
  "maxItems",
  "uniqueItems",
  "required",
  "minProperties",
  "maxProperties",
] as const;

/** What a format cannot enforce, and would otherwise ignore in silence. */
export type Report = (schema: Schema, keyword: keyof Schema, message: string, fix: string) => void;

function checkEnforceable(schema: Schema, report: Report): void {
  if (schema["x-kubernetes-validations"]) {
    report(schema, "x-kubernetes-validations", "a format cannot hold CEL rules", "Use a pattern, or check it in code.");
  }
  if (schema["x-kubernetes-list-map-keys"]) {
    report(schema, "x-kubernetes-list-map-keys", "a format cannot hold a keyed list", "Use s.map.");
  }
  if (schema.format && !["int32", "int64"].includes(schema.format)) {
    report(schema, "format", `a format cannot check "${schema.format}" strings`, "Use a pattern.");
  }
  try {
    new RegExp(schema.pattern ?? "", "u");
  } catch {
    report(
      schema,
      "pattern",
      "a format's pattern must be valid in JavaScript",
      "Leave out flags and RE2's own syntax.",
    );
  }
}

/** A structural schema as JSON Schema draft 7, which editors know best. Objects are closed unless marked open. */
export function toJsonSchema(schema: Schema, report: Report): SchemaObject {
  checkEnforceable(schema, report);
  const lower = (child: Schema) => toJsonSchema(child, report);
  const { properties, items, additionalProperties: others, minimum, maximum } = schema;
  const result: SchemaObject = {};
  for (const keyword of KEPT) if (schema[keyword] !== undefined) result[keyword] = schema[keyword];
  if (schema.nullable && schema.type) result.type = [schema.type, "null"];
  if (schema.nullable && schema.enum) result.enum = [...new Set([...schema.enum, null])];
  if (schema.example !== undefined) result.examples = [schema.example];
  if (minimum !== undefined) result[schema.exclusiveMinimum ? "exclusiveMinimum" : "minimum"] = minimum;
  if (maximum !== undefined) result[schema.exclusiveMaximum ? "exclusiveMaximum" : "maximum"] = maximum;
  if (schema["x-kubernetes-list-type"] === "set") result.uniqueItems = true;
  if (items) result.items = lower(items);
  if (properties) result.properties = Object.fromEntries(Object.entries(properties).map(([k, v]) => [k, lower(v)]));
  if (typeof others === "object") result.additionalProperties = lower(others);
  else if (schema.type === "object" && !others && !schema["x-kubernetes-preserve-unknown-fields"]) {
    result.additionalProperties = false;
  }
  for (const keyword of ["allOf", "anyOf", "oneOf"] as const) {
    if (schema[keyword]) result[keyword] = schema[keyword].map(lower);
  }
  if (schema.not) result.not = lower(schema.not);
  return result;
}

/** The schema of a document whose defaults are filled in, with no named shapes. */
export function filledIn(schema: Schema): Schema {
  return JSON.parse(JSON.stringify(schema), (_, node: Schema | null) => {
    if (node?.type !== "object" || !node.properties) return node;
    const defaulted = Object.keys(node.properties).filter((key) => node.properties?.[key]?.default !== undefined);
    return { ...node, required: [...new Set([...(node.required ?? []), ...defaulted])] };
  }) as Schema;
}
