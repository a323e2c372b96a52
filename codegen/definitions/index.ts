import { decode } from "../checks/decode.ts";
import { formatPath, getKey, jsonEqual, setKey } from "../json/index.ts";
import { isObject, type Json, type JsonObject, type JsonPath } from "../json/value.ts";
import { LAST_APPLIED } from "../kubernetes/constants.ts";
import type {
  CustomResourceDefinition,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from "../kubernetes/definitions.ts";

/** An API: its CRDs, policies and bindings, each well typed and with a name of its own. */
export interface Definitions {
  crds: CustomResourceDefinition[];
  policies: ValidatingAdmissionPolicy[];
  bindings: ValidatingAdmissionPolicyBinding[];
  /** By CRD name, the versions that a cluster has stored objects in, where that is known. */
  storedVersions: Map<string, Json[]>;
}

type Definition = CustomResourceDefinition | ValidatingAdmissionPolicy | ValidatingAdmissionPolicyBinding;

/** An object, and how to name a place in it for an error. */
export interface Located {
  value: JsonObject;
  where: (path: JsonPath) => string;
}

export const DEFINITION_KINDS = [
  {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    plural: "customresourcedefinitions",
    list: "crds",
  },
  {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingAdmissionPolicy",
    plural: "validatingadmissionpolicies",
    list: "policies",
  },
  {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingAdmissionPolicyBinding",
    plural: "validatingadmissionpolicybindings",
    list: "bindings",
  },
] as const;

export const isDefinition = ({ kind }: JsonObject): boolean => DEFINITION_KINDS.some((each) => each.kind === kind);

/** The object without what a cluster added to it: status, bookkeeping and kubectl's copy of it. */
export function asAuthored({ status: _, metadata, ...object }: JsonObject): JsonObject {
  const { name, generateName, namespace, labels, annotations } = isObject(metadata) ? metadata : ({} as JsonObject);
  const { [LAST_APPLIED]: copy, ...others } = isObject(annotations) ? annotations : ({} as JsonObject);
  const kept = copy === undefined ? annotations : Object.keys(others).length > 0 ? others : undefined;
  const entries = Object.entries({ name, generateName, namespace, labels, annotations: kept }).filter(
    ([, value]) => value != null,
  );
  return { ...object, metadata: Object.fromEntries(entries) };
}

const isEmpty = (value: Json): boolean =>
  value === "" ||
  value === false ||
  value === 0 ||
  (typeof value === "object" && Object.keys(value ?? {}).length === 0);

/** Decoding drops empty values and unknown fields. This puts back the first, and lists the second. */
function restore(decoded: Json, written: Json | undefined, path: JsonPath, unknown: JsonPath[]): Json {
  if (decoded === written) return decoded;
  if (Array.isArray(decoded) && Array.isArray(written)) {
    return decoded.map((item, i) => restore(item, written[i], [...path, i], unknown));
  }
  if (!isObject(decoded) || !isObject(written)) return written ?? decoded;
  const result = { ...decoded };
  for (const [key, value] of Object.entries(written)) {
    const kept = getKey(decoded, key);
    if (kept !== undefined) setKey<Json | undefined>(result, key, restore(kept, value, [...path, key], unknown));
    else if (value != null && isEmpty(value)) setKey<Json | undefined>(result, key, value);
    else if (value != null) unknown.push([...path, key]);
  }
  return result;
}

/** The definitions among these objects. Throws, naming each place, if any is malformed or two of one name differ. */
export function collectDefinitions(objects: Iterable<Located>): Definitions {
  const found: Definitions = { crds: [], policies: [], bindings: [], storedVersions: new Map() };
  const seen = new Map<string, Located>();
  const faults: string[] = [];
  for (const { value, where } of objects) {
    const type = DEFINITION_KINDS.find(({ kind }) => kind === value.kind);
    if (!type) continue;
    if (value.apiVersion !== type.apiVersion) {
      faults.push(`${where(["apiVersion"])}: a ${type.kind} must be ${type.apiVersion}`);
      continue;
    }
    const written = asAuthored(value);
    const decoded = decode<Definition & JsonObject>(type.apiVersion, type.kind, written as Definition & JsonObject);
    if (Array.isArray(decoded)) {
      faults.push(...decoded.map(({ path, summary }) => `${where(path)}: ${formatPath(path)}: ${summary}`));
      continue;
    }
    const unknown: JsonPath[] = [];
    const definition = restore(decoded, written, [], unknown) as Definition & JsonObject;
    faults.push(...unknown.map((path) => `${where(path)}: a ${type.kind} has no field ${formatPath(path)}`));
    const { name } = definition.metadata;
    const first = seen.get(`${type.kind} ${name}`);
    if (!name) faults.push(`${where(["metadata"])}: this ${type.kind} has no name`);
    else if (!first) {
      seen.set(`${type.kind} ${name}`, { value: definition, where });
      (found[type.list] as Definition[]).push(definition);
      const stored = isObject(value.status) ? value.status.storedVersions : undefined;
      if (Array.isArray(stored) && stored.length > 0) found.storedVersions.set(name, stored);
    } else if (!jsonEqual(first.value, definition)) {
      faults.push(`${where([])}: the ${type.kind} ${name} differs from the one at ${first.where([])}`);
    }
  }
  if (faults.length > 0) throw new Error(faults.join("\n"));
  return found;
}
