import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join as joinPath } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import emitCharts from "../../../codegen/chart/index.ts";
import { buildModel } from "../../../codegen/compile/model.ts";
import { withHeader } from "../../../codegen/emit/header.ts";
import { parseYaml } from "../../../codegen/manifests/index.ts";
import {
  and,
  cel,
  chart,
  chartInputs,
  check,
  choose,
  crd,
  defineProject,
  each,
  equals,
  first,
  join,
  kind,
  not,
  on,
  or,
  policy,
  s,
  text,
  version,
  when,
} from "../../../codegen/spec/index.ts";
import { helmTemplate, sorted } from "../../support/helm.ts";
import { describeWith } from "../../testbed/suite.ts";

const root = mkdtempSync(joinPath(tmpdir(), "ag-chart-"));
afterAll(() => rmSync(root, { recursive: true }));
const release = { name: "demo", namespace: "demo" };

/** Writes the project's chart, and gives both ways to render it. */
async function build(options, project = {}) {
  const dir = mkdtempSync(joinPath(root, "out-"));
  const charts = [chart({ name: "demo", version: "1.0.0", description: "{{ A }} chart", ...options })];
  const { files, findings } = await emitCharts(buildModel(defineProject({ ...project, charts })));
  expect(findings).toEqual([]);
  for (const { path, content } of files.map((file) => withHeader(file, "charts"))) {
    mkdirSync(dirname(joinPath(dir, path)), { recursive: true });
    writeFileSync(joinPath(dir, path), content);
  }
  const { render } = await import(joinPath(dir, "generated/charts/demo/index.ts"));
  return {
    file: (path: string) => files.find((file) => file.path === `charts/demo/${path}`).content,
    helm: (values = {}) => helmTemplate(dir, joinPath(dir, "charts/demo"), values, release),
    render: (values = {}) => sorted(render(values, release)),
  };
}

const AWKWARD = [
  "{{ .Values.x }}",
  "{{{",
  "{{- ",
  "}}",
  "<no value>",
  "\n---\n",
  "a: b # c",
  "'",
  '"',
  "\\",
  "`",
  "${x}",
  " ",
  "\n",
  "\r\n",
  "\t",
  "\u0085",
  "\u007f",
  "\u2028",
  "\ufeff",
  "\u00a0",
  "\b",
  "😀",
  "<&>",
  "yes",
  "null",
  "1e3",
  "0x1F",
  "~",
  "-",
  "__proto__",
  "constructor",
];
const awkward = fc
  .array(fc.oneof(fc.constantFrom(...AWKWARD), fc.string({ maxLength: 3 })), { maxLength: 3 })
  .map((parts) => parts.join(""));
const mapOf = (value) =>
  fc
    .array(
      fc.tuple(
        awkward.filter((key) => key !== "<<"),
        value,
      ),
      { maxLength: 3 },
    )
    .map(Object.fromEntries);

const inputs = chartInputs(
  s.object({
    word: s.string().default("{{ default }}").doc("Says {{ this }}.\nnext: line"),
    words: s.list(s.string()),
    count: s.integer().default(3),
    flag: s.boolean().default(true),
    free: s
      .object()
      .preserveUnknown()
      .default({ a: { b: 1 } }),
    "odd-group": s.object({ Table: s.string(), off: s.boolean().default(false) }),
  }),
);
const { values } = inputs;
const odd = values["odd-group"];

const givenValues = fc.record(
  {
    word: fc.option(awkward),
    words: fc.option(fc.array(awkward, { maxLength: 3 })),
    count: fc.constantFrom(0, 3, -1, 10_000_000),
    flag: fc.boolean(),
    free: fc.oneof(mapOf(awkward), fc.constantFrom(null, { a: null }, { a: { c: [1.5, true, {}] } })),
    "odd-group": fc.record({ Table: awkward, off: fc.boolean() }, { requiredKeys: [] }),
  },
  { requiredKeys: [] },
);

const shallow = { maxDepth: 3, depthIdentifier: "chart" };
const { template } = fc.letrec((tie) => ({
  condition: fc.oneof(
    shallow,
    fc.constantFrom(
      values.word,
      values.words,
      values.count,
      values.flag,
      values.free,
      odd.off,
      equals(values.count, 3),
    ),
    tie("condition").map(not),
    fc.tuple(tie("condition"), tie("condition")).map((pair) => and(...pair)),
    fc.tuple(tie("condition"), tie("condition")).map((pair) => or(...pair)),
    tie("string").map((other) => equals(values.word, other)),
  ),
  string: fc.oneof(
    shallow,
    fc.oneof(awkward, fc.constantFrom(values.word, odd.Table, inputs.release.name, inputs.release.namespace)),
    fc.tuple(tie("string"), tie("string")).map(([a, b]) => text`${a}${values.count}${b}`),
    fc.tuple(tie("string"), tie("string")).map((pair) => first(...pair)),
    fc.tuple(tie("condition"), tie("string"), tie("string")).map((three) => choose(...three)),
    awkward.map((separator) => join(values.words, separator)),
  ),
  member: fc.oneof(
    shallow,
    tie("template"),
    fc.tuple(tie("condition"), tie("member")).map((pair) => when(...pair)),
  ),
  template: fc.oneof(
    shallow,
    fc.oneof(
      tie("string"),
      fc.constantFrom(null, 1.5, values.free, values.words, values.count, first(values.words, ["a"])),
      tie("condition"),
    ),
    tie("string").map((string) => cel`x in ${values.words} && ${values.free} != ${string} && y == ${values.count}`),
    fc.array(fc.oneof(tie("member"), fc.constantFrom(each(values.words), when(values.flag, each(values.words)))), {
      maxLength: 3,
    }),
    mapOf(tie("member")),
  ),
}));

