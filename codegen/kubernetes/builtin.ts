import type { Schema } from "../schema/types.ts";
import { apiVersionOf } from "./api-version.ts";
import resources from "./snapshot/resources.json" with { type: "json" };
import { INT_OR_STRING, type PatchKeywords, QUANTITY, type Structure, structureOf } from "./structures.ts";

export interface BuiltinResource {
  /** Empty for the core group. */
  group: string;
  version: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  subresources: string[];
  /** The full name of the kind's OpenAPI definition. */
  definition: string;
}

/**
 * A built-in type's schema, without descriptions. It differs from a CRD's in these ways:
 * - A recursive type is a cyclic graph, so walk it along a value or lazily.
 * - A quantity has `format: "quantity"` and no type. Free-form values have `x-kubernetes-preserve-unknown-fields`.
 * - A `default` of `""`, `0`, `false` or `{}` marks a field that Go writes out even when it is unset.
 * - The server's decoder does not enforce `required` and `enum`; its handwritten validation mostly does.
 */
export interface BuiltinSchema extends Schema, PatchKeywords {
  items?: BuiltinSchema;
  properties?: Record<string, BuiltinSchema>;
  additionalProperties?: BuiltinSchema;
}

/** Every resource that Kubernetes 1.34 serves by default. */
export const builtinResources: readonly BuiltinResource[] = resources;

export function builtinResource(apiVersion: string, kind: string): BuiltinResource | undefined {
  return builtinResources.find((each) => each.kind === kind && apiVersionOf(each) === apiVersion);
}

export function builtinSchema(apiVersion: string, kind: string): BuiltinSchema | undefined {
  const resource = builtinResource(apiVersion, kind);
  return resource && builtinDefinition(resource.definition);
}

const definitions = new Map<string, BuiltinSchema>([
  [QUANTITY, { format: "quantity" }],
  [INT_OR_STRING, { format: "int-or-string", "x-kubernetes-int-or-string": true }],
]);

/** Any definition by its full name, such as `io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta`. */
export function builtinDefinition(name: string): BuiltinSchema {
  const known = definitions.get(name);
  if (known) return known;
  const { properties, ...rest } = structureOf(name);
  const isFreeForm = !properties && (rest.type ?? "object") === "object";
  const fields: Record<string, BuiltinSchema> = {};
  const schema: BuiltinSchema = isFreeForm
    ? { ...rest, "x-kubernetes-preserve-unknown-fields": true }
    : { ...rest, ...(properties && { properties: fields }) };
  // Registered before its fields are resolved, so that a field can lead back to it.
  definitions.set(name, schema);
  for (const [field, structure] of Object.entries(properties ?? {})) fields[field] = resolve(structure);
  return schema;
}

function resolve(structure: Structure): BuiltinSchema {
  const { $ref, ...own } = structure;
  if ($ref) return Object.keys(own).length > 0 ? { ...builtinDefinition($ref), ...own } : builtinDefinition($ref);
  if (own.items) return { ...own, items: resolve(own.items) };
  return own.additionalProperties ? { ...own, additionalProperties: resolve(own.additionalProperties) } : own;
}
