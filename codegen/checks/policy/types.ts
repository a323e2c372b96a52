import { check } from "../../cel/check/checker.ts";
import { expand } from "../../cel/check/expand.ts";
import { DYN, formatIssues, type Issue, policyEnvironment, schemaType } from "../../cel/index.ts";
import type { CustomResourceDefinition } from "../../kubernetes/definitions.ts";
import { explainIssues } from "../expression.ts";
import type { Report } from "../problem.ts";
import { mentionedIn, type PolicySpec, type SoundExpression, type Variables } from "./expressions.ts";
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
  const variables: Variables = new Map(spec.variables?.map(({ name }) => [name, undefined]));
  const types = { object: typeOf(kind), params: (params && typeOf(params)) ?? DYN };
  const known = new Map<SoundExpression, Issue[]>();
  const untyped = sound.filter(({ role }) => role === "variable").reverse();

  /** Only the types can differ from the compile that passed, so its other stages are not run again. */
  function typeCheck(expression: SoundExpression): void {
    const { source, ast, name } = expression;
    const environment = new Map(policyEnvironment({ ...types, variables: mentionedIn(source, variables) }).variables);
    if (!truly) environment.delete(REQUEST_RESOURCE);
    const issues: Issue[] = [];
    const node = expand(ast, STORED, issues);
    check(node, environment, STORED, issues);
    if (name !== undefined) variables.set(name, issues.length === 0 ? node.type : undefined);
    known.set(expression, issues);
  }

  return (expression) => {
    const needsVariables = expression.role === "variable" || expression.uses.has("variables");
    while (!known.has(expression)) typeCheck((needsVariables && untyped.pop()) || expression);
    return known.get(expression) ?? [];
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
