import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import type { AddressInfo, Server } from "node:net";
import type { SecureContextOptions } from "node:tls";
import type { Registry } from "@prometheus-io/client";
import type { Watched } from "./files.ts";
import { unbracketed } from "./ip.ts";
import type { Logger } from "./logger.ts";

export interface Address {
  /** Every interface when absent. */
  host?: string;
  port: number;
}

/** Reads `host:port` or `:port`. `0` and the empty string switch a server off. */
export function parseBindAddress(text: string): Address | undefined {
  if (text === "0" || text === "") return undefined;
  const [, host, port] = /^(\[.+\]|[^:]*):(\d+)$/.exec(text) ?? [];
  if (host === undefined || Number(port) > 65535) {
    throw new Error(`${JSON.stringify(text)} is not an address such as :8081 or 127.0.0.1:8081`);
  }
  return { host: unbracketed(host) || undefined, port: Number(port) };
}

/** Gives the port, which the system picks for port 0. Later errors, such as too many open files, are only logged. */
export async function listen(server: Server, { host, port }: Address, log: Logger): Promise<number> {
  await once(server.listen({ host, port, backlog: 4096 }), "listening");
  server.on("error", (err) => log.error({ err, port }, "could not accept a connection"));
  return (server.address() as AddressInfo).port;
}

export type Handler = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;

export interface ServerOptions extends Address {
  log: Logger;
  /** From `watchCertificate`. With a client authority, the TLS is mutual. */
  tls?: Watched<SecureContextOptions>;
}

export interface RunningServer {
  port: number;
  close(this: void): Promise<void>;
}

/** Serves these exact paths. */
export async function serve(routes: Record<string, Handler>, options: ServerOptions): Promise<RunningServer> {
  const { log, tls } = options;
  const handlers = new Map(Object.entries(routes));
  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = request.url?.split("?")[0] ?? "";
    const handler = handlers.get(path);
    try {
      if (handler) await handler(request, response);
      else response.writeHead(404).end("not found\n");
    } catch (err) {
      log.error({ err, path }, "could not answer a request");
      if (response.headersSent) response.destroy();
      else response.writeHead(500).end();
    }
  }
  const limits = { headersTimeout: 5000, requestTimeout: 30_000, connectionsCheckingInterval: 5000 };
  function createSecureServer({ current, onChange }: Watched<SecureContextOptions>) {
    const secure = createHttpsServer({
      ...limits,
      ...current,
      handshakeTimeout: 5000,
      requestCert: !!current.ca?.length,
    });
    onChange((context) => secure.setSecureContext(context));
    return secure;
  }
  const server = tls ? createSecureServer(tls) : createServer(limits);
  server.keepAliveTimeout = 60_000;
  server.on("request", (request: IncomingMessage, response: ServerResponse) => void answer(request, response));
  return {
    port: await listen(server, options, log),
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

/** `/healthz` and `/readyz`. A check that is left out passes. */
export function healthRoutes(checks: { live?: () => boolean; ready?: () => boolean } = {}): Record<string, Handler> {
  const probe =
    (check?: () => boolean): Handler =>
    (_, response) => {
      if (check?.() === false) response.writeHead(503).end("unavailable\n");
      else response.end("ok\n");
    };
  return { "/healthz": probe(checks.live), "/readyz": probe(checks.ready) };
}

export function metricsRoutes(registry: Registry): Record<string, Handler> {
  return {
    "/metrics": async (_, response) => {
      const body = await registry.metrics();
      response.writeHead(200, { "content-type": registry.contentType }).end(body);
    },
  };
}
