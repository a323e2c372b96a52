import { once } from "node:events";
import { type ClientHttp2Session, connect, constants } from "node:http2";
import type { TLSSocket } from "node:tls";
import { type HttpRequest, type RawResponse, TimeoutError } from "./exchange.ts";
import { orAbort } from "./retry.ts";

/** Bounds how many requests fail with one connection. */
const MAX_STREAMS = 100;
const CONNECT_TIMEOUT_MS = 30_000;
const IDLE_MS = 120_000;

interface Connection {
  session: ClientHttp2Session;
  streams: number;
}

interface Origin {
  connections: Set<Connection>;
  connecting?: Promise<void>;
  /** It did not agree to HTTP/2. */
  declined?: boolean;
}

const hasRoom = ({ session, streams }: Connection) =>
  !session.closed &&
  !session.destroyed &&
  streams < Math.min(MAX_STREAMS, Math.max(1, session.remoteSettings.maxConcurrentStreams ?? MAX_STREAMS));

function exchangeOn({ session }: Connection, request: HttpRequest, url: URL, maxBytes: number): Promise<RawResponse> {
  const { method, headers, body, timeoutMs, signal } = request;
  return new Promise((resolve, reject) => {
    const stream = session.request({ ...headers, ":method": method, ":path": url.pathname + url.search });
    const answer: RawResponse = { status: 0, headers: {}, body: Buffer.alloc(0), truncated: false };
    const chunks: Buffer[] = [];
    let size = 0;
    const timer = setTimeout(() => {
      // The connection may be dead, so it gets no further request.
      session.close();
      settle(new TimeoutError(`no answer within ${timeoutMs / 1000} s`));
    }, timeoutMs);
    const abort = () => settle(signal?.reason);
    function settle(error?: unknown) {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      if (error) reject(error);
      else resolve({ ...answer, body: Buffer.concat(chunks), truncated: size > maxBytes });
      stream.close(constants.NGHTTP2_CANCEL);
    }
    signal?.addEventListener("abort", abort);
    stream.on("response", (given) => Object.assign(answer, { status: given[":status"], headers: given }));
    stream.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > maxBytes) settle();
      else chunks.push(chunk);
    });
    stream.on("error", settle);
    stream.on("close", () => settle(answer.status && !stream.rstCode ? undefined : new Error("the stream was reset")));
    stream.end(body);
  });
}

/** Sends requests over few HTTP/2 connections. A TLS connection costs far more memory than a request that waits. */
export class Multiplexer {
  readonly #dial: (url: URL) => Promise<TLSSocket>;
  readonly #origins = new Map<string, Origin>();

  /** `dial` starts a TLS connection that offers HTTP/2. */
  constructor(dial: (url: URL) => Promise<TLSSocket>) {
    this.#dial = dial;
  }

  /** Gives undefined, having sent nothing, when the server speaks only HTTP/1.1. */
  async send(request: HttpRequest, url: URL, maxBytes: number): Promise<RawResponse | undefined> {
    const origin = this.#origins.get(url.origin) ?? { connections: new Set() };
    this.#origins.set(url.origin, origin);
    while (!origin.declined) {
      request.signal?.throwIfAborted();
      const connection = [...origin.connections].find(hasRoom);
      if (connection) {
        connection.streams++;
        return exchangeOn(connection, request, url, maxBytes).finally(() => connection.streams--);
      }
      origin.connecting ??= this.#connect(origin, url).finally(() => {
        origin.connecting = undefined;
      });
      await orAbort(origin.connecting, request.signal);
    }
    return undefined;
  }

  close(): void {
    for (const { connections } of this.#origins.values()) for (const { session } of connections) session.destroy();
  }

  async #connect(origin: Origin, url: URL): Promise<void> {
    const socket = await this.#dial(url);
    const failed = new AbortController();
    const { signal } = failed;
    const timer = setTimeout(() => failed.abort(new TimeoutError("no TLS handshake in time")), CONNECT_TIMEOUT_MS);
    socket.on("error", (error) => failed.abort(error)).on("close", () => failed.abort(new Error("socket hang up")));
    try {
      await orAbort(once(socket, "secureConnect"), signal);
      origin.declined = socket.alpnProtocol !== "h2";
      if (origin.declined) return void socket.destroy();
      const session = connect(url.origin, { createConnection: () => socket, settings: { enablePush: false } });
      const connection = { session, streams: 0 };
      // Its streams fail with it, and tell their callers.
      session.on("error", () => {}).on("close", () => origin.connections.delete(connection));
      session.setTimeout(IDLE_MS, () => session.close());
      await orAbort(once(session, "remoteSettings"), signal);
      if (!hasRoom(connection)) throw new Error("the server closed a new connection");
      origin.connections.add(connection);
    } catch (error) {
      socket.destroy();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}
