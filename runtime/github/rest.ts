import { request } from "@octokit/request";
import type { GitHubAddress } from "./address.ts";
import type { Caller, CallOptions } from "./caller.ts";
import { Fields, parseJson } from "./fields.ts";
import type { Lease } from "./lease.ts";

export type Octokit = typeof request;

/** Octokit's typed routes, sent over our transport. Failures are GitHubErrors. */
export class Rest {
  readonly #base: Octokit;
  readonly #caller: Caller;

  constructor(address: GitHubAddress, caller: Caller, userAgent: string) {
    const headers = { accept: "application/vnd.github+json", "user-agent": userAgent };
    this.#base = request.defaults({ baseUrl: address.api, headers });
    this.#caller = caller;
  }

  /** Each request is one attempt under this Authorization header. */
  as(authorization: string, operation: string, signal?: AbortSignal): Octokit {
    // A hook replaces octokit's fetch, which can neither use a TLS proxy nor run without WebAssembly.
    const hook = async (_fetch: unknown, options: Parameters<Octokit["endpoint"]["parse"]>[0]) => {
      const { method, url, headers, body } = this.#base.endpoint.parse(options) as Parsed;
      const response = await this.#caller.send(operation, {
        method,
        url,
        headers: { ...headers, authorization },
        body: typeof body === "object" ? JSON.stringify(body) : body,
        signal,
      });
      const data = response.text === "" ? undefined : parseJson(response.text, operation);
      return { url, status: response.status, headers: response.headers, data };
    };
    return this.#base.defaults({ request: { hook } });
  }

  /** Runs `use` with the access token, renewing it and retrying as needed. */
  authorized(token: Lease<string>): RestCall {
    return (operation, use, options = {}) =>
      this.#caller.retrying(
        () => token.with((value) => use(this.as(`Bearer ${value}`, operation, options.signal)), options.signal),
        options,
      );
  }
}

interface Parsed {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: string | object;
}

export type RestCall = <T>(
  operation: string,
  use: (request: Octokit) => Promise<T>,
  options?: CallOptions,
) => Promise<T>;

const PAGE_SIZE = 100;

/** Every item of a paged list that REST wraps as `{ total_count, [key]: [...] }`. */
export async function allPages(
  rest: RestCall,
  list: { operation: string; route: string; parameters?: Record<string, string | number>; key: string },
  options?: CallOptions,
): Promise<Fields[]> {
  const { operation, route, parameters, key } = list;
  const items: Fields[] = [];
  for (let page = 1; ; page++) {
    const { total, found } = await rest(
      operation,
      async (request) => {
        const answer = new Fields((await request(route, { ...parameters, per_page: PAGE_SIZE, page })).data, operation);
        return { total: answer.number("total_count"), found: answer.objects(key) };
      },
      options,
    );
    items.push(...found);
    if (found.length === 0 || items.length >= total) return items;
  }
}
