import { once } from "node:events";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";
import { eventually } from "./process.ts";

export interface RequestOptions {
  query?: Record<string, string>;
  contentType?: string;
  /** Impersonates this user. */
  as?: string;
  asGroups?: string[];
}

export type Api = ReturnType<typeof connect>;

/** A plain client for tests, independent of the product's own. */
export function connect(url: string, ca: string, token: string) {
  const agent = new Agent({ ca, keepAlive: true, maxSockets: 16 });
  const resources = new Map<string, { name: string; namespaced: boolean }>();

  /** A string body is sent as it is. Resolves for every status. */
  async function send(method: string, path: string, body?: unknown, options: RequestOptions = {}) {
    const query = options.query ? `?${new URLSearchParams(options.query)}` : "";
    const headers = {
      authorization: `Bearer ${token}`,
      accept: "application/json, */*",
      "content-type": options.contentType ?? "application/json",
      ...(options.as && { "impersonate-user": options.as }),
      ...(options.asGroups && { "impersonate-group": options.asGroups }),
    };
    const outgoing = request(url + path + query, { method, agent, headers });
    outgoing.end(typeof body === "string" ? body : JSON.stringify(body));
    const [response] = await once(outgoing, "response");
    const raw = await text(response);
    const status: number = response.statusCode;
    const warnings: string[] = response.headersDistinct.warning ?? [];
    const isJson = response.headers["content-type"]?.includes("json");
    return { status, ok: status < 300, warnings, text: raw, body: isJson ? JSON.parse(raw) : undefined };
  }

  async function collection({ apiVersion, kind, metadata }) {
    const base = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
    const resource =
      resources.get(`${apiVersion}/${kind}`) ??
      (await eventually(async () => {
        const { body } = await send("GET", base);
        const found = body?.resources?.find((each) => each.kind === kind && !each.name.includes("/"));
        if (!found) throw new Error(`the server does not serve ${kind} in ${apiVersion}`);
        return found;
      }, 30_000));
    resources.set(`${apiVersion}/${kind}`, resource);
    return `${base}${resource.namespaced ? `/namespaces/${metadata.namespace ?? "default"}` : ""}/${resource.name}`;
  }

  const path = async (object) => `${await collection(object)}/${object.metadata.name}`;

  return {
    send,
    collection,
    path,
    get: async (object, options?: RequestOptions) => send("GET", await path(object), undefined, options),
    create: async (object, options?: RequestOptions) => send("POST", await collection(object), object, options),
    replace: async (object, options?: RequestOptions) => send("PUT", await path(object), object, options),
    delete: async (object, options?: RequestOptions) => send("DELETE", await path(object), undefined, options),
    mergePatch: async (object, patch: unknown, options?: RequestOptions) =>
      send("PATCH", await path(object), patch, { ...options, contentType: "application/merge-patch+json" }),
    /** Server-side apply of each object in turn; throws when one is refused. */
    async apply(...objects) {
      for (const object of objects) {
        const { ok, text: answer } = await send("PATCH", await path(object), object, {
          contentType: "application/apply-patch+yaml",
          query: { fieldManager: "test", force: "true", fieldValidation: "Strict" },
        });
        if (!ok) throw new Error(`${object.kind} ${object.metadata.name} was refused: ${answer.slice(0, 2000)}`);
      }
    },
    close: () => agent.destroy(),
  };
}
