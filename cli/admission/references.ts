import {
  formatPath,
  getKey,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  stringAt,
} from "../../codegen/json/index.ts";
import { REFERENCES_ANNOTATION, type Reference } from "../../codegen/spec/references.ts";
import { didYouMean } from "../../codegen/text/suggest.ts";
import type { Catalog } from "./catalog.ts";
import { groupKind } from "./identity.ts";
import type { Surroundings } from "./surroundings.ts";
import type { Advisor, Warning } from "./types.ts";

/** Past this many objects of a kind, looking for a near name would make a run quadratic. */
const MOST_CANDIDATES = 200;

function isReference(value: unknown): value is Reference {
  if (!isObject(value) || !Array.isArray(value.path)) return false;
  const { group, kind, path, nameField = "", kindField = "", namespaceField = "" } = value;
  return [group, kind, nameField, kindField, namespaceField, ...path].every((part) => typeof part === "string");
}

/** The references that a CRD declares for one version. The server takes any text in an annotation, and so do we. */
function declaredReferences(crd: JsonObject | undefined, version: string): Reference[] {
  try {
    const declared: unknown = JSON.parse(stringAt(crd, "metadata", "annotations", REFERENCES_ANNOTATION) ?? "[]");
    return Array.isArray(declared) ? declared.filter(isReference).filter((each) => each.version === version) : [];
  } catch {
    return [];
  }
}

function valuesAt(value: Json | undefined, [step, ...rest]: string[], path: JsonPath): [Json, JsonPath][] {
  if (value === undefined || value === null) return [];
  if (step === undefined) return [[value, path]];
  if (step !== "*") return isObject(value) ? valuesAt(getKey(value, step), rest, [...path, step]) : [];
  const members: [string | number, Json | undefined][] = Array.isArray(value)
    ? [...value.entries()]
    : isObject(value)
      ? Object.entries(value)
      : [];
  return members.flatMap(([key, member]) => valuesAt(member, rest, [...path, key]));
}

/** Finds references to objects that are neither among the inputs nor in the state. */
export function referenceAdvisor(catalog: Catalog, surroundings: Surroundings): Advisor {
  const kinds = new Map<
    string,
    { namespaced: boolean | undefined; names: Map<string, string>; anywhere: Set<string> }
  >();

  async function known(group: string, kind: string) {
    const all = surroundings.index(group, kind, (_object, _namespace, name) => name);
    // Finding the scope may load a CRD or the built-in types, and it matters only when there are objects to tell apart.
    const namespaced = all.size > 0 ? await catalog.isNamespaced(group, kind) : undefined;
    const anywhere = new Set(all.values());
    const found = {
      namespaced,
      anywhere,
      names: namespaced ? all : new Map([...anywhere].map((name) => [`/${name}`, name])),
    };
    kinds.set(groupKind(group, kind), found);
    return found;
  }

  async function dangling(object: JsonObject, ownNamespace: string, references: Reference[]): Promise<Warning[]> {
    const warnings: Warning[] = [];
    for (const { group, path: steps, nameField = "name", kindField, namespaceField, ...target } of references) {
      for (const [value, path] of valuesAt(object, steps, [])) {
        const name = typeof value === "string" ? value : stringAt(value, nameField);
        if (!name) continue;
        const kind = (kindField && stringAt(value, kindField)) || target.kind;
        const { namespaced, names, anywhere } = kinds.get(groupKind(group, kind)) ?? (await known(group, kind));
        const namespace = namespaced ? (namespaceField && stringAt(value, namespaceField)) || ownNamespace : "";
        // Secrets are seldom kept beside manifests, so their absence says nothing unless some were given.
        if (names.has(`${namespace}/${name}`) || (kind === "Secret" && group === "" && names.size === 0)) continue;
        // A cluster-scoped object has no namespace of its own to look in.
        if (namespaced && !namespace && anywhere.has(name)) continue;
        const near = names.size > MOST_CANDIDATES ? [] : [...names].filter(([key]) => key.startsWith(`${namespace}/`));
        const hint = didYouMean(name, new Map(near).values());
        const where = namespace ? ` in namespace "${namespace}"` : "";
        warnings.push({
          message: `${formatPath(path)}: ${kind} "${name}" not found${where} among the inputs or the state${hint ? `; ${hint}` : ""}`,
          path: typeof value === "string" ? path : [...path, nameField],
        });
      }
    }
    return warnings;
  }

  return ({ group, version, kind, builtin }) => {
    const references = builtin ? [] : declaredReferences(catalog.crd(group, kind), version);
    return references.length > 0 ? [(object, namespace) => dangling(object, namespace, references)] : [];
  };
}
