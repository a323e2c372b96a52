export { type CrdCheckOptions, checkCrd } from "./crd/crd.ts";
export { checkBinding } from "./policy/binding.ts";
export { checkPolicy, type PolicyCheckOptions } from "./policy/policy.ts";
export type { Problem, ProblemCode } from "./problem.ts";
