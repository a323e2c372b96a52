import type { Compiled } from "./compile.ts";
import type { Program } from "./run/plan.ts";

export { type Compiled, compile, type Refused } from "./compile.ts";
export type { Unbounded } from "./cost/bounds.ts";
export { type CostEstimate, estimateCost } from "./cost/estimate.ts";
export { type Environment, policyEnvironment, ruleEnvironment } from "./environment.ts";
export { formatIssues, type Issue } from "./issue.ts";
export { type AccessDecision, type AccessRequest, type Authorizer, authorizerBindings } from "./library/authorizer.ts";
export { type Bindings, type Outcome, PER_CALL_LIMIT, type Program } from "./run/plan.ts";
export { CelError, type Value } from "./run/values.ts";
export { lazyVariables } from "./run/views.ts";
export { maxCardinality, schemaType } from "./shape.ts";
export { children, type Expr, type Literal, type Range } from "./syntax/ast.ts";
export { escapeName, unescapeName } from "./syntax/names.ts";
export { parse } from "./syntax/parser.ts";
export { print } from "./syntax/print.ts";
export { DYN, type Type, typeName } from "./types.ts";

export const program = (compiled: Compiled): Program => compiled.run;
