import { metrics as descriptors } from "../../generated/components/incus-runner.ts";
import type { JobMessage } from "../github/messages.ts";
import type { Logger } from "../process/logger.ts";
import { addProcessMetrics, createMetrics } from "../process/metrics.ts";
import { healthRoutes, metricsRoutes, parseBindAddress, serve } from "../process/servers.ts";
import type { ScalerEvent, ScalerStatus, Worker } from "../scaler/types.ts";
import type { ProofOutcome } from "./proof/queue.ts";

const RESULTS = ["succeeded", "failed", "canceled"];

/** Counts what happens, and serves it when `listen` is set. */
export async function startTelemetry(listen: string, log: Logger) {
  const metrics = createMetrics("incus-runner", descriptors);
  let ready = false;
  const address = parseBindAddress(listen);
  if (address) {
    addProcessMetrics(metrics.registry);
    const routes = { ...healthRoutes({ ready: () => ready }), ...metricsRoutes(metrics.registry) };
    const { port } = await serve(routes, { ...address, log });
    log.info({ port }, "serving metrics and health");
  }
  return {
    status({ session, inventoryFresh, runners, target, statistics }: ScalerStatus, drifted: boolean): void {
      ready = session !== undefined && inventoryFresh && !drifted;
      for (const [state, count] of Object.entries(runners)) metrics.runners.set({ state }, count);
      metrics.target.set(target ?? 0);
      metrics.assignedJobs.set(statistics?.assignedJobs ?? 0);
      metrics.sessionOpen.set(Number(session !== undefined));
      metrics.inventoryFresh.set(Number(inventoryFresh));
      metrics.profileDrift.set(Number(drifted));
    },
    event(event: ScalerEvent<Worker>): void {
      if (event.type === "removed") metrics.removed.inc({ reason: event.reason });
      if (event.type === "failed") metrics.failures.inc({ operation: event.operation });
      if (event.type !== "created") return;
      metrics.created.inc();
      metrics.createDuration.observe(event.durationMs / 1000);
    },
    job({ type, result, queuedAt, startedAt }: JobMessage): void {
      if (type === "JobCompleted") metrics.jobsCompleted.inc({ result: RESULTS.includes(result) ? result : "other" });
      if (type === "JobStarted" && queuedAt && startedAt) metrics.queueDuration.observe((startedAt - queuedAt) / 1000);
    },
    proof(outcome: ProofOutcome): void {
      metrics.proofs.inc({ outcome });
    },
  };
}
