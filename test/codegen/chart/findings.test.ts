import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import emitCharts from "../../../codegen/chart/index.ts";
import { buildModel } from "../../../codegen/compile/model.ts";
import {
  cel,
  chart,
  chartInputs,
  check,
  crd,
  defineProject,
  each,
  first,
  kind,
  on,
  policy,
  s,
  version,
} from "../../../codegen/spec/index.ts";

const declare = () => chartInputs(s.object({ names: s.list(s.string()) }));
const inputs = declare();
const thing = (body) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, body });
const chartOf = (content) =>
  chart({ name: "demo", version: "1.0.0", description: "A chart", inputs, templates: { content } });

async function findings(...charts) {
  const emitted = await emitCharts(buildModel(defineProject({ charts })));
  return emitted.findings.map(({ code, message }) => `${code}: ${message}`);
}

const noise = (bytes: number) => createHash("shake256", { outputLength: bytes }).digest("base64");

test("a release over Helm's limit is an error, however small its source", async () => {
  const part = { text: noise(150_000) };
  expect(await findings(chartOf(thing([part, part, part])))).toEqual([]);
  expect(await findings(chartOf(thing([part, part, part, part, part])))).toEqual([
    expect.stringMatching(/^release-size: Helm would store a release of about 1\.\d\d MiB/),
  ]);
});

test("a large chart that compresses well is fine", async () => {
  expect(await findings(chartOf(thing("the same again ".repeat(500_000))))).toEqual([]);
});

const widget = kind({ group: "example.com", kind: "Widget", plural: "widgets", versions: [version("v1", {})] });

test.each([
  ["a value of another chart", thing(declare().values.names)],
  ["not in the project", crd(widget)],
  ["nothing checks it", policy({ name: "a", match: [on(widget)], checks: [check(cel`true`)] })],
  ["no object", widget],
  ["outside a list", thing(each(inputs.values.names))],
  ["cannot be rendered", thing(new Date(0))],
  ["holds chart values", thing(first(inputs.values.names, [inputs.release.name]))],
])("a chart's mistake is a finding: %s", async (message, content) => {
  expect(await findings(chartOf(content))).toEqual([expect.stringContaining(message)]);
});

test("two charts cannot share a name", async () => {
  expect(await findings(chartOf(thing(1)), chartOf(thing(2)))).toEqual([expect.stringMatching(/^duplicate-name/)]);
});

test.each([
  ["a.b has no default", s.boolean()],
  ["a.b must have at least 1 characters", s.string().minLength(1)],
  ["a.b cannot use x-kubernetes-validations", s.duration().default("1s")],
])("a value that Helm could not check or default is refused: %s", (message, b) => {
  expect(() => chartInputs(s.object({ a: s.object({ b }) }))).toThrow(message);
});
