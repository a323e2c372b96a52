import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createSecureServer } from "node:http2";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { text } from "node:stream/consumers";
import { createFakeGitHub } from "./fake.ts";
import type { FakeOptions } from "./options.ts";

export interface ServerOptions extends FakeOptions {
  /** 127.0.0.1 by default. */
  host?: string;
  port?: number;
  /** PEM. */
  tls?: { cert: string; key: string };
  /** With `tls`: it speaks HTTP/2 to clients that offer it. */
  http2?: boolean;
}

export async function startFakeGitHub({ host = "127.0.0.1", port = 0, tls, http2, ...options }: ServerOptions = {}) {
  const secure = () => (http2 ? createSecureServer({ ...tls, allowHTTP1: true }) : createTlsServer({ ...tls }));
  const server = tls ? secure() : createServer();
  server.keepAliveTimeout = 120_000;
  await once(server.listen({ host, port, backlog: 4096 }), "listening");
  const scheme = tls ? "https" : "http";
  const bound = (server.address() as AddressInfo).port;
  const fake = createFakeGitHub({ origin: new URL(`${scheme}://${host}:${bound}`).origin, ...options });

  async function serve(incoming: IncomingMessage, outgoing: ServerResponse) {
    const connection = new AbortController();
    outgoing.on("close", () => outgoing.writableEnded || connection.abort());
    const answer = await fake.router.handle({
      method: incoming.method ?? "",
      url: new URL(`${scheme}://${incoming.headers.host ?? String(incoming.headers[":authority"])}${incoming.url}`),
      headers: incoming.headers as Record<string, string>,
      body: await text(incoming),
      signal: connection.signal,
    });
    if (answer === "reset") outgoing.destroy(new Error("reset"));
    else outgoing.writeHead(answer.status, answer.headers).end(answer.text);
  }
  const peers: string[] = [];
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => {
    peers.push(socket.remoteAddress);
    sockets.add(socket.on("close", () => sockets.delete(socket)));
  });
  server.on("request", (incoming, outgoing) => void serve(incoming, outgoing).catch(() => outgoing.destroy()));

  return {
    ...fake,
    port: bound,
    /** The source address of each connection so far. */
    peers: () => [...peers],
    async stop() {
      fake.world.clock.stop();
      server.close();
      for (const socket of sockets) socket.destroy();
      await once(server, "close");
    },
  };
}

export type RunningFakeGitHub = Awaited<ReturnType<typeof startFakeGitHub>>;
