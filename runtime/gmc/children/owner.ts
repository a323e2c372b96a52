import { Install, Labels } from "../../../generated/constants.ts";
import { type KubeObject, keyOf, type ObjectMeta, type ObjectName, type Resource } from "../../kube/objects.ts";
import { EgressProxy, Gateway, V1Gateway } from "../api.ts";

const OWNERS = {
  gateway: { resource: Gateway, label: Labels.gateway },
  proxy: { resource: EgressProxy, label: Labels.egressProxy },
  v1: { resource: V1Gateway, label: Labels.ownerName },
};

export type OwnerType = keyof typeof OWNERS;

/** An object that has children. */
export interface Owner {
  type: OwnerType;
  resource: Resource;
  object: KubeObject;
  name: string;
  namespace: string;
  /** The labels that tie a child to it. */
  labels: Record<string, string>;
}

export function ownerOf(type: OwnerType, object: KubeObject): Owner {
  const { name, namespace = "" } = object.metadata;
  const { resource, label } = OWNERS[type];
  const labels = {
    [Labels.appInstance]: name,
    [label]: name,
    ...(type === "v1" && { [Labels.ownerNamespace]: namespace }),
  };
  return { type, resource, object, name, namespace, labels };
}

export const ownerId = (type: OwnerType, name: ObjectName): string => `${type}:${keyOf(name)}`;

export function parseOwnerId(id: string): { type: OwnerType; key: string } {
  const [type, key = ""] = id.split(":");
  return { type: type as OwnerType, key };
}

/** Whose child this is, by its labels: unlike an owner reference, they work for cluster-wide children too. */
export function labelledOwner({ name, namespace, labels = {} }: ObjectMeta): string | undefined {
  const home = namespace ?? (name.startsWith(`${Install.templateReaderRole}.`) ? name.split(".")[1] : undefined);
  for (const [type, { label }] of Object.entries(OWNERS)) {
    if (home && labels[label]) return ownerId(type as OwnerType, { namespace: home, name: labels[label] });
  }
  return undefined;
}
