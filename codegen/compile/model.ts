import type { Routes } from "../conversion/steps.ts";
import type {
  CustomResourceDefinition,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
} from "../kubernetes/definitions.ts";
import type { Kind } from "../spec/kind.ts";
import { type Policy, previewAs } from "../spec/policy.ts";
import type { Project } from "../spec/project.ts";
import { crdOf } from "./crd.ts";
import { routesOf } from "./routes.ts";

export interface KindModel {
  source: Kind;
  /** With deferred values at their defaults. */
  crd: CustomResourceDefinition & { metadata: { name: string } };
  routes: Routes;
}

export interface PolicyModel {
  source: Policy;
  /** With deferred values at their defaults. */
  policy: ValidatingAdmissionPolicy;
  bindings: ValidatingAdmissionPolicyBinding[];
}

/** A project as Kubernetes objects. The checks and every emitter read this and nothing else. */
export interface Model {
  project: Project;
  kubernetesVersion: string;
  kinds: KindModel[];
  policies: PolicyModel[];
}

export function buildModel(project: Project): Model {
  const { kubernetes = "1.31", kinds = [], policies = [] } = project.options;
  return {
    project,
    kubernetesVersion: kubernetes,
    kinds: kinds.map((source) => ({ source, crd: crdOf(source), routes: routesOf(source) })),
    policies: policies.map((source) => {
      const [policy, ...bindings] = previewAs<[ValidatingAdmissionPolicy, ...ValidatingAdmissionPolicyBinding[]]>(
        source.templates,
      );
      return { source, policy, bindings };
    }),
  };
}
