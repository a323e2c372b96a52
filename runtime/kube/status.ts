import { isDeepStrictEqual } from "node:util";
import type { Client } from "./client.ts";
import { tolerate } from "./errors.ts";
import { type EventRecorder, type Notice, shorten } from "./events.ts";
import { type KubeObject, type Resource, timestamp } from "./objects.ts";

export interface Condition {
  type: string;
  status: string;
  reason: string;
  message: string;
  lastTransitionTime: string;
  observedGeneration?: number;
}

export interface WithStatus extends KubeObject {
  status?: { conditions?: Condition[]; observedGeneration?: number };
}

/** What a reconciler found out about one condition. */
export interface Finding {
  type: string;
  status: boolean;
  reason: string;
  message: string;
  /**
   * The type of an Event to emit when the condition's status or reason changes. A condition that first appears as
   * False with a Normal Event, such as `Degraded`, has recovered from nothing and emits none.
   */
  event?: Notice["type"];
}

export interface StatusUpdate<T extends WithStatus> {
  /** Conditions of other types stay as they are. */
  conditions?: Finding[];
  removeConditions?: string[];
  /** A field given as `undefined` is removed; one that is not given stays. */
  fields?: Partial<Omit<NonNullable<T["status"]>, "conditions" | "observedGeneration">>;
}

const MAX_MESSAGE = 4096;

export const conditionOf = (object: WithStatus | undefined, type: string): Condition | undefined =>
  object?.status?.conditions?.find((condition) => condition.type === type);

export const isTrue = (object: WithStatus | undefined, type: string): boolean =>
  conditionOf(object, type)?.status === "True";

/** The merge patch of `status` that an update needs, if any, and the Events that its transitions call for. */
export function planStatus<T extends WithStatus>(object: T, update: StatusUpdate<T>, now = timestamp()) {
  const observedGeneration = object.metadata.generation;
  const conditions = new Map(object.status?.conditions?.map((condition) => [condition.type, condition]));
  const notices = new Map<string, Notice>();
  for (const type of update.removeConditions ?? []) conditions.delete(type);
  for (const { type, reason, event, ...finding } of update.conditions ?? []) {
    const status = finding.status ? "True" : "False";
    const message = shorten(finding.message, MAX_MESSAGE);
    const before = conditions.get(type);
    const lastTransitionTime = before?.status === status ? before.lastTransitionTime : now;
    conditions.set(type, { type, status, reason, message, lastTransitionTime, observedGeneration });
    const moved = before ? before.status !== status || before.reason !== reason : finding.status || event === "Warning";
    // Two conditions that turn for one reason make one Event.
    if (event && moved && !notices.has(reason)) notices.set(reason, { type: event, reason, message });
  }
  const stored: Record<string, unknown> = { conditions: [], ...object.status };
  const wanted = Object.entries<unknown>({
    ...update.fields,
    conditions: [...conditions.values()],
    observedGeneration,
  });
  const changed = wanted.some(([field, value]) => !isDeepStrictEqual(value, stored[field]));
  return {
    patch: changed ? Object.fromEntries(wanted.map(([field, value]) => [field, value ?? null])) : undefined,
    notices: [...notices.values()],
  };
}

/**
 * Writes one kind's status and finalizers, by merge patch against the version that was read: a stale read gets 409
 * and so can neither undo another's write nor repeat an Event. Each method gives the object as it now is, or
 * `undefined` when it is gone.
 */
export class ObjectWriter<T extends WithStatus> {
  readonly #client: Client;
  readonly #resource: Resource<T>;
  readonly #recorder: EventRecorder;
  readonly #cache?: { record(object: T): void };

  constructor(client: Client, resource: Resource<T>, recorder: EventRecorder, cache?: { record(object: T): void }) {
    this.#client = client;
    this.#resource = resource;
    this.#recorder = recorder;
    this.#cache = cache;
  }

  /** Makes no request when nothing would change. */
  async status<Held extends WithStatus>(object: Held, update: StatusUpdate<T>): Promise<T | Held | undefined> {
    const { patch, notices } = planStatus<WithStatus>(object, update);
    if (!patch) return object;
    const written = await this.#patch(object, {}, patch);
    for (const notice of written ? notices : []) this.event(object, notice);
    return written;
  }

  async addFinalizer<Held extends KubeObject>(object: Held, finalizer: string): Promise<T | Held | undefined> {
    const { finalizers = [] } = object.metadata;
    return finalizers.includes(finalizer) ? object : this.#patch(object, { finalizers: [...finalizers, finalizer] });
  }

  async removeFinalizer<Held extends KubeObject>(object: Held, finalizer: string): Promise<T | Held | undefined> {
    const { finalizers = [] } = object.metadata;
    if (!finalizers.includes(finalizer)) return object;
    return this.#patch(object, { finalizers: finalizers.filter((each) => each !== finalizer) });
  }

  event(object: KubeObject, notice: Notice): void {
    this.#recorder.emit(this.#resource, object, notice);
  }

  async #patch(object: KubeObject, metadata: object, status?: object): Promise<T | undefined> {
    const patch = { metadata: { ...metadata, resourceVersion: object.metadata.resourceVersion }, status };
    const written = await this.#client
      .patch(this.#resource, object.metadata, patch, { subresource: status && "status" })
      .catch(tolerate(404));
    if (written) this.#cache?.record(written);
    return written;
  }
}
