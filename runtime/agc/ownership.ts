import { RunnerGroup } from "../../generated/api/v1alpha1.ts";
import { RunnerSet } from "../../generated/api/v2beta1.ts";
import { Annotations, Labels } from "../../generated/constants.ts";
import { networkPolicies } from "../kube/builtin.ts";
import { controllerOf, type KubeObject, type OwnerReference, ownerReference } from "../kube/objects.ts";
import type { Fleet } from "./types.ts";

/**
 * A foreground deletion has the garbage collector delete a fleet's pods at once, busy or not, unless they have another
 * owner. The workers' NetworkPolicy is the one object that is sure to outlast them.
 */
export function anchorTo(policy: KubeObject | undefined): OwnerReference | undefined {
  return policy && ownerReference(networkPolicies, policy);
}

export const ownersOf = ({ owner, anchor }: Fleet): OwnerReference[] => (anchor ? [owner, anchor] : [owner]);

/** The fleet of a worker pod or job Secret, even after the garbage collector has taken its reference off. */
export function fleetReferenceOf(child: KubeObject): OwnerReference | undefined {
  const { labels = {}, annotations = {} } = child.metadata;
  const uid = annotations[Annotations.ownerUid];
  const name = labels[Labels.appInstance];
  if (!uid || !name) return controllerOf(child);
  const { apiVersion, kind } = labels[Labels.runnerSet] ? RunnerSet : RunnerGroup;
  return { apiVersion, kind, name, uid, controller: true };
}
