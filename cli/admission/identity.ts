import { groupOf } from "../../codegen/admission/kind.ts";
import { isObject, type JsonObject } from "../../codegen/json/value.ts";

/** What an object says it is. Anything missing or malformed is an empty string. */
export interface Identity {
  apiVersion: string;
  kind: string;
  namespace: string;
  name: string;
}

const text = (value: unknown) => (typeof value === "string" ? value : "");

export function identityOf({ apiVersion, kind, metadata }: JsonObject): Identity {
  const { namespace, name } = isObject(metadata) ? metadata : {};
  return { apiVersion: text(apiVersion), kind: text(kind), namespace: text(namespace), name: text(name) };
}

/** Such as `RunnerSet.actions-gateway.com`, or `Secret.` for the core group. */
export const groupKind = (group: string, kind: string) => `${kind}.${group}`;

export const groupKindOf = ({ apiVersion, kind }: JsonObject) => groupKind(groupOf(text(apiVersion)), text(kind));

export const Kinds = {
  crd: groupKind("apiextensions.k8s.io", "CustomResourceDefinition"),
  policy: groupKind("admissionregistration.k8s.io", "ValidatingAdmissionPolicy"),
  binding: groupKind("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding"),
};

/** A copy of `object` in this namespace, or in none when it is empty. */
export function inNamespace(object: JsonObject, namespace: string): JsonObject {
  const metadata = isObject(object.metadata) ? object.metadata : {};
  return { ...object, metadata: { ...metadata, namespace: namespace || undefined } };
}
