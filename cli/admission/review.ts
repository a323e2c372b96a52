import { Refusal } from "../../codegen/admission/kind.ts";
import type { AdmissionRequest } from "../../codegen/admission/types.ts";
import { getPath, isObject, type Json, type JsonObject, objectAt, stringAt } from "../../codegen/json/index.ts";
import { type Identity, identityOf } from "./identity.ts";

export const isReview = ({ kind, apiVersion }: JsonObject) =>
  kind === "AdmissionReview" && (apiVersion === "admission.k8s.io/v1" || apiVersion === "admission.k8s.io/v1beta1");

const isText = (value: Json | undefined) => typeof value === "string";
const isTexts = (value: Json | undefined) => Array.isArray(value) && value.every(isText);

/** The optional parts of a request that the engine relies on. */
const SHAPE: [expected: string, fits: (value: Json) => boolean, fields: string][] = [
  ["an object", isObject, "object oldObject options resource userInfo"],
  ["a string", isText, "name namespace subResource resource.group resource.version resource.resource"],
  ["a string", isText, "userInfo.username userInfo.uid"],
  ["a list of strings", isTexts, "userInfo.groups"],
  ["a map of lists of strings", (extra) => isObject(extra) && Object.values(extra).every(isTexts), "userInfo.extra"],
  ["a boolean", (value) => typeof value === "boolean", "dryRun"],
];

const malformed = (field: string, message: string) =>
  new Refusal([{ field: `request.${field}`, message, path: ["request", ...field.split(".")] }]);

/** The request in an AdmissionReview. Throws a `Refusal` when it is not one that a server could have been sent. */
export function requestIn(review: JsonObject): AdmissionRequest {
  const request = objectAt(review, "request") ?? {};
  if (!["CREATE", "UPDATE", "DELETE", "CONNECT"].includes(stringAt(request, "operation") ?? ""))
    throw malformed("operation", "must be CREATE, UPDATE, DELETE or CONNECT");
  for (const [expected, fits, fields] of SHAPE) {
    for (const field of fields.split(" ")) {
      const value = getPath(request, field.split("."));
      if (value != null && !fits(value)) throw malformed(field, `must be ${expected}`);
    }
  }
  const given = Object.fromEntries(Object.entries(request).filter(([, value]) => value !== null));
  // The core group's name is empty, and people leave it out.
  if (isObject(given.resource)) given.resource = { group: "", version: "", resource: "", ...given.resource };
  return given as object as AdmissionRequest;
}

export function subjectOf(review: JsonObject): Identity {
  const part = (...path: string[]) => stringAt(review, "request", ...path) ?? "";
  const own = identityOf(objectAt(review, "request", "object") ?? objectAt(review, "request", "oldObject") ?? {});
  return {
    apiVersion: own.apiVersion || [part("kind", "group"), part("kind", "version")].filter(Boolean).join("/"),
    kind: own.kind || part("kind", "kind") || "AdmissionReview",
    namespace: part("namespace") || own.namespace,
    name: part("name") || own.name,
  };
}
