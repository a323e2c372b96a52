import { AppLabels, Labels, Managers } from "../../../generated/constants.ts";
import { Cache, type Listener } from "../../kube/cache.ts";
import type { Client } from "../../kube/client.ts";
import type { KubeObject, Log, ObjectName } from "../../kube/objects.ts";
import { digestOf } from "./digest.ts";
import { type ChildKind, type Facts, Kinds } from "./kinds.ts";
import { labelledOwner } from "./owner.ts";

/** What is held of a child. A policy with GitHub's ranges is a thousand times this size. */
export interface Held extends KubeObject {
  owner?: string;
  digest: string;
  facts?: Facts;
}

/** The labels that the GMC dictates. Others may add their own. */
export const OWN_LABELS: string[] = [
  ...Object.keys(AppLabels.agc),
  Labels.appInstance,
  Labels.gateway,
  Labels.egressProxy,
  Labels.ownerName,
  Labels.ownerNamespace,
];

/** The kinds of the second owners that the GMC dictates. */
const ANCHORS = ["Namespace", "NetworkPolicy"];

export function childDigest(kind: ChildKind, object: KubeObject): string {
  const labels = OWN_LABELS.map((key) => object.metadata.labels?.[key]);
  const owners = object.metadata.ownerReferences?.filter((each) => each.controller || ANCHORS.includes(each.kind));
  return digestOf([labels, owners?.map(({ uid }) => uid), kind.dictated(object)]);
}

function hold(kind: ChildKind, object: KubeObject): Held {
  const { name, namespace, uid, resourceVersion, deletionTimestamp, finalizers } = object.metadata;
  return {
    metadata: { name, namespace, uid, resourceVersion, ...(deletionTimestamp && { deletionTimestamp, finalizers }) },
    owner: labelledOwner(object.metadata),
    digest: childDigest(kind, object),
    facts: kind.facts?.(object),
  };
}

/** Every child of every owner, and nothing else in the cluster. */
export class ChildStore {
  readonly #caches = new Map<ChildKind, { cache: Cache<KubeObject, Held>; ofOwner: (id: string) => Held[] }>();

  constructor(client: Client, log: Log) {
    for (const kind of Object.values<ChildKind>(Kinds)) {
      const cache = new Cache(client, kind.resource, {
        log,
        labelSelector: `${Labels.appManagedBy}=${Managers.gmc}`,
        optional: true,
        pageSize: kind.pageSize,
        keep: (object) => hold(kind, object),
      });
      this.#caches.set(kind, { cache, ofOwner: cache.index((held) => [held.owner]) });
    }
  }

  /** Does not wait for add-ons: one whose API server is down must not stop every tenant. */
  async start(signal: AbortSignal): Promise<void> {
    const starts = [...this.#caches].map(([kind, { cache }]) => ({ kind, synced: cache.start(signal) }));
    for (const { kind, synced } of starts) if (!kind.optional) await synced;
  }

  cache(kind: ChildKind): Cache<KubeObject, Held> {
    const entry = this.#caches.get(kind);
    if (!entry) throw new Error(`${kind.resource.kind} is not a kind of child`);
    return entry.cache;
  }

  facts(kind: ChildKind, name: ObjectName): Facts | undefined {
    return this.cache(kind).get(name)?.facts;
  }

  ofOwner(id: string): { kind: ChildKind; held: Held }[] {
    return [...this.#caches].flatMap(([kind, { ofOwner }]) => ofOwner(id).map((held) => ({ kind, held })));
  }

  onChange(listener: (kind: ChildKind, ...change: Parameters<Listener<Held>>) => void): void {
    for (const [kind, { cache }] of this.#caches) cache.onChange((now, before) => listener(kind, now, before));
  }
}
