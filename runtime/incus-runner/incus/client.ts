import { Agent } from "node:http";
import { exchange, type RawResponse } from "../../github/exchange.ts";
import { describeError } from "../../process/logger.ts";
import { parseJson } from "../documents.ts";

export type Settings = Record<string, string>;
export type Devices = Record<string, Settings>;

export interface Profile {
  config: Settings | null;
  devices: Devices | null;
}

export interface Instance {
  name: string;
  /** `Running`, `Stopped`, `Error`, `Ready`, `Frozen`... */
  status: string;
  created_at: string;
  architecture: string;
  config: Settings;
  devices: Devices;
  ephemeral: boolean;
  profiles: string[];
  stateful: boolean;
  description: string;
}

interface Envelope {
  type: "sync" | "async" | "error";
  error?: string;
  operation?: string;
  metadata: unknown;
}

export class IncusError extends Error {
  /** The HTTP status, or 0 when none came or an operation failed. */
  readonly status: number;

  constructor(message: string, status = 0) {
    super(message);
    this.status = status;
  }
}

/** For `.catch`: what is not there becomes undefined. */
export function missing(error: unknown): undefined {
  if (!(error instanceof IncusError && error.status === 404)) throw error;
}

interface Call {
  query?: Settings;
  headers?: Settings;
  body?: string;
  maxBytes?: number;
  timeoutMs?: number;
  signal: AbortSignal | undefined;
}

const WAIT_SECONDS = 30;
const REQUEST_TIMEOUT_MS = 120_000;
const MAX_ANSWER_BYTES = 256 << 20;
const OPERATION_SUCCESS = 200;

export const instancePath = (name: string): string => `/instances/${encodeURIComponent(name)}`;

/** The Incus REST API on its Unix socket, within one project. Paths are relative to `/1.0`. */
export class Incus {
  readonly project: string;
  readonly #socket: string;
  readonly #agent: Agent;

  constructor(socketPath: string, project: string) {
    this.project = project;
    this.#socket = socketPath;
    // Incus drops a connection after 30 s of silence.
    const options = { socketPath, keepAlive: true, timeout: 20_000 };
    this.#agent = new Agent(options);
  }

  async #send(method: string, path: string, call: Call): Promise<RawResponse> {
    const { query, headers = {}, body, maxBytes = MAX_ANSWER_BYTES, timeoutMs = REQUEST_TIMEOUT_MS, signal } = call;
    const url = `http://incus/1.0${path}?${new URLSearchParams({ project: this.project, ...query }).toString()}`;
    const response = await exchange({ method, url, headers, body, timeoutMs, signal }, this.#agent, maxBytes).catch(
      (error: unknown) => {
        throw new IncusError(`Incus at ${this.#socket}: ${method} ${path || "/"}: ${describeError(error)}`);
      },
    );
    if (response.status < 300) return response;
    const reason =
      /"error":\s*"((?:[^"\\]|\\.){0,500})/.exec(response.body.toString())?.[1] ?? `HTTP ${response.status}`;
    throw new IncusError(`Incus: ${method} ${path || "/"}: ${reason.replaceAll('\\"', '"')}`, response.status);
  }

  async #json(method: string, path: string, call: Call): Promise<Envelope & { etag: string | undefined }> {
    const { body, headers } = await this.#send(method, path, call);
    return { ...(parseJson(`Incus's answer to ${method} ${path}`, body) as Envelope), etag: headers.etag };
  }

  async get<T>(path: string, signal?: AbortSignal, query?: Settings): Promise<T & { etag?: string }> {
    const { type, error, metadata, etag } = await this.#json("GET", path, { signal, query });
    if (type !== "sync" || typeof metadata !== "object" || metadata === null) {
      throw new IncusError(`Incus: GET ${path}: ${error || "the answer holds no object"}`);
    }
    return Object.assign(metadata as T & object, { etag });
  }

  /** Makes a change and waits for its operation. An operation that is given up on still goes on. */
  async change(method: string, path: string, body: object | undefined, signal: AbortSignal, etag?: string) {
    const headers = { "content-type": "application/json", ...(etag && { "if-match": etag }) };
    const { operation } = await this.#json(method, path, { signal, headers, body: body && JSON.stringify(body) });
    const id = operation && /\/operations\/([\w-]+)/.exec(operation)?.[1];
    while (id) {
      const startedAt = Date.now();
      const query = { timeout: String(WAIT_SECONDS) };
      const { type, error, metadata } = await this.#json("GET", `/operations/${id}/wait`, { signal, query });
      // Incus 6.0 reports a failure, and the end of the wait too, as an error with HTTP 200. Later ones give the state.
      const state = type === "error" ? undefined : (metadata as { status_code: number; err?: string });
      if (state?.status_code === OPERATION_SUCCESS) return;
      const waitedOut = error === "context deadline exceeded" && Date.now() - startedAt >= WAIT_SECONDS * 900;
      if (state ? state.status_code > OPERATION_SUCCESS : !waitedOut) {
        throw new IncusError(`Incus: ${method} ${path}: ${state?.err || error || "cancelled"}`);
      }
    }
  }

  /** Undefined for a missing file or instance. A VM whose agent is down gives an error. */
  async readFile(name: string, path: string, limits: { maxBytes: number; timeoutMs?: number; signal?: AbortSignal }) {
    const call = { ...limits, signal: limits.signal, query: { path } };
    const file = await this.#send("GET", `${instancePath(name)}/files`, call).catch(missing);
    if (file?.truncated) throw new Error(`${path} is larger than ${limits.maxBytes} bytes`);
    if (file && (file.headers["x-incus-type"] ?? "file") !== "file") throw new Error(`${path} is not a regular file`);
    return file?.body;
  }

  /** As root. `mode` needs its leading 0. */
  async writeFile(name: string, path: string, body: string, mode: string, signal: AbortSignal): Promise<void> {
    const headers = {
      "content-type": "application/octet-stream",
      "x-incus-type": "file",
      "x-incus-uid": "0",
      "x-incus-gid": "0",
      "x-incus-mode": mode,
      "x-incus-write": "overwrite",
    };
    await this.#send("POST", `${instancePath(name)}/files`, {
      query: { path },
      headers,
      body,
      signal,
      timeoutMs: 10_000,
    });
  }

  readConsole(name: string, maxBytes: number, signal: AbortSignal): Promise<RawResponse> {
    return this.#send("GET", `${instancePath(name)}/console`, { maxBytes, signal, timeoutMs: 10_000 });
  }

  close(): void {
    this.#agent.destroy();
  }
}
