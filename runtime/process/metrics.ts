import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "@prometheus-io/client";
import manifest from "../../package.json" with { type: "json" };

export const VERSION: string = manifest.version;

export interface MetricDescriptor {
  name: string;
  help: string;
  type: "counter" | "gauge" | "histogram";
  labels: readonly string[];
  buckets?: readonly number[];
}

interface Kinds<Label extends string> {
  counter: Counter<Label>;
  gauge: Gauge<Label>;
  histogram: Histogram<Label>;
}

export type Metrics<D extends Record<string, MetricDescriptor>> = {
  [K in keyof D]: Kinds<D[K]["labels"][number]>[D[K]["type"]];
} & { registry: Registry };

function createMetric({ name, help, type, labels, buckets }: MetricDescriptor, registry: Registry) {
  const options = { name, help, labelNames: labels, registers: [registry] };
  if (type === "histogram") return new Histogram({ ...options, ...(buckets && { buckets: [...buckets] }) });
  return type === "counter" ? new Counter(options) : new Gauge(options);
}

/** One metric per descriptor, in a registry of their own. A `buildInfo` gauge is set here. */
export function createMetrics<const D extends Record<string, MetricDescriptor>>(
  component: string,
  descriptors: D,
): Metrics<D> {
  const registry = new Registry();
  const metrics = Object.fromEntries(Object.entries(descriptors).map(([key, d]) => [key, createMetric(d, registry)]));
  if (metrics.buildInfo instanceof Gauge) metrics.buildInfo.set({ component, version: VERSION }, 1);
  return { ...metrics, registry } as Metrics<D>;
}

/** Adds the usual `process_*` and `nodejs_*` series. Their observers last as long as the process. */
export function addProcessMetrics(registry: Registry): void {
  // The defaults wake an idle process over 100 times a second.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 1000, eventLoopUtilizationTimeout: 5000 });
}
