import type { Schema } from "../schema/types.ts";
import { notesOf } from "./notes.ts";

/** The CRD annotation that lists a kind's references, as JSON: `Reference[]`. */
export const REFERENCES_ANNOTATION = "ag.actions-gateway.com/references";

/** What a field points at. The field is the name itself, or an object that holds it. */
export interface ReferenceTarget {
  kind: string;
  /** The referrer's own group by default; "" for core kinds such as Secret. */
  group?: string;
  /** Where an object keeps the name: `name` by default. */
  nameField?: string;
  /** A field that, when set, names another kind of the same group. */
  kindField?: string;
  /** A field that, when set, names another namespace than the referrer's. */
  namespaceField?: string;
}

export interface Reference extends ReferenceTarget {
  version: string;
  /** From the object's root to the referring field; `*` is every item of a list or value of a map. */
  path: string[];
  group: string;
}

export function findReferences(schema: Schema, version: string, group: string, path: string[] = []): Reference[] {
  const { reference, core } = notesOf(schema);
  const own = reference ? [{ version, path, ...reference, group: reference.group ?? group }] : [];
  if (core) return own;
  const element = schema.items ?? schema.additionalProperties;
  const children = Object.entries(schema.properties ?? (typeof element === "object" ? { "*": element } : {}));
  return [...own, ...children.flatMap(([key, child]) => findReferences(child, version, group, [...path, key]))];
}
