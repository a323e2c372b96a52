import { rmSync } from "node:fs";
import { join } from "node:path";
import { readManifests, requireManifests, toYaml } from "../../codegen/manifests/index.ts";
import { writeFiles } from "../support/files.ts";
import { type Benchmark, ROOT, timeAg } from "./harness.ts";

/** Our CRDs, copied into this many groups. With `tighter`, each copy has lower bounds and a stricter rule. */
function copies(folder: string, count: number, tighter = false) {
  const crds = requireManifests(readManifests([join(ROOT, "generated/crds")])).map(({ value }) => toYaml(value));
  const changed = crds.map((text) =>
    tighter
      ? text.replaceAll(/maximum: 100$/gm, "maximum: 50").replaceAll("<= self.maxReplicas", "< self.maxReplicas")
      : text,
  );
  const files = Array.from({ length: count }, (_, copy) =>
    changed.map((text, i) => [
      `${folder}/${copy}-${i}.yaml`,
      text.replaceAll(/^( {2}(?:name: \w+\.|group: ))/gm, `$1copy${copy}.`),
    ]),
  );
  return Object.fromEntries(files.flat());
}

const benchmark: Benchmark = ({ dir, report }) => {
  const out = join(dir, "out");
  const before = () => rmSync(out, { recursive: true, force: true });
  for (const count of [1, 10])
    writeFiles(dir, { ...copies(`old${count}`, count), ...copies(`new${count}`, count, true) });
  const cases = [
    ["one small CRD", "old1/0-2.yaml", "new1/0-2.yaml", 9],
    ["7 CRDs, 3 MB", "old1", "new1", 5],
    ["70 CRDs, 33 MB", "old10", "new10", 3],
  ] as const;
  for (const [size, old, next, runs] of cases) {
    report({ name: `\`ag import\`, ${size}`, ...timeAg(["import", old, "--out", out], { cwd: dir, before, runs }) });
    report({
      name: `\`ag diff\` with proofs, ${size}`,
      ...timeAg(["diff", old, next], { cwd: dir, exitCode: 1, runs }),
    });
  }
};

export default benchmark;
