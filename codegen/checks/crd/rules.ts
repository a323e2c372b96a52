import { type Compiled, compile, estimateCost, type Refused, ruleEnvironment, typeName } from "../../cel/index.ts";
import { type Shape, shapeOf } from "../../cel/shape.ts";
import { type FieldPath, fieldError, forbidden, internal, invalid } from "../../schema/field-error.ts";
import { goJson } from "../../schema/go-format.ts";
import type { Schema, ValidationRule } from "../../schema/types.ts";
import { explainIssues } from "../expression.ts";
import type { Report } from "../problem.ts";
import { type Charge, CRD_COST_LIMIT, overBudget, RULE_COST_LIMIT, suggestBounds, timesRun } from "./cost.ts";
import { isResource, LIST_TYPE, lineage, MAP_TYPE, RULES, type Site } from "./site.ts";

export interface RuleOptions {
  /** The Kubernetes version that is to take this text as new; undefined when the CRD already stores it. */
  versionFor(part: "rule" | "messageExpression", source: string): string | undefined;
  /** An update that leaves a schema as it was is not held to the limit for one rule. */
  unchanged: boolean;
  /** Leaves a rule that is refused for its own cost out of the total, so that one fault is one problem. */
  thorough: boolean;
}

type Outcome = Refused | (Compiled & { cost: bigint });

const outcomes = new WeakMap<Schema, Map<string, Outcome>>();

function compileOnce({ self, source, environment }: Omit<Charge, "cost" | "at">): Outcome {
  const known = outcomes.get(self) ?? new Map<string, Outcome>();
  outcomes.set(self, known);
  const key = `${environment.version} ${environment.resourceRoot} ${environment.optionalOldSelf} ${source}`;
  let outcome = known.get(key);
  if (!outcome) {
    const result = compile(source, ruleEnvironment(self, environment)!);
    outcome = result.ok ? { ...result, cost: estimateCost(result).max } : result;
    known.set(key, outcome);
  }
  return outcome;
}

const UNTYPED = `internal error: failed to construct type information for ${RULES} rules: unable to convert structural schema to CEL declarations`;

/**
 * The schema that types `self`, or the server's words for there being none. Below another rule the server narrows that
 * rule's type step by step, so a typeless node hides all beneath it, and a resource's implied fields replace its own.
 */
function typeOfSelf(site: Site): Schema | string {
  const sites = lineage(site);
  let shape: Shape | undefined;
  for (const each of sites.slice(sites.findIndex(({ schema }) => schema[RULES]))) {
    if (shape && each.name === undefined && shape.form !== "list" && shape.form !== "map") {
      return "failed to convert to declType for CEL validation rules";
    }
    const field = shape?.form === "object" ? shape.property(each.name ?? "") : undefined;
    shape = field ?? shapeOf(each.schema, isResource(each));
    if (!shape.visible) return UNTYPED;
  }
  return shape?.schema ?? UNTYPED;
}

/** The outermost list or map whose old and new entries the server cannot pair up. */
function uncorrelatable(site: Site): Site | undefined {
  return lineage(site).find(({ via, parent }) => {
    if (via === "items") return parent?.schema[LIST_TYPE] !== "map";
    return via === "properties" && !["granular", "atomic"].includes(parent?.schema[MAP_TYPE] ?? "granular");
  })?.parent;
}

function showRule(rule: ValidationRule): string {
  const fields = {
    Rule: rule.rule,
    Message: rule.message ?? "",
    MessageExpression: rule.messageExpression ?? "",
    Reason: rule.reason,
    FieldPath: rule.fieldPath ?? "",
    OptionalOldSelf: rule.optionalOldSelf,
  };
  return `{${Object.entries(fields)
    .map(([name, value]) => `"${name}":${goJson(value)}`)
    .join()}}`;
}

/** A search for bounds compiles a rule dozens of times, so one schema gets only so many. */
const MOST_SEARCHES = 50;
const UNSEARCHED = { fix: "Bound the lists, maps and strings in and around what it reads.", related: [] };

const PARTS = {
  rule: {
    result: "bool",
    wrongResult: "cel expression must evaluate to a bool",
    compilation: "compilation failed",
    instantiation: "program instantiation failed",
  },
  messageExpression: {
    result: "string",
    wrongResult: "messageExpression must evaluate to a string",
    compilation: "messageExpression compilation failed",
    instantiation: "messageExpression instantiation failed",
  },
};

