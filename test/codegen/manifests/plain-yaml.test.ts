import * as fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson } from "../../../codegen/json/index.ts";
import { toYaml } from "../../../codegen/manifests/index.ts";
import { findNode, findPlace } from "../../../codegen/manifests/locate.ts";
import { readPlainYaml } from "../../../codegen/manifests/plain-yaml.ts";
import { parseTree } from "../../../codegen/manifests/yaml-tree.ts";
import { valueOf } from "../../../codegen/manifests/yaml-values.ts";
import { awkwardJson, slippedText, specText } from "./arbitraries.ts";

const seed = Number(process.env.AG_SEED ?? 1);
const numRuns = Number(process.env.AG_CASES ?? 1000);

test("whatever the quick reader reads, js-yaml reads the same", async () => {
  const written = awkwardJson.map((spec) => toYaml({ spec }));
  let read = 0;
  for (const text of await fc.sample(fc.oneof(specText, slippedText, written), { seed, numRuns })) {
    const quick = readPlainYaml(`${text}---\nnext: "'\n`, 0, text.length);
    if (quick === undefined) continue;
    read++;
    const careful = () => valueOf(parseTree(text, false));
    expect(careful, text).not.toThrow();
    expect(canonicalJson({ value: quick, duplicates: [] }), text).toBe(canonicalJson(careful()));
  }
  expect(read).toBeGreaterThan(numRuns / 5);
});

const pathsIn = (value, path = []) => [
  path,
  [...path, "absent"],
  ...Object.keys(typeof value === "object" && value !== null ? value : {}).flatMap((key) =>
    pathsIn(value[key], [...path, Array.isArray(value) ? Number(key) : key]),
  ),
];

test("the quick reader places every key and value where js-yaml does", async () => {
  const written = awkwardJson.map((spec) => toYaml({ spec }));
  let placed = 0;
  for (const text of await fc.sample(fc.oneof(specText, slippedText, written), { seed, numRuns: numRuns / 4 })) {
    const places = new Map();
    const root = readPlainYaml(text, 0, text.length, { places });
    if (!root) continue;
    const tree = parseTree(text, false);
    const answers = pathsIn(root).flatMap((path) =>
      (["key", "value"] as const).flatMap((part) => {
        const quick = findPlace(root, places, path, part);
        return quick ? { path, quick, careful: findNode(tree, path, part) } : [];
      }),
    );
    placed += answers.length;
    const differing = answers.filter(
      ({ quick, careful }) => quick.start !== careful.start || quick.end !== careful.end,
    );
    expect(differing, text).toEqual([]);
  }
  expect(placed).toBeGreaterThan(numRuns);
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
