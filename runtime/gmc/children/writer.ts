import { Labels, Managers, V1Names } from "../../../generated/constants.ts";
import { namespaces, networkPolicies } from "../../kube/builtin.ts";
import type { Client } from "../../kube/client.ts";
import { ApiError, hasCode, tolerate } from "../../kube/errors.ts";
import {
  controllerOf,
  controllerReference,
  type KubeObject,
  type ObjectMeta,
  type OwnerReference,
  ownerReference,
  type Resource,
} from "../../kube/objects.ts";
import { messageOf } from "../../process/errors.ts";
import { type ChildKind, Kinds } from "./kinds.ts";
import { labelledOwner, type Owner, ownerId } from "./owner.ts";
import { type ChildStore, childDigest, type Held, OWN_LABELS } from "./store.ts";

type Namespaces = { get(name: string): KubeObject | undefined };

type Content<T> = Omit<T, "metadata" | "apiVersion" | "kind">;

export interface Child<T extends KubeObject = KubeObject> {
  kind: ChildKind<T>;
  name: string;
  labels: Record<string, string>;
  annotations?: Record<string, string>;
  /** Without it, the child is left as it is: neither written nor removed. */
  content?: Content<T>;
  /** Forces a write, with content that depends on the stored object, which the cache does not hold. */
  rewrite?(live: T | undefined): Content<T>;
  /** Called when a write has changed the child. */
  written?(): void;
}

/** Checks a child's content against its kind. */
export const child = <T extends KubeObject>(
  kind: ChildKind<T>,
  name: string,
  labels: Record<string, string>,
  content: NoInfer<Content<T>> | undefined,
  more?: NoInfer<Pick<Child<T>, "annotations" | "rewrite" | "written">>,
): Child => ({ kind, name, labels, content, ...more });

/** A write failed for a reason that a person has to look at. Its message goes into the owner's status. */
export class ChildError extends Error {}

const isLasting = (error: unknown) =>
  error instanceof ChildError || (error instanceof ApiError && !hasCode(error, 401, 409, 429, 502, 503, 504));

/** Waits for all, so that one failure does not keep the other children from being put right. */
async function settle(writes: Promise<unknown>[]): Promise<void> {
  const failures = (await Promise.allSettled(writes)).flatMap((each): unknown[] =>
    each.status === "rejected" ? [each.reason] : [],
  );
  if (failures.length > 0) throw failures.find((error) => error instanceof ChildError) ?? failures[0];
}

function explained({ resource }: ChildKind, name: string) {
  return (error: unknown): never => {
    throw isLasting(error) ? new ChildError(`${resource.kind} ${name}: ${messageOf(error)}`, { cause: error }) : error;
  };
}

/** Refuses to overwrite an object that merely has the name of a child. */
function checkAdoptable(owner: Owner, live: KubeObject): void {
  const controller = controllerOf(live);
  const group = (apiVersion: string) => apiVersion.split("/")[0];
  if (controller) {
    const sameKind =
      controller.kind === owner.resource.kind && group(controller.apiVersion) === group(owner.resource.apiVersion);
    if (sameKind && controller.name === owner.name) return;
    throw new ChildError(`it belongs to ${controller.kind} ${controller.name} (${controller.apiVersion})`);
  }
  const labelled = live.metadata.labels?.[Labels.appManagedBy] === Managers.gmc;
  // A cluster-wide child's name spells out its owner.
  if (!live.metadata.namespace || (labelled && labelledOwner(live.metadata) === ownerId(owner.type, owner))) return;
  throw new ChildError("an object of this name exists, and the GMC did not create it; rename one of the two");
}

function mergeMetadata(live: ObjectMeta, desired: ObjectMeta): ObjectMeta {
  const foreignLabels = Object.entries(live.labels ?? {}).filter(([key]) => !OWN_LABELS.includes(key));
  const ours = desired.ownerReferences ?? [];
  const others = live.ownerReferences?.filter((each) => !each.controller && !ours.some(({ uid }) => uid === each.uid));
  return {
    ...live,
    labels: { ...Object.fromEntries(foreignLabels), ...desired.labels },
    annotations: { ...live.annotations, ...desired.annotations },
    ownerReferences: [...ours, ...(others ?? [])],
  };
}

/**
 * Makes children match what is asked. It replaces whole sections rather than applying them, because server-side apply
 * would leave in place whatever someone else has added, such as one more rule in a NetworkPolicy.
 */
export class ChildWriter {
  readonly #client: Client;
  readonly #store: ChildStore;
  readonly #namespaces: Namespaces;
  /** By uid: where defaulting or a mutating webhook turned what we asked for into something else, both digests. */
  readonly #settled = new Map<string | undefined, string>();

