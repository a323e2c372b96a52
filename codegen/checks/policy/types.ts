import { compile, DYN, formatIssues, type Issue, policyEnvironment, schemaType, type Type } from "../../cel/index.ts";
import type { CustomResourceDefinition } from "../../kubernetes/definitions.ts";
import type { Schema } from "../../schema/types.ts";
import { explainIssues } from "../expression.ts";
import type { Report } from "../problem.ts";
import type { Expression, PolicySpec } from "./expressions.ts";
import { findKind, type Kind, possibleKinds, servedKinds, typeCheckedKinds, withHiddenFields } from "./kinds.ts";

type Findings = Map<Expression, Issue[]>;

const REQUEST_RESOURCE = "authorizer.requestResource";

/** Compiles each expression with `object` of one kind. `view` chooses what of a schema is seen. */
function findIssues(
  expressions: readonly Expression[],
  kind: Kind,
  params: Kind | undefined,
  view?: (schema: Schema) => Schema,
): Findings {
  const typeOf = (each: Kind) =>
    schemaType(view?.(each.schema()) ?? each.schema(), { resourceRoot: true, name: each.kind });
  const types = { object: typeOf(kind), params: (params && typeOf(params)) ?? DYN, authorizer: true };
  const variables = new Map<string, Type | undefined>();
  const findings: Findings = new Map();
  for (const expression of expressions) {
    const environment = policyEnvironment({ ...types, variables: new Map(variables) });
    // The server's type check forgets to declare this one.
    const declared = new Map([...environment.variables].filter(([name]) => view || name !== REQUEST_RESOURCE));
    const result = compile(expression.source, { ...environment, variables: declared });
    if (expression.name !== undefined) variables.set(expression.name, result.ok ? result.type : undefined);
    if (!result.ok && result.stage === "compilation") findings.set(expression, result.issues);
  }
  return findings;
}

const isMissingField = ({ message }: Issue): boolean => message.startsWith("undefined field");

/** `expressions` are those that compile without types. */
export function checkTypes(
  report: Report,
  spec: PolicySpec,
  expressions: readonly Expression[],
  { crds = [], thorough }: { crds?: readonly CustomResourceDefinition[]; thorough?: boolean },
): void {
  const served = servedKinds(crds);
  const rules = spec.matchConstraints?.resourceRules ?? [];
  const params = spec.paramKind && findKind(served, spec.paramKind);
  const typed = withUntypedVariables(spec, expressions);
  const cache = new Map<Kind, Findings>();
  const issuesOf = (kind: Kind, expression: Expression) => {
    const findings = cache.get(kind) ?? findIssues(typed, kind, params);
    cache.set(kind, findings);
    return findings.get(expression) ?? [];
  };
  const checked = typeCheckedKinds(served, rules);
  const possible = (thorough && possibleKinds(served, rules)) || [];

  function warn(expression: Expression, kinds: readonly Kind[], issues: readonly Issue[], fix?: string): void {
    const heading = ({ group, version, kind }: Kind) => `${group}/${version}, Kind=${kind}`;
    const message = kinds.map(
      (kind) => `${heading(kind)}: ${formatIssues(expression.source, issuesOf(kind, expression))}\n`,
    );
    const explained = explainIssues(expression.at, issues);
    const summary = `${explained.details.summary} in ${[...new Set(kinds.map(({ kind }) => kind))].join(", ")}`;
    report.warn("policy-type", expression.at, message.join("\n"), fix ?? explained.fix, {
      ...explained.details,
      summary,
    });
  }

  /** Those of `issues` that remain for this kind once the fields that the server's types leave out are there. */
  function realIssues(kind: Kind, expression: Expression, issues: readonly Issue[]): Issue[] {
    if (issues.length === 0) return [];
    const remaining = findIssues(typed, kind, params, withHiddenFields).get(expression) ?? [];
    return issues.filter((issue) => remaining.some(({ at }) => at === issue.at));
  }

  for (const expression of expressions) {
    const isChecked = expression.role === "validation" || expression.role === "message";
    const failing = isChecked ? checked.filter((kind) => issuesOf(kind, expression).length > 0) : [];
    const [first] = failing;
    if (first) {
      const issues = issuesOf(first, expression);
      const isFine = realIssues(first, expression, issues).length === 0 || failing.length < checked.length;
      const fix = "If this is meant, move it into a variable or wrap the object in dyn(): the server types neither.";
      warn(expression, failing, issues, isFine ? fix : undefined);
    } else if (possible[0]) {
      let common = issuesOf(possible[0], expression).filter(isMissingField);
      for (const kind of possible) common = realIssues(kind, expression, common);
      if (common.length > 0) warn(expression, possible, common);
    }
  }
}

/** Stands `dyn` in for each variable that has an error of its own, so that reading it is no second error. */
function withUntypedVariables({ variables = [] }: PolicySpec, expressions: readonly Expression[]): Expression[] {
  const sound = new Set(expressions.map(({ name }) => name));
  const [template] = expressions;
  if (!template) return [];
  const broken = variables.filter(({ name }) => !sound.has(name));
  return [...broken.map(({ name }) => ({ ...template, name, source: "dyn(0)" })), ...expressions];
}
