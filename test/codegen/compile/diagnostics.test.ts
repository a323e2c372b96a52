import { describe, expect, it } from "vitest";
import { compileProject, IMPORTS, widgetConfig } from "../../support/project.ts";

async function only(config: Parameters<typeof compileProject>[0]) {
  const { diagnostics } = await compileProject(config);
  expect(diagnostics).toHaveLength(1);
  return diagnostics[0];
}

describe("a diagnostic", () => {
  const misspelt = `s.object({ replicas: s.int32(), limit: s.int32() }).rule(cel\`
    self.limit > \${10}  // é
      && self.replcas <= self.limit\`, "too many")`;

  it("points at a misspelt field inside a rule that spans lines", async () => {
    const found = await only(widgetConfig(misspelt));
    expect(found).toMatchObject({ severity: "error", line: 4, marked: "replcas", subject: "Widget v1, spec" });
    expect(found.fix).toContain("replicas");
  });

  it("points at the same place in a file with a byte order mark and CRLF", async () => {
    const found = await only(`\uFEFF${widgetConfig(misspelt).replaceAll("\n", "\r\n")}`);
    expect(found).toMatchObject({ line: 4, marked: "replcas" });
  });

  it("follows a named part of a rule into the file that wrote it", async () => {
    const found = await only({
      "ag.config.ts": `import { big } from "./my parts/é.ts";\n${widgetConfig("s.object({ size: s.int32() }).rule(cel`true && ${big}`)")}`,
      "my parts/é.ts": `${IMPORTS}export const big = cel\`self.sise > 1\`;`,
    });
    expect(found.file).toMatch(/my parts\/é\.ts$/);
    expect(found.marked).toBe("sise");
  });

  it("points at the call of a helper whose rule is at fault", async () => {
    expect(await only(widgetConfig('s.object({ wait: s.duration({ min: "1 day" }) })'))).toMatchObject({
      marked: "duration",
    });
  });

  it("points at the method that set a bad keyword", async () => {
    expect(await only(widgetConfig("s.object({ n: s.int32().max(3).default(4) })"))).toMatchObject({
      marked: "default",
    });
    expect(await only(widgetConfig('s.object({ n: s.string().pattern("(?=a)") })'))).toMatchObject({
      marked: '"(?=a)"',
    });
  });

  it("names the unbounded field that makes a rule too costly", async () => {
    const { diagnostics } = await compileProject(
      widgetConfig(
        "s.object({\nnames: s.list(s.string().maxLength(99)),\n}).rule(cel`self.names.all(a, self.names.exists_one(b, a == b))`)",
      ),
    );
    expect(diagnostics[0].related).toContainEqual(expect.objectContaining({ line: 3, marked: "list" }));
    expect(diagnostics[0].fix).toContain("maxItems");
  });

  it("refuses a function that the oldest supported Kubernetes lacks", async () => {
    const spec = "s.object({ v: s.string().maxLength(20).rule(cel`isSemver(self)`) })";
    expect(await only(widgetConfig(spec))).toMatchObject({ severity: "error", fix: expect.stringContaining("1.3") });
    expect((await compileProject(widgetConfig(spec, "", 'kubernetes: "1.34"'))).diagnostics).toEqual([]);
  });

  it("checks a policy against the kinds that it matches", async () => {
    const policies =
      'policies: [policy({ name: "p", match: [on(widget)], checks: [check(cel`object.spec.sise > 1`)] })]';
    expect(await only(widgetConfig("s.object({ size: s.int32() })", "", policies))).toMatchObject({
      severity: "error",
      marked: "sise",
    });
  });

  it("reports every mistake in one run, and one in a shared shape once", async () => {
    const { diagnostics, files } = await compileProject(
      `${IMPORTS}const spec = s.object({
        a: s.int32().default("x"),
        b: s.list(s.object({ n: s.int32().required().immutable() })).maxItems(3),
        c: s.string().rule(cel\`self +\`),
      });
      const v1 = version("v1", { spec });
      export default defineProject({ kinds: [
        kind({ group: "example.com", kind: "A", plural: "as", versions: [v1, v1.derive("v2")], storage: "v2" }),
        kind({ group: "example.com", kind: "B", plural: "bs", shortNames: ["Bad"], versions: [v1] }),
      ] });`,
      ["crds"],
    );
    expect(diagnostics.map(({ line }) => line)).toEqual([3, 4, 5, 10]);
    expect(diagnostics[3].marked).toBe('"Bad"');
    expect(files).toEqual([]);
  });
});

