// Run by incus.bench.ts in private namespaces. Times 50 instances from nothing to a delivered payload, both ways.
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

await launch("warm-up");
await clear();
let start = performance.now();
await inTurns(
  Array.from({ length: COUNT }, (_, i) => `bare-${i}`),
  CONCURRENCY,
  launch,
);
const bareMs = performance.now() - start;
await clear();

const host = await startGitHubFor(bed.dir, bed.socket);
host.configure({
  incus: { instance_type: "container" },
  capacity: { max_runners: COUNT },
  concurrency: { incus_operations: CONCURRENCY },
  reconcile_interval: "1s",
});
const controller = host.start({ NODE_OPTIONS: "--jitless" });
await eventually(() => host.github.scaleSets()[0]?.polling === true);
start = performance.now();
host.github.queueJobs(COUNT, { labels: "incus" });
await eventually(() => controller.log().split("created a worker").length > COUNT, 900_000);
console.log(JSON.stringify({ bareMs, oursMs: performance.now() - start }));
process.exit(0);
