import { type FieldPath, forbidden, invalid } from "../../schema/field-error.ts";
import type { Report } from "../problem.ts";
import { EMBEDDED, type GivenSchema, isMetaField, lineage, PRESERVE, RULES, type Site } from "./site.ts";

const TYPES = ["array", "boolean", "integer", "number", "object", "string"];

const INLINE = "Write the schema out in place.";
const UNSUPPORTED = {
  id: "Remove it.",
  additionalItems: "Give every item one schema, in items.",
  patternProperties: "Use additionalProperties, with a rule over the keys.",
  definitions: INLINE,
  dependencies: "Use a rule such as !has(self.a) || has(self.b).",
  $ref: INLINE,
};

const isUnsupported = (keyword: string): keyword is keyof typeof UNSUPPORTED => Object.hasOwn(UNSUPPORTED, keyword);

/** The server's words when this node alone stops it from reading the schema as a structural one. */
export function whyNotStructural(schema: GivenSchema): string | undefined {
  for (const keyword in schema) {
    if (keyword === "$schema") return "OpenAPIV3Schema 'schema' is not supported";
    if (!isUnsupported(keyword)) continue;
    const value = schema[keyword];
    const isEmpty = value === "" || (keyword === "dependencies" && Object.keys(value ?? {}).length === 0);
    if (!isEmpty) return `OpenAPIV3Schema '${keyword}' is not supported`;
  }
  if (schema[PRESERVE] === false) return `internal error: '${PRESERVE}' must be true or undefined`;
  return Array.isArray(schema.items) ? "OpenAPIV3Schema 'items' must be a schema, but is an array" : undefined;
}

function whyNoDefault(site: Site): string | undefined {
  let reason: string | undefined;
  let insideMeta = false;
  for (const each of lineage(site)) {
    if (insideMeta && each.via === "additionalProperties") {
      reason = "inside additionalProperties applying to object metadata";
    } else if (isMetaField(each)) {
      insideMeta = true;
      if (!each.parent?.parent) reason = `in top-level ${each.name}`;
    }
  }
  return reason;
}

/** The parts of OpenAPI that a CRD may not use. */
export function checkKeywords(report: Report, site: Site): void {
  const { schema, at } = site;
  const refuse = (keyword: string, detail: string, fix: string) =>
    report.error("keyword", forbidden(at.child(keyword), detail), fix);

  const type: string | undefined = schema.type;
  if (type && !TYPES.includes(type)) report.choice("keyword", at.child("type"), type, TYPES);
  if (type === "null") refuse("type", "type cannot be set to null, use nullable as an alternative", "Set nullable.");
  for (const keyword in schema) {
    if (isUnsupported(keyword)) refuse(keyword, `${keyword} is not supported`, UNSUPPORTED[keyword]);
  }
  const noDefault = schema.default !== undefined && whyNoDefault(site);
  if (noDefault) refuse("default", `must not be set ${noDefault}`, "Remove the default.");
  if (Array.isArray(schema.items)) {
    refuse("items", "items must be a schema object and not an array", "Give every item one schema.");
  }
  if (schema[EMBEDDED] && lineage(site).some(isMetaField)) {
    refuse(EMBEDDED, "must not be used inside of resource meta", "Move the embedded resource out of metadata.");
  }
  if (schema.uniqueItems) {
    const detail = "uniqueItems cannot be set to true since the runtime complexity becomes quadratic";
    refuse("uniqueItems", detail, "Use x-kubernetes-list-type: set.");
  }
  if (schema.properties && (schema.additionalProperties ?? true) !== true) {
    const fix = "Make it an object with properties or a map, not both. Unknown fields are pruned anyway.";
    refuse("additionalProperties", "additionalProperties and properties are mutual exclusive", fix);
  }
  if (schema[PRESERVE] === false) {
    report.error("keyword", invalid(at.child(PRESERVE), false, "must be true or undefined"), "Remove it.");
  }
}

/** What the root may hold beside a status subresource, by the names of the server's Go fields. */
const BESIDE_STATUS = [
  "Description Type Format Title Maximum ExclusiveMaximum Minimum ExclusiveMinimum MaxLength MinLength Pattern",
  "MaxItems MinItems UniqueItems MultipleOf Required Items Properties ExternalDocs Example",
  "XPreserveUnknownFields XValidations",
].join(" ");

function isAllowedBesideStatus(keyword: string): boolean {
  if (keyword === PRESERVE || keyword === RULES) return true;
  return BESIDE_STATUS.toLowerCase().split(" ").includes(keyword.toLowerCase());
}

export function checkRootKeywords(report: Report, schema: GivenSchema, at: FieldPath, hasStatus: boolean): void {
  const when = "at the root of the schema if the status subresource is enabled";
  const extra = hasStatus ? Object.keys(schema).filter((keyword) => !isAllowedBesideStatus(keyword)) : [];
  // The server stops at the first fault, and looks at the type before all but these.
  const typeComesFirst = !extra.some((keyword) => ["id", "$schema", "$ref"].includes(keyword));
  if (hasStatus && typeComesFirst && schema.type && schema.type !== "object") {
    const error = invalid(at.child("type"), schema.type, `only "object" is allowed as the type ${when}`);
    report.error("keyword", error, "Make the root an object.");
  } else if (extra.length > 0) {
    const error = invalid(at, undefined, `only [${BESIDE_STATUS}] fields are allowed ${when}`);
    const summary = `${extra.join(", ")} cannot be used ${when}`;
    report.error("keyword", error, "Move it under spec, or say the same with a rule.", { summary });
  }
  if (schema.nullable) {
    report.error("keyword", forbidden(at.child("nullable"), "nullable cannot be true at the root"), "Remove it.");
  }
}
