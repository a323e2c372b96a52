import { getKey, getPath, listAt, objectAt, stringAt } from "../../json/access.ts";
import type { Json, JsonObject } from "../../json/value.ts";

/** The fields of a core Event that `events.k8s.io` calls otherwise. */
const EVENT_FIELDS = {
  involvedObject: "regarding",
  message: "note",
  reportingComponent: "reportingController",
  source: "deprecatedSource",
  count: "deprecatedCount",
  firstTimestamp: "deprecatedFirstTimestamp",
  lastTimestamp: "deprecatedLastTimestamp",
};

function event(object: JsonObject, apiVersion: string): JsonObject {
  const names: Record<string, string> =
    apiVersion === "v1" ? Object.fromEntries(Object.entries(EVENT_FIELDS).map(([a, b]) => [b, a])) : EVENT_FIELDS;
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [getKey(names, key) ?? key, value]));
}

/** Version 1 of an autoscaler keeps in annotations what it has no field for. */
export const CARRIED = "autoscaling.alpha.kubernetes.io/";

const cpuOf = (metrics: readonly Json[], part: "target" | "current") =>
  metrics
    .filter((metric) => stringAt(metric, "type") === "Resource" && stringAt(metric, "resource", "name") === "cpu")
    .map((metric) => getPath(metric, ["resource", part, "averageUtilization"]))
    .find((percent) => percent !== undefined);

function cpuMetric(part: "target" | "current", averageUtilization: Json | undefined): Json[] | undefined {
  const value = { ...(part === "target" && { type: "Utilization" }), averageUtilization };
  return averageUtilization === undefined
    ? undefined
    : [{ type: "Resource", resource: { name: "cpu", [part]: value } }];
}

function autoscaler(object: JsonObject, apiVersion: string): JsonObject | undefined {
  const [spec, status] = [{ ...objectAt(object, "spec") }, { ...objectAt(object, "status") }];
  if (apiVersion === "autoscaling/v1") {
    spec.targetCPUUtilizationPercentage = cpuOf(listAt(spec, "metrics"), "target");
    status.currentCPUUtilizationPercentage = cpuOf(listAt(status, "currentMetrics"), "current");
  } else {
    if (Object.keys(objectAt(object, "metadata", "annotations") ?? {}).some((key) => key.startsWith(CARRIED))) return;
    spec.metrics = cpuMetric("target", spec.targetCPUUtilizationPercentage);
    status.currentMetrics = cpuMetric("current", status.currentCPUUtilizationPercentage);
  }
  return { ...object, spec, status };
}

/** For the kinds that have two versions. The result is still to be decoded, which drops the other version's fields. */
export const CONVERSIONS: Readonly<Record<string, (object: JsonObject, apiVersion: string) => JsonObject | undefined>> =
  {
    Event: event,
    HorizontalPodAutoscaler: autoscaler,
  };
