import { refuse } from "../../codegen/admission/kind.ts";
import type { Resource } from "../../codegen/admission/types.ts";
import { isObject, type JsonObject, objectAt, stringAt } from "../../codegen/json/index.ts";
import type { BuiltinSchema } from "../../codegen/kubernetes/builtin.ts";
import { LAST_APPLIED } from "../../codegen/kubernetes/constants.ts";
import { parseYaml } from "../../codegen/manifests/read.ts";
import { goJson } from "../../codegen/schema/go-format.ts";
import { threeWayMerge } from "./merge.ts";

function lastApplied(text: string): JsonObject {
  try {
    const applied = parseYaml(text);
    if (isObject(applied)) return applied;
  } catch {
    // The parser's own message could quote a Secret's data.
  }
  return refuse(`the stored object's ${LAST_APPLIED} annotation is not a JSON object`);
}

/** The object that an update sends: `input` itself, unless `live` was made by a client-side `kubectl apply`. */
export function updateOf(input: JsonObject, live: JsonObject, resource: Resource, namespace: string): JsonObject {
  const applied = stringAt(live, "metadata", "annotations", LAST_APPLIED);
  const metadata = objectAt(input, "metadata");
  const given = metadata?.annotations ?? {};
  if (!applied || !isObject(given)) return input;
  const { [LAST_APPLIED]: _, ...others } = given;
  const annotated = (annotations: JsonObject) => ({
    ...input,
    metadata: { ...metadata, ...(namespace && { namespace }), annotations },
  });
  const wanted = annotated({ ...others, [LAST_APPLIED]: `${goJson(annotated(others))}\n` });
  return threeWayMerge(
    lastApplied(applied),
    wanted,
    live,
    resource.builtin ? (resource.schema as BuiltinSchema) : undefined,
  );
}
