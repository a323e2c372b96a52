import type { LabelSelector, MatchResources, ResourceRule } from "../kubernetes/definitions.ts";

const covers = (many: readonly string[], few: readonly string[]): boolean =>
  many.includes("*") || few.every((name) => many.includes(name));

function resourceCovers(pattern: string, resource: string): boolean {
  const [[name, sub = ""], [wanted, wantedSub = ""]] = [pattern.split("/"), resource.split("/")];
  return (name === "*" || name === wanted) && (sub === "*" || sub === wantedSub);
}

/** The rule as rules that each name one group, version, resource and operation. */
export function singleRules(rule: ResourceRule): ResourceRule[] {
  const operations = rule.operations.includes("*")
    ? (["CREATE", "UPDATE", "DELETE", "CONNECT"] as const)
    : rule.operations;
  return rule.apiGroups.flatMap((group) =>
    rule.apiVersions.flatMap((version) =>
      rule.resources.flatMap((resource) =>
        operations.map((operation) => ({
          ...rule,
          apiGroups: [group],
          apiVersions: [version],
          resources: [resource],
          operations: [operation],
        })),
      ),
    ),
  );
}

function ruleCovers(wide: ResourceRule, single: ResourceRule): boolean {
  const { resourceNames: names = [], scope = "*" } = wide;
  return (
    covers(wide.apiGroups, single.apiGroups) &&
    covers(wide.apiVersions, single.apiVersions) &&
    covers(wide.operations, single.operations) &&
    wide.resources.some((pattern) => resourceCovers(pattern, single.resources[0] ?? "")) &&
    (scope === "*" || scope === single.scope) &&
    (names.length === 0 ||
      (single.resourceNames?.length ? single.resourceNames.every((name) => names.includes(name)) : false))
  );
}

const uncovered = (wide: readonly ResourceRule[], narrow: readonly ResourceRule[]): ResourceRule[] =>
  narrow.flatMap(singleRules).filter((single) => !wide.some((rule) => ruleCovers(rule, single)));

function requirements({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): string[] {
  return [
    ...Object.entries(matchLabels).map(([key, value]) => `${key} In ${value}`),
    ...matchExpressions.map(({ key, operator, values = [] }) => `${key} ${operator} ${values.toSorted().join()}`),
  ];
}

const words = (rules: ResourceRule[]): string =>
  [
    ...new Set(
      rules.map(
        ({ operations, resources, apiGroups, apiVersions }) =>
          `${operations.join().toLowerCase()} of ${[resources, apiVersions, apiGroups].flat().filter(Boolean).join(".")}`,
      ),
    ),
  ].join(", ");

const EVERYTHING: ResourceRule[] = [{ apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: ["*"] }];

/** In words, what `after` may match that `before` did not. Without resource rules, a binding matches everything. */
export function widenings(before: MatchResources = {}, after: MatchResources = {}): string[] {
  const rulesOf = ({ resourceRules }: MatchResources) => (resourceRules?.length ? resourceRules : EVERYTHING);
  const added = uncovered(rulesOf(before), rulesOf(after));
  const unexcluded = uncovered(after.excludeResourceRules ?? [], before.excludeResourceRules ?? []);
  const isWider = (selector: "namespaceSelector" | "objectSelector"): boolean =>
    requirements(before[selector]).some((requirement) => !requirements(after[selector]).includes(requirement));
  return [
    added.length > 0 && words(added),
    unexcluded.length > 0 && `the formerly excluded ${words(unexcluded)}`,
    isWider("namespaceSelector") && "namespaces with other labels",
    isWider("objectSelector") && "objects with other labels",
    before.matchPolicy === "Exact" && after.matchPolicy !== "Exact" && "other versions of its resources",
  ].filter((phrase) => phrase !== false);
}
