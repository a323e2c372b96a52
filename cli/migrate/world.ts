import { isObject, type JsonObject, jsonEqual } from "../../codegen/json/index.ts";
import { readManifests, requireManifests } from "../../codegen/manifests/index.ts";
import * as v1 from "../../generated/api/v1alpha1.ts";
import * as v2 from "../../generated/api/v2alpha1.ts";
import { Groups, Labels } from "../../generated/constants.ts";
import { convert } from "../../generated/conversions.ts";
import { describeObject } from "../admission/describe.ts";
import { identityOf, inNamespace } from "../admission/identity.ts";
import { asJson, asObject, type Found, type KubeObject } from "./types.ts";

const CLUSTER_SCOPED = ["Namespace", v2.ClusterRunnerTemplate.kind];

const isV1 = ({ apiVersion }: JsonObject): boolean => apiVersion === v1.ActionsGateway.apiVersion;

/** The v2 objects, namespaces and Secrets that exist already. v2 objects are held as v2alpha1. */
export class Existing {
  readonly #shelves = new Map<string, Map<string, KubeObject>>();
  readonly #sets: KubeObject[] = [];

  #shelf(kind: string, namespace = ""): Map<string, KubeObject> {
    const key = `${kind} ${CLUSTER_SCOPED.includes(kind) ? "" : namespace}`;
    const shelf = this.#shelves.get(key) ?? new Map<string, KubeObject>();
    this.#shelves.set(key, shelf);
    return shelf;
  }

  /** Ignores objects of any other kind. */
  add(given: JsonObject): void {
    const { apiVersion, kind, namespace, name } = identityOf(given);
    const isV2 = apiVersion.startsWith(`${Groups.v2}/`);
    if (!name || !(isV2 || (apiVersion === "v1" && ["Namespace", "Secret"].includes(kind)))) return;
    const object = asObject(isV2 ? convert(given, v2.RunnerSet.apiVersion) : given);
    this.#shelf(kind, namespace).set(name, object);
    if (kind === v2.RunnerSet.kind) this.#sets.push(object);
    const owner = kind === v2.ClusterRunnerTemplate.kind && object.metadata.labels?.[Labels.migratedFrom];
    if (owner) this.#shelf("migrated", owner).set(name, object);
  }

  get(kind: string, namespace: string | undefined, name: string): KubeObject | undefined {
    return this.#shelf(kind, namespace).get(name);
  }

  /** The namespace's templates, and the cluster templates that were migrated from it. */
  templatesOf(namespace: string): KubeObject[] {
    return [v2.RunnerTemplate.kind, "migrated"].flatMap((kind) => [...this.#shelf(kind, namespace).values()]);
  }

  setsOf(namespace: string): KubeObject[] {
    return [...this.#shelf(v2.RunnerSet.kind, namespace).values()];
  }

  /** Of every namespace. */
  sets(): KubeObject[] {
    return this.#sets.filter((set) => this.get(set.kind, set.metadata.namespace, set.metadata.name) === set);
  }
}

/** A namespace that two files define has the labels and annotations of both. */
function mergedNamespace(earlier: KubeObject | undefined, later: JsonObject): JsonObject {
  if (!earlier) return later;
  const { metadata } = asObject(later);
  const labels = { ...earlier.metadata.labels, ...metadata.labels };
  const annotations = { ...earlier.metadata.annotations, ...metadata.annotations };
  return { ...later, metadata: asJson({ ...metadata, labels, annotations }) };
}

/** The v1 objects in these paths. What else they hold of the tenants goes into `existing`. */
export function readFiles(paths: readonly string[], only: string | undefined, existing: Existing): Found[] {
  const found = new Map<string, Found>();
  for (const manifest of requireManifests(readManifests(paths))) {
    const { apiVersion, kind, namespace, name } = identityOf(manifest.value);
    const isPlaced = namespace !== "" || !only || CLUSTER_SCOPED.includes(kind) || !isObject(manifest.value.metadata);
    const value = isPlaced ? manifest.value : inNamespace(manifest.value, only);
    if (!apiVersion.startsWith(`${Groups.v1}/`)) {
      existing.add(kind === "Namespace" ? mergedNamespace(existing.get(kind, "", name), value) : value);
      continue;
    }
    if (only && namespace && namespace !== only) continue;
    const object = describeObject(identityOf(value));
    const fault = (problem: string) => new Error(`${manifest.file}:${manifest.line}: ${object} ${problem}`);
    if (!isV1(value) || (kind !== v1.ActionsGateway.kind && kind !== v1.RunnerGroup.kind))
      throw fault(`of ${apiVersion} is neither a v1alpha1 ActionsGateway nor a RunnerGroup`);
    if (!name) throw fault("has no name");
    if (!namespace && !only) throw fault("names no namespace; give one with --namespace");
    const first = found.get(object);
    if (first && !jsonEqual(first.value, value))
      throw fault(`is defined differently in ${first.manifest?.file}:${first.manifest?.line}`);
    found.set(object, first ?? { value, manifest });
  }
  return [...found.values()];
}
