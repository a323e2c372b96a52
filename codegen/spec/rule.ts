import type { RuleReason, ValidationRule } from "../schema/types.ts";
import { Cel, expectCel } from "./cel.ts";
import { checkOptions, compact } from "./options.ts";
import { SpecError, withOrigin } from "./origin.ts";

export interface RuleOptions {
  /** Shown when the rule fails, unless `messageExpression` gives a message. */
  message?: string;
  messageExpression?: Cel;
  reason?: RuleReason;
  /** The field to blame, relative to the rule's own, such as `.maxReplicas`. */
  fieldPath?: string;
  /** Runs the rule on create too, with `oldSelf` as an optional. */
  optionalOldSelf?: boolean;
}

/** A message, an expression that gives one, or all of a rule's options. */
export type RuleDetails = string | Cel | RuleOptions;

function fixedSource(expression: Cel, what: string): string {
  if (expectCel(expression, what).parts.every((part) => "text" in part)) return expression.source;
  throw new SpecError("a CRD rule cannot depend on a chart value", "Make this check a policy.");
}

/** A rule to attach with `.rule(…)`. Keep it in a constant to share it, or to drop it from a derived version. */
export function rule(expression: Cel, details: RuleDetails = {}): ValidationRule {
  const options =
    typeof details === "string"
      ? { message: details }
      : details instanceof Cel
        ? { messageExpression: details }
        : details;
  checkOptions("a rule", options, [], ["message", "messageExpression", "reason", "fieldPath", "optionalOldSelf"]);
  const { messageExpression } = options;
  const emitted = compact({
    rule: fixedSource(expression, "a rule"),
    ...options,
    messageExpression: messageExpression && fixedSource(messageExpression, "messageExpression"),
  });
  return withOrigin(emitted, { site: expression.site, keys: { rule: expression, messageExpression } });
}
