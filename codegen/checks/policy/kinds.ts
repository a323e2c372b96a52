import { apiVersionOf } from "../../kubernetes/api-version.ts";
import { builtinDefinition, builtinResources } from "../../kubernetes/builtin.ts";
import type { CustomResourceDefinition, ResourceRule } from "../../kubernetes/definitions.ts";
import type { Schema } from "../../schema/types.ts";
import { decodeCrd } from "../crd/crd.ts";
import { EMBEDDED, PRESERVE } from "../crd/site.ts";
import { schemaRewriter } from "../rewrite.ts";

/** One served version of a kind. */
export interface Kind {
  group: string;
  version: string;
  kind: string;
  plural: string;
  singular: string;
  /** As the server's OpenAPI document has it. */
  schema(): Schema;
}

function withObjectMeta(schema: Schema): Schema {
  const metadata = builtinDefinition("io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta");
  const text: Schema = { type: "string" };
  return { ...schema, properties: { ...schema.properties, apiVersion: text, kind: text, metadata } };
}

const withEmbeddedMeta = schemaRewriter((node) => (node[EMBEDDED] ? withObjectMeta(node) : node));

/** Makes `dyn` of what an object can hold but the server's types leave out: quantities and free-form values. */
export const withHiddenFields = schemaRewriter((node) =>
  node[PRESERVE] || node.additionalProperties === true || !node.type ? { "x-kubernetes-int-or-string": true } : node,
);

let builtinKinds: Kind[] | undefined;
const customKinds = new WeakMap<CustomResourceDefinition, Kind[]>();

function kindsOf(given: CustomResourceDefinition): Kind[] {
  const crd = decodeCrd(given);
  if (Array.isArray(crd)) return [];
  const { group, names, versions } = crd.spec;
  const { kind, plural, singular = kind.toLowerCase() } = names;
  return versions
    .filter(({ served }) => served)
    .map(({ name, schema }) => {
      let published: Schema | undefined;
      const publish = () => (published ??= withObjectMeta(withEmbeddedMeta(schema?.openAPIV3Schema ?? {})));
      return { group, version: name, kind, plural, singular, schema: publish };
    });
}

export function servedKinds(crds: readonly CustomResourceDefinition[]): Kind[] {
  builtinKinds ??= builtinResources.map((resource) => ({
    ...resource,
    singular: resource.kind.toLowerCase(),
    schema: () => builtinDefinition(resource.definition),
  }));
  for (const crd of crds) if (!customKinds.has(crd)) customKinds.set(crd, kindsOf(crd));
  return builtinKinds.concat(crds.flatMap((crd) => customKinds.get(crd) ?? []));
}

export const findKind = (kinds: readonly Kind[], wanted: { apiVersion: string; kind: string }): Kind | undefined =>
  kinds.find((each) => each.kind === wanted.kind && apiVersionOf(each) === wanted.apiVersion);

const MOST_KINDS_PER_RULE = 10;

const byName = (a: Kind, b: Kind): number => {
  const field = a.group !== b.group ? "group" : a.version !== b.version ? "version" : "kind";
  return a[field] < b[field] ? -1 : 1;
};

/**
 * The kinds that the server's type check uses. It skips wildcards and subresources, takes the empty group for any
 * group, and stops altogether at the tenth kind of one rule.
 */
export function typeCheckedKinds(kinds: readonly Kind[], rules: readonly Partial<ResourceRule>[]): Kind[] {
  const found = new Set<Kind>();
  for (const { apiGroups = [], apiVersions = [], resources = [] } of rules) {
    if ([...apiGroups, ...apiVersions].some((name) => name.includes("*"))) continue;
    const named = new Set(resources.map((resource) => resource.toLowerCase()));
    const candidates = kinds
      .filter(
        ({ version, plural, singular }) => apiVersions.includes(version) && (named.has(plural) || named.has(singular)),
      )
      .sort((a, b) => ((a.version !== b.version ? a.version < b.version : a.plural < b.plural) ? -1 : 1));
    const matched = [...new Set(apiGroups)]
      .sort()
      .flatMap((group) => candidates.filter((each) => !group || each.group === group));
    for (const kind of matched.slice(0, MOST_KINDS_PER_RULE)) found.add(kind);
    if (matched.length >= MOST_KINDS_PER_RULE) break;
  }
  return [...found].sort(byName);
}

/** Every kind that `object` can be; undefined when the rules reach one that is not known. */
export function possibleKinds(kinds: readonly Kind[], rules: readonly Partial<ResourceRule>[]): Kind[] | undefined {
  const found = new Set<Kind>();
  for (const { apiGroups = [], apiVersions = [], resources = [] } of rules) {
    for (const resource of resources) {
      const plural = resource.replace(/\/status$/, "");
      const inVersions = (kind: Kind) => apiVersions.includes("*") || apiVersions.includes(kind.version);
      const matched = kinds.filter(
        (kind) => kind.plural === plural && apiGroups.includes(kind.group) && inVersions(kind),
      );
      if (matched.length === 0) return undefined;
      for (const kind of matched) found.add(kind);
    }
  }
  return [...found];
}
