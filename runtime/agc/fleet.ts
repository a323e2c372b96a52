import type { RunnerGroupSpec } from "../../generated/api/shapes.ts";
import { RunnerGroup } from "../../generated/api/v1alpha1.ts";
import type { RunnerSetSpec } from "../../generated/api/v2alpha1.ts";
import { RunnerSet } from "../../generated/api/v2beta1.ts";
import { RunnerDefaults } from "../../generated/constants.ts";
import { convertRunnerSet } from "../../generated/conversions.ts";
import { controllerReference } from "../kube/objects.ts";
import { parseDuration } from "../process/duration.ts";
import type { Fleet } from "./types.ts";

export type FleetObject = RunnerSet | RunnerGroup;

type Spec = Partial<RunnerSetSpec | (RunnerGroupSpec & Pick<RunnerSetSpec, "minRunners" | "runnerGroup">)>;

export function fleetOf(object: FleetObject, defaultGroup: string | number): Fleet {
  const set = object.kind === "RunnerSet" ? convertRunnerSet(object, "actions-gateway.com/v2alpha1") : undefined;
  const spec: Spec = set?.spec ?? object.spec ?? {};
  const protocol = set ? (set.spec?.acquisitionProtocol ?? "ScaleSet") : "Classic";
  const tiers = spec.priorityTiers ?? [];
  const { scaleUp } = spec;
  const duration = (
    key: keyof typeof RunnerDefaults & keyof Spec & `${string}${"Delay" | "TTL" | "Deadline" | "time"}`,
  ) => parseDuration(spec[key] ?? RunnerDefaults[key]);
  // Tiers may be out of order, and no worker is made that none of them takes.
  const lastTier = tiers.length > 0 ? Math.max(...tiers.map(({ threshold }) => threshold)) : undefined;
  const minRunners = spec.minRunners ?? RunnerDefaults.minRunners;
  return {
    kind: object.kind,
    name: object.metadata.name,
    object,
    owner: controllerReference(set ? RunnerSet : RunnerGroup, object),
    protocol,
    runnerLabels: spec.runnerLabels ?? [],
    runnerGroup: spec.runnerGroup ?? defaultGroup,
    maxListeners: spec.maxListeners ?? 1,
    minRunners,
    ceiling:
      spec.maxWorkers ??
      lastTier ??
      (protocol === "Classic" ? Infinity : Math.max(RunnerDefaults.capacity, minRunners)),
    tiers,
    rate: scaleUp && { perSecond: scaleUp.maxPerSecond, burst: scaleUp.burst ?? scaleUp.maxPerSecond },
    maxEvictionRetries: spec.maxEvictionRetries ?? RunnerDefaults.maxEvictionRetries,
    evictionRetryDelayMs: duration("evictionRetryDelay"),
    maxQuotaRetries: spec.maxQuotaRetries ?? RunnerDefaults.maxQuotaRetries,
    quotaRetryDelayMs: duration("quotaRetryDelay"),
    completedPodTtlMs: duration("completedPodTTL"),
    pendingPodDeadlineMs: duration("pendingPodDeadline"),
    maxWorkerLifetimeMs: duration("maxWorkerLifetime"),
  };
}

/** The PriorityClass of a worker that joins this many others. */
export const tierAt = ({ tiers }: Pick<Fleet, "tiers">, occupied: number): string | undefined =>
  (tiers.find(({ threshold }) => threshold > occupied) ?? tiers.at(-1))?.priorityClassName;

/** The labels of the metrics that every fleet has. */
export const seriesOf = ({ object, name }: Pick<Fleet, "object" | "name">) => ({
  namespace: object.metadata.namespace ?? "",
  runner_group: name,
});
