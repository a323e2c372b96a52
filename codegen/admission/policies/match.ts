import type { JsonObject } from "../../json/value.ts";
import type { MatchResources, ResourceRule } from "../../kubernetes/definitions.ts";
import type { Kind } from "../kind.ts";
import { namespaceNamed } from "../namespaces.ts";
import type { State } from "../state.ts";
import type { AdmissionRequest } from "../types.ts";
import { selects, selectsAll } from "./selector.ts";

/** A request as it reaches the policies. */
export interface Attributes {
  kind: Kind;
  request: AdmissionRequest;
  subResource: string;
  /** For a Namespace, its own name. */
  namespace: string;
  name: string;
  object: JsonObject | undefined;
  old: JsonObject | undefined;
}

export interface GroupVersion {
  group: string;
  version: string;
}

const allows = (list: readonly string[] | undefined, value: string): boolean =>
  list != null && (list.includes(value) || list.includes("*"));

function ruleMatches(rule: ResourceRule, attributes: Attributes, { group, version }: GroupVersion): boolean {
  const { resource, namespaced } = attributes.kind.resource;
  return (
    allows(rule.apiGroups, group) &&
    allows(rule.apiVersions, version) &&
    allows(rule.operations, attributes.request.operation) &&
    rule.scope !== (namespaced ? "Cluster" : "Namespaced") &&
    (rule.resources ?? []).some((pattern) => {
      const [name, subResource = ""] = pattern.split("/");
      return (name === "*" || name === resource) && (subResource === "*" || subResource === attributes.subResource);
    }) &&
    (!rule.resourceNames?.length || rule.resourceNames.includes(attributes.name))
  );
}

/** False when no request for this kind could match. */
export function concerns({ resourceRules }: MatchResources, { resource, equivalents }: Kind): boolean {
  const covers = (rule: ResourceRule) =>
    [resource, ...equivalents].some(({ group }) => allows(rule.apiGroups, group)) &&
    allows(
      rule.resources?.map((pattern) => pattern.replace(/\/.*/, "")),
      resource.resource,
    );
  return !resourceRules?.length || resourceRules.some(covers);
}

/** The version in which the rules match: the request's own if possible, or else an equivalent one. */
function matchedVersion(rules: ResourceRule[], exact: boolean, attributes: Attributes): GroupVersion | undefined {
  const { resource, equivalents } = attributes.kind;
  if (rules.some((rule) => ruleMatches(rule, attributes, resource))) return resource;
  for (const rule of exact ? [] : rules) {
    const equivalent = equivalents.find((each) => ruleMatches(rule, attributes, each));
    if (equivalent) return equivalent;
  }
  return undefined;
}

function selectorsMatch(state: State, { namespaceSelector, objectSelector }: MatchResources, attributes: Attributes) {
  const { object, old, namespace, kind, subResource } = attributes;
  if (namespaceSelector && namespace) {
    const own = kind.resource.namespaced || subResource ? undefined : (object ?? old);
    if (!selects(namespaceSelector, own ?? namespaceNamed(state, namespace))) return false;
  }
  if (!objectSelector || selectsAll(objectSelector)) return true;
  return [object, old].some((each) => each && selects(objectSelector, each));
}

/** The version in which a policy or binding is to see the request; undefined when it does not match. */
export function matchRequest(state: State, match: MatchResources, attributes: Attributes): GroupVersion | undefined {
  const exact = match.matchPolicy === "Exact";
  const version = match.resourceRules?.length
    ? matchedVersion(match.resourceRules, exact, attributes)
    : attributes.kind.resource;
  if (!version || (match.excludeResourceRules && matchedVersion(match.excludeResourceRules, exact, attributes))) return;
  return selectorsMatch(state, match, attributes) ? version : undefined;
}
