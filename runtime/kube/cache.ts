import { messageOf } from "../process/errors.ts";
import type { Client } from "./client.ts";
import { type KubeObject, keyOf, type ObjectName, type Resource } from "./objects.ts";
import { Watcher, type WatcherOptions } from "./watcher.ts";

export interface CacheOptions<T, Kept> extends WatcherOptions {
  /** Cuts an object down to what is worth holding. It must keep `name`, `namespace`, `uid` and `resourceVersion`. */
  keep?: (object: T) => Kept;
}

/** `now` is undefined for a deleted object, `before` for a new one. */
export type Listener<T> = (now: T | undefined, before: T | undefined) => void;

/** Versions of one resource are decimal integers that only grow. */
const isAfter = (a = "", b = "") => (a.length === b.length ? a > b : a.length > b.length);

/** A local copy of one collection, kept up to date by a list and then a watch. Treat what it gives as read-only. */
export class Cache<T extends KubeObject, Kept extends KubeObject = T> extends Watcher<T> {
  readonly #objects = new Map<string, Kept>();
  readonly #listeners: Listener<Kept>[] = [];
  readonly #indexers: Listener<Kept>[] = [];
  readonly #keep: (object: T) => Kept;
  /** Keys given to `record` while a list is under way, which that list may predate. */
  #recordedDuringList?: Set<string>;

  constructor(client: Client, resource: Resource<T>, options: CacheOptions<T, Kept>) {
    super(client, resource, options);
    this.#keep = options.keep ?? ((object) => object as KubeObject as Kept);
  }

  get size(): number {
    return this.#objects.size;
  }

  get(name: ObjectName | string): Kept | undefined {
    return this.#objects.get(typeof name === "string" ? name : keyOf(name));
  }

  list(): Kept[] {
    return [...this.#objects.values()];
  }

  /** Listeners run after the cache and its indexes have changed. One that throws is logged, and stops nothing. */
  onChange(listener: Listener<Kept>): void {
    this.#listeners.push(listener);
  }

  /** Gives a function that finds the objects for which `keysOf` gave a key. */
  index(keysOf: (object: Kept) => (string | undefined)[]): (key: string) => Kept[] {
    const groups = new Map<string | undefined, Set<Kept>>();
    const indexer: Listener<Kept> = (now, before) => {
      for (const key of before ? keysOf(before) : []) {
        const group = groups.get(key);
        if (before && group?.delete(before) && group.size === 0) groups.delete(key);
      }
      for (const key of now ? keysOf(now) : []) {
        if (now && key !== undefined) groups.getOrInsertComputed(key, () => new Set()).add(now);
      }
    };
    for (const object of this.#objects.values()) indexer(object, undefined);
    this.#indexers.push(indexer);
    return (key) => [...(groups.get(key) ?? [])];
  }

  /**
   * Takes in the server's answer to a write, so that the next read sees it without waiting for the watch.
   * The object must be one that this cache's selectors match.
   */
  record(object: T): void {
    // Once the watch has passed this version, it has told us of the object, and perhaps of its deletion.
    if (!isAfter(object.metadata.resourceVersion, this.version)) return;
    this.#recordedDuringList?.add(keyOf(object.metadata));
    this.changed(object, false);
  }

  protected async snapshot(signal: AbortSignal): Promise<string> {
    const listed = new Map<string, Kept>();
    const recorded = new Set<string>();
    this.#recordedDuringList = recorded;
    let version = "";
    try {
      for await (const page of this.client.pages(this.resource, { ...this.options, signal })) {
        version = page.metadata.resourceVersion;
        for (const object of page.items) listed.set(keyOf(object.metadata), this.#trim(object));
      }
    } finally {
      this.#recordedDuringList = undefined;
    }
    const changes: Parameters<Listener<Kept>>[] = [];
    for (const key of new Set([...this.#objects.keys(), ...listed.keys()])) {
      const held = this.#objects.get(key)?.metadata.resourceVersion;
      const now = listed.get(key);
      if (held === now?.metadata.resourceVersion || (recorded.has(key) && isAfter(held, version))) continue;
      changes.push([now, this.#store(key, now)]);
    }
    for (const change of changes) this.#announce(...change);
    return version;
  }

  protected absent(): void {
    for (const key of this.#objects.keys()) this.#announce(undefined, this.#store(key, undefined));
  }

  protected changed(object: T, deleted: boolean): void {
    const key = keyOf(object.metadata);
    const held = this.#objects.get(key)?.metadata.resourceVersion;
    const version = object.metadata.resourceVersion;
    if (deleted ? held === undefined || isAfter(held, version) : !isAfter(version, held)) return;
    const now = deleted ? undefined : this.#trim(object);
    this.#announce(now, this.#store(key, now));
  }

  #trim(object: T): Kept {
    const { managedFields, ...metadata } = object.metadata;
    return this.#keep({ ...object, metadata });
  }

  /** Gives what was held before. */
  #store(key: string, now: Kept | undefined): Kept | undefined {
    const before = this.#objects.get(key);
    if (now) this.#objects.set(key, now);
    else this.#objects.delete(key);
    for (const indexer of this.#indexers) indexer(now, before);
    return before;
  }

  #announce(now: Kept | undefined, before: Kept | undefined): void {
    for (const listener of this.#listeners) {
      try {
        listener(now, before);
      } catch (error) {
        this.options.log.error({ resource: this.resource.plural, error: messageOf(error) }, "a cache listener failed");
      }
    }
  }
}
