import { fieldName } from "../../codegen/diff/change.ts";
import { diffSchema } from "../../codegen/diff/schema.ts";
import { formatPath } from "../../codegen/json/index.ts";
import type { Json } from "../../codegen/json/value.ts";
import type { CustomResourceDefinition } from "../../codegen/kubernetes/definitions.ts";
import { prune } from "../../codegen/schema/prune.ts";
import type { Schema } from "../../codegen/schema/types.ts";
import { validateValue } from "../../codegen/schema/validate.ts";
import type { Client } from "../../runtime/kube/client.ts";
import { keyOf } from "../../runtime/kube/objects.ts";
import { messageOf } from "../../runtime/process/errors.ts";

export type LiveCrd = CustomResourceDefinition & {
  metadata: { name: string; resourceVersion: string };
  status?: { storedVersions?: string[]; conditions?: { type: string; status: string; message?: string }[] };
};

/** Schema changes under which a stored object loses data, or cannot be read as its new type. */
const LOSSY = ["field-removed", "unknown-fields", "type"];

const NAMED_OBJECTS = 5;

const schemaOf = ({ spec }: CustomResourceDefinition, version: string | undefined): Schema | undefined =>
  spec.versions.find(({ name }) => name === version)?.schema?.openAPIV3Schema;

const storageOf = ({ spec }: CustomResourceDefinition): string | undefined =>
  spec.versions.find(({ storage }) => storage)?.name;

/** What a schema would drop from an object, or could not read. */
function losses(schema: Schema, object: Json): string[] {
  const { value, unknown } = prune(schema, object, { root: true });
  const mistyped = validateValue(schema, value).filter(({ message }) => message.includes("must be of type"));
  return [...unknown.map(({ path }) => formatPath(path)), ...mistyped.map(({ field }) => field)];
}

async function* lostData(client: Client, live: LiveCrd, version: string, next: Schema): AsyncGenerator<string> {
  const changes = diffSchema(schemaOf(live, version) ?? {}, next).filter(
    ({ code, severity }) => severity === "breaking" && LOSSY.includes(code),
  );
  if (changes.length === 0) return;
  const { group, names, scope } = live.spec;
  const resource = {
    apiVersion: `${group}/${version}`,
    kind: names.kind,
    plural: names.plural,
    namespaced: scope === "Namespaced",
  };
  let count = 0;
  try {
    for await (const { items } of client.pages(resource)) {
      for (const item of items) {
        const fields = losses(next, item as object as Json);
        if (fields.length > 0 && ++count <= NAMED_OBJECTS)
          yield `${names.kind} ${keyOf(item.metadata)} would lose ${fields.join(", ")}`;
      }
    }
  } catch (error) {
    yield `it drops or retypes ${fieldName(changes[0]?.path ?? [])}, and its objects cannot be listed to see if any uses that: ${messageOf(error)}`;
  }
  if (count > NAMED_OBJECTS) yield `${count - NAMED_OBJECTS} more objects would lose fields`;
}

/** Why replacing a live CRD would leave stored objects unreadable or incomplete. Objects are listed only if it might. */
export async function* strandings(
  client: Client,
  live: LiveCrd,
  next: CustomResourceDefinition,
): AsyncGenerator<string> {
  const stored = live.status?.storedVersions ?? [];
  if (!next.spec.versions.some(({ served }) => served) && live.spec.versions.some(({ served }) => served)) {
    yield "it would serve no version";
  }
  for (const version of stored) {
    const schema = schemaOf(next, version);
    if (!schema) {
      yield `objects are stored as ${version}, which it lacks. Rewrite them, and remove ${version} from status.storedVersions`;
      continue;
    }
    yield* lostData(client, live, version, schema);
    // Without a webhook, the next write prunes an object by the storage version's schema.
    const target = storageOf(next);
    const isConverted = next.spec.conversion?.strategy === "Webhook";
    if (!isConverted && target !== version) yield* lostData(client, live, version, schemaOf(next, target) ?? {});
  }
}
