import type { Schema } from "../schema/types.ts";
import snapshot from "./snapshot/structures.json" with { type: "json" };

export interface PatchKeywords {
  /** Comma-separated: `merge`, `retainKeys` or `replace`. */
  "x-kubernetes-patch-strategy"?: string;
  "x-kubernetes-patch-merge-key"?: string;
}

/** A definition as the API server publishes it, without descriptions. `$ref` is another definition's full name. */
export interface Structure extends Schema, PatchKeywords {
  $ref?: string;
  items?: Structure;
  properties?: Record<string, Structure>;
  additionalProperties?: Structure;
}

export const QUANTITY = "io.k8s.apimachinery.pkg.api.resource.Quantity";
export const INT_OR_STRING = "io.k8s.apimachinery.pkg.util.intstr.IntOrString";

// Each definition is a JSON string, so a run parses only those it uses.
const structures: Record<string, string> = snapshot;

export const definitionNames = (): string[] => Object.keys(structures);

export function structureOf(name: string): Structure {
  const text = Object.hasOwn(structures, name) && structures[name];
  if (!text) throw new Error(`Kubernetes has no type named ${name}`);
  return JSON.parse(text) as Structure;
}
