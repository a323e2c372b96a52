import { type FieldError, invalid, required } from "../../schema/field-error.ts";
import { parseRulePath } from "../../schema/rule-path.ts";
import { hasLineBreak, trimSpace } from "../expression.ts";
import type { Report } from "../problem.ts";
import { RULES, type Site } from "./site.ts";

const REASONS = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];

const BLANK = "must be non-empty if specified";
const ONE_LINE = "must not contain line breaks";

/** All of a rule but its CEL. The server follows a `fieldPath` only in a schema that it can read. */
export function checkRuleFields(report: Report, { schema, at }: Site, readable: boolean): void {
  const refuse = (error: FieldError, fix: string) => report.error("rule", error, fix);
  schema[RULES]?.forEach(({ rule, message, messageExpression, reason, fieldPath }, i) => {
    const path = at.child(RULES).index(i);
    const [source, words] = [trimSpace(rule), trimSpace(message ?? "")];
    if (!source) {
      refuse(required(path.child("rule"), "rule is not specified"), "Write the rule, or remove it.");
    } else if (message && (!words || hasLineBreak(words))) {
      refuse(
        invalid(path.child("message"), message, words ? ONE_LINE : BLANK),
        "Write the message as one line of text.",
      );
    } else if (!words && hasLineBreak(source)) {
      const error = required(path.child("message"), "message must be specified if rule contains line breaks");
      refuse(error, "Add a message, or write the rule on one line.");
    }
    if (messageExpression && !trimSpace(messageExpression)) {
      refuse(required(path.child("messageExpression"), `messageExpression ${BLANK}`), "Write it, or remove it.");
    }
    report.choice("rule", path.child("reason"), reason, REASONS);
    if (!fieldPath) return;
    const faults = [
      ...(trimSpace(fieldPath) ? [] : [BLANK]),
      ...(hasLineBreak(fieldPath) ? [ONE_LINE] : []),
      ...(readable && parseRulePath(fieldPath, schema).error ? ["must be a valid path"] : []),
    ];
    const fix =
      "Name a field below the rule's own, such as .limits.cpu or .labels['a.b']. List indexes are not allowed.";
    report.complaints("rule", path.child("fieldPath"), fieldPath, faults, fix);
  });
}