/** Compiles the rules at these sites, and holds them to the cost limits for one rule and for the whole schema. */
export function checkRules(report: Report, sites: readonly Site[], root: FieldPath, options: RuleOptions): void {
  const charges: Charge[] = [];
  let overBudgetRules = 0;

  function checkPart(site: Site, self: Schema, rule: ValidationRule, path: FieldPath, part: keyof typeof PARTS) {
    const [source, at, words] = [rule[part] ?? "", path.child(part), PARTS[part]];
    const version = options.versionFor(part, source);
    const environment = { version, resourceRoot: isResource(site), optionalOldSelf: rule.optionalOldSelf };
    // The server counts a message once, however many values the rule runs on.
    const expression = { self, source, environment, site, repeated: part === "rule" };
    const outcome = compileOnce(expression);
    if (!outcome.ok) {
      const { code, fix, details } = explainIssues(at, outcome.issues);
      report.error(
        code,
        fieldError("Invalid", at, showRule(rule), `${words[outcome.stage]}: ${outcome.message}`),
        fix,
        details,
      );
      return undefined;
    }
    if (outcome.type.kind !== words.result) {
      const summary = `${words.wrongResult}, but this is ${typeName(outcome.type)}`;
      const fix = part === "rule" ? "Compare the value with something." : "Convert the value with string().";
      report.error("cel-result", fieldError("Invalid", at, showRule(rule), words.wrongResult), fix, { summary });
      return undefined;
    }
    const charge = { ...expression, at, cost: outcome.cost * (expression.repeated ? timesRun(site, self) : 1n) };
    const isTooDear = charge.cost > RULE_COST_LIMIT && !options.unchanged;
    if (!isTooDear || !options.thorough) charges.push(charge);
    if (isTooDear) {
      const { fix, related } = ++overBudgetRules > MOST_SEARCHES ? UNSEARCHED : suggestBounds(charge, RULE_COST_LIMIT);
      const { detail, summary } = overBudget(`estimated ${part} cost`, charge.cost, RULE_COST_LIMIT);
      report.error("rule-cost", forbidden(at, detail), fix, { summary, related });
    }
    return outcome;
  }

  for (const site of sites) {
    const self = typeOfSelf(site);
    if (typeof self === "string") {
      const summary = "a rule cannot see a value that has no type";
      const fix = "Give this value, and the values around and inside it, a type.";
      report.error("rule", internal(site.at.child(RULES), self), fix, { summary });
      continue;
    }
    site.schema[RULES]?.forEach((rule, i) => {
      const path = site.at.child(RULES).index(i);
      const compiled = checkPart(site, self, rule, path, "rule");
      if (compiled && rule.messageExpression) checkPart(site, self, rule, path, "messageExpression");
      checkOldSelf(report, site, rule, path, compiled?.usesOldSelf ?? false);
    });
  }
  checkTotal(report, charges, root);
}

function checkOldSelf(report: Report, site: Site, rule: ValidationRule, at: FieldPath, usesOldSelf: boolean): void {
  const list = usesOldSelf && uncorrelatable(site);
  if (list) {
    const detail = `oldSelf cannot be used on the uncorrelatable portion of the schema within ${String(list.at)}`;
    const start = rule.rule.search(/\boldSelf\b/);
    const fix = "Make the list a map list, so that items have keys, or move the rule onto the list itself.";
    report.error("old-self", invalid(at.child("rule"), rule.rule, detail), fix, {
      summary: "oldSelf cannot be used inside a list whose items have no keys",
      range: { start, end: start + "oldSelf".length },
      related: [{ path: list.at.steps, message: "the server cannot tell which old item a new one replaces" }],
    });
  } else if (!usesOldSelf && rule.optionalOldSelf !== undefined) {
    const error = invalid(
      at.child("optionalOldSelf"),
      rule.optionalOldSelf,
      "may not be set if oldSelf is not used in rule",
    );
    report.error(
      "old-self",
      error,
      "Remove optionalOldSelf, unless the rule uses oldSelf and has an error of its own.",
    );
  }
}

/** The server names the four dearest expressions among those that take a hundredth of the budget or more. */
function checkTotal(report: Report, charges: readonly Charge[], root: FieldPath): void {
  const total = charges.reduce((sum, { cost }) => sum + cost, 0n);
  if (total <= CRD_COST_LIMIT) return;
  const dearest = charges
    .map((charge) => ({ charge, weight: charge.cost < 2n ** 64n ? charge.cost : 2n ** 64n - 1n }))
    .filter(({ weight }) => weight >= CRD_COST_LIMIT / 100n)
    .sort((a, b) => Number(b.weight - a.weight))
    .slice(0, 4);
  for (const { charge } of dearest) {
    const share = (charge.cost * CRD_COST_LIMIT) / total;
    const { fix, related } = suggestBounds(charge, share < RULE_COST_LIMIT ? share : RULE_COST_LIMIT);
    const detail = "contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema";
    report.error("total-cost", forbidden(charge.at, detail), fix, { related });
  }
  const what = `${RULES} estimated rule cost total for entire OpenAPIv3 schema`;
  const { detail, summary } = overBudget(what, total, CRD_COST_LIMIT);
  report.error("total-cost", forbidden(root, detail), "Bound what the dearest rules read, or use fewer rules.", {
    summary,
  });
}
