import { isObject, type Json } from "../../json/value.ts";
import { eachContainer } from "../../schema/containers.ts";
import { type FieldError, FieldPath, notSupported, required } from "../../schema/field-error.ts";
import { SchemaNode } from "../../schema/node.ts";
import type { Schema } from "../../schema/types.ts";
import type { Decoded } from "../kind.ts";

/** OpenAPI calls these required, yet the server takes them empty. */
const MAY_BE_EMPTY = new Set(["value", "endpoints", "limits", "drivers", "audience", "rules"]);

const isUnset = (value: Json | undefined): boolean =>
  value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0);

/**
 * The `required` and `enum` keywords of the OpenAPI snapshot, outside any status. They stand in for the
 * server's handwritten checks of the same things.
 */
export function validateBuiltin(schema: Schema, object: Decoded): FieldError[] {
  const errors: FieldError[] = [];
  eachContainer(SchemaNode.of(schema), object, FieldPath.root, (node, value, at) => {
    if (!isObject(value) || !node.schema.properties) return;
    const found = (node.schema.required ?? [])
      .filter((key) => isUnset(value[key]) && !MAY_BE_EMPTY.has(key))
      .map((key) => required(at.child(key)));
    for (const [key, member] of Object.entries(value)) {
      const known = node.field(key)?.schema.enum;
      if (known && member && !known.includes(member))
        found.push(notSupported(at.child(key), member, known.map(String)));
    }
    errors.push(...found.filter(({ path }) => !path?.some((step) => step === "status" || step === "metadata")));
  });
  return errors;
}
