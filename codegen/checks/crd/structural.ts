import { getKey } from "../../json/access.ts";
import { type FieldError, type FieldPath, forbidden, invalid, required } from "../../schema/field-error.ts";
import type { Schema } from "../../schema/types.ts";
import { patternError } from "../../text/regex.ts";
import type { Report } from "../problem.ts";
import { wrongValue } from "./lists.ts";
import {
  EMBEDDED,
  forEachBranch,
  INT_OR_STRING,
  isResource,
  itemsOf,
  LIST_KEYS,
  LIST_TYPE,
  MAP_TYPE,
  PRESERVE,
  RULES,
  type Site,
} from "./site.ts";

/** What a branch of a junctor may not say, with the server's word for "unset". */
const OUTSIDE_JUNCTORS = new Map([
  ["type", "empty"],
  ["additionalProperties", "undefined"],
  ["default", "undefined"],
  ["title", "empty"],
  ["description", "empty"],
  ["nullable", "false"],
  [PRESERVE, "false"],
  [EMBEDDED, "false"],
  [INT_OR_STRING, "false"],
  [LIST_KEYS, "empty"],
  [LIST_TYPE, "undefined"],
  [MAP_TYPE, "undefined"],
  [RULES, "empty"],
]);

/** The structural form of a schema has no room for these, so they never count against it. */
const isDropped = (keyword: string): boolean => ["example", "externalDocs", "$ref", "dependencies"].includes(keyword);

/** The rules that make a schema structural, for one node. */
export function checkStructure(report: Report, site: Site): void {
  const { schema, at } = site;
  if (site.nested && isExempt(site)) return;
  const fault = schema.pattern && patternError(schema.pattern);
  if (fault) {
    const error = invalid(
      at.child("pattern"),
      schema.pattern,
      `must be a valid regular expression, but isn't: ${fault}`,
    );
    report.error("pattern", error, "Write it in RE2 syntax, which has no lookaround and no backreferences.");
  }
  if (site.nested) return checkBranch(report, site);
  checkNode(report, site);
  if (isResource(site)) checkResource(report, site);
  if (!site.parent) forEachBranch(schema, at, (branch, path) => checkDeclared(report, branch, path, schema, at));
}

function isBare(schema: Schema | undefined, type: string): boolean {
  const isUnset = (keyword: string) => isDropped(keyword) || schema?.[keyword as keyof Schema] === false;
  return schema?.type === type && Object.keys(schema).every((keyword) => keyword === "type" || isUnset(keyword));
}

/** The server looks at neither the `anyOf` that spells int-or-string nor anything under a refused keyword. */
function isExempt({ parent, via }: Site): boolean {
  if (!parent) return false;
  if (via === "anyOf") {
    const [first, second, third] = parent.schema.anyOf ?? [];
    const isFirstAllOf = parent.via === "allOf" && !parent.parent?.nested && parent.at.steps.at(-1) === 0;
    if ((!parent.nested || isFirstAllOf) && !third && isBare(first, "integer") && isBare(second, "string")) return true;
  }
  return parent.nested && (via === "additionalProperties" || isExempt(parent));
}

function checkBranch(report: Report, { schema, at }: Site): void {
  for (const [keyword, value] of Object.entries(schema)) {
    const unset = OUTSIDE_JUNCTORS.get(keyword);
    if (!unset || (keyword === "additionalProperties" && value === false)) continue;
    const fix = `Move ${keyword} out of allOf, anyOf, oneOf and not: they may only restrict values.`;
    report.error("structural", forbidden(at.child(keyword), `must be ${unset} to be structural`), fix);
  }
  if (schema.properties?.metadata) {
    const error = forbidden(at.child("properties").key("metadata"), "must not be specified in a nested context");
    report.error("structural", error, "Restrict metadata with a rule instead.");
  }
}

