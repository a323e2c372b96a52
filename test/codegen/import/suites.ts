import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { asAuthored, isDefinition } from "../../../codegen/definitions/index.ts";
import { readManifests, requireManifests } from "../../../codegen/manifests/index.ts";

// Usage: suites.ts DIR. Runs `ag import` and `ag generate` on each DIR/*/state.json, and compares the definitions.
const [suites] = process.argv.slice(2);
const ag = join(import.meta.dirname, "../../../dist/ag.js");

/** To the server, a keyword that is null is absent. A null within a value is data. */
function withoutNulls(value) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(withoutNulls);
  const given = Object.entries(value).filter(([, each]) => each !== null);
  return Object.fromEntries(
    given.map(([key, each]) => [key, ["default", "enum", "example"].includes(key) ? each : withoutNulls(each)]),
  );
}

const definitionsIn = (path: string) =>
  Object.fromEntries(
    requireManifests(readManifests([path]))
      .filter(({ value }) => isDefinition(value))
      .map(({ value }) => [`${value.kind as string} ${value.metadata.name}`, withoutNulls(asAuthored(value))]),
  );

const queue = readdirSync(suites).map((name) => join(suites, name, "state.json"));
let count = 0;
async function work() {
  for (let state = queue.pop(); state; state = queue.pop()) {
    const wanted = definitionsIn(state);
    if (Object.keys(wanted).length === 0) continue;
    const dir = mkdtempSync(join(tmpdir(), "ag-import-"));
    await execa(process.execPath, [ag, "import", state, "--out", dir]);
    await execa(process.execPath, [ag, "generate", "--only", "crds,policies"], { cwd: dir });
    assert.deepEqual(definitionsIn(join(dir, "generated")), wanted, state);
    rmSync(dir, { recursive: true });
    count += Object.keys(wanted).length;
  }
}
await Promise.all([work(), work()]);
assert.ok(count > 0, `no definitions under ${suites}`);
console.log(`${count} definitions came back unchanged from import and generate`);
