import { getKey, getPath, setKey } from "../json/access.ts";
import { isObject, type Json, type JsonObject } from "../json/value.ts";
import type { ScaleSubresource } from "../kubernetes/definitions.ts";
import { type FieldError, invalid } from "../schema/field-error.ts";
import { goStruct, INT32, STRING } from "../schema/go-decode.ts";
import { goPrint, isInt64 } from "../schema/go-format.ts";
import { OBJECT_META } from "../schema/metadata.ts";
import { type Decoded, refuse } from "./kind.ts";

export const SCALE = goStruct("v1.Scale", {
  nonEmpty: { apiVersion: STRING, kind: STRING },
  always: {
    metadata: OBJECT_META,
    spec: goStruct("v1.ScaleSpec", { nonEmpty: { replicas: INT32 } }),
    status: goStruct("v1.ScaleStatus", { always: { replicas: INT32 }, nonEmpty: { selector: STRING } }),
  },
});

const steps = (path: string): string[] => path.replace(/^\./, "").split(".");

function goTypeOf(value: Json): string {
  if (value === null) return "<nil>";
  if (typeof value === "object") return Array.isArray(value) ? "[]interface {}" : "map[string]interface {}";
  if (typeof value === "string") return "string";
  return typeof value === "boolean" ? "bool" : isInt64(value) ? "int64" : "float64";
}

function validateScaleField(object: JsonObject, field: string, type: "int64" | "string"): FieldError[] {
  const path = steps(field);
  const mistyped = (found: Json, depth: number, wanted: string) => {
    const detail = `.${path.slice(0, depth).join(".")} accessor error: ${goPrint(found)} is of the type ${goTypeOf(found)}, expected ${wanted}`;
    return [invalid({ field, path }, type === "string" ? "" : 0, detail)];
  };
  let value: Json | undefined = object;
  for (const [index, key] of path.entries()) {
    if (value === null) return [];
    if (!isObject(value)) return mistyped(value, index + 1, "map[string]interface{}");
    value = getKey(value, key);
    if (value === undefined) return [];
  }
  if (goTypeOf(value) !== type) return mistyped(value, path.length, type);
  if (!isInt64(value) || (value >= 0 && value < 2 ** 31)) return [];
  const demand = value < 0 ? "a non-negative integer" : "less than or equal to 2147483647";
  return [invalid({ field, path }, value, `should be ${demand}`)];
}

/** The fields that a scale subresource reads must fit a Scale, on every write. */
export function validateScaleFields(scale: ScaleSubresource, object: JsonObject, statusOnly: boolean): FieldError[] {
  return [
    ...(statusOnly ? [] : validateScaleField(object, scale.specReplicasPath, "int64")),
    ...validateScaleField(object, scale.statusReplicasPath, "int64"),
    ...(scale.labelSelectorPath ? validateScaleField(object, scale.labelSelectorPath, "string") : []),
  ];
}

/** The Scale that policies see of an object. */
export function scaleOf(scale: ScaleSubresource, object: Decoded): Decoded {
  const unreadable = validateScaleFields(scale, object, false).find(({ message }) =>
    message.includes("accessor error"),
  );
  if (unreadable) refuse(unreadable.message.replace(/^.*?: .*?: /, ""));
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  const at = (path: string | undefined) => (path && getPath(object, steps(path))) || undefined;
  const defined = <T extends JsonObject>(fields: T) =>
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
  return {
    apiVersion: "autoscaling/v1",
    kind: "Scale",
    metadata: defined({ name, namespace, uid, resourceVersion, creationTimestamp }),
    spec: defined({ replicas: at(scale.specReplicasPath) }),
    status: defined({ replicas: at(scale.statusReplicasPath) ?? 0, selector: at(scale.labelSelectorPath) }),
  };
}

export function withReplicas(scale: ScaleSubresource, object: Decoded, replicas: Json): Decoded {
  const path = steps(scale.specReplicasPath);
  const set = (value: Json | undefined, depth: number): Json => {
    const key = path[depth];
    if (key === undefined) return replicas;
    if (value !== undefined && !isObject(value))
      refuse(`value cannot be set because .${path.slice(0, depth).join(".")} is not a map[string]interface{}`);
    const copy = { ...value };
    setKey(copy, key, set(getKey(copy, key), depth + 1));
    return copy;
  };
  return { ...(set(object, 0) as JsonObject), metadata: { ...object.metadata } };
}
