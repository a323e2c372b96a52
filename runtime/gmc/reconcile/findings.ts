import { EgressProxyConditions, EgressProxyEvents } from "../../../generated/conditions.ts";
import { Impairment } from "../../../generated/constants.ts";
import { conditionOf, type Finding, isTrue, type WithStatus } from "../../kube/status.ts";
import { vocabulary } from "../../kube/vocabulary.ts";
import type { EnterpriseEgress } from "../addresses/enterprise.ts";
import type { GitHubRanges } from "../addresses/github-ranges.ts";

export { vocabulary };

export interface Blocker<Reason extends string> {
  reason: Reason;
  message: string;
}

export const IN_SYNC = "every child matches the spec";

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? "" : "s"}`;

export function some(items: string[], limit = 10): string {
  return items.length > limit
    ? `${items.slice(0, limit).join(", ")} and ${items.length - limit} more`
    : items.join(", ");
}

/** Why a set or group is not serving jobs, if it is not. */
export function impairment(object: WithStatus): string | undefined {
  const ready = conditionOf(object, "Ready");
  const passing = !ready || ready.status === "True" || Impairment.passingReasons.some((each) => each === ready.reason);
  return passing ? Impairment.conditions.find((type) => isTrue(object, type)) : ready.reason;
}

/** The impaired ones, as `name (why)`. */
export const impairedAmong = (objects: WithStatus[]): string[] =>
  objects.flatMap((each) => (impairment(each) ? [`${each.metadata.name} (${impairment(each)})`] : [])).sort();

const { yes, no } = vocabulary(EgressProxyConditions, EgressProxyEvents);

/** `enterprise` is absent where no NetworkPolicy holds GitHub's addresses. */
export function staleness(ranges: GitHubRanges, enterprise: EnterpriseEgress | undefined): Finding {
  if (!enterprise) return no("EgressRulesStale", "RefreshPending", "no policy here holds GitHub's ranges");
  if (enterprise.problem) return yes("EgressRulesStale", "RefreshStalled", enterprise.problem);
  const { state, error } = ranges.freshness;
  if (state === "current") return no("EgressRulesStale", "RefreshCurrent", "GitHub's ranges are up to date");
  const why = error ? `: ${error}` : "";
  return state === "stalled"
    ? yes("EgressRulesStale", "RefreshStalled", `GitHub's ranges have missed two refreshes${why}`)
    : no("EgressRulesStale", "RefreshPending", `GitHub's ranges have never been fetched, so none is open${why}`);
}
