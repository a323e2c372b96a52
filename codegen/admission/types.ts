import type { JsonObject, JsonPath } from "../json/value.ts";
import type { Operation } from "../kubernetes/definitions.ts";
import type { Schema } from "../schema/types.ts";

export interface UserInfo {
  username?: string;
  uid?: string;
  groups?: string[];
  extra?: Record<string, string[]>;
}

export type FieldValidation = "Strict" | "Warn" | "Ignore";

export interface GroupVersionResource {
  group: string;
  version: string;
  resource: string;
}

/** One write. The `request` of an AdmissionReview fits as it is. Its objects are never changed. */
export interface AdmissionRequest {
  operation: Operation;
  object?: JsonObject | null;
  /** For UPDATE and DELETE. Defaults to the cluster's object of that name. */
  oldObject?: JsonObject | null;
  /** Defaults to the resource of the object's kind. A `scale` request needs it. */
  resource?: GroupVersionResource;
  subResource?: string;
  /** Defaults to the object's namespace, then `default`. */
  namespace?: string;
  name?: string;
  /** Defaults to a cluster administrator. */
  userInfo?: UserInfo;
  dryRun?: boolean;
  options?: JsonObject | null;
  /** Defaults to `Strict`. */
  fieldValidation?: FieldValidation;
  /** Keys that the object's source text gave twice, which a parsed object cannot show. */
  duplicateFields?: readonly JsonPath[];
  /** Leaves `object` out of the verdict, which saves taking it through the storage version. */
  verdictOnly?: boolean;
}

export interface AdmissionError {
  /** As the API server spells it: empty or `<nil>` when it names no field. */
  field: string;
  /** The API server's words, without the field. */
  message: string;
  /** The place in the object. For a missing or defaulted field, its last steps are not in the input. */
  path?: JsonPath;
  /** For an unknown field, whose key ends `path`: the keys the schema has there. */
  knownFields?: readonly string[];
  /** For a value outside an enum: the strings it may be. */
  knownValues?: readonly string[];
  policy?: string;
}

export interface Verdict {
  allowed: boolean;
  errors: AdmissionError[];
  warnings: string[];
  /** Those of `warnings` that have a place, such as unknown and duplicate fields under `Warn` field validation. */
  fieldWarnings?: AdmissionError[];
  auditAnnotations: Record<string, string>;
  /** What a read would give after an allowed write, without the metadata that differs on every write. */
  object?: JsonObject;
  /** Set on a refusal when the cluster has no definition of the kind at all. */
  unknownKind?: true;
}

/** One served version of a kind. */
export interface Resource extends GroupVersionResource {
  kind: string;
  namespaced: boolean;
  builtin: boolean;
  schema: Schema;
}

/** Stands in for a CRD's conversion webhook: gives `object` in another version, and leaves `object` unchanged. */
export type Conversion = (object: JsonObject, toApiVersion: string) => JsonObject;

export interface ClusterOptions {
  /** By CRD name. Without one, a kind that needs a webhook is judged only in the version it is given in. */
  conversions?: Readonly<Record<string, Conversion>>;
}

/** What an API server holds. Methods are async because built-in kinds and definition checks load on first use. */
export interface Cluster {
  /** Stores an object unchecked, in place of any of the same kind and name. Do not change it afterwards. */
  add(object: JsonObject): void;
  /** The stored objects of a kind, as they were added. */
  list(group: string, kind: string): JsonObject[];
  resource(apiVersion: string, kind: string): Promise<Resource | undefined>;
  /** A stored object as a read in this version gives it: converted, pruned and defaulted. */
  get(resource: Resource, namespace: string | undefined, name: string): JsonObject | undefined;
  /** Judges a request and stores nothing. */
  admit(request: AdmissionRequest): Promise<Verdict>;
}
