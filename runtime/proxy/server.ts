import { constants } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { createServer, type Server, type Socket } from "node:net";
import { createServer as createTlsServer, type SecureContextOptions } from "node:tls";
import type { metrics as descriptors } from "../../generated/components/proxy.ts";
import { sleep } from "../process/backoff.ts";
import type { Watched } from "../process/files.ts";
import { describeError, type Logger } from "../process/logger.ts";
import type { Metrics } from "../process/metrics.ts";
import type { Allowlist } from "./allowlist.ts";
import { type Refusal, RequestReader, type Target } from "./request.ts";
import { type Lookup, Resolver } from "./resolver.ts";
import { route } from "./route.ts";
import { dial, splice } from "./tunnel.ts";

const ESTABLISHED = Buffer.from("HTTP/1.1 200 Connection established\r\n\r\n");
/** No arrivals for this long means that every node has taken the pod out of its Service. */
const QUIET_MS = 2000;

const TLS = {
  ALPNProtocols: ["http/1.1"],
  // Processors speed up AES-128 and SHA-256 the most. Node's own order puts AES-256 and SHA-384 first.
  ciphers: "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256:ECDHE+AESGCM:ECDHE+CHACHA20",
  // Every handshake would pay for tickets that no other replica can read.
  secureOptions: constants.SSL_OP_NO_TICKET,
};

export interface ProxyOptions {
  log: Logger;
  metrics: Metrics<typeof descriptors>;
  allowlist: { readonly current: Allowlist };
  tls?: Watched<SecureContextOptions>;
  lookup: Lookup;
  maxConnections: number;
  headerMs: number;
  dialMs: number;
  idleMs: number;
  lifetimeMs: number;
}

export class ProxyServer {
  readonly server: Server;
  readonly #options: ProxyOptions;
  readonly #resolver: Resolver;
  #lastArrival = 0;
  #tunnels = 0;

  constructor(options: ProxyOptions) {
    this.#options = options;
    this.#resolver = new Resolver(options.lookup, options.dialMs);
    this.server = this.#createServer();
    this.server.maxConnections = options.maxConnections;
    this.server.on("connection", () => (this.#lastArrival = performance.now()));
    this.server.on("drop", () => options.metrics.connectionsDropped.inc());
  }

  /** Keeps accepting while clients still arrive, then waits for tunnels to end. Gives how many outlasted the time. */
  async drain(lingerMs: number, timeoutMs: number): Promise<number> {
    const start = performance.now();
    const elapsed = () => performance.now() - start;
    const quiet = () => performance.now() - Math.max(start, this.#lastArrival) >= QUIET_MS;
    while (elapsed() < Math.min(lingerMs, timeoutMs) && !quiet()) await sleep(50);
    let closed = false;
    this.server.close(() => (closed = true));
    while (elapsed() < timeoutMs && (!closed || this.#tunnels > 0)) await sleep(50);
    return this.#tunnels;
  }

  #createServer(): Server {
    const { tls, headerMs, log } = this.#options;
    const socket = { allowHalfOpen: true, noDelay: true, highWaterMark: 16_384 };
    const accept = (client: Socket) => this.#accept(client);
    if (!tls) return createServer(socket, accept);
    const secure = { ...socket, ...TLS, ...tls.current, handshakeTimeout: headerMs };
    const server = createTlsServer(secure, accept).on("tlsClientError", (err, client) => {
      log.debug({ err, client: client.remoteAddress }, "TLS handshake failed");
      client.destroy();
    });
    tls.onChange((context) => server.setSecureContext({ ...TLS, ...context }));
    return server;
  }

  #accept(client: Socket): void {
    const { log, headerMs } = this.#options;
    const reader = new RequestReader();
    const timer = setTimeout(() => refuse({ status: 408, reason: "the header took too long" }), headerMs);
    const leave = () => void client.destroy();
    function stopReading(): void {
      clearTimeout(timer);
      client.pause().off("data", read).off("end", leave).off("close", stopReading);
    }
    const refuse = (refusal: Refusal) => {
      stopReading();
      this.#refuse(client, refusal);
    };
    const read = (chunk: Buffer): void => {
      const request = reader.push(chunk);
      if (!request) return;
      if ("status" in request) return refuse(request);
      stopReading();
      if (request.rest.length > 0) client.unshift(request.rest);
      this.#serve(client, request.target).catch((err: unknown) => {
        log.error({ err, ...request.target }, "tunnel failed");
        client.destroy();
      });
    };
    client.on("error", leave).on("data", read).on("end", leave).on("close", stopReading);
  }

  async #serve(client: Socket, target: Target): Promise<void> {
    const { log, metrics, allowlist, dialMs } = this.#options;
    const addresses = await route(target, allowlist.current, this.#resolver);
    if (!Array.isArray(addresses)) return this.#refuse(client, addresses, target);
    let upstream: Socket;
    try {
      upstream = await dial(client, addresses, target.port, dialMs);
    } catch (error) {
      if (!client.destroyed) this.#refuse(client, { status: 502, reason: describeError(error) }, target);
      return;
    }
    client.write(ESTABLISHED);
    if (log.isLevelEnabled("debug")) {
      log.debug({ client: client.remoteAddress, ...target, address: upstream.remoteAddress }, "tunnel opened");
    }
    const opened = performance.now();
    metrics.connections.inc();
    metrics.connectionsActive.set(++this.#tunnels);
    await splice(client, upstream, this.#options);
    metrics.connectionsActive.set(--this.#tunnels);
    metrics.tunnelDuration.observe((performance.now() - opened) / 1000);
  }

  #refuse(client: Socket, { status, reason }: Refusal, target?: Target): void {
    const { log, metrics, headerMs } = this.#options;
    if (status === 403) metrics.connectDenied.inc();
    if (status === 502) metrics.dialErrors.inc();
    log[target ? "warn" : "debug"]({ client: client.remoteAddress, ...target, status, reason }, "refused");
    if (client.destroyed) return;
    const fields = [
      `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
      ...(status === 405 ? ["Allow: CONNECT"] : []),
      "Connection: close",
      "Content-Type: text/plain; charset=utf-8",
      `Content-Length: ${Buffer.byteLength(reason) + 1}`,
    ];
    // Closing with input unread would reset the connection, and the client might never see the answer.
    client.end(`${fields.join("\r\n")}\r\n\r\n${reason}\n`).resume();
    const timer = setTimeout(() => client.destroy(), headerMs);
    client.once("close", () => clearTimeout(timer));
  }
}
