export {
  type Chart,
  type ChartContent,
  type ChartMap,
  type ChartObject,
  type ChartValue,
  chart,
  crd,
} from "./chart.ts";
export { type ChartInputs, chartInputs } from "./inputs.ts";
export { and, choose, each, equals, first, join, not, or, when } from "./operations.ts";
