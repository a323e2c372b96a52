import { checkBinding, checkCrd, checkPolicy, type Problem } from "../checks/index.ts";
import { CONFIG_FILE } from "../compile/config.ts";
import { hasErrors } from "../compile/diagnostic.ts";
import type { Definitions } from "../definitions/index.ts";
import type { GeneratedFile } from "../emit/emitter.ts";
import { KUBERNETES_VERSIONS } from "../spec/project.ts";
import { call, data } from "./code.ts";
import { kindCode, rootSchemas } from "./kinds.ts";
import { Modules } from "./modules.ts";
import { policyCode } from "./policies.ts";
import { Shapes } from "./shapes.ts";

export interface Imported {
  files: GeneratedFile[];
  /** The oldest Kubernetes that takes every definition. */
  kubernetesVersion: string;
  /** False when none does. */
  isValid: boolean;
}

function oldestVersion({ crds, policies, bindings }: Definitions): string | undefined {
  const problems = (kubernetesVersion: string): Problem[] => [
    ...crds.flatMap((crd) => checkCrd(crd, { kubernetesVersion })),
    ...policies.flatMap((policy) => checkPolicy(policy, { kubernetesVersion, crds })),
    ...bindings.flatMap((binding) => checkBinding(binding)),
  ];
  return KUBERNETES_VERSIONS.find((version) => !hasErrors(problems(version)));
}

const fileName = (identifier: string): string =>
  identifier.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, "-").toLowerCase();

/** A spec project that generates these definitions. */
export function importDefinitions(definitions: Definitions): Imported {
  const { crds, policies, bindings } = definitions;
  const orphan = bindings.find(({ spec }) => !policies.some(({ metadata }) => metadata.name === spec.policyName));
  if (orphan)
    throw new Error(`the binding ${orphan.metadata.name} needs its policy ${orphan.spec.policyName} among the inputs`);

  const oldest = oldestVersion(definitions);
  // When no version takes them, the newest has the fewest complaints.
  const kubernetesVersion = oldest ?? KUBERNETES_VERSIONS[3];
  const modules = new Modules();
  const files = new Set(["spec/shapes"]);
  const fileFor = (folder: string, identifier: string): string => {
    let path = `${folder}/${fileName(identifier)}`;
    while (files.has(path)) path += "-kind";
    files.add(path);
    return `${path}.ts`;
  };
  // Kinds get the first choice of names.
  const named = crds.map((crd) => ({
    crd,
    identifier: modules.reserve([crd.spec.group.split(".")[0] ?? "", crd.spec.names.kind]),
  }));
  const shapes = new Shapes(modules, crds.flatMap(rootSchemas));
  const kinds = named.map(({ crd, identifier }) =>
    modules.define(identifier, kindCode(crd, shapes), fileFor("spec", identifier)),
  );
  const guards = policies.map((policy) => {
    const { name = "" } = policy.metadata;
    const identifier = modules.reserve([name]);
    const isMistyped = checkPolicy(policy, { kubernetesVersion, crds, thorough: true }).some(
      ({ code }) => code === "policy-type",
    );
    const code = policyCode(
      policy,
      bindings.filter(({ spec }) => spec.policyName === name),
      isMistyped ? "warn" : undefined,
    );
    return modules.define(identifier, code, fileFor("policies", identifier));
  });
  const project = data({
    kubernetes: kubernetesVersion,
    kinds: kinds.length > 0 ? kinds : undefined,
    policies: guards.length > 0 ? guards : undefined,
  });
  return {
    files: modules.files(CONFIG_FILE, call("defineProject", project)),
    kubernetesVersion,
    isValid: oldest !== undefined,
  };
}
