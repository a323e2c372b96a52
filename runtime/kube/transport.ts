import { type IncomingMessage, request as plainRequest } from "node:http";
import { request as tlsRequest } from "node:https";
import { urlToHttpOptions } from "node:url";
import { sleep } from "../process/backoff.ts";
import type { Connection, Credentials } from "./connection.ts";
import { ApiError, type Status } from "./errors.ts";

export interface TransportOptions {
  /** Also the field manager of every write. */
  userAgent: string;
  /** How long one request may take. 30 s unless given. */
  timeoutMs?: number;
  /** Requests beyond this many wait their turn, so that a burst reuses connections. Watches do not count. */
  maxInFlight?: number;
  onWarning?: (text: string) => void;
}

export interface Call {
  method: string;
  /** With its query. */
  path: string;
  body?: string;
  contentType?: string;
  accept?: string;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Called just before each attempt. It throws to stop the request. */
  guard?: () => void;
}

const CREDENTIAL_LIFE_MS = 60_000;
const MAX_THROTTLED_ATTEMPTS = 8;

function readText(response: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    response.on("data", (chunk: Buffer) => chunks.push(chunk));
    response.on("end", () => resolve(Buffer.concat(chunks).toString()));
    response.on("error", reject);
  });
}

async function refusal(response: IncomingMessage): Promise<ApiError> {
  const text = await readText(response);
  const isStatus = response.headers["content-type"] === "application/json" && text.startsWith("{");
  const status = isStatus ? (JSON.parse(text) as Status) : { message: text.trim().slice(0, 500) || undefined };
  return new ApiError({ ...status, code: response.statusCode });
}

/** HTTP to one API server: pooled connections, fresh credentials, deadlines, and the retries that are always safe. */
export class Transport {
  readonly connection: Connection;
  readonly options: TransportOptions;
  readonly #url: URL;
  #credentials?: { value: Promise<Credentials>; readAt: number };
  #inFlight = 0;
  readonly #waiting: (() => void)[] = [];

  constructor(connection: Connection, options: TransportOptions) {
    this.connection = connection;
    this.options = options;
    this.#url = new URL(connection.server);
  }

  async text(call: Call): Promise<string> {
    if (this.#inFlight < (this.options.maxInFlight ?? 32)) this.#inFlight++;
    else await new Promise<void>((turn) => this.#waiting.push(turn));
    try {
      return await readText(await this.open(call));
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#inFlight--;
    }
  }

  /** Gives the body of a successful answer as a stream, which fails if the deadline passes before it ends. */
  async open(call: Call): Promise<IncomingMessage> {
    for (let attempt = 1; ; attempt++) {
      const response = await this.#send(call, await this.#currentCredentials());
      if (!response) continue;
      const status = response.statusCode ?? 0;
      if (this.options.onWarning) {
        for (const header of response.headersDistinct.warning ?? []) {
          this.options.onWarning(header.replace(/^\d+ \S+ "(.*)"$/, "$1").replace(/\\(.)/g, "$1"));
        }
      }
      if (status < 300) return response;
      const error = await refusal(response);
      if (status === 401 && attempt === 1) this.#credentials = undefined;
      else if (status === 429 && attempt < MAX_THROTTLED_ATTEMPTS) {
        await sleep(Math.min(Number(response.headers["retry-after"]) || 1, 10) * 1000, call.signal);
      } else throw error;
    }
  }

  async close(): Promise<void> {
    (await this.#credentials?.value.catch(() => undefined))?.agent.destroy();
  }

  #currentCredentials(): Promise<Credentials> {
    if (!this.#credentials || performance.now() - this.#credentials.readAt > CREDENTIAL_LIFE_MS) {
      const value = (async () => this.connection.credentials())();
      this.#credentials = { value, readAt: performance.now() };
      value.catch(() => {
        this.#credentials = undefined;
      });
    }
    return this.#credentials.value;
  }

  /** Gives `undefined` when a pooled connection turned out to be dead and the request can go again on another. */
  #send(call: Call, { agent, headers }: Credentials): Promise<IncomingMessage | undefined> {
    call.guard?.();
    const timeoutMs = call.timeoutMs ?? this.options.timeoutMs ?? 30_000;
    const { hostname, port, protocol } = urlToHttpOptions(this.#url);
    return new Promise((resolve, reject) => {
      const request = (protocol === "https:" ? tlsRequest : plainRequest)({
        hostname,
        port,
        agent,
        method: call.method,
        path: this.#url.pathname.replace(/\/$/, "") + call.path,
        signal: call.signal,
        headers: {
          ...headers,
          "user-agent": this.options.userAgent,
          accept: call.accept ?? "application/json",
          ...(call.body !== undefined && {
            "content-type": call.contentType ?? "application/json",
            "content-length": Buffer.byteLength(call.body),
          }),
        },
      });
      let response: IncomingMessage | undefined;
      const deadline = setTimeout(() => {
        // Whatever silenced this connection has most likely silenced the idle ones too.
        for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
        (response ?? request).destroy(new Error(`no answer within ${timeoutMs / 1000}s`));
      }, timeoutMs);
      request.on("close", () => clearTimeout(deadline));
      request.on("response", (incoming) => {
        response = incoming;
        resolve(incoming);
      });
      request.on("error", (error: NodeJS.ErrnoException) => {
        const stale = request.reusedSocket && (error.code === "ECONNRESET" || error.code === "EPIPE");
        if (stale && call.method !== "POST") resolve(undefined);
        else {
          const why = error.message || error.code;
          reject(new Error(`cannot reach the API server at ${this.#url.origin}: ${why}`, { cause: error }));
        }
      });
      request.end(call.body);
    });
  }
}
