import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import type { Benchmark, Figure } from "./harness.ts";

// Reading these certificates doubles what `node -e 0` takes, which would flatter every ratio to it.
delete process.env.NODE_EXTRA_CA_CERTS;

function report({ name, value, unit, atMost, atLeast, detail }: Figure) {
  const met = value <= (atMost ?? Infinity) && value >= (atLeast ?? -Infinity);
  const bound = atMost === undefined ? atLeast !== undefined && `at least ${atLeast}` : `at most ${atMost}`;
  const target = bound ? `${bound}: ${met ? "met" : "MISSED"}` : "";
  console.log(`| ${name} | ${Number(value.toPrecision(3))} ${unit}${detail ? ` (${detail})` : ""} | ${target} |`);
}

const available = readdirSync(import.meta.dirname).flatMap((file) => /^(.*)\.bench\.ts$/.exec(file)?.[1] ?? []);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : available;
const unknown = chosen.filter((name) => !available.includes(name));
if (unknown.length > 0) throw new Error(`no benchmark named ${unknown.join(", ")}; there are ${available.join(", ")}`);

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`);
for (const name of chosen) {
  console.log(`\n### ${name}\n\n| Case | Figure | Target |\n|---|---|---|`);
  const benchmark: Benchmark = (await import(`./${name}.bench.ts`)).default;
  const dir = mkdtempSync(join(tmpdir(), "ag-bench-"));
  try {
    await benchmark({ dir, report });
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
