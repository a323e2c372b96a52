import { symlinkSync, truncateSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import {
  LIMITS,
  parseManifests,
  parseYaml,
  readKinds,
  readManifests,
  readSource,
  Source,
} from "../../../codegen/manifests/index.ts";
import { scratch } from "../../support/cli.ts";

const HEAD = "apiVersion: v1\nkind: Probe\n";
const json = (rest = "") => `{"apiVersion": "v1", "kind": "Probe"${rest}}`;
const read = (text: string) => [...readSource(new Source("a.yaml", text))];
const outline = (text: string) => read(text).map((entry) => `${entry.line}: ${entry.value?.kind ?? entry.message}`);

describe("places", () => {
  const marked = (text: string, path, part?) => {
    const { start, end, line, column } = read(text).at(-1).locate(path, part);
    return `${line}:${column} ${text.slice(start, end)}`;
  };

  test("an object's line is that of its first key, in streams and Lists of both formats", () => {
    expect(outline(`# note\n\n${HEAD}---\n---\n# note\n${HEAD}`)).toEqual(["3: Probe", "8: Probe"]);
    expect(outline(`apiVersion: v1\nkind: List\nitems:\n- ${json()}\n\n- ${json()}\n`)).toEqual([
      "4: Probe",
      "6: Probe",
    ]);
    expect(outline(`apiVersion: v1\nkind: List\nitems:\n- &a ${json()}\n- ${json()}\n`)).toEqual([
      "4: Probe",
      "5: Probe",
    ]);
    expect(outline(`{"apiVersion": "v1", "items": [\n${json()},\n${json()}], "kind": "List"}`)).toEqual([
      "2: Probe",
      "3: Probe",
    ]);
  });

  test("a path leads to its scalar, its key, or the nearest thing that is written", () => {
    const text = `${HEAD}---\n${HEAD}spec:\n  ports:\n  - name: "http"\n    port: 80\n`;
    expect(marked(text, ["spec", "ports", 0, "name"])).toBe('8:11 "http"');
    expect(marked(text, ["spec", "ports", 0, "port"], "key")).toBe("9:5 port");
    expect(marked(text, ["spec", "ports", 0, "absent"])).toBe("8:5 name");
    expect(marked(text, ["spec", "absent", "deeper"])).toBe("6:1 spec");
  });

  test("a path leads through aliases, merges, List items and under-indented lines", () => {
    expect(marked(`${HEAD}a: &a {x: 1}\nb:\n  <<: *a\n`, ["b", "x"])).toBe("3:11 1");
    expect(marked("apiVersion: v1\nkind: List\nitems:\n  - apiVersion: v1\n    kind: Probe\n", ["kind"])).toBe(
      "5:11 Probe",
    );
    expect(marked(`${HEAD}a: [\n1,\n2]\nb: 3\n`, ["a", 1])).toBe("5:1 2");
    expect(marked(json() + json(', "a": true'), ["a"])).toBe("1:81 true");
  });
});

describe("faults", () => {
  test("one broken document does not hide the others", () => {
    expect(outline(`${HEAD}a: [1\n---\n- a list\n---\nkind: Probe\n--- text\n${HEAD}`)).toEqual([
      "3: a quote or bracket is not closed before this",
      "5: expected a Kubernetes object, found a list",
      "7: apiVersion not set",
      "8: only a comment may follow --- on its line",
      "9: Probe",
    ]);
    expect(outline(`${json()}\n{"apiVersion": "v1", "a": [1}\n${json()}\n`)).toEqual([
      "1: Probe",
      expect.stringMatching(/^2: /),
      "3: Probe",
    ]);
  });

  test("no document is lost in a file whose lines end in CR alone", () => {
    expect(outline(`${HEAD}---\n${HEAD}`.replaceAll("\n", "\r"))).toEqual(["1: Probe", "4: Probe"]);
  });

  test("a no-break space is named as the likely cause", () => {
    expect(outline(`${HEAD}a:\u00a0b\nc: d\n`)[0]).toContain("line 3 has a no-break space");
  });

  test("the last of a repeated key wins, and the repeat is reported", () => {
    const list = `{"apiVersion": "v1", "kind": "List", "items": [${json(', "a": [{"b": 1, "b": 2}]')}]}`;
    for (const text of [`${HEAD}a:\n- b: 1\n  b: 2\n`, json(', "a": [{"b": 1, "b": 2}]'), list, `# as YAML\n${list}`])
      expect(read(text)).toMatchObject([{ value: { a: [{ b: 2 }] }, duplicates: [["a", 0, "b"]] }]);
    expect(read(`${HEAD}a: &a {b: 1}\nc: {<<: *a, b: 2}\n`)[0].duplicates).toEqual([]);
  });

  test("__proto__ is an ordinary key", () => {
    for (const text of ["__proto__:\n  a: 1\n", '{"__proto__": {"a": 1}}'])
      expect(Object.entries(parseYaml(text))).toEqual([["__proto__", { a: 1 }]]);
  });

  test("parseYaml takes one value, and the strict readers name each fault's place", () => {
    expect(parseYaml("# nothing\n")).toBeNull();
    expect(parseYaml("items:\n- 1\n")).toEqual({ items: [1] });
    expect(() => parseYaml("a: 1\n---\nb: 2\n", "v.yaml")).toThrow("v.yaml:3:1: expected one document");
    expect(() => parseManifests(`${HEAD}a: *b\n`, "m.yaml")).toThrow("m.yaml:3:4: no anchor &b");
  });
});

describe("limits", () => {
  test("nesting is read up to the limit and refused past it, in every style", () => {
    const brackets = (depth: number) => "[".repeat(depth - 1) + "]".repeat(depth - 1);
    const styles = [
      (depth: number) => json(`, "a": ${brackets(depth)}`),
      (depth: number) => `${HEAD}a: ${brackets(depth)}\n`,
      (depth: number) => `${HEAD}a: &slow\n${"- ".repeat(depth - 1)}x\n`,
    ];
    for (const style of styles) {
      expect(outline(style(LIMITS.depth))).toEqual(["1: Probe"]);
      for (const depth of [LIMITS.depth + 1, 100_000])
        expect(outline(style(depth))[0]).toContain("nested more than 500 levels");
    }
  });

  test("aliases and merges that multiply are refused", () => {
    const levels = (level: (n: number) => string) =>
      Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} ${level(n)}\n`).join("");
    for (const level of [(n) => `[*a${n}, *a${n}]`, (n) => `{<<: [*a${n}, *a${n}]}`])
      expect(outline(`${HEAD}a0: &a0 {k: ${"x".repeat(200)}}\n${levels(level)}`)[0]).toContain(
        "aliases add more than 8 MiB",
      );
  });

  test("an oversized document or file is refused", () => {
    expect(outline(`${HEAD}a: ${"x".repeat(LIMITS.documentLength)}\n---\n${HEAD}`)).toEqual([
      "1: this document is larger than 32 MiB",
      "5: Probe",
    ]);
    const file = join(scratch({ "big.yaml": "" }), "big.yaml");
    truncateSync(file, LIMITS.fileBytes + 1);
    expect(() => [...readManifests([file])]).toThrow("big.yaml: it is larger than 256 MiB");
  });
});

describe("files", () => {
  test("a folder gives its manifests by name, and says what it skips", () => {
    const dir = scratch({
      ".git/a.yaml": HEAD,
      "Chart.yaml": "apiVersion: v2\nname: chart\n",
      "README.md": "text",
      "b/one.yml": HEAD,
      "broken.yaml": `${HEAD}a: [\n`,
      "forgot.yaml": "kind: Probe\nmetadata: {}\n",
      "kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n",
      "stray.yaml": `a: 1\n---\n${HEAD}`,
      "tsconfig.json": '{ // note\n"a": 1 }',
    });
    symlinkSync(dir, join(dir, "b/loop"));
    expect([...readManifests([dir])].map(({ file, type }) => `${relative(dir, file)} ${type}`)).toEqual([
      ".git skipped",
      "Chart.yaml skipped",
      "README.md skipped",
      "b/one.yml manifest",
      "broken.yaml error",
      "forgot.yaml error",
      "kustomization.yaml skipped",
      "stray.yaml error",
      "stray.yaml manifest",
      "tsconfig.json skipped",
    ]);
    expect([...readManifests([join(dir, "Chart.yaml")])]).toMatchObject([{ type: "error", message: "kind not set" }]);
    expect(() => [...readManifests([join(dir, "absent")])]).toThrow(/cannot read .*absent: no such file/);
  });

  test("objects of a kind are found however the kind is spelt", () => {
    const documents = [
      "apiVersion: v1\nkind: Role\n",
      `${HEAD}note: Role\n`,
      'apiVersion: v1\nkind: "R\\x6fle"\n',
      "apiVersion: v1\nkind: !!binary Um9sZQ==\n",
      "apiVersion: v1\nkind: RoleList\nitems:\n- metadata: {}\n",
    ];
    const source = new Source("a.yaml", documents.join("---\n"));
    const found = [...readKinds([source], ["Role"], true)];
    expect(found).toHaveLength(4);
    expect([...readSource(source)].filter((entry) => found.includes(entry))).toHaveLength(4);
  });
});

test.each([
  ["```yaml\napiVersion: v1\nkind: Pod\n```\n", "line 1 has a Markdown code fence"],
  ['// exported\n{"apiVersion":"v1","kind":"Pod"}\n', "line 1 has a // comment"],
])("what was pasted along with a manifest is named: %j", (text, cause) => {
  expect(() => parseManifests(text)).toThrow(cause);
});
