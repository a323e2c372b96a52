import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");
export const AG = join(ROOT, "dist/ag.js");

export interface Figure {
  name: string;
  value: number;
  /** Such as "x node -e 0" or "MiB". */
  unit: string;
  atMost?: number;
  atLeast?: number;
  /** The raw measurement behind a ratio. */
  detail?: string;
}

/** What each `*.bench.ts` exports by default. `dir` is a scratch folder of its own. */
export type Benchmark = (context: { dir: string; report(this: void, figure: Figure): void }) => void | Promise<void>;

export const percentile = (values: number[], fraction: number) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))];

interface RunOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  exitCode?: number;
}

type Timing = RunOptions & { runs?: number; before?: () => void };

function wallMs([file, ...args]: string[], { cwd, env, exitCode = 0 }: RunOptions = {}) {
  const start = performance.now();
  const { status, stderr } = spawnSync(file, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe"],
    maxBuffer: 1 << 28,
  });
  if (status !== exitCode)
    throw new Error(`${file} ${args.join(" ")} exited with ${status}: ${stderr?.toString().slice(-2000)}`);
  return performance.now() - start;
}

/** Median wall time of a whole process, and its ratio to `node -e 0` run in turn with it. */
export function timeCommand(command: string[], options: Timing = {}) {
  const times: number[] = [];
  const bare: number[] = [];
  for (let run = 0; run < (options.runs ?? 9); run++) {
    options.before?.();
    for (let i = 0; i < 3; i++) bare.push(wallMs([process.execPath, "-e", "0"]));
    times.push(wallMs(command, options));
  }
  const ms = percentile(times, 0.5);
  return { ms, value: ms / percentile(bare, 0.5), unit: "x node -e 0", detail: `${ms.toFixed(0)} ms` };
}

export const timeAg = (args: string[], options?: Timing) => timeCommand([process.execPath, AG, ...args], options);

/** How many times as fast `ag` is as a peer. They run in turn, so that a change in the machine's speed hits both. */
export function speedAgainst(peer: string[], args: string[], options: Timing & { peerCwd?: string } = {}) {
  const time = (command: string[], cwd?: string) => {
    options.before?.();
    return wallMs(command, { ...options, cwd });
  };
  const pairs = Array.from({ length: options.runs ?? 9 }, () => [
    time([process.execPath, AG, ...args], options.cwd),
    time(peer, options.peerCwd ?? options.cwd),
  ]);
  const [ours, theirs] = [0, 1].map((side) =>
    percentile(
      pairs.map((pair) => pair[side]),
      0.5,
    ),
  );
  return { value: theirs / ours, unit: "x its speed", detail: `${ours.toFixed(0)} and ${theirs.toFixed(0)} ms` };
}

/** Peak resident memory of one `ag` run. */
export function peakMemory(args: string[], options?: RunOptions) {
  const dir = mkdtempSync(join(tmpdir(), "ag-bench-"));
  const file = join(dir, "rss");
  const hook = `import fs from "node:fs"; process.on("exit", () => fs.writeFileSync(${JSON.stringify(file)}, String(process.resourceUsage().maxRSS)))`;
  try {
    wallMs([process.execPath, "--import", `data:text/javascript,${encodeURIComponent(hook)}`, AG, ...args], options);
    return { value: Number(readFileSync(file, "utf8")) / 1024, unit: "MiB" };
  } finally {
    rmSync(dir, { recursive: true });
  }
}

/** Resident and peak memory and CPU time of a running process, from /proc. */
export function usageOf(pid: number) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const mib = (field: string) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return { rssMiB: mib("VmRSS"), peakMiB: mib("VmHWM"), cpuMs: (Number(stat[11]) + Number(stat[12])) * 10 };
}
