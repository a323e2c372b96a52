import { listAt, objectAt, stringAt } from "../json/access.ts";
import type { JsonObject } from "../json/value.ts";
import { apiVersionOf } from "../kubernetes/api-version.ts";
import type { CustomResourceDefinition } from "../kubernetes/definitions.ts";
import { CustomKind } from "./custom-kind.ts";
import { type Decoded, groupOf, type Kind } from "./kind.ts";
import type { ClusterOptions, GroupVersionResource, Resource } from "./types.ts";

type Named = Map<string, JsonObject>;
type Shelf = { byNamespace: Map<string, Named>; byName: Named };

const NOTHING: Named = new Map();

const CRDS = ["apiextensions.k8s.io", "CustomResourceDefinition"] as const;

/** Something computed from the stored objects of a few kinds, and kept until one of those changes. */
export interface View<T> {
  kinds: readonly (readonly [group: string, kind: string])[];
  build(state: State): T;
}

const SERVED: View<Map<string, Kind>> = { kinds: [CRDS], build: () => new Map() };

export class State {
  private readonly shelves = new Map<string, Shelf>();
  private readonly views = new Map<View<unknown>, unknown>();
  private readonly kinds = new WeakMap<Resource, Kind>();
  private readonly reads = new WeakMap<Kind, WeakMap<JsonObject, Decoded>>();
  private readonly options: ClusterOptions;

  constructor(options: ClusterOptions) {
    this.options = options;
  }

  add(object: JsonObject): void {
    const [group, kind] = [groupOf(stringAt(object, "apiVersion") ?? ""), stringAt(object, "kind")];
    const shelf = this.shelves.get(`${group}/${kind}`) ?? { byNamespace: new Map<string, Named>(), byName: new Map() };
    this.shelves.set(`${group}/${kind}`, shelf);
    const namespace = stringAt(object, "metadata", "namespace") || "default";
    const neighbours = shelf.byNamespace.get(namespace) ?? new Map<string, JsonObject>();
    shelf.byNamespace.set(namespace, neighbours);
    const name = stringAt(object, "metadata", "name") ?? "";
    neighbours.set(name, object);
    // Deleting first keeps the latest addition last.
    shelf.byName.delete(name);
    shelf.byName.set(name, object);
    for (const view of this.views.keys()) {
      if (view.kinds.some((each) => each[0] === group && each[1] === kind)) this.views.delete(view);
    }
  }

  list(group: string, kind: string): JsonObject[] {
    return [...(this.shelves.get(`${group}/${kind}`)?.byNamespace.values() ?? [])].flatMap((each) => [
      ...each.values(),
    ]);
  }

  /** The objects in a namespace, by name. Without one, the kind is cluster-scoped and namespaces do not count. */
  named(group: string, kind: string, namespace?: string): ReadonlyMap<string, JsonObject> {
    const shelf = this.shelves.get(`${group}/${kind}`);
    return (namespace ? shelf?.byNamespace.get(namespace) : shelf?.byName) ?? NOTHING;
  }

  view<T>(view: View<T>): T {
    if (!this.views.has(view)) this.views.set(view, view.build(this));
    return this.views.get(view) as T;
  }

  read(resource: Resource, namespace: string | undefined, name: string): Decoded | undefined {
    const stored = this.named(resource.group, resource.kind, resource.namespaced ? namespace || "default" : "").get(
      name,
    );
    return stored && this.kinds.get(resource)?.read(stored);
  }

  /** Like `kind.read`, but remembered: the result is shared and must not be changed. */
  readShared(kind: Kind, stored: JsonObject): Decoded {
    const reads = this.reads.get(kind) ?? new WeakMap<JsonObject, Decoded>();
    this.reads.set(kind, reads);
    const decoded = reads.get(stored) ?? kind.read(stored);
    reads.set(stored, decoded);
    return decoded;
  }

  kind(apiVersion: string, kind: string): Kind | Promise<Kind | undefined> {
    return this.view(SERVED).get(`${apiVersion} ${kind}`) ?? this.resolve(apiVersion, "kind", kind);
  }

  kindOfResource(resource: GroupVersionResource): Kind | Promise<Kind | undefined> {
    const apiVersion = apiVersionOf(resource);
    const key = `${apiVersion}/${resource.resource}`;
    return this.view(SERVED).get(key) ?? this.resolve(apiVersion, "plural", resource.resource);
  }

  /** The stored CRDs, without any too broken to serve a kind. */
  definitions(): CustomResourceDefinition[] {
    const isUsable = (crd: JsonObject) =>
      ["kind", "plural"].every((key) => stringAt(crd, "spec", "names", key)) &&
      listAt(crd, "spec", "versions").length > 0 &&
      listAt(crd, "spec", "versions").every((version) => objectAt(version));
    return [...this.named(...CRDS).values()].filter(isUsable) as unknown as CustomResourceDefinition[];
  }

  /** The CRD for a kind, whatever versions it serves. */
  definition(group: string, by: "kind" | "plural", name: string): CustomResourceDefinition | undefined {
    return this.definitions().findLast(({ spec }) => spec.group === group && spec.names[by] === name);
  }

  private async resolve(apiVersion: string, by: "kind" | "plural", name: string): Promise<Kind | undefined> {
    const served = this.view(SERVED);
    const crd = this.definition(groupOf(apiVersion), by, name);
    let kind: Kind | undefined;
    if (crd) {
      const version = crd.spec.versions.find((each) => each.served && `${crd.spec.group}/${each.name}` === apiVersion);
      const conversions = this.options.conversions ?? {};
      kind = version && new CustomKind(crd, version, conversions[`${crd.spec.names.plural}.${crd.spec.group}`]);
    } else {
      const { loadBuiltinKind } = await import("./builtin/kind.ts");
      kind = await loadBuiltinKind(this, apiVersion, by, name);
    }
    if (!kind) return undefined;
    this.kinds.set(kind.resource, kind);
    served.set(`${apiVersion} ${kind.resource.kind}`, kind).set(`${apiVersion}/${kind.resource.resource}`, kind);
    return kind;
  }
}
