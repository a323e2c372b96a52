import { connect, type Socket } from "node:net";
import { TLSSocket } from "node:tls";

/** Every destination is read into this one buffer, so a download allocates nothing. */
const SHARED = Buffer.allocUnsafeSlow(256 * 1024);
const WINDOWS = [256, 128, 64, 32, 16].map((kibibytes) => SHARED.subarray(0, kibibytes * 1024));
/** Large reads cost the least CPU, but a slow client holds on to its last one. All tunnels share this much. */
const READ_BUDGET = 16 * 1024 * 1024;
const FULL_RECORD = 16_384;
const SHORTEST_ATTEMPT_MS = 2000;

let upstreams = 0;
const nextWindow = (): Buffer =>
  WINDOWS.find((window) => window.length * upstreams <= READ_BUDGET) ?? (WINDOWS.at(-1) as Buffer);

/** Connects to one address, and from then on sends what it says to the client, one write at a time. */
function attempt(client: Socket, host: string, port: number, timeoutMs: number): Promise<Socket> {
  const resume = () => void upstream.resume();
  function forward(length: number): boolean {
    const data = SHARED.subarray(0, length);
    // An idle TLS socket has encrypted the data by the time write() returns. Any other may keep it for later.
    client.write(client instanceof TLSSocket && client.writableLength === 0 ? data : Buffer.from(data), resume);
    return false;
  }
  const buffers = { onread: { buffer: nextWindow, callback: forward }, highWaterMark: nextWindow().length };
  const upstream = connect({ host, port, allowHalfOpen: true, noDelay: true, ...buffers });
  upstreams++;
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => upstream.destroy(new Error(`connecting to ${host} timed out`)), timeoutMs);
    function abandon(): void {
      // When both sides have finished in good order, this one may still have the end of an upload to flush.
      if (!upstream.writableEnded || !upstream.readableEnded) upstream.destroy();
    }
    client.once("close", abandon);
    upstream.on("error", reject);
    upstream.once("connect", () => {
      clearTimeout(timer);
      resolve(upstream);
    });
    upstream.once("close", () => {
      upstreams--;
      clearTimeout(timer);
      client.off("close", abandon);
      reject(new Error("the client left"));
    });
  });
}

/** Tries each address in turn, sharing the time among them. */
export async function dial(client: Socket, addresses: string[], port: number, timeoutMs: number): Promise<Socket> {
  const deadline = performance.now() + timeoutMs;
  let failure: unknown;
  for (const [index, address] of addresses.entries()) {
    const left = deadline - performance.now();
    if (client.destroyed || (index > 0 && left <= 0)) break;
    const share = Math.min(left, Math.max(SHORTEST_ATTEMPT_MS, left / (addresses.length - index)));
    try {
      return await attempt(client, address, port, Math.ceil(share));
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure;
}

/** Joins a client to the socket that `dial` gave. Either may finish sending while the other goes on. */
export function splice(
  client: Socket,
  upstream: Socket,
  limits: { idleMs: number; lifetimeMs: number },
): Promise<void> {
  function cut(): void {
    client.destroy();
    upstream.destroy();
  }
  const lifetime = setTimeout(cut, limits.lifetimeMs);
  client.setTimeout(limits.idleMs, cut);
  // TLS hands over an upload one record at a time. Those that arrive together leave in one system call.
  client.on("data", (chunk: Buffer) => {
    if (chunk.length < FULL_RECORD || upstream.writableCorked) return;
    upstream.cork();
    setImmediate(() => upstream.uncork());
  });
  client.pipe(upstream);
  upstream.on("end", () => client.end()).on("error", cut);
  return new Promise((resolve) => {
    let open = 2;
    function closed(): void {
      if (--open > 0) return void upstream.setTimeout(limits.idleMs, cut);
      clearTimeout(lifetime);
      resolve();
    }
    client.once("close", closed);
    upstream.once("close", closed);
  });
}
