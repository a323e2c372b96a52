import { getKey, objectAt } from "../../json/access.ts";
import type { JsonObject } from "../../json/value.ts";
import type { LabelSelector } from "../../kubernetes/definitions.ts";

export const selectsAll = (selector: LabelSelector | undefined): boolean =>
  !selector || (Object.keys(selector.matchLabels ?? {}).length === 0 && !selector.matchExpressions?.length);

/** Whether the object's labels fit. An empty selector selects everything. */
export function selects({ matchLabels, matchExpressions }: LabelSelector, object: JsonObject): boolean {
  const labels = objectAt(object, "metadata", "labels") ?? {};
  if (!Object.entries(matchLabels ?? {}).every(([key, value]) => getKey(labels, key) === value)) return false;
  return (matchExpressions ?? []).every(({ key, operator, values }) => {
    const value = getKey(labels, key);
    if (operator === "Exists" || operator === "DoesNotExist") return (value !== undefined) === (operator === "Exists");
    return (typeof value === "string" && (values ?? []).includes(value)) === (operator === "In");
  });
}
