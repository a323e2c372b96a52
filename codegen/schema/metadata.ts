import { canonicalJson } from "../json/stringify.ts";
import type { Json, JsonObject } from "../json/value.ts";
import { dns1123LabelErrors, labelValueErrors, qualifiedNameErrors } from "../text/names.ts";
import { type FieldError, FieldPath, fieldError, forbidden, invalid, required, tooLong } from "./field-error.ts";
import { BOOL, goDecode, goList, goMap, goStruct, goTime, INT64, RAW, STRING, type UnknownField } from "./go-decode.ts";
import { goJson, goQuote } from "./go-format.ts";

type OwnerReference = {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
};

/** Metadata after decoding: the types are right, and nothing is empty. */
export type Metadata = {
  name?: string;
  generateName?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  selfLink?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: OwnerReference[];
  finalizers?: string[];
  managedFields?: JsonObject[];
};

const TIME = goTime(0);
const UID = { ...STRING, name: "types.UID" };

// Spelt out here so that a custom resource can be judged without loading the OpenAPI snapshot.
export const OBJECT_META = goStruct("v1.ObjectMeta", {
  nonEmpty: {
    name: STRING,
    generateName: STRING,
    namespace: STRING,
    selfLink: STRING,
    uid: UID,
    resourceVersion: STRING,
    generation: INT64,
    creationTimestamp: TIME,
    deletionTimestamp: TIME,
    labels: goMap(STRING),
    annotations: goMap(STRING),
    finalizers: goList(STRING),
    ownerReferences: goList(
      goStruct("v1.OwnerReference", {
        always: { apiVersion: STRING, kind: STRING, name: STRING, uid: UID },
        set: { controller: BOOL, blockOwnerDeletion: BOOL },
      }),
    ),
    managedFields: goList(
      goStruct("v1.ManagedFieldsEntry", {
        nonEmpty: { manager: STRING, operation: STRING, apiVersion: STRING, fieldsType: STRING, subresource: STRING },
        set: { time: TIME, fieldsV1: RAW },
      }),
    ),
  },
  set: { deletionGracePeriodSeconds: INT64 },
});

/** Throws a `DecodeError`. The paths of unknown fields start below `metadata`. */
export function decodeMetadata(value: Json | undefined, unknown?: UnknownField[]): Metadata {
  try {
    return goDecode(OBJECT_META, value ?? null, unknown);
  } catch (error) {
    // The server writes metadata out with sorted keys to decode it, so of several faults it names the first in that order.
    goDecode(OBJECT_META, JSON.parse(canonicalJson(value)) as Json);
    throw error;
  }
}

/** The complaints about a name, or about the start of one. */
export type NameCheck = (name: string, prefix: boolean) => string[];

export const pathSegmentErrors: NameCheck = (name, prefix) => {
  if (!prefix && (name === "." || name === "..")) return [`may not be '${name}'`];
  return ["/", "%"].filter((char) => name.includes(char)).map((char) => `may not contain '${char}'`);
};

const METADATA = FieldPath.of("metadata");
const ANNOTATIONS_LIMIT = 256 * 1024;

/** An error that the server reports on a whole map or list, placed at the entry it is about. */
const entry = (at: FieldPath, ...steps: (string | number)[]) => ({
  field: at.toString(),
  path: [...at.steps, ...steps],
});

export function validateLabels(labels: Readonly<Record<string, string>> | undefined, at: FieldPath): FieldError[] {
  const errors: FieldError[] = [];
  for (const [key, value] of Object.entries(labels ?? {})) {
    for (const message of qualifiedNameErrors(key)) errors.push(invalid(entry(at, key), key, message));
    for (const message of labelValueErrors(value)) errors.push(invalid(entry(at, key), value, message));
  }
  return errors;
}

function validateAnnotations(annotations: Record<string, string>, at: FieldPath): FieldError[] {
  const errors: FieldError[] = [];
  let size = 0;
  for (const [key, value] of Object.entries(annotations)) {
    for (const message of qualifiedNameErrors(key.toLowerCase())) errors.push(invalid(entry(at, key), key, message));
    size += Buffer.byteLength(key) + Buffer.byteLength(value);
  }
  if (size > ANNOTATIONS_LIMIT) errors.push(tooLong(at, ANNOTATIONS_LIMIT));
  return errors;
}

function ownerJson({ apiVersion, kind, name, uid, controller, blockOwnerDeletion }: OwnerReference): string {
  const members = Object.entries({ apiVersion, kind, name, uid, controller, blockOwnerDeletion });
  return `{${members.flatMap(([key, value]) => (value === undefined ? [] : `"${key}":${goJson(value)}`)).join()}}`;
}

