import {
  CelError,
  type Compiled,
  compile,
  DYN,
  type Environment,
  type Program,
  type Refused,
  ruleEnvironment,
  type Value,
} from "../cel/index.ts";
import { getKey } from "../json/access.ts";
import { isObject, type Json } from "../json/value.ts";
import { type Correlation, itemMatcher } from "./correlation.ts";
import {
  describeError,
  duplicate,
  type FieldError,
  FieldPath,
  forbidden,
  invalid,
  type Place,
  required,
} from "./field-error.ts";
import { goQuote } from "./go-format.ts";
import { Feature, perNode, SchemaNode } from "./node.ts";
import { parseRulePath } from "./rule-path.ts";
import type { Schema, ValidationRule } from "./types.ts";

/** The cost that all the rules of one object, or all the validations of one policy, may add up to. */
export const COST_BUDGET = 10_000_000;
const STOPPED = "no further validation rules will be run";
export const OUT_OF_BUDGET = `validation failed due to running out of cost budget, ${STOPPED}`;
const OVER_CALL_LIMIT = "operation cancelled: actual cost limit exceeded";
const MAX_MESSAGE_BYTES = 5 * 1024;

/** What a `messageExpression` gave, when it is fit to show. */
export function usableMessage(value: Value | undefined): string | undefined {
  const text = typeof value === "string" ? value.trim() : "";
  return text && !text.includes("\n") && Buffer.byteLength(text) <= MAX_MESSAGE_BYTES ? text : undefined;
}

export const compileFailure = ({ stage, message }: Refused): string =>
  `${stage === "compilation" ? stage : "program instantiation"} failed: ${message}`;

interface CompiledRule {
  rule: ValidationRule;
  environment: Environment;
  /** The program, or why there is none. */
  run: Program | string;
  usesOldSelf: boolean;
  /** Compiled when the rule first fails. */
  explain?: Compiled | null;
}

const rulesOf = perNode((node): CompiledRule[] =>
  (node.schema["x-kubernetes-validations"] ?? []).flatMap((rule) => {
    const environment = ruleEnvironment(node.schema, {
      resourceRoot: node.isResource,
      optionalOldSelf: rule.optionalOldSelf,
    });
    if (!environment || !rule.rule?.trim()) return [];
    const compiled = compile(rule.rule, environment);
    if (compiled.ok) return { rule, environment, run: compiled.run, usesOldSelf: compiled.usesOldSelf };
    return { rule, environment, run: compileFailure(compiled), usesOldSelf: false };
  }),
);

/** The server gives a message the plain old value even where `optionalOldSelf` declares an optional one. */
function compileMessage({ rule, environment }: CompiledRule): Compiled | null {
  if (!rule.messageExpression) return null;
  const variables = new Map(environment.variables);
  if (rule.optionalOldSelf) variables.set("oldSelf", DYN);
  const compiled = compile(rule.messageExpression, { variables });
  return compiled.ok ? compiled : null;
}

const label = (rule: ValidationRule): string => (rule.message || rule.rule).trim();

function placeOf(rule: ValidationRule, node: SchemaNode, at: FieldPath): Place {
  const parsed = rule.fieldPath ? parseRulePath(rule.fieldPath, node.schema) : undefined;
  if (!parsed || parsed.error !== undefined) return at;
  return { field: at.child(parsed.path.toString()).toString(), path: [...at.steps, ...parsed.path.steps] };
}

function failure({ reason }: ValidationRule, at: Place, type: string, message: string): FieldError {
  if (reason === "FieldValueForbidden") return forbidden(at, message);
  if (reason === "FieldValueRequired") return required(at, message);
  return reason === "FieldValueDuplicate" ? duplicate(at, type) : invalid(at, type, message);
}

export interface RuleOutcome {
  errors: FieldError[];
  /** The failures that ratcheting forgave. */
  warnings: string[];
  /** What is left; negative once evaluation was cut short. */
  budget: number;
}

const isWorthVisiting = (node: SchemaNode, value: Json): boolean =>
  node.hasRules || (typeof value === "object" && node.mayHave(Feature.rules));

class RuleWalk implements RuleOutcome {
  readonly errors: FieldError[] = [];
  readonly warnings: string[] = [];
  budget: number;

  constructor(budget: number) {
    this.budget = budget;
  }