describe("a spec that does not run", () => {
  it.each([
    ["a syntax error", widgetConfig("s.object({ é: , })"), { code: "typescript", line: 2, marked: "," }],
    ["a missing file", 'import "./nope.ts";', { code: "typescript", marked: '"./nope.ts"' }],
    [
      "a field given twice",
      widgetConfig("s.object({ a: s.string(), a: s.int32() })"),
      { code: "typescript", marked: "a" },
    ],
    [
      "a misspelt option",
      widgetConfig("s.object({})", "colums: []"),
      { code: "builder", fix: 'Did you mean "columns"?' },
    ],
    [
      "a misspelt builder",
      'import { kinds } from "actions-gateway/spec";\nkinds({});',
      { line: 2, fix: 'Did you mean "kind"?' },
    ],
    [
      "a method that the type lacks",
      widgetConfig("s.object({ a: s.string().max(1) })"),
      { code: "spec-threw", marked: "max" },
    ],
    ["an uncalled builder", widgetConfig("s.object({ a: s.string })"), { message: '"a" is not a field' }],
    [
      "a rule as a plain string",
      widgetConfig('s.object({}).rule("true")'),
      { fix: "Write it as cel`…`.", marked: "rule" },
    ],
    ["no project", "export const x = 1;", { message: "the config does not export a project" }],
  ])("is explained: %s", async (_, config, expected) => {
    expect(await only(config)).toMatchObject(expected);
  });
});

describe("mistakes that the API server would not report", () => {
  const project = (versions: string, more = "") =>
    `${IMPORTS}const v1 = version("v1", { spec: s.object({ a: s.string(), b: s.string() }) });
    export default defineProject({ kinds: [kind({ group: "x.io", kind: "A", plural: "as", storage: "v2", versions: [v1, ${versions}], ${more} })] });`;

  it("refuses a name that two kinds claim", async () => {
    const config = `${IMPORTS}const versions = [version("v1", {})];
      export default defineProject({ kinds: [
        kind({ group: "x.io", kind: "A", plural: "as", shortNames: ["x"], versions }),
        kind({ group: "x.io", kind: "B", plural: "bs", shortNames: ["x"], versions }),
      ] });`;
    expect(await only(config)).toMatchObject({ code: "duplicate-name", line: 5, related: [{ line: 4 }] });
  });

  it("warns of a rule that stands twice on one field", async () => {
    const config = widgetConfig('s.object({ a: s.int32().rule(cel`self > 0`, "a").rule(cel`self > 0`, "b") })');
    expect(await only(config)).toMatchObject({ code: "repeated-rule", severity: "warning" });
  });

  it("refuses conversions that no webhook would run", async () => {
    expect(await only(project('v1.derive("v2").rename("spec.a", "spec.c")'))).toMatchObject({ code: "conversion" });
  });

  it("warns of a field that storage would drop, unless a conversion carries it", async () => {
    expect(await only(project('v1.derive("v2").edit("spec", (spec) => spec.omit("a"))'))).toMatchObject({
      code: "field-not-stored",
      message: expect.stringContaining("spec.a"),
    });
    const carried = project(
      'v1.derive("v2").moveToAnnotation("spec.a", "x.io/a")',
      'conversion: { url: "https://x.io/" }',
    );
    expect((await compileProject(carried)).diagnostics).toEqual([]);
  });

  it("warns of a column that would stay empty", async () => {
    const found = await only(widgetConfig("s.object({ size: s.int32() })", 'columns: [column("Size", ".spec.sise")]'));
    expect(found).toMatchObject({ code: "column-path", marked: '".spec.sise"', fix: expect.stringContaining("size") });
  });
});
