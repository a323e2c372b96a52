import type { JsonObject } from "../../json/value.ts";
import type { ParamRef } from "../../kubernetes/definitions.ts";
import type { Kind } from "../kind.ts";
import type { State } from "../state.ts";
import { selects } from "./selector.ts";

/** The params to evaluate a binding with, one at a time, or what is wrong with the binding. */
export function collectParams(
  state: State,
  kind: Kind,
  ref: ParamRef,
  requestNamespace: string,
): JsonObject[] | string {
  const { group, kind: name, namespaced } = kind.resource;
  const namespace = namespaced ? ref.namespace || requestNamespace : "";
  if (namespaced && !namespace) {
    return "cannot use namespaced paramRef in policy binding that matches cluster-scoped resources";
  }
  if (!namespaced && ref.namespace) return "paramRef.namespace must not be provided for a cluster-scoped `paramKind`";
  const { selector } = ref;
  if (!ref.name && !selector) return "one of name or selector must be provided";
  const candidates = state.named(group, name, namespace);
  const found = selector
    ? [...candidates.values()].filter((each) => selects(selector, each))
    : [candidates.get(ref.name ?? "")].filter((each) => each !== undefined);
  if (found.length === 0 && ref.parameterNotFoundAction === "Deny") {
    return "no params found for policy binding with `Deny` parameterNotFoundAction";
  }
  return found.map((each) => {
    const param = state.readShared(kind, each);
    if (namespaced) param.metadata.namespace ??= namespace;
    return param;
  });
}