  /** `nearest` is this value's correlation, or else that of the nearest value around it that has one. */
  visit(node: SchemaNode, value: Json, old: Json | undefined, at: FieldPath, own?: Correlation, nearest = own): void {
    if (node.hasRules) this.check(node, value, old ?? undefined, at, nearest);
    if (Array.isArray(value)) {
      const { items } = node;
      const match = itemMatcher(node, old);
      for (let index = 0; items && index < value.length && this.budget >= 0; index++) {
        const item = value[index] ?? null;
        if (item === null || !isWorthVisiting(items, item)) continue;
        const next = own?.index(index);
        this.visit(items, item, match?.(item), at.index(index), next, next ?? nearest);
      }
    } else if (isObject(value)) {
      for (const key in value) {
        const member = value[key] ?? null;
        const child = member === null || this.budget < 0 ? undefined : node.member(key);
        if (!child || !isWorthVisiting(child, member)) continue;
        const isTypeField = at === FieldPath.root && (key === "apiVersion" || key === "kind");
        const next = isTypeField ? undefined : own?.key(key);
        const before = isObject(old) ? getKey(old, key) : undefined;
        const place = node.isMap ? at.key(key) : at.child(key);
        this.visit(child, member, before, place, next, isTypeField ? undefined : (next ?? nearest));
      }
    }
  }

  private check(node: SchemaNode, self: Json, oldSelf: Json | undefined, at: FieldPath, nearest?: Correlation): void {
    const rules = rulesOf(node);
    const type = node.schema.type ?? "";
    const stop = (detail: string) => {
      this.errors.push(invalid(at, type, detail));
      this.budget = -1;
    };
    if (rules.length > 0 && this.budget <= 0) return stop(OUT_OF_BUDGET);
    const bindings = { self, oldSelf };
    for (const compiled of rules) {
      const { rule, run } = compiled;
      if (typeof run === "string") {
        this.errors.push(invalid(at, type, `rule compile error: ${run}`));
        continue;
      }
      if (compiled.usesOldSelf && oldSelf === undefined && !rule.optionalOldSelf) continue;
      const { value, cost } = run(bindings);
      this.budget -= cost;
      if (this.budget < 0) return stop(OUT_OF_BUDGET);
      if (value === true) continue;
      if (!(value instanceof CelError)) {
        // The server binds `oldSelf` only where some rule reads it.
        const error = this.explain(compiled, node, at, rules.some((each) => each.usesOldSelf) ? bindings : { self });
        if (!compiled.usesOldSelf && nearest?.unchanged) this.warnings.push(describeError(error));
        else this.errors.push(error);
        if (this.budget < 0) return;
      } else if (value.message.startsWith(OVER_CALL_LIMIT)) {
        return stop(`'${value.message}': ${STOPPED} due to call cost exceeds limit for rule: ${label(rule)}`);
      } else {
        const detail = value.message.startsWith("no such overload")
          ? `'${value.message}': call arguments did not match a supported operator, function or macro signature for rule`
          : `${value.message} evaluating rule`;
        this.errors.push(invalid(at, type, `${detail}: ${label(rule)}`));
      }
    }
  }

  private explain(compiled: CompiledRule, node: SchemaNode, at: FieldPath, bindings: Record<string, Json | undefined>) {
    const { rule } = compiled;
    const type = node.schema.type ?? "";
    const place = placeOf(rule, node, at);
    if (compiled.explain === undefined) {
      compiled.explain = compileMessage(compiled);
    }
    const isBound = !compiled.explain?.usesOldSelf || bindings.oldSelf !== undefined;
    const { value, cost = 0 } = compiled.explain && isBound ? compiled.explain.run(bindings) : {};
    this.budget -= cost;
    if (this.budget < 0) {
      return invalid(place, type, `messageExpression evaluation failed due to running out of cost budget, ${STOPPED}`);
    }
    if (value instanceof CelError && value.message.startsWith(OVER_CALL_LIMIT)) {
      this.budget = -1;
      const source = goQuote(rule.messageExpression ?? "");
      return invalid(place, type, `${STOPPED} due to call cost exceeds limit for messageExpression: ${source}`);
    }
    return failure(rule, place, type, usableMessage(value) ?? `${rule.message ? "" : "failed rule: "}${label(rule)}`);
  }
}

export interface RuleOptions {
  at?: FieldPath;
  /** The value that this one replaces. */
  old?: Json;
  /** The value is a whole resource, so rules see its `apiVersion`, `kind` and name. */
  root?: boolean;
  budget?: number;
  /** Turns on ratcheting. */
  correlation?: Correlation;
}

/** Runs the `x-kubernetes-validations` of a schema and of everything below it. */
export function validateRules(schema: Schema, value: Json, options: RuleOptions = {}): RuleOutcome {
  const { at = FieldPath.root, old, root, budget = COST_BUDGET, correlation } = options;
  const walk = new RuleWalk(budget);
  if (value !== null) walk.visit(SchemaNode.of(schema, root), value, old, at, correlation);
  return walk;
}
