import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import { Worker } from "node:worker_threads";

export interface ProxyAddress {
  port: number;
  /** The proxy's certificate, when it has one. */
  ca?: string;
}

/** A loopback server whose sockets stay open after their peer's FIN. */
export async function startDestination(handle: (socket: Socket) => void = (socket) => socket.pipe(socket)) {
  const sockets = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.add(socket);
    socket.on("error", () => {}).on("close", () => sockets.delete(socket));
    handle(socket);
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    port,
    authority: `127.0.0.1:${port}`,
    sockets,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** A loopback port on which connecting hangs: its listener's thread never accepts, and its queue is full. */
export async function startBlackHole(host: string, wanted = 0) {
  const listener = `
    const { parentPort, workerData } = require("node:worker_threads");
    const server = require("node:net").createServer().listen(workerData, () => {
      parentPort.postMessage(server.address().port);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    });`;
  const worker = new Worker(listener, { eval: true, workerData: { host, port: wanted, backlog: 1 } });
  const [port] = await once(worker, "message");
  // Linux queues one more than the backlog.
  const fillers = [0, 1].map(() => connect(port, host).on("error", () => {}));
  await Promise.all(fillers.map((socket) => once(socket, "connect")));
  async function close() {
    for (const socket of fillers) socket.destroy();
    await worker.terminate();
  }
  return { port, close };
}

export function connectToProxy({ port, ca }: ProxyAddress): Socket {
  const options = { host: "127.0.0.1", port, allowHalfOpen: true };
  return (ca ? connectTls({ ...options, ca }) : connect(options)).on("error", () => {});
}

/** The status of the proxy's answer, or 0 when it hangs up first. What follows the header stays in the socket. */
export function readStatus(socket: Socket) {
  return new Promise<number>((resolve) => {
    let head = Buffer.alloc(0);
    socket.on("data", function read(chunk) {
      head = Buffer.concat([head, chunk]);
      const end = head.indexOf("\r\n\r\n");
      if (end < 0) return;
      socket.pause().off("data", read);
      socket.unshift(head.subarray(end + 4));
      resolve(Number(head.toString("latin1", 9, 12)));
    });
    socket.on("end", () => resolve(0)).on("close", () => resolve(0));
  });
}

export const connectRequest = (authority: string) => `CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\n\r\n`;

export async function requestTunnel(proxy: ProxyAddress, authority: string) {
  const socket = connectToProxy(proxy);
  socket.write(connectRequest(authority));
  return { socket, status: await readStatus(socket) };
}

export async function openTunnel(proxy: ProxyAddress, authority: string) {
  const { socket, status } = await requestTunnel(proxy, authority);
  if (status !== 200) throw new Error(`the proxy answered ${status} for ${authority}`);
  return socket;
}

/** Sends a few bytes to an echoing destination and gives what comes back. */
export async function echo(socket: Socket, text = "ping") {
  socket.write(text);
  const [chunk] = await once(socket.resume(), "data");
  return String(chunk);
}

/** Everything until the peer finishes sending. Unlike iterating, it leaves the socket open for writing. */
export async function readToEnd(socket: Socket) {
  const chunks: Buffer[] = [];
  socket.on("data", (chunk) => chunks.push(chunk)).resume();
  if (!socket.readableEnded) await once(socket, "end");
  return Buffer.concat(chunks);
}
