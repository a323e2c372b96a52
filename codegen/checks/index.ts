export { checkCrd } from "./crd/crd.ts";
export { checkBinding } from "./policy/binding.ts";
export { checkPolicy } from "./policy/policy.ts";
export type { Problem } from "./problem.ts";
