import { isObject, type JsonObject } from "../../codegen/json/value.ts";
import {
  countDocuments,
  type Entry,
  loadPaths,
  readKinds,
  readManifests,
  readSource,
  readYaml,
  requireManifests,
  type Skipped,
  Source,
  type Unreadable,
} from "../../codegen/manifests/index.ts";
import { printable } from "../../codegen/text/style.ts";
import { createJudge } from "../admission/judge.ts";
import type { DryRunOptions, Result, Scan } from "../admission/types.ts";
import type { ExitCode } from "../command.ts";
import { progress } from "./progress.ts";
import { documentCount, type Outcome, type Reporter, type Totals } from "./report.ts";

const LARGE_INPUT = 5_000_000;

const noteSkipped = ({ file, reason }: Skipped) => process.stderr.write(`Skipped ${printable(file)}: ${reason}\n`);

/** The objects in `--state` paths. A verdict on part of the state could be wrong, so an unreadable one throws. */
export function readState(paths: readonly string[]): JsonObject[] {
  const entries: Entry[] = [...readManifests(paths)];
  for (const entry of entries) if (entry.type === "skipped") noteSkipped(entry);
  return requireManifests(entries).map(({ value }) => value);
}

function overlay(base: JsonObject, over: JsonObject): JsonObject {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(over)) {
    const below = merged.get(key);
    merged.set(key, isObject(below) && isObject(value) ? overlay(below, value) : value);
  }
  return Object.fromEntries(merged);
}

/** Chart values from files, a later one winning as in Helm. */
export function readValues(paths: readonly string[]): JsonObject | undefined {
  const files = paths.map((path) => {
    const values = readYaml(path) ?? {};
    if (!isObject(values)) throw new Error(`${path} must hold a map of chart values`);
    return values;
  });
  return files.length > 0 ? files.reduce(overlay) : undefined;
}

function unread({ message }: Unreadable): Result {
  const nobody = { apiVersion: "", kind: "", namespace: "", name: "" };
  return { ...nobody, operation: "CREATE", allowed: false, errors: [{ field: "", message }], warnings: [] };
}

function count(totals: Totals, { entry, result }: Outcome): void {
  if (result.skipped) totals.skipped++;
  else {
    const admitted = result.operation === "CREATE" ? "created" : result.operation === "UPDATE" ? "updated" : "other";
    totals[entry.type === "error" ? "unreadable" : result.allowed ? admitted : "refused"]++;
    totals.warnings += result.warnings.length;
  }
}

/** Judges every document in these paths and prints the report. Only one document is held in memory at a time. */
export async function dryRunPaths(
  paths: readonly string[],
  options: DryRunOptions,
  reporter: Reporter,
): Promise<ExitCode> {
  const files = [...loadPaths(paths)];
  const sources = files.filter((file) => file instanceof Source);
  // V8 lets the heap grow to four times what is live, which matters only for a large input.
  if (sources.reduce((sum, { text }) => sum + text.length, 0) > LARGE_INPUT)
    (await import("node:v8")).setFlagsFromString("--heap-growing-percent=40");
  const scan: Scan = (kinds, keep) => readKinds(sources, kinds, keep);
  const judge = await createJudge(scan, options);
  const totals: Totals = { created: 0, updated: 0, other: 0, refused: 0, unreadable: 0, skipped: 0, warnings: 0 };
  const meter = progress(() => countDocuments(sources));
  let pending = "";
  const flush = () => {
    meter.clear();
    const text = pending;
    pending = "";
    // Waiting for the write keeps a slow reader from piling the report up in memory.
    return new Promise((resolve) => process.stdout.write(text, resolve));
  };

  for (const file of files) {
    for (const entry of file instanceof Source ? readSource(file) : [file]) {
      if (entry.type === "skipped") {
        meter.clear();
        noteSkipped(entry);
        continue;
      }
      const outcome = { entry, result: entry.type === "error" ? unread(entry) : await judge(entry) };
      count(totals, outcome);
      pending += reporter.outcome(outcome);
      if (pending.length > 16384 || (pending && process.stdout.isTTY)) await flush();
      meter.step();
    }
  }
  if (documentCount(totals) === 0)
    throw new Error(
      `there are no manifests in ${paths.map((path) => (path === "-" ? "standard input" : path)).join(", ")}`,
    );
  pending += reporter.end(totals);
  await flush();
  return totals.refused + totals.unreadable > 0 ? 1 : 0;
}
