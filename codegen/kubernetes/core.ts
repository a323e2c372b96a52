import { isObject } from "../json/value.ts";
import type { Schema } from "../schema/types.ts";
import { shortNames } from "./short-names.ts";
import snapshot from "./snapshot/descriptions.json" with { type: "json" };
import type { ShortName } from "./snapshot/names.ts";
import { definitionNames, INT_OR_STRING, QUANTITY, type Structure, structureOf } from "./structures.ts";

/** A Kubernetes type: `PodTemplateSpec`, or in full `io.k8s.api.core.v1.PodTemplateSpec`. */
export type CoreTypeName = ShortName | `io.k8s.${string}`;

const META = "io.k8s.apimachinery.pkg.apis.meta.v1";
const OPEN_OBJECT: Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const INTEGER_OR_STRING: Schema = {
  anyOf: [{ type: "integer" }, { type: "string" }],
  "x-kubernetes-int-or-string": true,
};
const DECIMAL = String.raw`(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))`;
const STRING_MAP: Schema = { type: "object", additionalProperties: { type: "string" } };

/** Bounds that the Go types carry as markers, which the server's OpenAPI leaves out. */
const BOUNDS: Record<string, Record<string, Schema>> = {
  [`${META}.Condition`]: {
    message: { maxLength: 32768 },
    observedGeneration: { minimum: 0 },
    reason: { minLength: 1, maxLength: 1024, pattern: "^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$" },
    status: { enum: ["True", "False", "Unknown"] },
    type: {
      maxLength: 316,
      pattern: String.raw`^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$`,
    },
  },
};

const descriptions: Record<string, string> = snapshot;
let fullNames: Map<string, string> | undefined;

const schemas = new Map<string, Schema>([
  [INT_OR_STRING, INTEGER_OR_STRING],
  [QUANTITY, { ...INTEGER_OR_STRING, pattern: `^${DECIMAL}(([KMGTPE]i)|[numkMGTPE]|([eE]${DECIMAL}))?$` }],
  [
    // The rest of an object's metadata is the server's to set, and means nothing in a template.
    `${META}.ObjectMeta`,
    {
      type: "object",
      properties: {
        annotations: STRING_MAP,
        finalizers: { type: "array", items: { type: "string" } },
        labels: STRING_MAP,
        name: { type: "string" },
        namespace: { type: "string" },
      },
    },
  ],
]);

/** A Kubernetes type as a structural schema to embed in a CRD. Repeated calls give the same object. */
export function coreSchema(name: CoreTypeName): Schema {
  fullNames ??= shortNames(definitionNames());
  return definition(fullNames.get(name) ?? name);
}

function definition(name: string): Schema {
  const known = schemas.get(name);
  if (known) return known;
  const { properties, ...rest } = structureOf(name);
  // A CRD's schema cannot recurse: a type that contains itself meets an open object instead.
  schemas.set(name, OPEN_OBJECT);
  const text = JSON.parse(descriptions[name] ?? "{}") as Record<string, string>;
  const schema: Schema = { ...(text[""] && { description: text[""] }), ...convert(rest) };
  if (properties) {
    schema.properties = {};
    for (const [field, structure] of Object.entries(properties)) {
      const description = text[field];
      schema.properties[field] = {
        ...convert(structure),
        ...(description && { description }),
        ...BOUNDS[name]?.[field],
      };
    }
  } else if ((rest.type ?? "object") === "object") {
    schema["x-kubernetes-preserve-unknown-fields"] = true;
  }
  schemas.set(name, schema);
  return schema;
}

/** Enums are dropped: Kubernetes adds values over time, and stored objects may hold the empty string. */
function convert(structure: Structure): Schema {
  const {
    $ref,
    items,
    additionalProperties,
    default: fallback,
    enum: _values,
    "x-kubernetes-patch-strategy": _strategy,
    "x-kubernetes-patch-merge-key": _mergeKey,
    ...kept
  } = structure;
  const schema: Schema = kept;
  if (fallback && !(isObject(fallback) && Object.keys(fallback).length === 0)) schema.default = fallback;
  if (items) schema.items = withKeys(convert(items), schema["x-kubernetes-list-map-keys"] ?? []);
  if (additionalProperties) schema.additionalProperties = convert(additionalProperties);
  if (!$ref) return schema;
  return Object.keys(schema).length > 0 ? { ...definition($ref), ...schema } : definition($ref);
}

/** In a CRD each key of a map list must be required or have a default. */
function withKeys(item: Schema, keys: string[]): Schema {
  let result = item;
  for (const key of keys) {
    const property = item.properties?.[key];
    if (!property || property.default !== undefined || item.required?.includes(key)) continue;
    const defaulted = { ...property, default: property.type === "string" ? "" : 0 };
    result = { ...result, properties: { ...result.properties, [key]: defaulted } };
  }
  return result;
}
