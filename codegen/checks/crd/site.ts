import type { JsonObject } from "../../json/value.ts";
import type { FieldPath } from "../../schema/field-error.ts";
import type { Schema } from "../../schema/types.ts";

/** A schema as the server decodes it, with the JSON Schema keywords that it goes on to refuse. */
export interface GivenSchema extends Schema {
  id?: string;
  $schema?: string;
  $ref?: string;
  additionalItems?: Schema | boolean;
  patternProperties?: Record<string, Schema>;
  definitions?: Record<string, Schema>;
  dependencies?: JsonObject;
}

/** One place in a schema. A shared node has as many sites as it has uses. */
export interface Site {
  schema: GivenSchema;
  at: FieldPath;
  parent?: Site;
  /** The parent's keyword that leads here. */
  via?: string;
  /** The property's name, when `via` is `properties`. */
  name?: string;
  /** Under `allOf`, `anyOf`, `oneOf` or `not`. */
  nested: boolean;
}

export const RULES = "x-kubernetes-validations";
export const EMBEDDED = "x-kubernetes-embedded-resource";
export const PRESERVE = "x-kubernetes-preserve-unknown-fields";
export const INT_OR_STRING = "x-kubernetes-int-or-string";
export const LIST_TYPE = "x-kubernetes-list-type";
export const LIST_KEYS = "x-kubernetes-list-map-keys";
export const MAP_TYPE = "x-kubernetes-map-type";

export const isResource = (site: Site): boolean => !site.parent || site.schema[EMBEDDED] === true;

/** Whether this is the `apiVersion`, `kind` or `metadata` of a resource. */
export const isMetaField = ({ parent, name }: Site): boolean =>
  (name === "metadata" || name === "kind" || name === "apiVersion") && parent !== undefined && isResource(parent);

/** The sites from the root down to this one. */
export function lineage(site: Site): Site[] {
  const sites: Site[] = [];
  for (let each: Site | undefined = site; each; each = each.parent) sites.push(each);
  return sites.reverse();
}

/** The one schema of a list's items. Its input may hold a list of schemas instead. */
export const itemsOf = ({ items }: Schema): Schema | undefined => (Array.isArray(items) ? undefined : items);

/** Calls `visit` for each direct branch of `allOf`, `anyOf`, `oneOf` and `not`. */
export function forEachBranch(
  schema: Schema,
  at: FieldPath,
  visit: (branch: Schema, at: FieldPath, keyword: string) => void,
): void {
  if (schema.not) visit(schema.not, at.child("not"), "not");
  schema.allOf?.forEach((branch, i) => visit(branch, at.child("allOf").index(i), "allOf"));
  schema.oneOf?.forEach((branch, i) => visit(branch, at.child("oneOf").index(i), "oneOf"));
  schema.anyOf?.forEach((branch, i) => visit(branch, at.child("anyOf").index(i), "anyOf"));
}
