import { check } from "../../cel/check/checker.ts";
import { expand } from "../../cel/check/expand.ts";
import { DYN, formatIssues, type Issue, policyEnvironment, schemaType, type Type } from "../../cel/index.ts";
import type { CustomResourceDefinition } from "../../kubernetes/definitions.ts";
import { explainIssues } from "../expression.ts";
import type { Report } from "../problem.ts";
import type { PolicySpec, SoundExpression } from "./expressions.ts";
import { findKind, type Kind, possibleKinds, servedKinds, typeCheckedKinds, withHiddenFields } from "./kinds.ts";

/** The server's type check does not declare this one. */
const REQUEST_RESOURCE = "authorizer.requestResource";

const TYPED = ["object", "oldObject", "params", "variables", REQUEST_RESOURCE];

/** The minor version that a stored expression is compiled for: it may use everything. */
const STORED = Infinity;

type Typing = (expression: SoundExpression) => Issue[];

/** Types expressions with `object` of one kind: as the server does, or `truly`, with all that exists at run time. */
function typing(
  spec: PolicySpec,
  sound: readonly SoundExpression[],
  kind: Kind,
  params: Kind | undefined,
  truly: boolean,
): Typing {
  const typeOf = (each: Kind) =>
    schemaType(truly ? withHiddenFields(each.schema()) : each.schema(), { resourceRoot: true, name: each.kind });
  const variables = new Map<string, Type | undefined>(spec.variables?.map(({ name }) => [name, undefined]));
  const options = { object: typeOf(kind), params: (params && typeOf(params)) ?? DYN, variables };
  const known = new Map<SoundExpression, Issue[]>();
  const declared = sound.filter(({ role }) => role === "variable");

  return function issuesOf(expression): Issue[] {
    const { source, ast, uses, name } = expression;
    let issues = known.get(expression);
    if (issues) return issues;
    // Only the variables that it may read are typed first.
    for (const variable of uses.has("variables") ? declared : []) {
      if (variable === expression) break;
      if (source.includes(variable.name ?? "")) issuesOf(variable);
    }
    const environment = new Map(policyEnvironment(options).variables);
    if (!truly) environment.delete(REQUEST_RESOURCE);
    // Only the types can differ from the compile that passed, so its other stages are not run again.
    issues = [];
    const node = expand(ast, STORED, issues);
    check(node, environment, STORED, issues);
    if (name !== undefined) variables.set(name, issues.length === 0 ? node.type : undefined);
    known.set(expression, issues);
    return issues;
  };
}

const isMissingField = ({ message }: Issue): boolean => message.startsWith("undefined field");

/** Warns of what does not fit the kinds that the policy matches, and the kind of its parameter. */
export function checkTypes(
  report: Report,
  spec: PolicySpec,
  expressions: readonly SoundExpression[],
  { crds = [], thorough }: { crds?: readonly CustomResourceDefinition[]; thorough?: boolean },
): void {
  const served = servedKinds(crds);
  const rules = spec.matchConstraints?.resourceRules ?? [];
  const params = spec.paramKind && findKind(served, spec.paramKind);
  const checked = typeCheckedKinds(served, rules);
  const possible = (thorough && possibleKinds(served, rules)) || [];

  function issueFinder(truly: boolean) {
    const typings = new Map<Kind, Typing>();
    return (kind: Kind, expression: SoundExpression) => {
      const issuesOf = typings.get(kind) ?? typing(spec, expressions, kind, params, truly);
      typings.set(kind, issuesOf);
      return issuesOf(expression);
    };
  }
  const [serverIssues, trueIssues] = [issueFinder(false), issueFinder(true)];

  /** Those of `issues` that are mistakes for each of these kinds. */
  const mistakes = (kinds: readonly Kind[], expression: SoundExpression, issues: readonly Issue[]) =>
    issues.filter((issue) => kinds.every((kind) => trueIssues(kind, expression).some(({ at }) => at === issue.at)));

  function warn(expression: SoundExpression, kinds: readonly Kind[], issues: readonly Issue[], fix?: string): void {
    const paragraphs = kinds.map((each) => {
      const found = formatIssues(expression.source.slice(expression.offset), serverIssues(each, expression));
      return `${each.group}/${each.version}, Kind=${each.kind}: ${found}\n`;
    });
    const explained = explainIssues(expression.at, issues, expression.offset);
    const summary = `${explained.details.summary} in ${[...new Set(kinds.map(({ kind }) => kind))].join(", ")}`;
    report.warn("policy-type", expression.at, paragraphs.join("\n"), fix ?? explained.fix, {
      ...explained.details,
      summary,
    });
  }

  for (const expression of expressions.filter(({ uses }) => TYPED.some((name) => uses.has(name)))) {
    const isChecked = expression.role === "validation" || expression.role === "message";
    const failing = isChecked ? checked.filter((kind) => serverIssues(kind, expression).length > 0) : [];
    const first = failing[0] ?? possible[0];
    if (!first) continue;
    const issues = serverIssues(first, expression);
    const wrong = failing[0]
      ? mistakes(checked, expression, issues)
      : mistakes(possible, expression, issues.filter(isMissingField));
    if (wrong.length > 0) warn(expression, failing[0] ? failing : possible, wrong);
    else if (failing[0])
      warn(expression, failing, issues, "If this is meant, move it into a variable or read it from dyn(object).");
  }
}