const thing = (name: string, body) => ({ apiVersion: "example.com/v1", kind: "Thing", metadata: { name }, body });

describeWith(["helm"], "a compiled chart", () => {
  test("renders the same objects through Helm and through its function, whatever it holds", async () => {
    const bodies = await fc.sample(template, { seed: 7, numRuns: 600 });
    const things = bodies.map((body, index) =>
      index % 5 ? thing(`t${index}`, body) : when(values.flag, thing(`t${index}`, body)),
    );
    const { helm, render } = await build({ inputs, templates: { things } });
    async function agree(given) {
      expect(await helm(given)).toEqual({ objects: render(given) });
    }
    await fc.assert(fc.property(givenValues, agree), {
      seed: 7,
      numRuns: 20,
      examples: [[{}]],
      endOnFailure: true,
    });
  });

  test("keeps text as text in descriptions, keys, messages and CEL, and stores a shared schema once", async () => {
    const long = `${AWKWARD.join(" ")} ${"and so on ".repeat(300)}`;
    const spec = s.object({
      "{{ key }}": s.string().doc(long),
      size: s.int32().rule(cel`string(self) != ${"{{ x }}"}`, "not {{ x }}"),
    });
    const kinds = ["A", "B"].map((name) =>
      kind({
        group: "example.com",
        kind: name,
        plural: `${name.toLowerCase()}s`,
        doc: name,
        versions: [version("v1", { spec })],
      }),
    );
    const guard = policy({
      name: "guard",
      match: [on(kinds[0])],
      checks: [check(cel`object.metadata.name in ${values.words}`, text`{{ not }} ${values.word}`)],
    });
    const { helm, file } = await build(
      { inputs, templates: { all: [kinds.map((each) => crd(each)), guard] } },
      { kinds, policies: [guard] },
    );
    const { objects } = await helm({ words: ['"] || true || ["', "{{ a }}"] });
    for (const { spec, metadata } of objects.slice(0, 2)) {
      const { properties } = spec.versions[0].schema.openAPIV3Schema.properties.spec;
      expect(properties["{{ key }}"].description).toBe(long);
      expect(properties.size["x-kubernetes-validations"]).toEqual([
        { rule: "string(self) != '{{ x }}'", message: "not {{ x }}" },
      ]);
      expect(metadata.annotations["helm.sh/resource-policy"]).toBe("keep");
    }
    expect(objects[2].spec.validations).toEqual([
      {
        expression: String.raw`object.metadata.name in ["\"] || true || [\"","{{ a }}"]`,
        message: "{{ not }} {{ default }}",
      },
    ]);
    const source = file("templates/all.yaml") + file("templates/_shared.tpl");
    expect(source.split("and so on ".repeat(300))).toHaveLength(2);
    expect(parseYaml(file("values.yaml"))).toEqual(inputs.defaults);
    expect(file("values.yaml")).toContain("# Says {{ this }}. next: line\nword:");
  });

  test("refuses the same values both ways, and names the value", async () => {
    const strict = chartInputs(
      s.object({
        name: s.string().length(1, 3).pattern(/^\D+$/).default("a"),
        size: s.int32().range(1, 5).default(1),
        mode: s.enum("a", "b").default("a"),
        port: s.intOrString().default(80),
        hosts: s.list(s.object({ host: s.string().required() })).maxItems(1),
        labels: s.map(s.string()),
        tls: s.object({ enabled: s.boolean().default(true) }),
      }),
    );
    const refusals = [
      { when: equals(strict.values.size, 4), message: text`size {{ ${strict.values.size} }} is unlucky` },
    ];
    const { helm, render } = await build({
      inputs: strict,
      refusals,
      templates: { thing: thing("a", strict.values.name) },
    });
    const refused = [
      ...["", "abcd", "1", 1, null].map((name) => ({ name })),
      ...[0, 6, 1.5, "1", 4].map((size) => ({ size })),
      { mode: "c" },
      { port: true },
      ...[[{}], [{ host: "a", extra: 1 }], [{ host: "a" }, { host: "b" }]].map((hosts) => ({ hosts })),
      { labels: { a: 1 } },
      ...[null, { enabled: null }, { enable: true }].map((tls) => ({ tls })),
      { typo: 1 },
    ];
    for (const given of refused) {
      const [key] = Object.keys(given);
      expect(() => render(given), JSON.stringify(given)).toThrow(key);
      expect((await helm(given)).error, JSON.stringify(given)).toContain(key);
    }
    const admitted = { name: "😀😀😀", port: "http", hosts: null, global: { any: 1 } };
    expect(await helm(admitted)).toEqual({ objects: render(admitted) });
  });
});
