import { checkBinding, checkCrd, checkPolicy, type Problem } from "../checks/index.ts";
import { CONFIG_FILE } from "../compile/config.ts";
import { hasErrors } from "../compile/diagnostic.ts";
import type { GeneratedFile } from "../emit/emitter.ts";
import type { Definitions } from "../definitions/index.ts";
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
}

function oldestVersion({ crds, policies, bindings }: Definitions): string {
  const problems = (kubernetesVersion: string): Problem[] => [
    ...crds.flatMap((crd) => checkCrd(crd, { kubernetesVersion })),
    ...policies.flatMap((policy) => checkPolicy(policy, { kubernetesVersion, crds })),
    ...bindings.flatMap((binding) => checkBinding(binding)),
  ];
  // When no version takes them, the newest has the fewest complaints.
  return KUBERNETES_VERSIONS.find((version, i, all) => i === all.length - 1 || !hasErrors(problems(version))) ?? "";
}

const fileName = (identifier: string): string => identifier.replace(/(?<=[a-z\d])(?=[A-Z])/g, "-").toLowerCase();

/** A spec project that generates these definitions. */
export function importDefinitions(definitions: Definitions): Imported {
  const { crds, policies, bindings } = definitions;
  const orphan = bindings.find(({ spec }) => !policies.some(({ metadata }) => metadata.name === spec.policyName));
  if (orphan) throw new Error(`the binding ${orphan.metadata.name} needs its policy ${orphan.spec.policyName} among the inputs`);

  const kubernetesVersion = oldestVersion(definitions);
  const modules = new Modules();
  const files = new Set(["spec/shapes"]);
  const fileFor = (folder: string, identifier: string): string => {
    let path = `${folder}/${fileName(identifier)}`;
    while (files.has(path)) path += "-kind";
    files.add(path);
    return `${path}.ts`;
  };
  // Kinds get the first choice of names.
  const named = crds.map((crd) => ({ crd, identifier: modules.reserve([crd.spec.group.split(".")[0] ?? "", crd.spec.names.kind]) }));
  const shapes = new Shapes(modules, crds.flatMap(rootSchemas));
  const kinds = named.map(({ crd, identifier }) => modules.define(identifier, kindCode(crd, shapes), fileFor("spec", identifier)));
  const guards = policies.map((policy) => {
    const { name = "" } = policy.metadata;
    const identifier = modules.reserve([name]);
    const isMistyped = checkPolicy(policy, { kubernetesVersion, crds }).some(({ code }) => code === "policy-type");
    const code = policyCode(policy, bindings.filter(({ spec }) => spec.policyName === name), isMistyped ? "warn" : undefined);
    return modules.define(identifier, code, fileFor("policies", identifier));
  });
  const project = data({
    kubernetes: kubernetesVersion,
    kinds: kinds.length > 0 ? kinds : undefined,
    policies: guards.length > 0 ? guards : undefined,
  });
  return { files: modules.files(CONFIG_FILE, call("defineProject", project)), kubernetesVersion };
}
