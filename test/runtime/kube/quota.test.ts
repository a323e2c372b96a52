import { expect, test } from "vitest";
import { footprintOf, headroom, parseQuantity, quotasFor } from "../../../runtime/kube/quota.ts";

test.each([
  ["500m", 0.5],
  ["2Gi", 2 ** 31],
  ["1e3", 1000],
  ["1E", 1e18],
  ["1.5k", 1500],
  [3, 3],
  ["1gb", Number.NaN],
  ["", Number.NaN],
])("the quantity %j is %d", (text, value) => expect(parseQuantity(text)).toBe(value));

const cpu = (amount: string, restartPolicy?: string) => ({ resources: { requests: { cpu: amount } }, restartPolicy });

test("a footprint counts sidecars, the largest init step and the overhead", () => {
  const initContainers = [cpu("1", "Always"), cpu("4")];
  expect(footprintOf({ containers: [cpu("2")], initContainers, overhead: { cpu: "500m" } }).get("cpu")).toBe(5.5);
  expect(footprintOf({ containers: [cpu("2"), cpu("3")], initContainers }).get("requests.cpu")).toBe(6);
  expect(footprintOf({ containers: [{ resources: { limits: { memory: "1Ki" } } }] }).get("requests.memory")).toBe(1024);
});

test("headroom is set by the tightest resource of any quota", () => {
  const footprint = footprintOf({ containers: [cpu("100m")] });
  const quota = (name: string, hard, used = {}) => ({ metadata: { name }, spec: { hard }, status: { used } });
  const quotas = [quota("pods", { pods: "10" }), quota("compute", { "requests.cpu": "1" }, { "requests.cpu": "700m" })];
  expect(headroom(quotas, footprint)).toEqual({ pods: 3, quota: "compute", resource: "requests.cpu" });
  expect(headroom([quota("other", { secrets: "1" })], footprint)).toBeUndefined();
});

test("a scoped quota counts only the pods in its scope", () => {
  const classes = (operator: string) => ({
    scopeSelector: { matchExpressions: [{ scopeName: "PriorityClass", operator, values: ["high"] }] },
  });
  const specs = { all: {}, bestEffort: { scopes: ["BestEffort"] }, high: classes("In"), others: classes("NotIn") };
  const quotas = Object.entries(specs).map(([name, spec]) => ({ metadata: { name }, spec }));
  const names = (pod) => quotasFor(quotas, pod).map((quota) => quota.metadata.name);
  expect(names({ containers: [cpu("1")], priorityClassName: "high" })).toEqual(["all", "high"]);
  expect(names({ containers: [{}] })).toEqual(["all", "bestEffort", "others"]);
});
