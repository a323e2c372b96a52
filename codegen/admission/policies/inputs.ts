import { authorizerBindings } from "../../cel/index.ts";
import { objectAt, stringAt } from "../../json/access.ts";
import type { JsonObject } from "../../json/value.ts";
import { apiVersionOf } from "../../kubernetes/api-version.ts";
import { now } from "../kind.ts";
import { namespaceNamed } from "../namespaces.ts";
import { AUTHORIZER } from "../rbac.ts";
import type { State } from "../state.ts";
import type { UserInfo } from "../types.ts";
import type { Inputs } from "./evaluate.ts";
import type { Attributes, GroupVersion } from "./match.ts";

const ADMINISTRATOR: UserInfo = { username: "admin", groups: ["system:masters", "system:authenticated"] };
const OPTIONS = { CREATE: "CreateOptions", UPDATE: "UpdateOptions", DELETE: "DeleteOptions", CONNECT: undefined };

/** Stands in for a UID that only the server can give. */
export const PLACEHOLDER_UID = "00000000-0000-0000-0000-000000000000";

/** Go leaves out empty strings, lists and maps. */
function withoutEmpty(fields: JsonObject): JsonObject {
  const kept: JsonObject = {};
  for (const key in fields) {
    const value = fields[key];
    if (value && (typeof value !== "object" || Object.keys(value).length > 0)) kept[key] = value;
  }
  return kept;
}

/** The object with the metadata that everything has by the time policies see it. */
function asLive(object: JsonObject | undefined): JsonObject | null {
  const metadata = objectAt(object, "metadata");
  if (!object || !metadata) return object ?? null;
  return { ...object, metadata: { uid: PLACEHOLDER_UID, creationTimestamp: now(), ...metadata } };
}

function kindIn({ group, version }: GroupVersion, { kind, subResource, object }: Attributes): JsonObject {
  if (subResource === "" || subResource === "status") return { group, version, kind: kind.resource.kind };
  const [ownVersion = "", ownGroup = ""] = (stringAt(object, "apiVersion") ?? "v1").split("/").reverse();
  return { group: ownGroup, version: ownVersion, kind: stringAt(object, "kind") ?? "" };
}

function describeRequest(attributes: Attributes, matched: GroupVersion, user: UserInfo): JsonObject {
  const { kind, request, subResource, name, namespace } = attributes;
  const resourceIn = ({ group, version }: GroupVersion) => ({ group, version, resource: kind.resource.resource });
  const optionsKind = OPTIONS[request.operation];
  return {
    uid: "",
    kind: kindIn(matched, attributes),
    resource: resourceIn(matched),
    requestKind: kindIn(kind.resource, attributes),
    requestResource: resourceIn(kind.resource),
    ...withoutEmpty({ subResource, requestSubResource: subResource, name, namespace }),
    operation: request.operation,
    userInfo: withoutEmpty({ ...user }),
    object: null,
    oldObject: null,
    dryRun: request.dryRun ?? false,
    options: request.options ?? (optionsKind ? { apiVersion: "meta.k8s.io/v1", kind: optionsKind } : null),
  };
}

/** What a policy's expressions read, in the version it matched. Undefined when the objects cannot be converted. */
export function policyInputs(state: State, attributes: Attributes, matched: GroupVersion): Inputs | undefined {
  const { kind, request, subResource, name, namespace } = attributes;
  const needsConversion = matched !== kind.resource && (subResource === "" || subResource === "status");
  const [object, old] = [attributes.object, attributes.old].map((each) =>
    each && needsConversion ? kind.convert(each, apiVersionOf(matched)) : each,
  );
  if (!object !== !attributes.object || !old !== !attributes.old) return undefined;
  const user = request.userInfo ?? ADMINISTRATOR;
  const described = describeRequest(attributes, matched, user);

  const authorizer = authorizerBindings((access) => state.view(AUTHORIZER)(access), {
    user: { username: user.username ?? "", groups: user.groups ?? [] },
    group: kind.resource.group,
    resource: kind.resource.resource,
    subresource: subResource,
    namespace,
    name,
  });
  const [live, oldObject] = [asLive(object), asLive(old)];
  const namespaceObject = kind.resource.namespaced ? namespaceNamed(state, namespace) : null;
  // Match conditions see no namespace, and the resource in the version that was asked for.
  const asked = matched === kind.resource ? described : { ...described, resource: described.requestResource };
  return {
    texts: { object: live, oldObject, request: described, namespaceObject, authorizer: undefined },
    validations: { object: live, oldObject, request: described, namespaceObject, authorizer },
    conditions: { object: live, oldObject, request: asked, namespaceObject: null, authorizer },
  };
}
