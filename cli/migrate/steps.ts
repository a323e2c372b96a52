import { getKey, type JsonObject } from "../../codegen/json/index.ts";
import { mergePatch, patchBetween } from "../../codegen/json/merge-patch.ts";
import { differences } from "./canonical.ts";
import type { Schemas } from "./schemas.ts";
import { asJson, type KubeObject, type Step, type Wanted } from "./types.ts";
import type { Existing } from "./world.ts";

/** What gag-migrate leaves out of a set. One that lacks them is unfinished, and not different. */
const DROPPED_EARLIER = ["scaleUp", "maxWorkerLifetime"];

/** The entries of `wanted` that `present` lacks, or with `all`, has with another value. */
function missing<T>(present: Record<string, T> = {}, wanted: Record<string, T> = {}, all = false) {
  const entries = Object.entries(wanted).filter(([key, value]) =>
    all ? getKey(present, key) !== value : value !== undefined && getKey(present, key) === undefined,
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** What a merge patch must add to an object that exists. Only a Namespace has its labels changed. */
function additions(existing: KubeObject, { kind, metadata, spec }: KubeObject): JsonObject {
  const labels = missing(existing.metadata.labels, metadata.labels, kind === "Namespace");
  const annotations = missing(existing.metadata.annotations, metadata.annotations, kind === "Namespace");
  return {
    metadata: (labels ?? annotations) && { labels, annotations },
    spec: missing(existing.spec, Object.fromEntries(DROPPED_EARLIER.map((key) => [key, spec?.[key]]))),
  };
}

export interface StepOptions {
  existing: Existing;
  schemas: Schemas;
  /** Makes an object that differs match v1. */
  overwrite?: boolean;
}

export function stepFor(wanted: Wanted, { existing: all, schemas, overwrite }: StepOptions): Step {
  const { object, gateway, origin } = wanted;
  const existing = all.get(object.kind, object.metadata.namespace, object.metadata.name);
  if (!existing) return { object, gateway, origin, result: "created", fields: [] };
  if (existing.metadata.deletionTimestamp)
    return { ...wanted, result: "differs", existing, fields: ["metadata.deletionTimestamp"] };
  const added = additions(existing, object);
  const completed = mergePatch(existing, added);
  const differing = object.spec
    ? differences(schemas.meaning(object, completed.spec), schemas.meaning(object, object.spec), "spec")
    : differences(existing.data ?? {}, object.data ?? {}, "data");
  if (differing.length > 0 && !overwrite) return { ...wanted, result: "differs", existing, fields: differing };
  const target = differing.length > 0 ? { ...completed, spec: object.spec, data: object.data } : completed;
  const patch = patchBetween(existing, target);
  const fields = [...differences(asJson(existing), asJson(completed), "").map((path) => path.slice(1)), ...differing];
  return { ...wanted, result: patch ? "configured" : "unchanged", existing, patch, fields };
}