function validateOwners(owners: OwnerReference[], at: FieldPath): FieldError[] {
  const errors: FieldError[] = [];
  let controller: string | undefined;
  let extras = 0;
  for (const [index, owner] of owners.entries()) {
    const place = (key: string) => ({ field: at.child(key).toString(), path: [...at.steps, index, key] });
    const parts = owner.apiVersion.split("/");
    if (parts.length > 2 || !parts.at(-1)) {
      errors.push(invalid(place("apiVersion"), owner.apiVersion, "version must not be empty"));
    }
    for (const key of ["kind", "name", "uid"] as const) {
      if (!owner[key]) errors.push(invalid(place(key), "", "must not be empty"));
    }
    if (owner.kind === "Event" && /^\/?v1$/.test(owner.apiVersion)) {
      const detail = "/v1, Kind=Event is disallowed from being an owner";
      errors.push(fieldError("Invalid", entry(at, index), ownerJson(owner), detail));
    }
    if (!owner.controller) continue;
    const name = `${owner.kind}/${owner.name}`;
    // Each of these errors repeats the whole list, so a long list would give an answer of its size squared.
    if (controller && ++extras <= 10) {
      const detail = `Only one reference can have Controller set to true. Found "true" in references for ${controller} and ${name}`;
      errors.push(fieldError("Invalid", entry(at, index), `[${owners.map(ownerJson).join()}]`, detail));
    }
    controller ??= name;
  }
  return errors;
}

function validateFinalizers(finalizers: string[], at: FieldPath): FieldError[] {
  const errors = finalizers.flatMap((name, index) =>
    qualifiedNameErrors(name).map((message) => invalid(entry(at, index), name, message)),
  );
  if (finalizers.includes("orphan") && finalizers.includes("foregroundDeletion")) {
    errors.push(invalid(at, finalizers, "finalizer orphan and foregroundDeletion cannot be both set"));
  }
  return errors;
}

function validateEntries(meta: Metadata, at: FieldPath, errors: FieldError[]): FieldError[] {
  return errors.concat(
    meta.labels ? validateLabels(meta.labels, at.child("labels")) : [],
    meta.annotations ? validateAnnotations(meta.annotations, at.child("annotations")) : [],
    meta.ownerReferences ? validateOwners(meta.ownerReferences, at.child("ownerReferences")) : [],
  );
}

export function validateMetadata(
  meta: Metadata,
  namespaced: boolean,
  nameErrors: NameCheck,
  at: FieldPath = METADATA,
): FieldError[] {
  const errors: FieldError[] = [];
  const complain = (key: "name" | "generateName" | "namespace", messages: string[]) => {
    for (const message of messages) errors.push(invalid(at.child(key), meta[key], message));
  };
  if (meta.generateName) complain("generateName", nameErrors(meta.generateName, true));
  if (meta.name) complain("name", nameErrors(meta.name, false));
  else errors.push(required(at.child("name"), "name or generateName is required"));
  if (!namespaced && meta.namespace) errors.push(forbidden(at.child("namespace"), "not allowed on this type"));
  else if (meta.namespace) complain("namespace", dns1123LabelErrors(meta.namespace));
  else if (namespaced) errors.push(required(at.child("namespace")));
  if (meta.generation && meta.generation < 0) {
    errors.push(invalid(at.child("generation"), meta.generation, "must be greater than or equal to 0"));
  }
  const all = validateEntries(meta, at, errors);
  return meta.finalizers ? all.concat(validateFinalizers(meta.finalizers, at.child("finalizers"))) : all;
}

const IMMUTABLE = ["name", "namespace", "uid", "deletionTimestamp", "deletionGracePeriodSeconds"] as const;

export function validateMetadataUpdate(meta: Metadata, old: Metadata): FieldError[] {
  const errors: FieldError[] = [];
  const added = old.deletionTimestamp ? addedFinalizers(meta, old) : [];
  if (added.length > 0) {
    const names = `[]string{${added.map(goQuote).join(", ")}}`;
    const detail = `no new finalizers can be added if the object is being deleted, found new finalizers ${names}`;
    errors.push(forbidden(METADATA.child("finalizers"), detail));
  }
  for (const key of IMMUTABLE) {
    if (meta[key] !== old[key]) errors.push(invalid(METADATA.child(key), meta[key] ?? null, "field is immutable"));
  }
  return validateEntries(meta, METADATA, errors);
}

export function addedFinalizers(meta: Metadata, old: Metadata | undefined): string[] {
  const before = new Set(old?.finalizers);
  return [...new Set(meta.finalizers)].filter((name) => !before.has(name)).sort();
}

/** Drops repeats among the owner references, and gives the UIDs of those dropped. */
export function dropRepeatedOwners(meta: Metadata): string[] {
  if (!meta.ownerReferences) return [];
  const seen = new Set<string>();
  const repeated: string[] = [];
  meta.ownerReferences = meta.ownerReferences.filter((owner) => {
    const isNew = seen.size < seen.add(canonicalJson(owner)).size;
    if (!isNew) repeated.push(owner.uid);
    return isNew;
  });
  return repeated;
}
