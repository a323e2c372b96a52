import { type Expr, print } from "../cel/index.ts";
import type { Definitions } from "../definitions/index.ts";
import type {
  ValidatingAdmissionPolicyBinding as Binding,
  ValidatingAdmissionPolicy as Policy,
  PolicyValidation,
} from "../kubernetes/definitions.ts";
import { canonical, nodesOf } from "./canonical.ts";
import { type Change, differs, digest, type Finding, finding, type PolicyProbe, pairs, shown } from "./change.ts";
import { implies } from "./implies.ts";
import { widenings } from "./match.ts";

/** Variables that use variables can multiply a tree. Past this many nodes, one stays a name. */
const LARGEST_INLINED = 2000;

const denies = ({ spec }: Binding): boolean => spec.validationActions.includes("Deny");

function validationsOf({ spec }: Policy): { source: PolicyValidation; tree: Expr; key: string }[] {
  const variables = new Map<string, Expr>();
  for (const { name, expression } of spec.variables ?? []) {
    const tree = canonical(expression, variables);
    const isLarge = [...nodesOf(tree)].length > LARGEST_INLINED;
    variables.set(name, isLarge ? { start: 0, end: 0, at: 0, kind: "ident", name: `<${digest(print(tree))}>` } : tree);
  }
  return (spec.validations ?? []).map((source) => {
    const tree = canonical(source.expression, variables);
    return { source, tree, key: print(tree) };
  });
}

/** One policy in both APIs. What would refuse more requests is a tightening only while a binding denies. */
class PolicyDiff {
  private readonly next: Policy;
  private readonly denying: Binding[];

  constructor(next: Policy, bindings: Binding[]) {
    this.next = next;
    this.denying = bindings.filter(denies);
  }

  tighter(code: string, message: string, detail?: unknown, validation?: PolicyValidation): Finding {
    const { metadata, spec } = this.next;
    if (this.denying.length === 0 || !spec.validations?.length)
      return finding("safe", code, `${message}, but it denies nothing`);
    const probe: PolicyProbe = {
      policy: metadata.name ?? "",
      matches: [spec.matchConstraints ?? {}, this.denying[0]?.spec.matchResources ?? {}],
      expressions: [
        ...(validation ? [validation] : spec.validations),
        ...(spec.variables ?? []),
        ...(spec.matchConditions ?? []),
      ].map(({ expression }) => expression),
      message: validation?.messageExpression ? undefined : validation?.message,
    };
    return finding("tightening", code, message, { detail, probe });
  }

  *validations(old: Policy): Generator<Finding> {
    const [olds, news] = [validationsOf(old), validationsOf(this.next)];
    // Under Ignore, an old expression that failed to evaluate let the request through, so it vouches for nothing.
    const facts = old.spec.failurePolicy === "Ignore" ? [] : olds.map(({ tree }) => tree);
    for (const { source, tree, key } of news) {
      const same = olds.find((each) => each.key === key)?.source;
      const what = `the validation ${shown(source.expression)}`;
      if (same) {
        const [from, to] = [same, source].map((each) => [
          each.message,
          each.reason,
          each.messageExpression && print(canonical(each.messageExpression)),
        ]);
        if (differs(from, to)) yield finding("safe", "validation-message", `${what} has another message`);
        continue;
      }
      const how = olds.some((each) => each.source.expression === source.expression)
        ? "uses a variable that changed"
        : "is new or changed";
      yield implies(facts, tree)
        ? finding("safe", "validation", `${what} ${how}; everything that was admitted satisfies it`)
        : this.tighter("validation", `${what} ${how}`, key, source);
    }
    for (const { source, tree } of olds) {
      const isReplaced = news.some(
        (each) =>
          each.source.expression === source.expression || (source.message && each.source.message === source.message),
      );
      if (
        isReplaced ||
        implies(
          news.map((each) => each.tree),
          tree,
        )
      )
        continue;
      yield finding("review", "validation-removed", `the validation ${shown(source.expression)} is no longer enforced`);
    }
  }

