import { join } from "node:path";
import { expect, test } from "vitest";
import { loadProject, testRules } from "../../../cli/admission/index.ts";
import { scratch } from "../../support/cli.ts";
import { widgetConfig } from "../../support/project.ts";
import { widget } from "./fixtures.ts";

async function rules() {
  const spec = `s.object({ size: s.int32().rule(cel\`self > 0\`, "must be positive"), disk: s.string().immutable(),
    owner: s.string().references({ kind: "Widget" }) })`;
  const dir = scratch({ "ag.config.ts": widgetConfig(spec, "status: s.object({ ready: s.int32().max(3) })") });
  return testRules({ project: await loadProject(join(dir, "ag.config.ts")) });
}

test("a project's rules are tested in a line each", async () => {
  const { allows, refuses, warns } = await rules();
  await allows("apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nspec: {size: 1}");
  await refuses(widget("w", { size: 0 }), "must be positive");
  await refuses(widget("w", { disk: "b" }), /^spec\.disk/, { old: widget("w", { disk: "a" }) });
  await refuses({ ...widget("w"), status: { ready: 4 } }, "status.ready", { old: widget("w"), status: true });
  await warns(widget("w", { owner: "x" }), 'Widget "x" not found');
  expect((await allows(widget("w", { owner: "x" }), { state: [widget("x")] })).warnings).toEqual([]);
});

test("a case that does not hold fails with the verdict", async () => {
  const { allows, refuses, warns } = await rules();
  await expect(allows(widget("w", { size: 0 }))).rejects.toThrow(
    /to be allowed, but it was refused\n {2}spec\.size: .*must be positive/,
  );
  await expect(refuses(widget("w"), "positive")).rejects.toThrow('to be refused with "positive", but it was allowed');
  await expect(refuses(widget("w", { sise: 1 }), "positive")).rejects.toThrow("unknown field");
  await expect(warns(widget("w"), "not found")).rejects.toThrow("but it was allowed");
  await expect(allows(widget("w"), { old: widget("other") })).rejects.toThrow("is no update of it");
});
