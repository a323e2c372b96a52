import { lowerChart } from "../../codegen/chart/lower.ts";
import type { Model } from "../../codegen/compile/model.ts";
import type { ChartContent } from "../../codegen/spec/chart/chart.ts";
import { Conditional } from "../../codegen/spec/chart/operations.ts";
import type { ProjectOutline } from "./project.ts";

const flatten = (content: ChartContent): unknown[] =>
  Array.isArray(content)
    ? content.flatMap(flatten)
    : content instanceof Conditional
      ? flatten(content.content)
      : [content];

/** The first chart that holds policies is the one that values are given for. */
export function outlineOf(model: Model): ProjectOutline {
  const charts = (model.project.options.charts ?? []).map((chart) => {
    const contents = new Set(Object.values(chart.options.templates).flatMap(flatten));
    return { chart, others: model.policies.filter(({ source }) => !contents.has(source)) };
  });
  const { chart, others = model.policies } = charts.find((each) => each.others.length < model.policies.length) ?? {};
  const lowered = chart && lowerChart(chart, model);
  return {
    kinds: model.kinds.map(({ crd: { spec }, routes }) => ({
      group: spec.group,
      kind: spec.names.kind,
      plural: spec.names.plural,
      routes,
    })),
    policies: others.flatMap(({ policy, bindings }) => [policy, ...bindings]),
    chart: lowered && { inputs: lowered.inputs, program: { objects: lowered.policies, shared: {} } },
  };
}