  constructor(client: Client, store: ChildStore, namespaces: Namespaces) {
    this.#client = client;
    this.#namespaces = namespaces;
    this.#store = store;
    store.onChange((_, now, before) => now || this.#settled.delete(before?.metadata.uid));
  }

  /** Makes no request for a child that is right already. Throws `ChildError` in preference to a passing failure. */
  ensure(owner: Owner, children: Child[]): Promise<void> {
    return settle(children.map((each) => this.#ensure(owner, each).catch(explained(each.kind, each.name))));
  }

  /**
   * Brings an owner's children to `stages`. A stage, which may be a step of other work, is begun only when those
   * before it are in place. Children that are in none are removed whatever else fails, since they may grant something that has been withdrawn.
   */
  async sync(owner: Owner, ...stages: (Child[] | (() => Promise<void>))[]): Promise<void> {
    const wanted = stages.filter((stage) => Array.isArray(stage)).flat();
    try {
      for (const stage of stages) await (Array.isArray(stage) ? this.ensure(owner, stage) : stage());
    } finally {
      const unwanted = this.#store
        .ofOwner(ownerId(owner.type, owner))
        .filter(({ kind, held }) => !wanted.some((each) => each.kind === kind && each.name === held.metadata.name));
      await this.remove(unwanted);
    }
  }

  /** Leaves Secrets to the garbage collector: the GMC has no right to delete any. */
  remove(children: { kind: ChildKind; held: Held }[]): Promise<void> {
    return settle(
      children
        .filter(({ kind, held }) => kind !== Kinds.secret && !held.metadata.deletionTimestamp)
        .map(({ kind, held: { metadata } }) =>
          this.#client.delete(kind.resource, metadata, { uid: metadata.uid }).catch(explained(kind, metadata.name)),
        ),
    );
  }

  /**
   * Foreground deletion has the garbage collector take a gateway's children at once, while its workers still run. It
   * spares what has another owner. The namespace is one for the policies that confine the workers. A v1 gateway's
   * workers also need its proxies and their certificate, so its other children have the workers' policy.
   */
  #anchorOf({ type, namespace }: Owner, kind: ChildKind): [Resource, KubeObject | undefined] | undefined {
    if (kind === Kinds.networkPolicy)
      return type === "proxy" ? undefined : [namespaces, this.#namespaces.get(namespace)];
    if (type !== "v1") return undefined;
    return [networkPolicies, this.#store.cache(Kinds.networkPolicy).get({ namespace, name: V1Names.workloadPolicy })];
  }

  #ownersOf(owner: Owner, kind: ChildKind): OwnerReference[] {
    const controller = controllerReference(owner.resource, owner.object);
    const [resource, anchor] = this.#anchorOf(owner, kind) ?? [];
    return resource && anchor ? [controller, ownerReference(resource, anchor)] : [controller];
  }

  async #ensure(owner: Owner, wanted: Child): Promise<void> {
    const { kind, name, content } = wanted;
    if (!content) return;
    const { resource } = kind;
    const metadata: ObjectMeta = {
      name,
      labels: { ...wanted.labels, ...owner.labels },
      annotations: wanted.annotations,
      ...(resource.namespaced && { namespace: owner.namespace, ownerReferences: this.#ownersOf(owner, kind) }),
    };
    const cache = this.#store.cache(kind);
    const held = cache.get(metadata);
    const digest = childDigest(kind, { ...content, metadata });
    const isRight = held && (held.digest === digest || this.#settled.get(held.metadata.uid) === digest + held.digest);
    if (isRight && !wanted.rewrite) return;

    const build = (live?: KubeObject) => ({ ...content, ...wanted.rewrite?.(live), metadata });
    let stored = held ? undefined : await this.#client.create(resource, build()).catch(tolerate(409));
    let before: string | undefined;
    if (!stored) {
      const live = await this.#client.get(resource, metadata);
      before = live?.metadata.resourceVersion;
      if (live) checkAdoptable(owner, live);
      stored = live ? await this.#update(kind, live, build(live)) : await this.#client.create(resource, build());
    }
    if (!stored) return;
    cache.record(stored);
    const now = cache.get(metadata);
    if (now && now.metadata.resourceVersion === stored.metadata.resourceVersion && now.digest !== digest) {
      this.#settled.set(now.metadata.uid, digest + now.digest);
    }
    if (before !== stored.metadata.resourceVersion) wanted.written?.();
  }

  /** Gives `undefined` when the live object has to go first. Its deletion brings the owner back to the queue. */
  async #update(kind: ChildKind, live: KubeObject, desired: KubeObject): Promise<KubeObject | undefined> {
    const propagationPolicy = kind.replacement?.(live, desired);
    if (!propagationPolicy) {
      const merged = kind.merge?.(live, desired) ?? desired;
      return this.#client.replace(kind.resource, {
        ...live,
        ...merged,
        metadata: mergeMetadata(live.metadata, desired.metadata),
      });
    }
    if (!live.metadata.deletionTimestamp) {
      await this.#client.delete(kind.resource, live.metadata, { uid: live.metadata.uid, propagationPolicy });
    }
    return this.#client.create(kind.resource, desired).catch(tolerate(409));
  }
}
