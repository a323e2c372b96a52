import { createCluster } from "../../codegen/admission/index.ts";
import { groupOf } from "../../codegen/admission/kind.ts";
import type { Cluster, Resource } from "../../codegen/admission/types.ts";
import { stringAt } from "../../codegen/json/access.ts";
import type { JsonObject } from "../../codegen/json/value.ts";
import { groupKindOf, identityOf, Kinds } from "./identity.ts";
import type { Api } from "./types.ts";

/** A cluster in which an installed CRD is parsed only when something needs its kind. */
export class Catalog {
  readonly cluster: Cluster;
  readonly #unloaded: Map<string, Api["crds"][number]>;
  readonly #resources = new Map<string, Map<string, Resource>>();

  constructor(api: Api) {
    this.cluster = createCluster({ conversions: api.conversions });
    this.#unloaded = new Map(api.crds.map((crd) => [`${crd.plural}.${crd.group}`, crd]));
    for (const policy of api.policies) this.add(policy as JsonObject);
  }

  /** Takes the place of anything of the same kind and name, an installed definition included. */
  add(object: JsonObject): void {
    if (groupKindOf(object) === Kinds.crd) {
      this.#unloaded.delete(identityOf(object).name);
      this.#resources.clear();
    }
    this.cluster.add(object);
  }

  async load(group: string, kindOrPlural: string): Promise<void> {
    for (const crd of this.#unloaded.values()) {
      if (crd.group === group && (crd.kind === kindOrPlural || crd.plural === kindOrPlural))
        this.add((await crd.load()) as JsonObject);
    }
  }

  /** No promise for a kind that has been asked for before, since every document asks. */
  resource(apiVersion: string, kind: string): Resource | Promise<Resource | undefined> {
    return this.#resources.get(kind)?.get(apiVersion) ?? this.#resolve(apiVersion, kind);
  }

  async #resolve(apiVersion: string, kind: string): Promise<Resource | undefined> {
    await this.load(groupOf(apiVersion), kind);
    const resource = await this.cluster.resource(apiVersion, kind);
    if (resource) this.#resources.set(kind, new Map(this.#resources.get(kind)).set(apiVersion, resource));
    return resource;
  }

  /** Every kind, whether it is built in, installed or added. Only a built-in one has its version. */
  async kinds(): Promise<{ group: string; kind: string; version?: string }[]> {
    const { builtinResources } = await import("../../codegen/kubernetes/builtin.ts");
    const added = this.cluster.list("apiextensions.k8s.io", "CustomResourceDefinition").map((crd) => ({
      group: stringAt(crd, "spec", "group") ?? "",
      kind: stringAt(crd, "spec", "names", "kind") ?? "",
    }));
    return [...builtinResources, ...this.#unloaded.values(), ...added];
  }

  async isNamespaced(group: string, kind: string): Promise<boolean> {
    await this.load(group, kind);
    const crd = this.crd(group, kind);
    if (crd) return stringAt(crd, "spec", "scope") !== "Cluster";
    const { builtinResources } = await import("../../codegen/kubernetes/builtin.ts");
    return builtinResources.find((each) => each.group === group && each.kind === kind)?.namespaced ?? true;
  }

  /** The CRD of a kind, if it has been loaded. */
  crd(group: string, kind: string): JsonObject | undefined {
    return this.cluster
      .list("apiextensions.k8s.io", "CustomResourceDefinition")
      .findLast((crd) => stringAt(crd, "spec", "group") === group && stringAt(crd, "spec", "names", "kind") === kind);
  }
}
