import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson } from "../../../codegen/json/index.ts";
import { toYaml } from "../../../codegen/manifests/index.ts";
import { readPlainYaml } from "../../../codegen/manifests/plain-yaml.ts";
import { parseTree } from "../../../codegen/manifests/yaml-tree.ts";
import { valueOf } from "../../../codegen/manifests/yaml-values.ts";
import { awkwardJson, slippedText, specText } from "./arbitraries.ts";

const seed = Number(process.env.AG_SEED ?? 1);
const numRuns = Number(process.env.AG_CASES ?? 2500);

test("whatever the quick reader reads, js-yaml reads the same", () => {
  const written = awkwardJson.map((spec) => toYaml({ spec }));
  let read = 0;
  for (const text of fc.sample(fc.oneof(specText, slippedText, written), { seed, numRuns })) {
    const quick = readPlainYaml(`${text}---\nnext: "'\n`, 0, text.length);
    if (quick === undefined) continue;
    read++;
    const careful = () => valueOf(parseTree(text, false));
    expect(careful, text).not.toThrow();
    expect(canonicalJson({ value: quick, duplicates: [] }), text).toBe(canonicalJson(careful()));
  }
  expect(read).toBeGreaterThan(numRuns / 5);
});

test("the quick reader takes the YAML that tools and people usually write", () => {
  const text = `# note
list:
- a: 1 # note
  b: [x, "y", {c: d}]
-   - 'it''s'
text: |
  one

  two
long: first
  && second
quoted: "a\\n
  b"
`;
  expect(readPlainYaml(text, 0, text.length)).toEqual({
    list: [{ a: 1, b: ["x", "y", { c: "d" }] }, ["it's"]],
    text: "one\n\ntwo\n",
    long: "first && second",
    quoted: "a\n b",
  });
});
