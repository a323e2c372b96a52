import { expect, test, vi } from "vitest";
import { metrics as descriptors } from "../../../generated/components/agc.ts";
import { fleetOf } from "../../../runtime/agc/fleet.ts";
import { WorkerStore } from "../../../runtime/agc/workers.ts";
import { ApiError } from "../../../runtime/kube/errors.ts";
import { createMetrics } from "../../../runtime/process/metrics.ts";
import { CreateRefused } from "../../../runtime/scaler/types.ts";

const pauses = vi.hoisted(() => [] as number[]);
vi.mock("node:timers/promises", () => ({ setTimeout: async (ms: number) => void pauses.push(ms) }));

/** A group whose first pods a quota refuses, as when another fleet took the place that it had reserved. */
function refusing(refusals: number) {
  const object = {
    kind: "RunnerGroup",
    metadata: { name: "linux", namespace: "team", uid: "1" },
    spec: { runnerLabels: ["linux"], maxQuotaRetries: 2, quotaRetryDelay: "7s", podTemplate: {} },
  };
  const fleet = fleetOf(object, 1);
  const secrets = new Set();
  const client = {
    async create({ kind }, body) {
      if (kind === "Secret") secrets.add(body.metadata.name);
      else if (refusals-- > 0) throw new ApiError({ code: 403, message: "exceeded quota: compute, requested: pods=1" });
      return body;
    },
    delete: async (_, { name }) => secrets.delete(name),
  };
  const config = { namespace: "team", workerImage: "runner", securityProfile: "baseline" };
  const metrics = createMetrics("agc", descriptors);
  const warn = vi.fn();
  const blueprint = { config, fleet, template: object, route: { id: "direct" } };
  const host = { agc: { client, config, metrics, trace() {} }, fleet, blueprint, warn, changed() {} };
  const workers = { current: true, get() {}, record() {} };
  const caches = { workers, workersByOwner: () => [], quotas: { size: 0, list: () => [] } };
  const { signal } = new AbortController();
  const order = { name: "worker", secret: { name: "job", data: {} }, command: [] };
  pauses.length = 0;
  const launched = new WorkerStore(host, { caches, signal }).reserve().launch(order, signal);
  const counted = async (key) => (await metrics[key].get()).values[0]?.value ?? 0;
  const counts = () => Promise.all([counted("quotaRetries"), counted("quotaRetriesExhausted")]);
  return { launched, secrets, warn, counts };
}

test("a pod that a quota refuses is tried again after each quotaRetryDelay", async () => {
  const { launched, secrets, warn, counts } = refusing(2);
  expect((await launched).name).toBe("worker");
  expect([pauses, [...secrets], await counts(), warn.mock.calls]).toEqual([[7000, 7000], ["job"], [2, 0], []]);
});

test("past maxQuotaRetries it is given up with an Event, and its Secret goes", async () => {
  const { launched, secrets, warn, counts } = refusing(3);
  await expect(launched).rejects.toBeInstanceOf(CreateRefused);
  expect(warn).toHaveBeenCalledExactlyOnceWith("QuotaRetriesExhausted", expect.stringContaining("refused 3 times"));
  expect([await counts(), [...secrets]]).toEqual([[2, 1], []]);
});
