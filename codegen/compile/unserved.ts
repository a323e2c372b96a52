import { type Kind, servedKinds } from "../checks/policy/kinds.ts";
import { listAt } from "../json/index.ts";
import type { Json } from "../json/value.ts";
import type { CustomResourceDefinition, ValidatingAdmissionPolicy } from "../kubernetes/definitions.ts";
import { suggest } from "../text/suggest.ts";
import type { Fault } from "./diagnostic.ts";

/**
 * What is probably meant by a resource that these kinds do not serve. Other people's CRDs, and built-in kinds that
 * are off by default, are not known here, so a name that resembles nothing passes.
 */
function correction(kinds: Kind[], groups: Json[], versions: Json[], plural: string): string | undefined {
  const inGroup = kinds.filter(({ group }) => groups.includes("*") || groups.includes(group));
  const named = inGroup.filter((kind) => kind.plural === plural);
  if (named.some(({ version }) => versions.includes("*") || versions.includes(version))) return undefined;
  if (named.length > 0) return `Match one of its versions: ${named.map(({ version }) => version).join(", ")}.`;
  const meant =
    inGroup.find(({ singular }) => singular === plural.toLowerCase())?.plural ??
    suggest(plural, new Set(inGroup.map((kind) => kind.plural)));
  if (meant) return `Did you mean "${meant}"?`;
  const elsewhere = kinds.find((kind) => kind.plural === plural);
  // The group of a CRD always has a dot.
  const isBuiltin = groups.every((group) => typeof group === "string" && !group.includes("."));
  return elsewhere && isBuiltin ? `It is in the group "${elsewhere.group}".` : undefined;
}

/** The server takes a policy whose rule matches nothing, and the policy then lets everything through. */
export function* unservedResources(
  policy: ValidatingAdmissionPolicy,
  crds: readonly CustomResourceDefinition[],
): Generator<Fault> {
  const kinds = servedKinds(crds);
  const at = ["spec", "matchConstraints", "resourceRules"];
  for (const [i, rule] of listAt(policy as object as Json, ...at).entries()) {
    const [groups, versions] = [listAt(rule, "apiGroups"), listAt(rule, "apiVersions")];
    if (groups.length === 0 || versions.length === 0) continue;
    for (const [j, resource] of listAt(rule, "resources").entries()) {
      const plural = typeof resource === "string" ? resource.replace(/\/.*/s, "") : "*";
      const fix = plural === "*" ? undefined : correction(kinds, groups, versions, plural);
      if (!fix) continue;
      const message = `no known kind is served as "${plural}" in this group and version, so the policy would miss it`;
      yield { code: "policy-match", severity: "warning", path: [...at, i, "resources", j], message, fix };
    }
  }
}
