import http from "node:http";
import https from "node:https";

export interface HttpRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string;
  /** For the whole exchange, connecting included. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** For one of many requests that are held long: they share connections, where the server speaks HTTP/2. */
  multiplex?: boolean;
}

export interface RawResponse {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: Buffer;
  /** The body went on past the limit, and this is its start. */
  truncated: boolean;
}

export class TimeoutError extends Error {}

/** Sends one request over `agent`, which may as well lead to a Unix socket, and reads at most `maxBytes`. */
export function exchange(request: HttpRequest, agent: http.Agent, maxBytes: number): Promise<RawResponse> {
  const { method, url, headers, body, timeoutMs, signal } = request;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const outgoing = (url.startsWith("https:") ? https : http).request(url, { method, headers, agent });
    const timer = setTimeout(() => fail(new TimeoutError(`no answer within ${timeoutMs / 1000} s`)), timeoutMs);
    const abort = () => fail(signal?.reason);
    const finish = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    };
    function fail(error: unknown) {
      finish();
      reject(error);
      outgoing.destroy();
    }
    signal?.addEventListener("abort", abort);
    outgoing.on("error", fail);
    outgoing.on("response", (incoming) => {
      const chunks: Buffer[] = [];
      let size = 0;
      const done = () => {
        finish();
        const body = Buffer.concat(chunks, Math.min(size, maxBytes));
        resolve({ status: incoming.statusCode ?? 0, headers: incoming.headers, body, truncated: size > maxBytes });
      };
      incoming.on("error", fail);
      incoming.on("end", done);
      incoming.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size <= maxBytes) return;
        done();
        outgoing.destroy();
      });
    });
    outgoing.end(body);
  });
}
