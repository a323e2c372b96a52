import { setMaxListeners } from "node:events";
import { backoffDelay, sleep } from "../process/backoff.ts";
import { messageOf } from "../process/errors.ts";
import type { Client, Selection } from "./client.ts";
import { hasCode } from "./errors.ts";
import type { KubeObject, Log, Resource } from "./objects.ts";

export interface WatcherOptions extends Selection {
  log: Log;
  /** A kind that is not installed counts as empty, and is looked for again every few seconds. */
  optional?: boolean;
  /** Lower it for large objects: a whole page is in memory at once. */
  pageSize?: number;
  /** The server ends each watch after at most this long, so one that lasts a fifth longer is dead. 50 unless given. */
  watchSeconds?: number;
}

const ABSENT_KIND_POLL_MS = 3000;
const HEALTHY_WATCH_MS = 1000;

/** Follows one collection for as long as it runs, through every failure of the server and the network. */
export abstract class Watcher<T extends KubeObject> {
  readonly resource: Resource<T>;
  protected readonly client: Client;
  protected readonly options: WatcherOptions;
  /** How far the subclass has been told. */
  protected version = "";
  #served = false;
  #current = false;
  #broke = false;
  readonly #synced = Promise.withResolvers<void>();
  readonly #openListeners: (() => void)[] = [];

  constructor(client: Client, resource: Resource<T>, options: WatcherOptions) {
    this.client = client;
    this.resource = resource;
    this.options = options;
  }

  /** False while an optional kind is not installed. */
  get served(): boolean {
    return this.#served;
  }

  /** False from a failure until the watch is open again: what is held may then be out of date. */
  get current(): boolean {
    return this.#current;
  }

  /** Called when `current` is true again after a failure, which may have changed no object. */
  onRecovered(listener: () => void): void {
    this.#openListeners.push(listener);
  }

  /** Runs until `signal` aborts. Resolves after the first snapshot, or when aborted before it. */
  start(signal: AbortSignal): Promise<void> {
    setMaxListeners(0, signal);
    void this.#run(signal).finally(this.#synced.resolve);
    return this.#synced.promise;
  }

  /** Catches up with the collection as it is now, and gives the version to watch from. */
  protected abstract snapshot(signal: AbortSignal): Promise<string>;
  /** The kind is not installed. */
  protected abstract absent(): void;
  protected abstract changed(object: T, deleted: boolean): void;

  async #run(signal: AbortSignal): Promise<void> {
    const { log, optional } = this.options;
    let failures = 0;
    let listed = false;
    while (!signal.aborted) {
      const started = performance.now();
      try {
        if (!listed) {
          this.version = await this.snapshot(signal);
          listed = this.#served = this.#current = true;
          this.#synced.resolve();
        }
        await this.#watch(signal);
      } catch (error) {
        if (signal.aborted) break;
        this.#current = false;
        this.#broke = true;
        // 410: the server has forgotten our version. 504: it has not reached it, as after a restore from backup.
        if (hasCode(error, 404, 410, 504)) listed = false;
        if (optional && hasCode(error, 404)) {
          this.#served = false;
          this.#current = true;
          this.absent();
          this.#synced.resolve();
          await sleep(ABSENT_KIND_POLL_MS, signal);
          continue;
        }
        const fields = { resource: this.resource.plural, error: messageOf(error) };
        log[hasCode(error, 410) ? "debug" : "warn"](fields, "the watch broke; trying again");
      }
      // A watch that ends at once is a failure too, however politely it ends.
      const lasted = listed && performance.now() - started > HEALTHY_WATCH_MS;
      failures = lasted ? 0 : failures + 1;
      if (failures > 0) await sleep(backoffDelay(failures, { initialMs: 100, maxMs: 5000 }), signal);
    }
    this.#current = false;
  }

  #watch(signal: AbortSignal): Promise<void> {
    const longest = this.options.watchSeconds ?? 50;
    const options = {
      ...this.options,
      resourceVersion: this.version,
      timeoutSeconds: Math.ceil(longest * (0.6 + Math.random() * 0.4)),
      timeoutMs: longest * 1200 + 1000,
      signal,
      onOpen: () => {
        this.#current = true;
        if (this.#broke) for (const listener of this.#openListeners) listener();
        this.#broke = false;
      },
    };
    return this.client.watch(this.resource, options, ({ type, object }) => {
      this.version = object.metadata.resourceVersion ?? this.version;
      if (type !== "BOOKMARK") this.changed(object, type === "DELETED");
    });
  }
}
