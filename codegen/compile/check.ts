import { unknownFields } from "../checks/decode.ts";
import { checkBinding, checkCrd, checkPolicy, type Problem } from "../checks/index.ts";
import { formatPath } from "../json/index.ts";
import type { JsonPath } from "../json/value.ts";
import type { CustomResourceDefinition } from "../kubernetes/definitions.ts";
import { choices } from "../spec/options.ts";
import type { Policy } from "../spec/policy.ts";
import { checkConsistency } from "./consistency.ts";
import { type Fault, type Finding, hasErrors } from "./diagnostic.ts";
import type { Model } from "./model.ts";
import { pointerTo } from "./pointer.ts";
import { ruleAdvice } from "./rule-advice.ts";
import { unservedResources } from "./unserved.ts";

/** A place in a CRD in its author's terms: `Widget v1, spec.parts[*].size`. */
function crdSubject({ spec }: CustomResourceDefinition, path: JsonPath): string {
  const version = path[1] === "versions" ? spec.versions[Number(path[2])] : undefined;
  if (!version) return `the ${spec.names.kind} CRD, ${formatPath(path)}`.replace(/, $/, "");
  let field = "";
  for (let i = path.indexOf("openAPIV3Schema") + 1; i > 0 && i < path.length; i++) {
    if (path[i] === "properties") field += `.${path[++i] ?? ""}`;
    else if (path[i] === "items" || path[i] === "additionalProperties") field += "[*]";
    else break;
  }
  return `${spec.names.kind} ${version.name}${field && `, ${field.replace(/^\./, "")}`}`;
}

/** The server would drop such a key, and with it a bound, or the selector that narrows a policy. */
const unknownKeys = (object: { apiVersion: string; kind: string }): Fault[] =>
  unknownFields(object).map(({ path, knownFields }) => ({
    code: "unknown-field",
    severity: "error",
    path,
    message: `unknown field "${path.at(-1)}"`,
    fix: choices(String(path.at(-1)), knownFields),
  }));

/** A spec names its storage version, where a CRD marks it. The server complains twice when there is none. */
function inSpecTerms(problem: Problem, { spec }: CustomResourceDefinition): Problem[] {
  const names = spec.versions.map(({ name }) => `storage: "${name}"`);
  if (problem.code !== "versions" || names.length === 0) return [problem];
  if (problem.message.includes("at least one stored version")) return [];
  return [
    problem.message.includes("marked as storage")
      ? { ...problem, fix: `Give the kind ${names.join(" or ")}.` }
      : problem,
  ];
}

function crdFaults(crd: CustomResourceDefinition, kubernetesVersion: string): Fault[] {
  const problems = checkCrd(crd, { kubernetesVersion, thorough: true }).flatMap((problem) => inSpecTerms(problem, crd));
  return [...problems, ...unknownKeys(crd), ...(hasErrors(problems) ? [] : ruleAdvice(crd))];
}

function toFinding(object: object, problem: Fault, subject: string): Finding {
  const { code, fix, path, range, related } = problem;
  return {
    code,
    severity: problem.severity,
    message: problem.summary ?? problem.message,
    fix,
    subject,
    at: pointerTo(object, path, range),
    related: related?.map((other) => ({ message: other.message, at: pointerTo(object, other.path, other.range) })),
  };
}

/** The server only notes a policy's type errors, and then fails each request that reaches one. */
function graded(problem: Problem, { options }: Policy): Problem {
  if (problem.code !== "policy-type" || options.typeErrors === "warn") return problem;
  return { ...problem, severity: "error" };
}

/** Everything that an API server of the project's oldest version would refuse, and what would go wrong later. */
export function checkModel(model: Model): Finding[] {
  const { kubernetesVersion } = model;
  const crds = model.kinds.map(({ crd }) => crd);
  return [
    ...crds.flatMap((crd) =>
      crdFaults(crd, kubernetesVersion).map((fault) => toFinding(crd, fault, crdSubject(crd, fault.path))),
    ),
    ...model.policies.flatMap(({ source, policy, bindings }) => [
      ...[
        ...checkPolicy(policy, { kubernetesVersion, crds, thorough: true }).map((problem) => graded(problem, source)),
        ...unknownKeys(policy),
        ...unservedResources(policy, crds),
      ].map((problem) => toFinding(policy, problem, `the policy ${policy.metadata.name}, ${formatPath(problem.path)}`)),
      ...bindings.flatMap((binding) =>
        [...checkBinding(binding), ...unknownKeys(binding)].map((problem) =>
          toFinding(binding, problem, `the binding ${binding.metadata.name}, ${formatPath(problem.path)}`),
        ),
      ),
    ]),
    ...checkConsistency(model),
  ];
}