function checkNode(report: Report, { schema, at, parent, via }: Site): void {
  const refuse = (error: FieldError, fix: string) => report.error("structural", error, fix);
  const { type } = schema;
  if (type === "array" && !schema.items) {
    refuse(required(at.child("items"), "must be specified"), "Give the list's items a schema.");
  }
  if (schema[INT_OR_STRING]) {
    for (const keyword of [PRESERVE, EMBEDDED] as const) {
      if (!schema[keyword]) continue;
      refuse(
        invalid(at.child(keyword), true, `must be false if ${INT_OR_STRING} is true`),
        "Keep only one of the two.",
      );
    }
  }
  if (schema[EMBEDDED] && type !== "object") {
    refuse(wrongValue(at.child("type"), type, `must be object if ${EMBEDDED} is true`), "Make it an object.");
  } else if (!type && !schema[INT_OR_STRING] && !schema[PRESERVE]) {
    const where = !parent ? "at the root" : `for specified ${via === "items" ? "array items" : "object fields"}`;
    refuse(required(at.child("type"), `must not be empty ${where}`), `Give it a type, or set ${PRESERVE}.`);
  }
}

function checkResource(report: Report, { schema, at, parent }: Site): void {
  const refuse = (error: FieldError, fix: string) => report.error("structural", error, fix);
  const refuseMap = (detail: string) =>
    refuse(forbidden(at.child("additionalProperties"), detail), "A resource is not a map: move the map into a field.");
  const { type, properties = {} } = schema;
  const propertyPath = (name: string) => at.child("properties").key(name);
  if (schema.additionalProperties !== undefined) {
    if (!parent) refuseMap("must not be used at the root");
    if (schema[EMBEDDED]) refuseMap(`must not be used if ${EMBEDDED} is set`);
  }
  if (!parent && type && type !== "object") {
    refuse(invalid(at.child("type"), type, "must be object at the root"), "Make the root an object.");
  }
  for (const [name, wanted] of Object.entries({ kind: "string", apiVersion: "string", metadata: "object" })) {
    const property = properties[name];
    if (!property || property.type === wanted) continue;
    const error = invalid(propertyPath(name).child("type"), property.type ?? "", `must be ${wanted}`);
    refuse(error, `Give ${name} the type ${wanted}, or leave it out.`);
  }
  if (!parent && properties.metadata && restrictsMoreThanNames(properties.metadata)) {
    const detail = "must not specify anything other than name and generateName, but metadata is implicitly specified";
    refuse(forbidden(propertyPath("metadata"), detail), "Check labels and annotations with a policy instead.");
  }
  if (schema[EMBEDDED] && !schema[PRESERVE] && !schema.properties) {
    const detail = `must not be empty if ${EMBEDDED} is true without ${PRESERVE}`;
    refuse(required(at.child("properties"), detail), `Declare the resource's fields, or set ${PRESERVE}.`);
  }
}

function restrictsMoreThanNames({ type: _type, default: _default, properties = {}, ...rest }: Schema): boolean {
  const isName = (field: string) => field === "name" || field === "generateName";
  return !Object.keys(rest).every(isDropped) || !Object.keys(properties).every(isName);
}

/** Whatever a junctor at the root mentions must be declared outside it too. The server checks no deeper junctor. */
function checkDeclared(
  report: Report,
  branch: Schema,
  path: FieldPath,
  declared: Schema | undefined,
  at: FieldPath,
): void {
  if (!declared) {
    const fix = "Declare it outside allOf, anyOf, oneOf and not as well.";
    return report.error("structural", required(at, `because it is defined in ${String(path)}`), fix);
  }
  forEachBranch(branch, path, (inner, innerPath) => checkDeclared(report, inner, innerPath, declared, at));
  const items = itemsOf(branch);
  if (items) checkDeclared(report, items, path.child("items"), itemsOf(declared), at.child("items"));
  for (const [name, property] of Object.entries(branch.properties ?? {})) {
    const counterpart = getKey(declared.properties ?? {}, name);
    checkDeclared(report, property, path.child("properties").key(name), counterpart, at.child("properties").key(name));
  }
}
