import {
  type Bindings,
  CelError,
  compile,
  DYN,
  type Environment,
  lazyVariables,
  PER_CALL_LIMIT,
  type Program,
  policyEnvironment,
  type Type,
  type Value,
} from "../../cel/index.ts";
import type { ValidatingAdmissionPolicy } from "../../kubernetes/definitions.ts";
import { goQuote } from "../../schema/go-format.ts";
import { COST_BUDGET, compileFailure, OUT_OF_BUDGET, usableMessage } from "../../schema/rules.ts";

const MATCH_CONDITIONS_BUDGET = 2_500_000;

export interface Evaluation {
  /** The failed validations, and under `failurePolicy: Fail` the errors. A binding's actions apply to these. */
  failures: { index: number; message: string }[];
  annotations: { key: string; value: string }[];
  /** Errors in audit annotations, which deny whatever the binding's actions. */
  denials: string[];
}

/** What one list of expressions reads, apart from `params` and `variables`. */
export interface Scope {
  object: Value;
  oldObject: Value;
  request: Value;
  namespaceObject: Value;
  authorizer?: Bindings;
}

export interface Inputs {
  conditions: Scope;
  validations: Scope;
  /** For messages and audit annotations. */
  texts: Scope;
}

/** One list of expressions, evaluated against one budget with its own copy of the variables. */
class Phase {
  private readonly bindings: Bindings;
  private readonly policy: CompiledPolicy;
  budget: number;

  constructor(
    policy: CompiledPolicy,
    { object, oldObject, request, namespaceObject, authorizer }: Scope,
    params: Value,
    budget: number,
  ) {
    this.policy = policy;
    this.budget = budget;
    const names = policy.variableNames;
    this.bindings = {
      object,
      oldObject,
      request,
      namespaceObject,
      params,
      authorizer: authorizer?.authorizer,
      "authorizer.requestResource": authorizer?.["authorizer.requestResource"],
      variables: names.length > 0 ? lazyVariables(names, (name) => this.variable(name)) : undefined,
    };
  }

  private variable(name: string): Value {
    const run = this.policy.variable(name);
    if (typeof run === "string") return new CelError(`composited variable ${goQuote(name)} fails to compile: ${run}`);
    const { value, cost } = run(this.bindings);
    this.budget -= cost;
    if (!(value instanceof CelError)) return value;
    return new CelError(`composited variable ${goQuote(name)} fails to evaluate: ${value.message}`);
  }

  /** Undefined when the budget runs out. An empty expression gives null. */
  evaluate(sources: readonly string[]): Value[] | undefined {
    const values: Value[] = [];
    for (const source of sources) {
      values.push(source ? this.expression(source) : null);
      if (this.budget < 0) return undefined;
    }
    return values;
  }

  private expression(source: string): Value {
    const run = this.policy.expression(source);
    if (typeof run === "string") return new CelError(`compilation error: ${run}`);
    const { value, cost } = run(this.bindings);
    this.budget -= cost;
    return value instanceof CelError
      ? new CelError(`expression '${source}' resulted in error: ${value.message}`)
      : value;
  }
}

/** A policy whose expressions are each compiled when first needed. */
export class CompiledPolicy {
  readonly variableNames: string[];
  private readonly variables = new Map<string, Program | string>();
  private readonly expressions = new Map<string, Program | string>();
  private readonly environment: Environment;
  private readonly spec: ValidatingAdmissionPolicy["spec"];

  constructor(spec: ValidatingAdmissionPolicy["spec"]) {
    this.spec = spec;
    const types = new Map<string, Type | undefined>();
    const environment = () =>
      policyEnvironment({ params: spec.paramKind ? DYN : undefined, authorizer: true, variables: new Map(types) });
    for (const { name, expression } of spec.variables ?? []) {
      const compiled = compile(expression, environment());
      this.variables.set(name, compiled.ok ? compiled.run : compileFailure(compiled));
      types.set(name, compiled.ok ? compiled.type : undefined);
    }
    this.variableNames = [...types.keys()];
    this.environment = environment();
  }

  variable(name: string): Program | string {
    return this.variables.get(name) ?? "no such variable";
  }

  expression(source: string): Program | string {
    let run = this.expressions.get(source);
    if (!run) {
      const compiled = compile(source, this.environment);
      run = compiled.ok ? compiled.run : compileFailure(compiled);
      this.expressions.set(source, run);
    }
    return run;
  }

  evaluate(inputs: Inputs, params: Value): Evaluation {
    const evaluation: Evaluation = { failures: [], annotations: [], denials: [] };
    const error = this.run(inputs, params, evaluation);
    if (error === undefined) return evaluation;
    return { failures: this.failsClosed ? [{ index: 0, message: error }] : [], annotations: [], denials: [] };
  }

  private get failsClosed(): boolean {
    return this.spec.failurePolicy !== "Ignore";
  }

  /** Gives the error that stands in for the whole evaluation, if there is one. */
  private run(inputs: Inputs, params: Value, evaluation: Evaluation): string | undefined {
    const conditions = this.spec.matchConditions?.map(({ expression }) => expression) ?? [];
    if (conditions.length > 0) {
      const values = new Phase(this, inputs.conditions, params, MATCH_CONDITIONS_BUDGET).evaluate(conditions);
      if (!values) return OUT_OF_BUDGET;
      if (values.includes(false)) return undefined;
      const errors = [...new Set(values.flatMap((value) => (value instanceof CelError ? value.message : [])))];
      if (errors.length > 0) return errors.length > 1 ? `[${errors.join(", ")}]` : errors[0];
    }

    return this.validate(inputs, params, evaluation) && this.annotate(inputs, params, evaluation)
      ? undefined
      : OUT_OF_BUDGET;
  }

  /** False when the budget runs out. */
  private validate(inputs: Inputs, params: Value, { failures }: Evaluation): boolean {
    const validations = this.spec.validations ?? [];
    const phase = new Phase(this, inputs.validations, params, COST_BUDGET);
    const values = phase.evaluate(validations.map(({ expression }) => expression));
    if (!values) return false;
    const sources = validations.map(({ messageExpression }) => messageExpression ?? "");
    // The server evaluates every message. Those of a request that passes matter only if they could use up the budget.
    const mostCost = (sources.filter(Boolean).length + this.variableNames.length) * PER_CALL_LIMIT;
    if (mostCost <= phase.budget && values.every((value) => value === true)) return true;
    const messages = new Phase(this, inputs.texts, params, phase.budget).evaluate(sources);
    for (const [index, { message, expression }] of validations.entries()) {
      const value = values[index];
      if (value instanceof CelError || !messages) {
        const error = value instanceof CelError ? value.message : `failed messageExpression: ${OUT_OF_BUDGET}`;
        if (this.failsClosed) failures.push({ index, message: error });
      } else if (value !== true) {
        const text = usableMessage(messages[index]) ?? (message?.trim() || `failed expression: ${expression.trim()}`);
        failures.push({ index, message: text });
      }
    }
    return true;
  }

  private annotate(inputs: Inputs, params: Value, { annotations, denials }: Evaluation): boolean {
    const declared = this.spec.auditAnnotations ?? [];
    if (declared.length === 0) return true;
    const values = new Phase(this, inputs.texts, params, COST_BUDGET).evaluate(
      declared.map((each) => each.valueExpression),
    );
    for (const [index, { key }] of declared.entries()) {
      const value = values?.[index];
      if (value instanceof CelError && this.failsClosed) denials.push(value.message);
      if (typeof value === "string" && value.trim()) annotations.push({ key, value: value.trim().slice(0, 10 * 1024) });
    }
    return values !== undefined;
  }
}
