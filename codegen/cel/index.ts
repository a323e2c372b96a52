import type { Json } from "../json/value.ts";
import type { Schema } from "../schema/types.ts";
import type { Issue } from "./issue.ts";
import type { Expr } from "./syntax/ast.ts";

export { formatIssues, type Issue } from "./issue.ts";
export { children, type Expr, type Literal, type Range } from "./syntax/ast.ts";

// Signatures only: the bodies follow.

export declare function parse(source: string): { ast: Expr | undefined; issues: Issue[] };
/** One spelling for every way of writing the same tree. */
export declare function print(expr: Expr): string;

export interface Type {
  kind: "bool" | "string" | "int" | "uint" | "double" | "bytes" | "null" | "dyn" | "list" | "map" | "object" | "opaque";
}
export declare const DYN: Type;
/** As in "must evaluate to bool but got X". */
export declare function typeName(type: Type): string;
/** Undefined when CEL cannot see the node (no type). `name` is what messages call an object type. */
export declare function schemaType(
  schema: Schema,
  options?: { resourceRoot?: boolean; name?: string },
): Type | undefined;
/** The fewest bytes of JSON that a value takes; `maxCardinality` is how many such values fit in a request. */
export declare function minSerializedSize(schema: Schema, resourceRoot?: boolean): number;
export declare function maxCardinality(schema: Schema, resourceRoot?: boolean): number;
/** How a rule spells a property; undefined when it cannot. */
export declare function escapeName(property: string): string | undefined;

export interface Environment {
  /** The server, such as "1.31", that is to take this as a NEW expression. Left out: a stored one, which gets all. */
  version?: string;
  variables: ReadonlyMap<string, Type>;
}
/** `self` and `oldSelf`. Undefined when the schema has no CEL type. Set `resourceRoot` at the root and on embedded resources. */
export declare function ruleEnvironment(
  schema: Schema,
  options?: { version?: string; resourceRoot?: boolean; optionalOldSelf?: boolean },
): Environment | undefined;
/** `object` (with `oldObject`) is dyn unless given; `params` is undeclared unless given (DYN, or a schemaType). */
export declare function policyEnvironment(options?: {
  version?: string;
  object?: Type;
  params?: Type;
  authorizer?: boolean;
  /** The result types of the variables so far; undefined for one that failed to compile. */
  variables?: ReadonlyMap<string, Type | undefined>;
}): Environment;

export interface Compiled {
  ok: true;
  source: string;
  ast: Expr;
  type: Type;
  usesOldSelf: boolean;
  /** The declared variables that it reads. */
  uses: ReadonlySet<string>;
}
export interface Refused {
  ok: false;
  /** "compilation" for syntax and types; "instantiation" for a constant that fails, such as `int("x")`. */
  stage: "compilation" | "instantiation";
  issues: Issue[];
  /** What follows "compilation failed: " or "program instantiation failed: ". */
  message: string;
}
export declare function compile(source: string, environment: Environment): Compiled | Refused;

export interface Unbounded {
  /** From `self`: property names, "@items" and "@values". */
  path: string[];
  schema: Schema;
  keyword: "maxItems" | "maxLength" | "maxProperties";
}
/** For one evaluation, as the environment's version estimates it. `unbounded` has the costliest first. */
export declare function estimateCost(compiled: Compiled): { max: bigint; unbounded: Unbounded[] };

export declare const PER_CALL_LIMIT: number;
export declare class CelError {
  constructor(message: string);
  readonly message: string;
}
/** Bools, strings and null are themselves. Every `Json` is a `Value`. */
export type Value = Json | CelError | object;
/** Plain JSON by variable name. Leave `oldSelf` undefined for an optional one that is absent. */
export type Bindings = Readonly<Record<string, Value | undefined>>;
export interface Outcome {
  /** A `CelError` when evaluation failed, "operation cancelled: actual cost limit exceeded" included. */
  value: Value;
  cost: number;
}
export type Program = (bindings: Bindings, costLimit?: number) => Outcome;
export declare function program(compiled: Compiled): Program;
/** The binding for `variables`. `evaluate` runs at most once per name, on first use. */
export declare function lazyVariables(names: readonly string[], evaluate: (name: string) => Value): Value;

export interface AccessRequest {
  user: { username: string; groups: readonly string[] };
  verb: string;
  /** Set for a non-resource request; the rest are then empty. */
  path?: string;
  group: string;
  resource: string;
  subresource: string;
  namespace: string;
  name: string;
  fieldSelector?: string;
  labelSelector?: string;
}
export type Authorizer = (request: AccessRequest) => { allowed: boolean; reason: string; error?: string };
/** The bindings `authorizer` and `authorizer.requestResource`, to spread among the others. */
export declare function authorizerBindings(
  authorizer: Authorizer,
  request: Pick<AccessRequest, "user" | "group" | "resource" | "subresource" | "namespace" | "name">,
): Bindings;