  *scope({ spec: before }: Policy): Generator<Finding> {
    const after = this.next.spec;
    for (const more of widenings(before.matchConstraints, after.matchConstraints))
      yield this.tighter("match", `now also matches ${more}`, after.matchConstraints);
    for (const less of widenings(after.matchConstraints, before.matchConstraints))
      yield finding("review", "match", `no longer matches ${less}`);
    const [olds = [], news = []] = [before, after].map(({ matchConditions }) =>
      matchConditions?.map(({ expression }) => canonical(expression)),
    );
    if (!olds.every((old) => implies(news, old))) {
      yield this.tighter("match-conditions", "its match conditions may let more requests in", news.map(print));
    } else if (!news.every((next) => implies(olds, next))) {
      // A new condition that cannot be evaluated refuses the request, unless failures are ignored.
      yield finding(
        "review",
        "match-conditions",
        "its match conditions let fewer requests in, and refuse any on which they fail",
      );
    }
    const [from, to] = [before.failurePolicy ?? "Fail", after.failurePolicy ?? "Fail"];
    const failure = `the failure policy went from ${from} to ${to}`;
    if (from !== to)
      yield to === "Fail" ? this.tighter("failure-policy", failure) : finding("review", "failure-policy", failure);
    if (differs(before.paramKind, after.paramKind))
      yield this.tighter("params", "it takes other parameters", after.paramKind);
    const [oldAudit, newAudit] = [before, after].map(({ auditAnnotations = [] }) =>
      auditAnnotations.map(({ key, valueExpression }) => [key, print(canonical(valueExpression))]),
    );
    if (differs(oldAudit, newAudit)) yield finding("review", "audit-annotations", "its audit annotations changed");
  }

  *bindings(olds: Binding[], news: Binding[]): Generator<Finding> {
    const isCovered = (binding: Binding, by: Binding[]): boolean =>
      by.some(
        ({ spec }) =>
          !differs(spec.paramRef, binding.spec.paramRef) &&
          widenings(spec.matchResources, binding.spec.matchResources).length === 0,
      );
    for (const [old, next] of pairs(olds, news, ({ metadata }) => metadata.name)) {
      const what = `the binding ${(old ?? next)?.metadata.name}`;
      if (next && denies(next) && !isCovered(next, olds.filter(denies))) {
        const more = old && denies(old) ? widenings(old.spec.matchResources, next.spec.matchResources) : [];
        const how = !old
          ? "is new, and denies"
          : !denies(old)
            ? "now denies"
            : more.length > 0
              ? `now also matches ${more.join(", ")}`
              : "has other parameters";
        yield this.tighter("binding", `${what} ${how}`, next.spec);
      } else if (old && denies(old) && !isCovered(old, news.filter(denies))) {
        yield finding("review", "binding", `${what} ${next ? "denies less than it did" : "was removed"}`);
      } else if (!old || !next) yield finding("safe", "binding", `${what} ${old ? "was removed" : "is new"}`);
      else if (differs(old.spec.validationActions.toSorted(), next.spec.validationActions.toSorted())) {
        yield finding("safe", "binding", `${what} now has the actions ${next.spec.validationActions.join(", ")}`);
      }
    }
  }
}

export function diffPolicies(before: Definitions, after: Definitions): Change[] {
  const names = new Set(
    [before, after].flatMap(({ policies, bindings }) => [
      ...policies.map(({ metadata }) => metadata.name ?? ""),
      ...bindings.map(({ spec }) => spec.policyName),
    ]),
  );
  return [...names].flatMap((subject) => {
    const [old, next] = [before, after].map(({ policies }) =>
      policies.find(({ metadata }) => metadata.name === subject),
    );
    const [olds = [], news = []] = [before, after].map(({ bindings }) =>
      bindings.filter(({ spec }) => spec.policyName === subject),
    );
    if (old && !next)
      return [
        { subject, ...finding("review", "policy-removed", "the policy was removed, so what it refused is admitted") },
      ];
    // Bindings of a policy that is defined elsewhere, and may refuse anything.
    const elsewhere: Policy = {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingAdmissionPolicy",
      metadata: { name: subject },
      spec: { validations: [{ expression: "false" }] },
    };
    const diff = new PolicyDiff(next ?? elsewhere, news);
    const found =
      next && !old
        ? [
            diff.tighter(
              "policy-added",
              "the policy is new",
              validationsOf(next).map(({ key }) => key),
            ),
          ]
        : [...(old ? [...diff.scope(old), ...diff.validations(old)] : []), ...diff.bindings(olds, news)];
    return found.map((each) => ({ subject, ...each }));
  });
}
