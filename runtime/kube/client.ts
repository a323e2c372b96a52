import type { Connection } from "./connection.ts";
import { ApiError, type Status, tolerate } from "./errors.ts";
import type { KubeObject, ObjectName, Resource } from "./objects.ts";
import { type Call, Transport, type TransportOptions } from "./transport.ts";

export interface ClientOptions extends TransportOptions {
  /** For callers whose objects hold integers past 2^53. */
  json?: { parse(text: string): unknown; stringify(value: unknown): string };
}

export interface Selection {
  /** Every namespace unless given. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** The server sends only each object's `metadata`. */
  metadataOnly?: boolean;
}

export interface CallOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
}

export interface WriteOptions extends CallOptions {
  subresource?: string;
  dryRun?: boolean;
  fieldManager?: string;
  fieldValidation?: "Strict" | "Warn" | "Ignore";
}

export interface DeleteOptions extends CallOptions {
  /** Preconditions: the server answers 409 when the stored object's differ. */
  uid?: string;
  resourceVersion?: string;
  propagationPolicy?: "Background" | "Foreground" | "Orphan";
  gracePeriodSeconds?: number;
}

export interface Page<T> {
  items: T[];
  metadata: { resourceVersion: string; continue?: string };
}

export interface WatchEvent<T> {
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  object: T;
}

export interface WatchOptions extends Selection, CallOptions {
  resourceVersion: string;
  /** When the server should end the watch. */
  timeoutSeconds: number;
  onOpen?: () => void;
}

type Query = Record<string, string | number | boolean | undefined>;

export interface RequestOptions extends CallOptions, Pick<Call, "contentType" | "accept"> {
  query?: Query;
  body?: unknown;
}

