import type { Json } from "../json/value.ts";
import type { Schema } from "../schema/types.ts";
import type { ReferenceTarget } from "./references.ts";

/** What a spec says about a schema node beyond OpenAPI. Emitters read it; it never reaches a schema. */
export interface Notes {
  /** The name of a reusable shape in generated types and the reference. */
  name?: string;
  /** The node is this built-in Kubernetes type, unchanged. */
  core?: string;
  /** The built-in Kubernetes type that the node is, or was made from. */
  coreBase?: string;
  /** What the controller assumes when the field is unset. */
  assumed?: Json;
  immutable?: boolean;
  reference?: ReferenceTarget;
}

const NOTES = Symbol("notes");

export function notesOf(schema: Schema): Notes {
  return (schema as { [NOTES]?: Notes })[NOTES] ?? {};
}

export function withNotes(schema: Schema, notes: Notes): Schema {
  const noted = { ...schema, [NOTES]: { ...notesOf(schema), ...notes } };
  return noted;
}
