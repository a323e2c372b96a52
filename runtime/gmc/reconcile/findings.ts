import { EgressProxyConditions, EgressProxyEvents } from "../../../generated/conditions.ts";
import { Impairment } from "../../../generated/constants.ts";
import type { Notice } from "../../kube/events.ts";
import { conditionOf, type Finding, isTrue, type WithStatus } from "../../kube/status.ts";
import type { EnterpriseEgress } from "../addresses/enterprise.ts";
import type { GitHubRanges } from "../addresses/github-ranges.ts";

type Reasons = { True: readonly string[]; False: readonly string[] };
type Events = Record<Notice["type"], readonly string[]>;

/** Makes one kind's findings and Events. Only what the spec lists for that kind compiles. */
export function vocabulary<Conditions extends Record<string, Reasons>, E extends Events>(_: Conditions, events: E) {
  const eventOf = (reason: string) => (["Normal", "Warning"] as const).find((type) => events[type].includes(reason));
  const finding =
    <Status extends keyof Reasons>(status: Status) =>
    <Type extends keyof Conditions & string>(
      type: Type,
      reason: Conditions[Type][Status][number],
      message: string,
    ): Finding => ({
      type,
      status: status === "True",
      reason,
      message,
      event: eventOf(reason),
    });
  return {
    yes: finding("True"),
    no: finding("False"),
    notice: (reason: E[keyof Events][number], message: string): Notice => ({
      type: eventOf(reason) ?? "Normal",
      reason,
      message,
    }),
  };
}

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
