import type { Json, JsonObject } from "../json/value.ts";
import { dns1035LabelErrors } from "../text/names.ts";
import { eachContainer } from "./containers.ts";
import { type FieldError, FieldPath, invalid, required } from "./field-error.ts";
import { DecodeError } from "./go-decode.ts";
import { decodeMetadata, pathSegmentErrors, validateMetadata } from "./metadata.ts";
import { Feature, SchemaNode } from "./node.ts";
import type { Schema } from "./types.ts";

function typeFieldProblem(key: "apiVersion" | "kind", value: Json): string | undefined {
  if (typeof value !== "string") return "must be a string";
  if (value === "") return "must not be empty";
  if (key === "apiVersion") return value.split("/").length > 2 ? `unexpected GroupVersion string: ${value}` : undefined;
  const problems = dns1035LabelErrors(value.toLowerCase());
  return problems.length > 0 ? `may have mixed case, but should otherwise match: ${problems.join()}` : undefined;
}

function validateResource(resource: JsonObject, at: FieldPath): FieldError[] {
  const errors = (["apiVersion", "kind"] as const).flatMap((key) => {
    const value = resource[key];
    if (value === undefined) return required(at.child(key));
    const problem = typeFieldProblem(key, value);
    return problem ? invalid(at.child(key), value, problem) : [];
  });
  try {
    // An embedded resource needs no name.
    const meta = { name: "unnamed", ...decodeMetadata(resource.metadata) };
    return errors.concat(validateMetadata(meta, meta.namespace !== undefined, pathSegmentErrors, at.child("metadata")));
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    return [...errors, invalid(at.child("metadata"), resource.metadata, error.message)];
  }
}

/** The errors in the `apiVersion`, `kind` and `metadata` of embedded resources, and with `root` of the value itself. */
export function validateEmbedded(
  schema: Schema,
  value: Json,
  base: FieldPath = FieldPath.root,
  root = false,
): FieldError[] {
  const errors: FieldError[] = [];
  const check = (node: SchemaNode, resource: Json[] | JsonObject, at: FieldPath) => {
    if (!node.isResource || Array.isArray(resource)) return;
    for (const error of validateResource(resource, at)) errors.push(error);
  };
  eachContainer(SchemaNode.of(schema, root), value, base, check, Feature.resources);
  return errors;
}
