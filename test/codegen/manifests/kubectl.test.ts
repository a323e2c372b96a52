import { execa } from "execa";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseManifests, readManifests, toYaml } from "../../../codegen/manifests/index.ts";
import { scratch } from "../../support/cli.ts";
import { describeWith } from "../../testbed/suite.ts";
import { tool } from "../../testbed/tools.ts";
import { ANCHORS, awkwardJson, SCALARS, specText } from "./arbitraries.ts";

const seed = Number(process.env.AG_SEED ?? 1);
const numRuns = Number(process.env.AG_CASES ?? 200);
const head = (name: string | number) => `apiVersion: example.com/v1\nkind: Probe\nmetadata: {name: n${name}}\n`;
const json = (name: string, spec = "1") =>
  `{"apiVersion": "example.com/v1", "kind": "Probe", "metadata": {"name": "n${name}"}, "spec": ${spec}}`;

/** The kind and `spec` of each object by name, as kubectl would send it and as we read it. Unreadable ones are absent. */
async function readByBoth(files: (string | Uint8Array)[]) {
  const dir = scratch(Object.fromEntries(files.map((content, i) => [`${i}.yaml`, content])));
  const args = ["label", "--local", "-f", dir, "-o", "json", "absent-"];
  const { stdout } = await execa(tool("kubectl"), args, {
    reject: false,
    maxBuffer: 1 << 30,
    env: { KUBECONFIG: "/dev/null" },
  });
  const byName = (objects) =>
    new Map<string, unknown>(objects.map(({ metadata, kind, spec }) => [metadata.name, { kind, spec }]));
  const ours = [...readManifests([dir])].flatMap((entry) => (entry.type === "manifest" ? [entry.value] : []));
  return { theirs: byName(parseManifests(stdout)), ours: byName(ours) };
}

async function expectAgreement(specs: string[]) {
  const { theirs, ours } = await readByBoth(
    specs.map((spec, i) => head(i) + (/\*[bl]/.test(spec) ? ANCHORS : "") + spec),
  );
  expect(theirs.size).toBeGreaterThan(specs.length / 3);
  for (const [i, spec] of specs.entries()) expect(ours.get(`n${i}`), spec).toEqual(theirs.get(`n${i}`));
}

describeWith(["kubectl"], "compared with kubectl", () => {
  test("a scalar means the same as a value, as a key and inside brackets", () =>
    expectAgreement(
      [...SCALARS, ".inf", "-.Inf", ".NaN", "-"].flatMap((text) => [
        `spec: ${text}\n`,
        `spec:\n  ${text}: 1\n`,
        `spec: [${text}]\n`,
      ]),
    ));

  test("generated documents mean the same, or are refused by both", async () =>
    expectAgreement(await fc.sample(specText, { seed, numRuns })));

  test("what YAML 1.2 forbids or allows differently goes kubectl's way", () =>
    expectAgreement([
      'spec: [\n"a",\n{b: 1},\n]\nother: &slow 1\n',
      'spec:\n  a: "one\ntwo"#note\n',
      "spec:\n  a: &k b\n  *k: c\n",
      "spec: {a:, b: 1}\n",
      "spec:\t[\t1,\t2]\n",
      "spec:\n  a: b\n\t\n  c: d\n",
      "spec:\n  a: b\n    \t\n  c: d\n",
      "spec:\n  -\ta\n",
      "spec: |\n  \tmake\n",
      "spec: |2\n  \tmake\n",
      "spec: &a.b 1\n",
      "spec: &a [*a]\n",
      "spec: 1\n...\n: [\n",
      "spec: 1 # \x07\n",
      'spec: "a \u2028 b"\n',
      "spec: a\u2028\n",
      "spec: a\u0085  b\n",
      "spec:\r  a: 1\r  b: 2\r",
      "spec:\n  ? long\n  : key\n",
      "spec: {{ .Values.x }}\n",
      "spec: |\n  no final line break",
    ]));

  test("files are decoded and cut into objects at the same places", async () => {
    const utf16 = (name: string) => Buffer.from(`\ufeff${head(name)}spec: é😀\r\n`, "utf16le");
    const { theirs, ours } = await readByBoth([
      `\ufeff${head("bom")}spec: é\n---\n\ufeff${head("second-bom")}`,
      utf16("le"),
      utf16("be").swap16(),
      Buffer.from(`${head("latin1")}spec: caf\xe9\n`, "latin1"),
      `${head("crlf")}spec: |\n  a\n  b\n---\n${head("crlf2")}`.replaceAll("\n", "\r\n"),
      `---\n# only a comment\n---\n\n--- # note\n${head("empty")}---\nnull\n---`,
      `${head("cut")}spec: |\n  a\n---\n${head("cut2")}...\n`,
      `${json("a")}\n${json("b", "9007199254740993")}${json("c", '{"x": 1, "x": 1e18, "y": "\\/\\ud83d\\ude00"}')}`,
      `${json("mixed")}\n---\n${head("mixed2")}---\n${json("mixed3")}`,
      "{apiVersion: example.com/v1, kind: Probe, metadata: {name: flow}, spec: yes,}",
      `{"apiVersion": "v1", "kind": "List", "items": [${json("i1")},\n\t${json("i2", '{"items": [{}]}')}]}`,
      '{"items": [{"metadata": {"name": "typed"}}], "apiVersion": "example.com/v1", "kind": "ProbeList"}',
      `apiVersion: v1\nitems:\n- ${head("y1").replaceAll("\n", "\n  ")}spec: |\n    a\n# note\n- ${json("y2")}\nkind: List\n`,
      `apiVersion: v1\nkind: List\nitems:\n- ${json("s1", "&s [1]")}\n- ${json("s2", "*s")}\n`,
      "apiVersion: v1\nkind: List\nitems: []\n",
    ]);
    expect(theirs.size).toBe(24);
    expect(ours).toEqual(theirs);
  });

  test("kubectl reads back what toYaml writes", async () => {
    const specs = await fc.sample(awkwardJson, { seed, numRuns });
    const { theirs } = await readByBoth(specs.map((spec, i) => head(i) + toYaml({ spec })));
    for (const [i, spec] of specs.entries())
      expect(theirs.get(`n${i}`), toYaml({ spec })).toEqual({ kind: "Probe", spec });
  });
});
