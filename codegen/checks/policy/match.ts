import type { LabelSelector, MatchResources, ResourceRule } from "../../kubernetes/definitions.ts";
import { duplicate, type FieldPath, forbidden, invalid, required } from "../../schema/field-error.ts";
import { pathSegmentErrors, validateLabels } from "../../schema/metadata.ts";
import { labelValueErrors, qualifiedNameErrors } from "../../text/names.ts";
import type { Report } from "../problem.ts";

const OPERATIONS = ["*", "CONNECT", "CREATE", "DELETE", "UPDATE"];
const LABEL_FIX = "Use a label that an object could have.";

export function checkSelector(report: Report, selector: LabelSelector | undefined, at: FieldPath): void {
  if (!selector) return;
  for (const error of validateLabels(selector.matchLabels, at.child("matchLabels"))) {
    report.error("match", error, LABEL_FIX);
  }
  selector.matchExpressions?.forEach(({ key, operator, values }, i) => {
    const path = at.child("matchExpressions").index(i);
    const valuesPath = path.child("values");
    if (operator === "In" || operator === "NotIn") {
      const error = required(valuesPath, "must be specified when `operator` is 'In' or 'NotIn'");
      if (!values) report.error("match", error, "List the values.");
    } else if (operator === "Exists" || operator === "DoesNotExist") {
      const error = forbidden(valuesPath, "may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
      if (values) report.error("match", error, "Remove the values.");
    } else {
      const error = invalid(path.child("operator"), operator, "not a valid selector operator");
      report.error("match", error, "Use In, NotIn, Exists or DoesNotExist.");
    }
    report.complaints("match", path.child("key"), key, qualifiedNameErrors(key), LABEL_FIX);
    values?.forEach((value, j) =>
      report.complaints("match", valuesPath.index(j), value, labelValueErrors(value), LABEL_FIX),
    );
  });
}

/** Calls `repeated` for each value that an earlier one equals. */
export function forEachRepeat(values: readonly string[], repeated: (value: string, index: number) => void): void {
  const seen = new Set<string>();
  values.forEach((value, i) => {
    if (seen.has(value)) repeated(value, i);
    seen.add(value);
  });
}

const COVERED = "Remove what the wildcard already covers.";

function checkResources(report: Report, resources: string[], at: FieldPath): void {
  const earlier = new Set<string>();
  resources.forEach((entry, i) => {
    if (entry === "") report.error("match", required(at.index(i)), "Name a resource.");
    const slash = entry.indexOf("/");
    if (slash < 0) return;
    const wildcards = [`${entry.slice(0, slash)}/*`, `*${entry.slice(slash)}`].filter((each) => earlier.has(each));
    const faults = wildcards.map((wildcard) => `if '${wildcard}' is present, must not specify ${entry}`);
    report.complaints("match", at.index(i), entry, faults, COVERED);
    earlier.add(entry);
  });
  const refuse = (detail: string) => report.error("match", invalid(at, resources, detail), COVERED);
  if (resources.length > 1 && resources.includes("*/*"))
    refuse("if '*/*' is present, must not specify other resources");
  // The server remembers only the last entry without a subresource, so ["pods", "*"] passes.
  if (resources.includes("*") && resources.findLast((entry) => entry !== "" && !entry.includes("/")) !== "*") {
    refuse("if '*' is present, must not specify other resources without subresources");
  }
}

function checkRule(report: Report, rule: Partial<ResourceRule>, at: FieldPath): void {
  const { resourceNames = [] } = rule;
  const namePath = (i: number) => at.child("resourceNames").index(i);
  resourceNames.forEach((name, i) =>
    report.complaints("match", namePath(i), name, pathSegmentErrors(name, false), "Name an object."),
  );
  forEachRepeat(resourceNames, (name, i) =>
    report.error("match", duplicate(namePath(i), name), "List each name once."),
  );

  const nouns = {
    operations: "operations",
    apiGroups: "API groups",
    apiVersions: "API versions",
    resources: undefined,
  };
  for (const field of ["operations", "apiGroups", "apiVersions", "resources"] as const) {
    const [values, noun] = [rule[field], nouns[field]];
    if (!values) {
      report.error("match", required(at.child(field)), `List the ${field} to match, or "*".`);
    } else if (noun && values.length > 1 && values.includes("*")) {
      report.error(
        "match",
        invalid(at.child(field), values, `if '*' is present, must not specify other ${noun}`),
        COVERED,
      );
    }
  }
  rule.operations?.forEach((operation, i) =>
    report.choice("match", at.child("operations").index(i), operation, OPERATIONS),
  );
  rule.apiVersions?.forEach((version, i) => {
    if (version === "") report.error("match", required(at.child("apiVersions").index(i)), "Name a version.");
  });
  checkResources(report, rule.resources ?? [], at.child("resources"));
  report.choice("match", at.child("scope"), rule.scope, ["*", "Cluster", "Namespaced"]);
}

export function checkMatchResources(report: Report, match: MatchResources, at: FieldPath): void {
  report.choice("match", at.child("matchPolicy"), match.matchPolicy, ["Equivalent", "Exact"]);
  checkSelector(report, match.namespaceSelector, at.child("namespaceSelector"));
  checkSelector(report, match.objectSelector, at.child("objectSelector"));
  for (const field of ["resourceRules", "excludeResourceRules"] as const) {
    match[field]?.forEach((rule, i) => checkRule(report, rule, at.child(field).index(i)));
  }
}
