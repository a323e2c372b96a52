import { type Expr, print } from "../cel/index.ts";
import type { Json } from "../json/value.ts";
import { prune } from "../schema/prune.ts";
import { validateRules } from "../schema/rules.ts";
import type { ValidationRule } from "../schema/types.ts";
import { canonical, nodesOf } from "./canonical.ts";
import { differs, type Finding, finding, shown, type ValueProbe } from "./change.ts";
import { implies } from "./implies.ts";
import { holdsUnder, type Pair } from "./knowledge.ts";

interface Parsed {
  source: ValidationRule;
  tree: Expr;
  /** When the rule runs, and what `oldSelf` then is. */
  runs: "always" | "on update" | "with an optional oldSelf";
  key: string;
}

function parsed(source: ValidationRule): Parsed {
  const tree = canonical(source.rule);
  const usesOld = [...nodesOf(tree)].some((node) => node.kind === "ident" && node.name === "oldSelf");
  const runs = !usesOld ? "always" : source.optionalOldSelf ? "with an optional oldSelf" : "on update";
  return { source, tree, runs, key: `${runs} ${print(tree)}` };
}

const wording = ({ message, messageExpression, reason, fieldPath }: ValidationRule): string =>
  JSON.stringify([message, messageExpression && print(canonical(messageExpression)), reason, fieldPath]);

/** The rules that hold wherever `goal` runs. */
const factsFor = (goal: Parsed, rules: Parsed[]): Expr[] =>
  rules.filter(({ runs }) => runs === "always" || runs === goal.runs).map(({ tree }) => tree);

function probeOf({ before, after }: Pair, { source, runs }: Parsed, root: boolean): ValueProbe {
  const marker = "this rule";
  const alone = {
    ...after,
    "x-kubernetes-validations": [{ ...source, message: marker, messageExpression: undefined, reason: undefined }],
  };
  const read = (value: Json): Json => prune(alone, value, { root, defaults: true }).value;
  return {
    schema: before,
    other: after,
    expressions: [source.rule],
    isTransition: runs === "on update",
    refuses: (value, old) =>
      validateRules(alone, read(value), { root, old: old === undefined ? old : read(old) }).errors.some(({ message }) =>
        message.includes(marker),
      ),
  };
}

/** How the CEL rules of one node changed. */
export function* diffRules(pair: Pair, root: boolean): Generator<Finding> {
  const [oldRules = [], newRules = []] = [
    pair.before["x-kubernetes-validations"],
    pair.after["x-kubernetes-validations"],
  ];
  if (oldRules.length + newRules.length === 0 || !differs(oldRules, newRules)) return;
  const [olds, news] = [oldRules.map(parsed), newRules.map(parsed)];
  const gone = olds.filter(({ key }) => !news.some((rule) => rule.key === key));
  const added = news.filter(({ key }) => !olds.some((rule) => rule.key === key));
  for (const rule of news) {
    const same = olds.filter(({ key }) => key === rule.key);
    if (same.length > 0 && same.every(({ source }) => wording(source) !== wording(rule.source))) {
      yield finding("safe", "rule-message", `the rule ${shown(rule.source.rule)} has another message`);
    }
  }
  for (const rule of added) {
    const sameMessage = gone.findIndex(({ source }) => source.message === rule.source.message);
    const index = sameMessage < 0 && gone.length === 1 && added.length === 1 ? 0 : sameMessage;
    const [replaced] = index < 0 ? [] : gone.splice(index, 1);
    const what = replaced
      ? `the rule ${shown(replaced.source.rule)} became ${shown(rule.source.rule)}`
      : `the rule ${shown(rule.source.rule)} is new`;
    const code = replaced ? "rule-changed" : "rule-added";
    if (implies(factsFor(rule, olds), rule.tree, (part) => holdsUnder(pair, part))) {
      yield finding("safe", code, `${what}; everything that was admitted satisfies it`);
    } else yield finding("tightening", code, what, { detail: rule.key, probe: probeOf(pair, rule, root) });
  }
  for (const { source } of gone) yield finding("safe", "rule-removed", `the rule ${shown(source.rule)} was removed`);
}
