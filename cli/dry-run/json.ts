import { stringifyJson } from "../../codegen/json/stringify.ts";
import { hintFor, type Reporter } from "./report.ts";

/** One JSON document, written as the results come, with one result on each line. */
export function jsonReporter(): Reporter {
  let before = '{"results":[\n';
  return {
    outcome(outcome) {
      const { entry, result } = outcome;
      const { apiVersion, kind, namespace, name, operation, allowed, skipped, auditAnnotations = {}, object } = result;
      const text = stringifyJson({
        file: entry.file,
        line: entry.line,
        apiVersion,
        kind,
        namespace,
        name,
        operation,
        allowed,
        skipped,
        errors: result.errors.map((error) => ({
          field: error.field,
          message: error.message,
          policy: error.policy,
          hint: hintFor(outcome, error),
        })),
        warnings: result.warnings.map(({ message }) => message),
        auditAnnotations: Object.keys(auditAnnotations).length > 0 ? auditAnnotations : undefined,
        object,
      });
      const separator = before;
      before = ",\n";
      return separator + text;
    },
    end: () => "\n]}\n",
  };
}
