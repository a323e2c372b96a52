import { objectAt, stringAt, stringifyJson } from "../../codegen/json/index.ts";
import type { WorkerPodSpec } from "../../generated/api/shapes.ts";
import { ClusterRunnerTemplate, RunnerTemplate } from "../../generated/api/v2alpha1.ts";
import { Labels } from "../../generated/constants.ts";
import { Names } from "../../generated/names.ts";
import { digestOf } from "./names.ts";
import type { Context } from "./plan.ts";
import { isExpanded, isPrivileged, literalsOf, withoutReserved, withSecretEnv } from "./pod.ts";
import { asJson, below, type KubeObject, type Origin } from "./types.ts";
import type { Group } from "./v1.ts";

type Reference = { name: string; kind?: typeof ClusterRunnerTemplate.kind };

/** What the templates of one namespace need. */
export interface Scope extends Context {
  namespace: string;
  profile: string;
  emit(this: void, object: KubeObject, origin: Origin): void;
}

/** Gives each group of one namespace its template. Groups whose pods mean the same share one. */
export class Templates {
  readonly #scope: Scope;
  readonly #byContent = new Map<string, Reference>();
  readonly #emitted = new Set<string>();
  /** What an earlier migration made, by content. Its names are hashes of another spelling. */
  readonly #earlier = new Map<string, KubeObject[]>();
  /** How many privileged templates differ only in their literal values, by the digest of the rest. */
  readonly #variants = new Map<string, number>();

  constructor(scope: Scope) {
    this.#scope = scope;
    for (const template of scope.existing.templatesOf(scope.namespace)) {
      if (!/^c?rt-/.test(template.metadata.name)) continue;
      const key = `${template.kind} ${stringifyJson(scope.schemas.meaning(template, template.spec))}`;
      this.#earlier.getOrInsert(key, []).push(template);
    }
  }

  #keyOf(spec: object): string {
    return stringifyJson(this.#scope.schemas.canonical(RunnerTemplate, spec));
  }

  /** `set` is the group's RunnerSet, when that exists already. */
  referenceFor(group: Group, set: KubeObject | undefined): Reference {
    const { remarks, namespace, emit } = this.#scope;
    const origin = below(group.origin, "podTemplate");
    const pod = withoutReserved(group.spec.podTemplate.spec ?? { containers: [] }, below(origin, "spec"), remarks);
    const spec = { podTemplate: { spec: pod }, workerImage: group.spec.workerImage };
    const key = this.#keyOf(spec);
    const { kind, apiVersion } = isPrivileged(pod) ? ClusterRunnerTemplate : RunnerTemplate;
    const used = stringAt(objectAt(set?.spec, "templateRef"), "name");
    const equals = this.#earlier.get(`${kind} ${key}`) ?? [];
    const earlier = equals.find(({ metadata }) => metadata.name === used) ?? equals[0];
    const known = earlier ? undefined : this.#byContent.get(key);
    if (known) return known;

    let reference: Reference;
    if (kind === ClusterRunnerTemplate.kind) {
      reference = { kind, name: this.#clusterTemplate(group, pod, earlier?.metadata.name) };
    } else {
      const name = earlier?.metadata.name ?? Names.migratedTemplate(digestOf(key));
      if (this.#isNew(name)) emit({ apiVersion, kind, metadata: { name, namespace }, spec: asJson(spec) }, origin);
      reference = { name };
    }
    this.#byContent.set(key, reference);
    return reference;
  }

  #isNew(name: string): boolean {
    return this.#emitted.size < this.#emitted.add(name).size;
  }

  /** The name must not depend on the values, or anyone who reads it could test guesses at them. */
  #hideValues(group: Group, pod: WorkerPodSpec): WorkerPodSpec {
    const { remarks, namespace, emit } = this.#scope;
    const origin = below(group.origin, "podTemplate", "spec");
    for (const { name, value, valueFrom, place } of literalsOf(group.spec.podTemplate.spec ?? pod)) {
      if (valueFrom) remarks.refuse(below(origin, ...place), `${name} has both value and valueFrom, as no pod may`);
      if (!isExpanded(value)) continue;
      const message = `${name} uses $(…) or $$, which works only in a literal value, and every AGC can read a ClusterRunnerTemplate. Move its text into variables of their own, or pass --publish-env`;
      remarks.refuse(below(origin, ...place), message);
    }
    const { workerImage } = group.spec;
    const digest = digestOf(this.#keyOf({ podTemplate: { spec: withSecretEnv(pod, "").pod }, workerImage }));
    const variant = (this.#variants.get(digest) ?? 0) + 1;
    this.#variants.set(digest, variant);
    const name = Names.migratedEnv(variant === 1 ? digest : `${digest}-${variant}`);
    const hidden = withSecretEnv(pod, name);
    emit({ apiVersion: "v1", kind: "Secret", metadata: { name, namespace }, data: hidden.data }, origin);
    remarks.warn(origin, `its literal env values move to the Secret ${name}, because every AGC can read its template`);
    return hidden.pod;
  }

  #clusterTemplate(group: Group, given: WorkerPodSpec, earlier: string | undefined): string {
    if (earlier && this.#emitted.has(earlier)) return earlier;
    const { remarks, namespace, profile, publishEnv, clusterNames, emit } = this.#scope;
    const origin = below(group.origin, "podTemplate");
    const isOpen = !publishEnv && literalsOf(given).length > 0;
    if (isOpen && earlier)
      remarks.warn(
        origin,
        `an earlier migration published its literal env values in ${earlier}, which every AGC can read`,
      );
    const pod = isOpen && !earlier ? this.#hideValues(group, given) : given;
    const spec = asJson({ podTemplate: { spec: pod }, workerImage: group.spec.workerImage });
    const name = earlier ?? clusterNames.take(Names.migratedClusterTemplate(namespace, digestOf(this.#keyOf(spec))));
    const { apiVersion, kind } = ClusterRunnerTemplate;
    this.#emitted.add(name);
    emit({ apiVersion, kind, metadata: { name, labels: { [Labels.migratedFrom]: namespace } }, spec }, origin);
    remarks.warn(
      origin,
      `is privileged, so it becomes the ClusterRunnerTemplate ${name}, which every tenant can use and which outlives the namespace`,
    );
    if (profile !== "privileged")
      remarks.warn(origin, `Pod Security will refuse its pods, because the namespace's profile is ${profile}`);
    return name;
  }
}
