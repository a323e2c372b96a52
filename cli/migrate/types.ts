import type { Json, JsonObject, JsonPath } from "../../codegen/json/value.ts";
import type { Manifest } from "../../codegen/manifests/index.ts";
import type { ObjectMeta } from "../../generated/api/shapes.ts";

export interface KubeObject<Spec = JsonObject> {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec?: Spec;
  data?: Record<string, string>;
}

/** An object as it was read, from a file or a cluster. */
export interface Found {
  value: JsonObject;
  manifest?: Manifest;
}

/** A place in a v1 object. */
export interface Origin {
  found: Found;
  path: JsonPath;
}

export const below = ({ found, path }: Origin, ...steps: JsonPath): Origin => ({ found, path: [...path, ...steps] });

/** Something that the user must know: a field that was not carried, a changed name, a refusal. */
export interface Remark {
  /** Such as `RunnerGroup team-a/linux`. */
  object: string;
  field: string;
  message: string;
  file?: string;
  line?: number;
}

/** One v2 object that the tenant needs. */
export interface Wanted {
  object: KubeObject;
  /** The v2 gateway whose file holds it. */
  gateway: string;
  origin: Origin;
}

export interface Tenant {
  namespace: string;
  /** The labels that the namespace needs. */
  labels: Record<string, string>;
  /** In the order they are applied. The Namespace comes first, unless the inputs lack it. */
  wanted: Wanted[];
}

/** What a wanted object takes, given what exists. */
export interface Step extends Wanted {
  result: "created" | "configured" | "unchanged" | "differs";
  existing?: KubeObject;
  /** The merge patch of a `configured` object. */
  patch?: JsonObject;
  /** The fields that the patch changes, or that differ. */
  fields: string[];
}

/** Generated types and `Json` describe the same data, but interfaces do not count as JSON to the compiler. */
export const asJson = (value: object): JsonObject => value as Record<string, Json>;

export const asObject = (value: object): KubeObject => value as KubeObject;
