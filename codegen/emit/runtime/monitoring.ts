import { toYaml } from "../../manifests/write.ts";
import type { Component, Metric, Monitoring } from "../../spec/runtime/index.ts";
import type { GeneratedFile } from "../emitter.ts";

const DATASOURCE = { type: "prometheus", uid: "${datasource}" };
const PANEL = { w: 8, h: 7 };
const COLUMNS = 3;
const QUANTILES = [0.5, 0.95];

function queries({ name, type, labels }: Metric): { expr: string; legendFormat: string }[] {
  const filter = labels.includes("namespace") ? '{namespace=~"$namespace"}' : "";
  const legend = labels.map((label) => `{{${label}}}`).join(" ") || name;
  const sum = (of: string, ...more: string[]) => `sum by (${[...labels, ...more].join(", ")}) (${of})`;
  const rate = (series: string) => `rate(${series}${filter}[$__rate_interval])`;
  if (type !== "histogram") return [{ expr: sum(type === "gauge" ? name + filter : rate(name)), legendFormat: legend }];
  return QUANTILES.map((quantile) => ({
    expr: `histogram_quantile(${quantile}, ${sum(rate(`${name}_bucket`), "le")})`,
    legendFormat: `p${quantile * 100} ${legend}`,
  }));
}

/** The words that all these names start with. */
function sharedPrefix(names: string[]): string {
  let prefix = names[0]?.replace(/[^_]*$/, "") ?? "";
  while (!names.every((name) => name.startsWith(prefix))) prefix = prefix.replace(/[^_]*_$/, "");
  return prefix;
}

function panel(metric: Metric, prefix: string, gridPos: object) {
  const { name, type, help } = metric;
  const words = name
    .slice(prefix.length)
    .replace(/_(total|seconds)$/, "")
    .replaceAll("_", " ");
  return {
    type: "timeseries",
    title: type === "counter" ? `${words} a second` : words,
    description: help,
    datasource: DATASOURCE,
    gridPos,
    fieldConfig: { defaults: { unit: name.endsWith("_seconds") ? "s" : "short", min: 0 }, overrides: [] },
    targets: queries(metric).map((query, index) => ({ refId: String.fromCharCode(65 + index), ...query })),
  };
}

function dashboard({ name, title }: Monitoring, components: readonly Component[]) {
  const all = components.flatMap(({ metrics }) => Object.values(metrics));
  const prefix = sharedPrefix(all.map((metric) => metric.name));
  const panels: object[] = [];
  // Several components may export one metric.
  const drawn = new Set<string>();
  let y = 0;
  for (const component of components) {
    const own = Object.values(component.metrics).filter((metric) => !drawn.has(metric.name));
    for (const metric of own) drawn.add(metric.name);
    if (own.length === 0) continue;
    panels.push({ type: "row", title: component.name, gridPos: { x: 0, y: y++, w: PANEL.w * COLUMNS, h: 1 } });
    for (const [index, metric] of own.entries()) {
      panels.push(
        panel(metric, prefix, {
          x: (index % COLUMNS) * PANEL.w,
          y: y + Math.floor(index / COLUMNS) * PANEL.h,
          ...PANEL,
        }),
      );
    }
    y += Math.ceil(own.length / COLUMNS) * PANEL.h;
  }
  const namespace = {
    name: "namespace",
    type: "query",
    datasource: DATASOURCE,
    query: `label_values({__name__=~"${prefix}.+"}, namespace)`,
    refresh: 2,
    multi: true,
    includeAll: true,
    allValue: ".*",
    current: { text: "All", value: "$__all" },
  };
  return {
    uid: name,
    title,
    schemaVersion: 39,
    time: { from: "now-6h", to: "now" },
    templating: { list: [{ name: "datasource", type: "datasource", query: "prometheus" }, namespace] },
    panels: panels.map((each, index) => ({ id: index + 1, ...each })),
  };
}

export function monitoringFiles(monitoring: Monitoring, components: readonly Component[]): GeneratedFile[] {
  const { name, alerts } = monitoring;
  const rules = Object.entries(alerts).map(([alert, { expr, for: lasting, severity, summary, remedy }]) => ({
    alert,
    expr,
    for: lasting,
    labels: { severity },
    annotations: { summary, description: remedy },
  }));
  const spec = { groups: [{ name, rules }] };
  const object = { apiVersion: "monitoring.coreos.com/v1", kind: "PrometheusRule", metadata: { name }, spec };
  return [
    {
      path: "generated/monitoring/dashboard.json",
      content: `${JSON.stringify(dashboard(monitoring, components), null, 2)}\n`,
    },
    { path: "generated/monitoring/rules.yaml", content: toYaml(spec) },
    { path: "generated/monitoring/prometheusrule.yaml", content: toYaml(object) },
  ];
}
