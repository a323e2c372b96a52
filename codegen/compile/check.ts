import { checkBinding, checkCrd, checkPolicy, type Problem } from "../checks/index.ts";
import { formatPath } from "../json/index.ts";
import type { JsonPath } from "../json/value.ts";
import type { CustomResourceDefinition } from "../kubernetes/definitions.ts";
import type { Policy } from "../spec/policy.ts";
import { checkConsistency } from "./consistency.ts";
import type { Finding } from "./diagnostic.ts";
import type { Model } from "./model.ts";
import { pointerTo } from "./pointer.ts";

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

function toFinding(object: object, problem: Problem, subject: string): Finding {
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
      checkCrd(crd, { kubernetesVersion, thorough: true }).map((problem) =>
        toFinding(crd, problem, crdSubject(crd, problem.path)),
      ),
    ),
    ...model.policies.flatMap(({ source, policy, bindings }) => [
      ...checkPolicy(policy, { kubernetesVersion, crds, thorough: true }).map((problem) =>
        toFinding(policy, graded(problem, source), `the policy ${policy.metadata.name}, ${formatPath(problem.path)}`),
      ),
      ...bindings.flatMap((binding) =>
        checkBinding(binding).map((problem) =>
          toFinding(binding, problem, `the binding ${binding.metadata.name}, ${formatPath(problem.path)}`),
        ),
      ),
    ]),
    ...checkConsistency(model),
  ];
}
