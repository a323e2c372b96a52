import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { ROOT, writeFiles } from "../../support/cli.ts";
import { compileProject, IMPORTS } from "../../support/project.ts";

const NASTY = JSON.stringify('a */ b "c" `d` ${e} {{ f }} | <g>\n} h {\r\u2028i');

const CONFIG = `${IMPORTS}
const size = s.object({ width: s.int32().required().doc(${NASTY}) }).named("Size");
const v1 = version("v1", {
  spec: s.object({
    mode: s.enum("a", ${NASTY}, "shapes.x").default(${NASTY}).doc(${NASTY}),
    modes: s.list(s.enum("a", "b")),
    "odd-key": s.intOrString(),
    "two\\nlines {": s.string().nullable(),
    ["__proto__"]: s.string().default("x"),
    "[k: string]": s.boolean(),
    description: s.string(),
    $ref: s.string(),
    size: size.required(),
    sizes: s.map(size),
    other: s.object({ depth: s.number() }).named("Size"),
    extra: s.any(),
    embedded: s.resource(),
    selector: s.core("LabelSelector"),
    ttl: s.duration().assumed("5m"),
  }).required().rule(cel\`self.size.width > 0\`, "the width | must be <positive>"),
});
export default defineProject({ definitions: true, kinds: [
  kind({ group: "a.io", kind: "Widget", plural: "widgets", doc: ${NASTY}, storage: "v1", conversion: { url: "https://a.io/" },
    versions: [v1, v1.derive("v2").rename("spec.ttl", "spec.lifetime")] }),
  kind({ group: "b.io", kind: "Widget", plural: "widgets", versions: [version("v1", {})] }),
] });`;

const USE = `import { App, Chart } from "cdk8s";
import * as constructs from "./generated/cdk8s/index.ts";
import { crds } from "./generated/definitions/index.ts";
import { convertWidget, type Size, v1AIo, v2 } from "./generated/index.ts";

const size: Size = { width: 1 };
const spec: v1AIo.WidgetSpec = { size, modes: ["a", "b"], "odd-key": 1, "two\\nlines {": null, $ref: "r", ttl: "1h", mode: "shapes.x" };
const converted: v2.Widget = convertWidget({ apiVersion: "a.io/v1", kind: "Widget", metadata: { name: "w" }, spec }, "a.io/v2");
const built = new constructs.v1AIo.Widget(new Chart(new App(), "c"), "w", { metadata: { name: "w" }, spec: { size } });
// @ts-expect-error: size is required
export const missing: v1AIo.WidgetSpec = {};
// @ts-expect-error: not one of the values
export const wrong: v1AIo.WidgetSpec = { size, modes: ["c"] };
// @ts-expect-error: no such field
export const unknown: v1AIo.WidgetSpec = { size, nope: true };
console.log(JSON.stringify([converted.spec.lifetime, v1AIo.WidgetDefaults, v2.Widget.plural, built.toJson(), await crds[0]?.load()]));
`;

describe("generated TypeScript", () => {
  it("type-checks and runs, whatever text the spec holds", async () => {
    const { dir, files, diagnostics } = await compileProject(CONFIG, ["types", "cdk8s", "definitions"]);
    expect(diagnostics).toEqual([]);
    writeFiles(dir, {
      ...Object.fromEntries(files.map(({ path, content }) => [path, content])),
      "use.mts": USE,
      "tsconfig.json": JSON.stringify({ extends: join(ROOT, "tsconfig.json"), include: ["use.mts"] }),
      "package.json": '{"type":"module"}',
    });
    symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
    const run = execa({ cwd: dir, preferLocal: true, reject: false });
    expect((await run`tsc`).stdout).toBe("");
    const [lifetime, defaults, plural, built, crd] = JSON.parse((await run`node use.mts`).stdout);
    expect([lifetime, plural]).toEqual(["1h", "widgets"]);
    expect(Object.entries(defaults.spec)).toEqual([
      ["mode", JSON.parse(NASTY)],
      ["__proto__", "x"],
      ["ttl", "5m"],
    ]);
    expect(built).toEqual({
      apiVersion: "a.io/v1",
      kind: "Widget",
      metadata: { name: "w" },
      spec: { size: { width: 1 } },
    });
    expect(crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.mode.default).toBe(JSON.parse(NASTY));
  });
});

describe("the API reference", () => {
  it("gives rules in words, and keeps the spec's text out of its markup", async () => {
    const page = (await compileProject(CONFIG, ["reference"])).text("generated/reference.md");
    expect(page).toContain("| `spec` | the width \\| must be \\<positive\\> | `self.size.width > 0` |");
    expect(page).toContain("| `spec.sizes` | map of [Size](#size) |");
    expect(page).toContain("When stored as v1, `spec.lifetime` becomes `spec.ttl`.");
    for (const row of page.split("\n").filter((line) => line.startsWith("|"))) {
      expect(row.match(/(?<!\\)\|/g), row).toHaveLength(4);
    }
  });
});
