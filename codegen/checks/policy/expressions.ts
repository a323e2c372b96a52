import { compile, DYN, type Expr, policyEnvironment, type Type, typeName } from "../../cel/index.ts";
import type { ValidatingAdmissionPolicy } from "../../kubernetes/definitions.ts";
import { FieldPath, internal, invalid, required } from "../../schema/field-error.ts";
import { explainIssues, trimSpace } from "../expression.ts";
import type { Report } from "../problem.ts";

export type PolicySpec = ValidatingAdmissionPolicy["spec"];

export interface Expression {
  role: "condition" | "variable" | "validation" | "message" | "annotation";
  source: string;
  at: FieldPath;
  /** A variable's name. */
  name?: string;
}

const SPEC = FieldPath.of("spec");

/** All the CEL of a policy, each variable before whatever can read it. */
function expressionsOf({ matchConditions, variables, validations, auditAnnotations }: PolicySpec): Expression[] {
  const found: Expression[] = [];
  const add = (role: Expression["role"], source: string, list: string, i: number, field: string, name?: string) =>
    found.push({ role, source, at: SPEC.child(list).index(i).child(field), name });
  matchConditions?.forEach(({ expression }, i) => add("condition", expression, "matchConditions", i, "expression"));
  variables?.forEach(({ name, expression }, i) => add("variable", expression, "variables", i, "expression", name));
  validations?.forEach(({ expression, messageExpression }, i) => {
    add("validation", expression, "validations", i, "expression");
    if (messageExpression) add("message", messageExpression, "validations", i, "messageExpression");
  });
  auditAnnotations?.forEach(({ valueExpression }, i) =>
    add("annotation", valueExpression, "auditAnnotations", i, "valueExpression"),
  );
  return found;
}

export type Variables = Map<string, Type | undefined>;

/** Declaring only the variables that a text mentions keeps a policy's cost linear in their number. */
export function mentionedIn(source: string, variables: Variables): Variables {
  const names = source.match(/\w+/g)?.filter((word) => variables.has(word)) ?? [];
  return new Map(names.map((name) => [name, variables.get(name)]));
}

const RESULTS = {
  condition: ["bool"],
  variable: undefined,
  validation: ["bool"],
  message: ["string"],
  annotation: ["string", "null_type"],
};

const MOST_SUGGESTED_FROM = 500;
const LONGEST_ANNOTATION = 5 * 1024;

/** Refuses text that the server does not even compile. */
function checkText(report: Report, { role, source, at }: Expression): boolean {
  const size = Buffer.byteLength(trimSpace(source));
  if (size === 0) {
    const unset = `${role === "annotation" ? "valueExpression" : "expression"} is not specified`;
    const error =
      role === "message"
        ? invalid(at, source, "must be non-empty if specified")
        : required(at, role === "condition" ? "" : unset);
    report.error("policy", error, "Write the expression, or remove it.");
    return false;
  }
  if (role !== "annotation" || size <= LONGEST_ANNOTATION) return true;
  report.error(
    "policy",
    required(at, `must not exceed ${LONGEST_ANNOTATION} bytes in length`),
    "Move parts of it into variables.",
  );
  return false;
}

/** An expression that compiles without types, and the declared variables that it reads. */
export interface SoundExpression extends Expression {
  uses: ReadonlySet<string>;
  /** Where the compiled text starts in `source`. */
  offset: number;
  ast: Expr;
}

/** Compiles as the server does on a write, where `object` and `params` have no type. Returns those that pass. */
export function checkExpressions(
  report: Report,
  spec: PolicySpec,
  kubernetesVersion: string,
  old?: PolicySpec,
): SoundExpression[] {
  const keyOf = ({ role, source }: Expression) => `${role === "variable" ? "validation" : role} ${source}`;
  const stored = new Set(expressionsOf(old ?? {}).map(keyOf));
  const variables: Variables | undefined = spec.variables && new Map();

  return expressionsOf(spec).flatMap((expression) => {
    if (!checkText(report, expression)) return [];
    const { role, source, at, name } = expression;
    const text = role === "condition" || role === "annotation" ? trimSpace(source) : source;
    const offset = source.indexOf(text);
    const shown = role === "condition" ? text : source;
    const version = stored.has(keyOf(expression)) ? undefined : kubernetesVersion;
    const options = { version, params: spec.paramKind && DYN, authorizer: role !== "message" };
    const visible = role === "condition" ? undefined : variables;
    const compileWith = (variables?: Variables) => compile(text, policyEnvironment({ ...options, variables }));
    let result = compileWith(visible && mentionedIn(text, visible));
    // The advice for a misspelt name needs all the names.
    if (!result.ok && visible && visible.size <= MOST_SUGGESTED_FROM) result = compileWith(visible);
    if (name !== undefined) variables?.set(name, result.ok ? result.type : undefined);
    if (!result.ok) {
      const { code, fix, details } = explainIssues(at, result.issues, offset);
      const error =
        result.stage === "compilation"
          ? invalid(at, shown, `compilation failed: ${result.message}`)
          : internal(at, `program instantiation failed: ${result.message}`);
      report.error(code, error, whyUndeclared(role, details.summary) ?? fix, details);
      return [];
    }
    const [wanted, got] = [RESULTS[role], typeName(result.type)];
    if (!wanted || wanted.includes(got)) return { ...expression, uses: result.uses, ast: result.ast, offset };
    const summary = `must evaluate to ${wanted.length > 1 ? `one of [${wanted.join(" ")}]` : wanted.join()} but got ${got}`;
    const fix = wanted.includes("bool")
      ? "Compare the value with something, if only == true."
      : "Convert it with string().";
    report.error("cel-result", invalid(at, shown, summary), fix, { summary });
    return [];
  });
}

function whyUndeclared(role: Expression["role"], message = ""): string | undefined {
  const [, name] = /^undeclared reference to '(\w+)'/.exec(message) ?? [];
  if (name === "params") return "Give the policy a paramKind.";
  if (name === "authorizer") return "A message cannot ask the authorizer. Ask in the validation.";
  if (name !== "variables") return undefined;
  return role === "condition"
    ? "A match condition cannot read variables. Write it out in full."
    : "Declare the variable.";
}
