import type { AdmissionError, Cluster } from "../admission/index.ts";
import { formatPath, getKey, stringAt } from "../json/index.ts";
import { isObject, type Json, type JsonObject, type JsonPath } from "../json/value.ts";
import type { Sides } from "./witness.ts";

/** What the new API does to an object that the old one admits. */
export interface Harm {
  errors: Pick<AdmissionError, "field" | "message">[];
  /** Fields that were stored and no longer would be. */
  pruned: string[];
}

/** Creates the object, and then writes its status as its controller would. */
async function store(cluster: Cluster, object: JsonObject): Promise<{ errors: AdmissionError[]; stored?: JsonObject }> {
  const created = await cluster.admit({ operation: "CREATE", object, fieldValidation: "Ignore" });
  const { object: oldObject } = created;
  if (!oldObject || object.status === undefined || oldObject.status !== undefined)
    return { errors: created.errors, stored: oldObject };
  const { errors, object: stored } = await cluster.admit({
    operation: "UPDATE",
    subResource: "status",
    object: { ...oldObject, status: object.status },
    oldObject,
    fieldValidation: "Ignore",
  });
  // A kind without the subresource has pruned its status already.
  return errors[0]?.message.startsWith("the server could not find")
    ? { errors: [], stored: oldObject }
    : { errors, stored };
}

/** Fields that were written, and are in `before` but not `after`. A default that was removed is no loss. */
function* lost(
  written: Json | undefined,
  before: Json | undefined,
  after: Json | undefined,
  path: JsonPath,
): Generator<string> {
  if (written === undefined || before === undefined) return;
  if (after === undefined) yield formatPath(path);
  else if (Array.isArray(written) && Array.isArray(before) && Array.isArray(after)) {
    for (const [i, item] of written.entries()) yield* lost(item, before[i], after[i], [...path, i]);
  } else if (isObject(written) && isObject(before) && isObject(after)) {
    for (const [key, value] of Object.entries(written))
      yield* lost(value, getKey(before, key), getKey(after, key), [...path, key]);
  }
}

/** `unknown` when the old API lacks the object's kind, and `refused` when it refuses the object already. */
export async function replay(
  { before, after }: Sides,
  object: JsonObject,
): Promise<Harm | "unharmed" | "unknown" | "refused"> {
  if (!(await before.resource(stringAt(object, "apiVersion") ?? "", stringAt(object, "kind") ?? ""))) return "unknown";
  const old = await store(before, object);
  if (!old.stored) return "refused";
  const { errors, stored } = await store(after, object);
  const pruned = stored ? [...lost(object, old.stored, stored, [])] : [];
  if (errors.length + pruned.length === 0) return "unharmed";
  return { errors: errors.map(({ field, message }) => ({ field, message })), pruned };
}
