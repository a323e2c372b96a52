import type { Caller } from "../../../github/caller.ts";
import { absent, failedAs, GitHubError } from "../../../github/errors.ts";
import { Fields } from "../../../github/fields.ts";
import type { Lease } from "../../../github/lease.ts";
import type { HttpResponse } from "../../../github/transport.ts";
import type { RunnerConfig } from "./jit-config.ts";
import { type Delivery, type Message, readMessage, sessionKey } from "./messages.ts";
import { RUNNER_GONE, runnerToken } from "./sign-in.ts";

export type Status = "Online" | "Busy";

export interface BrokerOptions {
  caller: Caller;
  version: string;
  /** Shown at GitHub as the holder of a session. */
  owner: string;
  pollTimeoutMs: number;
}

interface Request {
  method: string;
  url: string;
  query?: Record<string, string>;
  body?: object;
  signal?: AbortSignal;
  timeoutMs?: number;
}

const SESSIONS_API = { "api-version": "5.1-preview.1" };
const MESSAGES_API = { "api-version": "6.0-preview.1" };
const PLATFORM = { os: "Linux", architecture: "X64" };

export const isRunnerGone = (error: unknown): boolean =>
  error instanceof GitHubError && (error.typeName === RUNNER_GONE || /TaskAgentNotFound/.test(error.typeName));

export const isVersionTooOld = (error: unknown): boolean =>
  error instanceof GitHubError &&
  (error.typeName === "RunnerVersionTooOld" ||
    ([400, 403].includes(error.status) && /\b(runner|agent) version\b/i.test(error.detail)));

/** One runner's token, and its session while it has one. */
export class BrokerClient {
  readonly runner: RunnerConfig;
  readonly #options: BrokerOptions;
  #token: Lease<string>;
  #session: { id: string; key: Buffer | undefined } | undefined;

  constructor(runner: RunnerConfig, options: BrokerOptions) {
    this.runner = runner;
    this.#options = options;
    this.#token = runnerToken(options.caller, runner);
  }

  get token(): Lease<string> {
    return this.#token;
  }

  get isOpen(): boolean {
    return this.#session !== undefined;
  }

  /** A session that a killed AGC left behind is ended first. */
  async open(signal: AbortSignal): Promise<void> {
    await this.#open(signal).catch(async (error: unknown) => {
      if (!failedAs(error, "conflict") || this.runner.flow === "pool") throw error;
      await this.#close("", signal);
      await this.#open(signal);
    });
  }

  async close(signal?: AbortSignal): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    if (session) await this.#close(session.id, signal);
  }

  /** `idle`: nothing came in time. `empty`: a 200 with no message, which is how a spent runner's polls end. */
  async poll(status: Status, signal: AbortSignal): Promise<Message | "idle" | "empty"> {
    const { flow, serverUrl } = this.runner;
    if (flow === "broker") return this.#poll(`${serverUrl}/message`, {}, status, signal);
    const message = await this.#poll(`${serverUrl}/messages`, MESSAGES_API, status, signal);
    if (typeof message === "string") return "idle";
    if (message.type === "redirect") return this.#poll(`${message.brokerUrl}/message`, {}, status, signal);
    const query = { sessionId: this.#session?.id ?? "", ...MESSAGES_API };
    await this.#send("delete a message", {
      method: "DELETE",
      url: `${serverUrl}/messages/${message.id}`,
      query,
      signal,
    });
    return message;
  }

  async acknowledge({ requestId }: Delivery, signal: AbortSignal): Promise<void> {
    if (this.runner.flow === "pool") return;
    const url = `${this.runner.serverUrl}/acknowledge`;
    const body = { runnerRequestId: requestId };
    await this.#send("acknowledge a job", { method: "POST", url, query: this.#describe("Online"), body, signal });
  }

  async #open(signal: AbortSignal): Promise<void> {
    const operation = "open a runner's session";
    const { id, name, fips, flow, serverUrl } = this.runner;
    const { owner, version } = this.#options;
    const { text } = await this.#send(operation, {
      method: "POST",
      ...(flow === "broker" ? { url: `${serverUrl}/session` } : { url: `${serverUrl}/sessions`, query: SESSIONS_API }),
      body: { ownerName: owner, agent: { id, name, version }, useFipsEncryption: fips },
      signal,
    });
    const session = Fields.parse(text, operation);
    this.#session = { id: session.string("sessionId"), key: sessionKey(session, this.runner) };
  }

  async #close(id: string, signal?: AbortSignal): Promise<void> {
    const { flow, serverUrl } = this.runner;
    const target =
      flow === "broker" ? { url: `${serverUrl}/session` } : { url: `${serverUrl}/sessions/${id}`, query: SESSIONS_API };
    await this.#send("close a runner's session", { method: "DELETE", ...target, signal }).catch(absent);
  }

  #describe(status: Status): Record<string, string> {
    return { sessionId: this.#session?.id ?? "", status, runnerVersion: this.#options.version, ...PLATFORM };
  }

  async #poll(url: string, api: object, status: Status, signal: AbortSignal): Promise<Message | "idle" | "empty"> {
    const query = { ...this.#describe(status), disableUpdate: "true", ...api };
    const request = { method: "GET", url, query, signal, timeoutMs: this.#options.pollTimeoutMs };
    const response = await this.#send("poll as a runner", request).catch((error: unknown) => {
      const lapsed = error instanceof GitHubError && /Session(Invalid|Expired)/.test(error.typeName);
      if (lapsed || failedAs(error, "not-found")) this.#session = undefined;
      throw error;
    });
    if (response.status !== 200) return "idle";
    if (response.text.trim() === "") return "empty";
    const message = readMessage(response.text, this.#session?.key);
    if (message.type === "new-token") this.#token = runnerToken(this.#options.caller, this.runner);
    return message;
  }

  #send(operation: string, { method, url, query, body, signal, timeoutMs }: Request): Promise<HttpResponse> {
    return this.#token.with(
      (token) =>
        this.#options.caller.send(operation, {
          method,
          url: query ? `${url}?${new URLSearchParams(query).toString()}` : url,
          headers: {
            accept: "application/json",
            authorization: `Bearer ${token}`,
            ...(body && { "content-type": "application/json" }),
          },
          body: body && JSON.stringify(body),
          signal,
          timeoutMs,
          multiplex: true,
        }),
      signal,
    );
  }
}
