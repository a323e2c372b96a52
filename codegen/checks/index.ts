import type {
  CustomResourceDefinition,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from "../kubernetes/definitions.ts";
import type { Problem } from "./problem.ts";

export type { Problem };

export function checkCrd(
  _crd: CustomResourceDefinition,
  _options: { kubernetesVersion?: string; old?: CustomResourceDefinition } = {},
): Problem[] {
  return [];
}

export function checkPolicy(
  _policy: ValidatingAdmissionPolicy,
  _options: { kubernetesVersion?: string; crds?: readonly CustomResourceDefinition[] } = {},
): Problem[] {
  return [];
}

export function checkBinding(_binding: ValidatingAdmissionPolicyBinding): Problem[] {
  return [];
}
