import { randomBytes } from "node:crypto";
import { sleep } from "../process/backoff.ts";
import { messageOf } from "../process/errors.ts";
import { events } from "./builtin.ts";
import type { Client } from "./client.ts";
import { tolerate } from "./errors.ts";
import { type KubeObject, type Log, type ObjectName, type Resource, timestamp } from "./objects.ts";

export interface Notice {
  type: "Normal" | "Warning";
  reason: string;
  message: string;
}

const WRITERS = 4;
const MAX_PENDING = 10_000;
const MAX_REMEMBERED = 2000;
const MAX_MESSAGE = 1024;

export const shorten = (text: string, limit: number): string =>
  text.length > limit ? `${text.slice(0, limit - 3)}...` : text;

/** Writes Events in the background. They are a courtesy: one that cannot be written is logged and dropped. */
export class EventRecorder {
  readonly #client: Client;
  readonly #component: string;
  readonly #log: Log;
  readonly #pending: (() => Promise<void>)[] = [];
  readonly #written = new Map<string, { name: ObjectName; count: number }>();
  #writers = 0;

  constructor(client: Client, options: { component: string; log: Log }) {
    this.#client = client;
    this.#component = options.component;
    this.#log = options.log;
  }

  /** A repeat of a recent Event raises its count. */
  emit({ apiVersion, kind }: Resource, object: KubeObject, notice: Notice): void {
    const { name, namespace, uid } = object.metadata;
    this.#log.info({ kind, namespace, name, reason: notice.reason }, notice.message);
    if (this.#pending.length >= MAX_PENDING) return;
    this.#pending.push(() => this.#write({ apiVersion, kind, name, namespace, uid }, notice));
    if (this.#writers < WRITERS) void this.#drain();
  }

  /** Resolves when every Event so far is written or dropped, or after `timeoutMs`. */
  async flush(timeoutMs = 5000): Promise<void> {
    const deadline = performance.now() + timeoutMs;
    while (this.#writers > 0 && performance.now() < deadline) await sleep(10);
  }

  async #drain(): Promise<void> {
    this.#writers++;
    for (let write = this.#pending.shift(); write; write = this.#pending.shift()) {
      await write().catch((error: unknown) => this.#log.debug({ error: messageOf(error) }, "dropped an Event"));
    }
    this.#writers--;
  }

  async #write(
    involvedObject: ObjectName & { apiVersion: string; kind: string; uid?: string },
    { type, reason, message }: Notice,
  ): Promise<void> {
    const now = timestamp();
    const identity = `${involvedObject.uid} ${reason} ${message}`;
    const earlier = this.#written.get(identity);
    if (earlier) {
      const patch = { count: ++earlier.count, lastTimestamp: now };
      if (await this.#client.patch(events, earlier.name, patch).catch(tolerate(404))) return;
    }
    const name = {
      name: `${involvedObject.name.slice(0, 200).replace(/[.-]+$/, "")}.${randomBytes(8).toString("hex")}`,
      namespace: involvedObject.namespace ?? "default",
    };
    await this.#client.create(events, {
      metadata: name,
      involvedObject,
      type,
      reason,
      message: shorten(message, MAX_MESSAGE),
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
      source: { component: this.#component },
      reportingComponent: this.#component,
    });
    this.#written.set(identity, { name, count: 1 });
    if (this.#written.size > MAX_REMEMBERED) this.#written.delete(this.#written.keys().next().value ?? "");
  }
}
