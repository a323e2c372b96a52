import { once } from "node:events";
import { writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { selfSigned, selfSignedRsa } from "../support/certificates.ts";
import { echo, openTunnel, startDestination } from "../support/tunnels.ts";
import { eventually, freePort, startDaemon } from "../testbed/process.ts";
import { type Benchmark, ROOT, usageOf } from "./harness.ts";

/** The Go proxy's figures on the development machine. `ORIGINAL_PROXY=PATH` measures it in this run instead. */
const RECORDED = { tunnelMs: 1.71, downloadMs: 674 };
const TUNNELS = 2000;
const BLOCK = Buffer.alloc(1_000_000, "x");

const blocks = (count: number) => Readable.from(Array.from({ length: count }, () => BLOCK));
const times = <T>(count: number, task: () => Promise<T>) => Promise.all(Array.from({ length: count }, task));

async function measure(dir: string, [file, ...args]: string[], issue = selfSigned) {
  const { cert, key } = await issue("127.0.0.1");
  // About as many ranges as GitHub publishes.
  const githubRanges = Array.from({ length: 5000 }, (_, i) => `20.${i >> 7}.${(i & 127) * 2}.0/24`);
  const files = { "tls.crt": cert, "tls.key": key, "allowlist.json": JSON.stringify({ githubRanges }) };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), content);

  /** Each case gets a fresh process, so that its peak is its own. */
  async function scenario(
    serve: ((socket: Socket) => void) | undefined,
    run: (open: () => Promise<Socket>) => Promise<unknown>,
    { warmUp = false } = {},
  ) {
    const proxy = { port: await freePort(), ca: cert };
    const env = {
      PROXY_PORT: String(proxy.port),
      PROXY_HEALTH_PORT: String(await freePort()),
      PROXY_TLS_CERT_FILE: "tls.crt",
      PROXY_TLS_KEY_FILE: "tls.key",
      PROXY_ALLOWED_CIDRS: "127.0.0.1/32",
      PROXY_ALLOWLIST_FILE: "allowlist.json",
    };
    const daemon = startDaemon(file, args, { cwd: dir, env });
    const destination = await startDestination(serve);
    const open = () => openTunnel(proxy, `localhost:${destination.port}`);
    try {
      await eventually(async () => (await fetch(`http://127.0.0.1:${env.PROXY_HEALTH_PORT}/readyz`)).ok);
      if (warmUp) await run(open);
      const before = usageOf(daemon.pid);
      await run(open);
      const after = usageOf(daemon.pid);
      return { ...after, cpuMs: after.cpuMs - before.cpuMs, idleMiB: before.rssMiB };
    } finally {
      await daemon.stop();
      destination.close();
    }
  }
  const finish = (socket: Socket) => once(socket.resume(), "close");
  const endAfterPeer = (socket: Socket) => socket.on("end", () => socket.end());
  const sendOnRequest = (count: number) => (socket: Socket) => socket.once("data", () => blocks(count).pipe(socket));
  /** Ten at a time, so that no handshake waits long enough to time out on a busy machine. */
  async function openMany(count: number, open: () => Promise<Socket>) {
    const sockets: Socket[] = [];
    while (sockets.length < count) sockets.push(...(await times(Math.min(10, count), open)));
    return sockets;
  }
  const download = (tunnels: number) =>
    scenario(sendOnRequest(2000 / tunnels), async (open) => {
      const sockets = await openMany(tunnels, open);
      for (const socket of sockets) endAfterPeer(socket).write("go");
      await Promise.all(sockets.map(finish));
    });
  const hold = (count: number) =>
    scenario(undefined, async (open) => {
      await Promise.all((await openMany(count, open)).map((socket) => echo(socket)));
    });

  const churn = await scenario(
    undefined,
    (open) =>
      times(10, async () => {
        for (let i = 0; i < TUNNELS / 10; i++) {
          const socket = await open();
          await echo(socket);
          await finish(socket.end());
        }
      }),
    { warmUp: true },
  );
  const few = await download(4);
  const many = await download(500);
  const upload = await scenario(
    (socket) => endAfterPeer(socket).resume(),
    (open) => times(4, async () => finish(blocks(500).pipe(await open()))),
  );
  const held = await hold(500);
  const full = await hold(2000);
  const stalled = await scenario(sendOnRequest(1000), async (open) => {
    const sockets = await openMany(500, open);
    for (const socket of sockets) socket.write("go");
    await sleep(3000);
    for (const socket of sockets) socket.destroy();
  });
  return {
    tunnelMs: churn.cpuMs / TUNNELS,
    downloadMs: few.cpuMs / 2,
    crowdMs: many.cpuMs / 2,
    uploadMs: upload.cpuMs / 2,
    idle: held.idleMiB,
    held: held.peakMiB,
    full: full.peakMiB,
    stalled: stalled.peakMiB,
    busy: Math.max(...[churn, few, many, upload].map(({ peakMiB }) => peakMiB)),
  };
}

const benchmark: Benchmark = async ({ dir, report }) => {
  const ours = await measure(dir, [process.execPath, join(ROOT, "dist/proxy.js")]);
  // Each serves the kind of certificate that its own controller issues.
  const original = process.env.ORIGINAL_PROXY
    ? await measure(dir, [process.env.ORIGINAL_PROXY], selfSignedRsa)
    : undefined;
  const cpu = (name: string, key: keyof typeof ours, atMost?: number) => {
    const theirs = (original ?? RECORDED)[key];
    const detail = `${ours[key].toPrecision(3)} ms against ${theirs?.toPrecision(3)}${original ? "" : ", recorded"}`;
    report(
      theirs
        ? { name, value: ours[key] / theirs, unit: "x the Go proxy", detail, atMost }
        : { name, value: ours[key], unit: "ms" },
    );
  };
  const memory = (name: string, key: keyof typeof ours, atMost?: number) =>
    report({ name, value: ours[key], unit: "MiB", atMost, detail: original && `Go: ${original[key].toFixed(0)}` });
  cpu("CPU per new tunnel", "tunnelMs", 0.5);
  cpu("CPU per GB down, 4 tunnels", "downloadMs", 1);
  cpu("CPU per GB down, 500 tunnels", "crowdMs");
  cpu("CPU per GB up, 4 tunnels", "uploadMs");
  memory("Memory when idle", "idle");
  memory("Peak with 500 open tunnels", "held", 80);
  memory("Peak with 2,000 open tunnels", "full");
  memory("Peak with 500 clients that stop reading", "stalled");
  memory("Peak in the CPU cases", "busy");
};

export default benchmark;
