import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { IncusKeys } from "../../generated/constants.ts";
import { startFakeIncus } from "../fakes/incus.ts";
import { startGitHubFor } from "../runtime/incus-runner/program.ts";
import { eventually } from "../testbed/process.ts";
import { type Benchmark, percentile, ROOT, usageOf } from "./harness.ts";

/** As the systemd unit runs it, on a fake Incus that answers at once, so that only the controller is timed. */
async function withFleet(dir: string, size: number) {
  const incus = await startFakeIncus(join(dir, `${size}.sock`));
  const { github, configure, start } = await startGitHubFor(dir, incus.socket);
  const padding = Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`volatile.key${i}`, "x".repeat(64)]));
  for (let i = 0; i < size; i++) {
    incus.report(incus.add(`old-${i}`, { [IncusKeys.owner]: "test", ...padding }, { status: "Running" }), "running");
  }
  incus.onPayload = (vm, config) => void github.runRunner(config).then(() => incus.report(vm, "exited"));
  configure({
    capacity: { min_runners: size, max_runners: size + 100 },
    reconcile_interval: "1s",
    state_dir: join(dir, `state-${size}`),
  });
  const controller = start({ NODE_OPTIONS: "--jitless" });
  await eventually(() => github.scaleSets()[0]?.polling === true);
  await sleep(5000);
  const idleMiB = usageOf(controller.pid).rssMiB;

  const latencies: number[] = [];
  for (let i = 0; i < 40; i++) {
    const created = new Promise<number>((resolve) => {
      incus.before = (call) => call === "POST /instances" && resolve(performance.now());
    });
    const queuedAt = performance.now();
    github.queueJob({ labels: "incus", durationMs: -1 });
    latencies.push((await created) - queuedAt);
    await sleep(170);
  }
  await controller.stop();
  incus.stop();
  await github.stop();
  const detail = `median ${percentile(latencies, 0.5).toFixed(0)} ms`;
  return { idleMiB, latency: { value: percentile(latencies, 0.95), unit: "ms", atMost: 50, detail } };
}

export default (async ({ dir, report }) => {
  const empty = await withFleet(dir, 0);
  report({ name: "Idle memory", value: empty.idleMiB, unit: "MiB", atMost: 90 });
  report({ name: "Job queued to create call, p95", ...empty.latency });
  const full = await withFleet(dir, 500);
  report({ name: "The same while 500 runners are inventoried", ...full.latency });
  report({ name: "Memory with 500 runners", value: full.idleMiB, unit: "MiB" });

  if (process.getuid?.() !== 0) return console.error("The burst on a real Incus needs root.");
  const script = join(import.meta.dirname, "incus-burst.ts");
  const { stdout } = await execa("test/testbed/node/isolate.sh", [process.execPath, script], {
    cwd: ROOT,
  });
  const { bareMs, oursMs } = JSON.parse(stdout);
  const detail = `${(oursMs / 1000).toFixed(1)} s against ${(bareMs / 1000).toFixed(1)} s`;
  report({
    name: "50 containers on a real Incus",
    value: oursMs / bareMs,
    unit: "x a bare client",
    atMost: 1.3,
    detail,
  });
}) satisfies Benchmark;