const metadataAs = (kind: string) => `application/json;as=${kind};g=meta.k8s.io;v=v1`;
const groupPath = (apiVersion: string) => (apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`);

function segment(name: string): string {
  if (name === "" || name === "." || name === "..") throw new Error(`"${name}" is not the name of an object`);
  return encodeURIComponent(name);
}

function collectionPath({ apiVersion, plural, namespaced }: Resource, namespace?: string): string {
  return `${groupPath(apiVersion)}${namespaced && namespace ? `/namespaces/${segment(namespace)}` : ""}/${plural}`;
}

function objectPath(resource: Resource, { namespace, name }: ObjectName, subresource?: string): string {
  return `${collectionPath(resource, namespace)}/${segment(name)}${subresource ? `/${subresource}` : ""}`;
}

function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  if (given.length === 0) return path;
  return `${path}?${given.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join("&")}`;
}

/** The Kubernetes API, with objects as plain JSON so that no field is lost on the way. A refusal throws `ApiError`. */
export class Client {
  readonly #transport: Transport;
  readonly #options: ClientOptions;
  readonly #json: NonNullable<ClientOptions["json"]>;
  #guard?: () => void;

  constructor(connection: Connection | Transport, options: ClientOptions) {
    this.#transport = connection instanceof Transport ? connection : new Transport(connection, options);
    this.#options = options;
    this.#json = options.json ?? JSON;
  }

  /** A client on the same connections that calls `guard` just before each request leaves. It throws to refuse. */
  guarded(guard: () => void): Client {
    const client = new Client(this.#transport, this.#options);
    client.#guard = guard;
    return client;
  }

  /** Any path. The other methods are shorthands for this one. */
  async request<T>(method: string, path: string, { query, body, ...options }: RequestOptions = {}): Promise<T> {
    const text = await this.#transport.text({
      ...options,
      method,
      path: withQuery(path, query),
      body: body === undefined ? undefined : this.#json.stringify(body),
      guard: this.#guard,
    });
    return this.#json.parse(text) as T;
  }

  /** Gives `undefined` when there is no such object. */
  get<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName,
    { metadataOnly, ...options }: CallOptions & Pick<Selection, "metadataOnly"> = {},
  ): Promise<T | undefined> {
    const accept = metadataOnly ? metadataAs("PartialObjectMetadata") : undefined;
    return this.request<T>("GET", objectPath(resource, name), { ...options, accept }).catch(tolerate(404));
  }

  /** One consistent snapshot, a page at a time. */
  async *pages<T extends KubeObject>(
    resource: Resource<T>,
    options: Selection & CallOptions & { pageSize?: number } = {},
  ): AsyncGenerator<Page<T>> {
    const { namespace, labelSelector, fieldSelector, metadataOnly, pageSize = 500, signal, timeoutMs } = options;
    const accept = metadataOnly ? metadataAs("PartialObjectMetadataList") : undefined;
    let token: string | undefined;
    do {
      const query = { labelSelector, fieldSelector, limit: pageSize, continue: token };
      const path = collectionPath(resource, namespace);
      const page = await this.request<Page<T>>("GET", path, { query, accept, signal, timeoutMs });
      // Built-in kinds are listed without their type, and an empty list of metadata is null.
      page.items = (page.items ?? []).map((item) => typed(resource, item));
      token = page.metadata.continue;
      yield page;
    } while (token);
  }

  async list<T extends KubeObject>(resource: Resource<T>, options?: Selection & CallOptions): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages(resource, options)) items.push(...page.items);
    return items;
  }

  create<T extends KubeObject>(resource: Resource<T>, object: NoInfer<T>, options?: WriteOptions): Promise<T> {
    return this.#write("POST", collectionPath(resource, object.metadata.namespace), typed(resource, object), options);
  }

  replace<T extends KubeObject>(resource: Resource<T>, object: NoInfer<T>, options?: WriteOptions): Promise<T> {
    const path = objectPath(resource, object.metadata, options?.subresource);
    return this.#write("PUT", path, typed(resource, object), options);
  }

  /** A JSON merge patch. With `metadata.resourceVersion` in it, the server answers 409 if the object has changed. */
  patch<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName,
    patch: object,
    options?: WriteOptions,
  ): Promise<T> {
    const path = objectPath(resource, name, options?.subresource);
    return this.#write("PATCH", path, patch, options, "application/merge-patch+json");
  }

  /** Server-side apply. Without `force`, the server answers 409 when another manager owns a field that differs. */
  apply<T extends KubeObject>(
    resource: Resource<T>,
    object: NoInfer<T>,
    options?: WriteOptions & { force?: boolean },
  ): Promise<T> {
    const path = objectPath(resource, object.metadata, options?.subresource);
    return this.#write("PATCH", path, typed(resource, object), options, "application/apply-patch+yaml");
  }

  /** Gives false when the object was already gone. An object with finalizers outlives this call. */
  async delete(resource: Resource, name: ObjectName, options: DeleteOptions = {}): Promise<boolean> {
    const { uid, resourceVersion, propagationPolicy = "Background", gracePeriodSeconds, ...call } = options;
    const body = { preconditions: { uid, resourceVersion }, propagationPolicy, gracePeriodSeconds };
    const answer = await this.request("DELETE", objectPath(resource, name), { ...call, body }).catch(tolerate(404));
    return answer !== undefined;
  }

  /** One watch connection. Resolves when the server ends it. `Watcher` and `Cache` keep one going. */
  async watch<T extends KubeObject>(
    resource: Resource<T>,
    options: WatchOptions,
    onEvent: (event: WatchEvent<T>) => void,
  ): Promise<void> {
    const { namespace, labelSelector, fieldSelector, resourceVersion, timeoutSeconds, signal, timeoutMs } = options;
    const query = {
      watch: true,
      allowWatchBookmarks: true,
      labelSelector,
      fieldSelector,
      resourceVersion,
      timeoutSeconds,
    };
    const response = await this.#transport.open({
      method: "GET",
      path: withQuery(collectionPath(resource, namespace), query),
      accept: options.metadataOnly ? metadataAs("PartialObjectMetadata") : undefined,
      signal,
      timeoutMs,
    });
    options.onOpen?.();
    let unfinished = "";
    for await (const chunk of response.setEncoding("utf8") as AsyncIterable<string>) {
      const lines = chunk.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        const event = this.#json.parse(line) as WatchEvent<T> | { type: "ERROR"; object: Status };
        if (event.type === "ERROR") throw new ApiError(event.object);
        onEvent(event);
      }
    }
  }

  /** Where the server serves a kind, or `undefined` when it does not. */
  async discover(apiVersion: string, kind: string): Promise<Resource | undefined> {
    type Listing = { resources: { name: string; kind: string; namespaced: boolean }[] };
    const listing = await this.request<Listing>("GET", groupPath(apiVersion)).catch(tolerate(404));
    const found = listing?.resources.find((each) => each.kind === kind && !each.name.includes("/"));
    return found && { apiVersion, kind, plural: found.name, namespaced: found.namespaced };
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  #write<T>(
    method: string,
    path: string,
    body: object,
    options: WriteOptions & { force?: boolean } = {},
    contentType?: string,
  ): Promise<T> {
    const { fieldManager = this.#options.userAgent, fieldValidation, force, signal, timeoutMs } = options;
    const query = { fieldManager, fieldValidation, force, dryRun: options.dryRun ? "All" : undefined };
    return this.request(method, path, { query, body, contentType, signal, timeoutMs });
  }
}

const typed = <T extends KubeObject>({ apiVersion, kind }: Resource, object: T): T => ({ ...object, apiVersion, kind });
