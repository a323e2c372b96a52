// Run by incus.bench.ts in private namespaces. Times 50 instances from nothing to a delivered payload, both ways.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { IncusGuest } from "../../generated/constants.ts";
import { startGitHubFor } from "../runtime/incus-runner/program.ts";
import { startIncus } from "../testbed/incus.ts";
import { eventually } from "../testbed/process.ts";

const COUNT = 50;
const CONCURRENCY = 2;
const { signal } = new AbortController();
const bed = await startIncus();
const { client } = bed;

async function inTurns(names: string[], concurrency: number, work: (name: string) => Promise<void>) {
  const queue = names.values();
  const worker = async () => {
    for (const name of queue) await work(name);
  };
  await Promise.all(Array.from({ length: concurrency }, worker));
}

async function launch(name: string) {
  await client.change(
    "POST",
    "/instances",
    { name, type: "container", source: { type: "image", alias: "tiny" } },
    signal,
  );
  await client.change("PUT", `/instances/${name}/state`, { action: "start" }, signal);
  const push = (path: string) => client.writeFile(name, path, "{}", "0600", signal);
  while (await push(IncusGuest.payload).catch(() => true)) await sleep(50);
  await push(IncusGuest.payloadReady);
}

async function clear() {
  const names = (await bed.instances()).map(({ name }) => name);
  await inTurns(names, 8, async (name) => {
    await client.change("PUT", `/instances/${name}/state`, { action: "stop", force: true }, signal);
    await client.change("DELETE", `/instances/${name}`, undefined, signal);
  });
}

async function bare() {
  const start = performance.now();
  const names = Array.from({ length: COUNT }, (_, i) => `bare-${i}`);
  await inTurns(names, CONCURRENCY, launch);
  return performance.now() - start;
}

async function ours() {
  const host = await startGitHubFor(mkdtempSync(join(bed.dir, "host")), bed.socket);
  host.configure({
    incus: { instance_type: "container" },
    capacity: { max_runners: COUNT },
    concurrency: { incus_operations: CONCURRENCY },
    reconcile_interval: "1s",
  });
  const controller = host.start({ NODE_OPTIONS: "--jitless" });
  await eventually(() => host.github.scaleSets()[0]?.polling === true);
  const start = performance.now();
  host.github.queueJobs(COUNT, { labels: "incus" });
  await eventually(() => controller.log().split("created a worker").length > COUNT, 900_000);
  const elapsed = performance.now() - start;
  await controller.stop();
  await host.github.stop();
  return elapsed;
}

await launch("warm-up");
// In this order, a machine that grows steadily busier or quieter favours neither.
const times = { bareMs: 0, oursMs: 0 };
for (const burst of [bare, ours, ours, bare]) {
  await clear();
  times[burst === bare ? "bareMs" : "oursMs"] += (await burst()) / 2;
}
console.log(JSON.stringify(times));
process.exit(0);
