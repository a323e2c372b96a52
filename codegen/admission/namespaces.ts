import { listAt, objectAt, stringAt } from "../json/access.ts";
import type { JsonObject } from "../json/value.ts";
import { DecodeError } from "../schema/go-decode.ts";
import { decodeMetadata, type Metadata } from "../schema/metadata.ts";
import { type Decoded, refuse } from "./kind.ts";
import type { State, View } from "./state.ts";

export const NAME_LABEL = "kubernetes.io/metadata.name";

const NAMESPACES: View<Map<string, Decoded>> = { kinds: [["", "Namespace"]], build: () => new Map() };

function metadataOf(name: string, stored: JsonObject | undefined): Metadata {
  try {
    const { managedFields, ownerReferences, selfLink, namespace, ...metadata } = decodeMetadata(stored?.metadata);
    return { ...metadata, name, labels: { ...metadata.labels, [NAME_LABEL]: name } };
  } catch (error) {
    if (error instanceof DecodeError) refuse(`the stored namespace ${name} cannot be read: ${error.message}`);
    throw error;
  }
}

/** A namespace as policies see it. One that the state lacks is taken to exist, with no labels of its own. */
export function namespaceNamed(state: State, name: string): Decoded {
  const known = state.view(NAMESPACES);
  let namespace = known.get(name);
  if (namespace) return namespace;
  const stored = state.named("", "Namespace").get(name);
  const metadata = metadataOf(name, stored);
  const phase = stringAt(stored, "status", "phase") ?? (metadata.deletionTimestamp ? "Terminating" : "Active");
  const finalizers = [...new Set([...listAt(stored, "spec", "finalizers"), "kubernetes"])];
  namespace = { metadata, spec: { finalizers }, status: { ...objectAt(stored, "status"), phase } };
  known.set(name, namespace);
  return namespace;
}
