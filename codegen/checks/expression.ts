import type { Issue } from "../cel/index.ts";
import type { FieldPath } from "../schema/field-error.ts";
import type { Details, ProblemCode } from "./problem.ts";

export const NEWEST_KUBERNETES = "1.34";

const SPACES = /^\p{White_Space}+/u;

/** Go's `strings.TrimSpace`, whose idea of white space is not JavaScript's. */
export function trimSpace(text: string): string {
  let end = text.length;
  while (end > 0 && SPACES.test(text.charAt(end - 1))) end--;
  return text.slice(0, end).replace(SPACES, "");
}

export const hasLineBreak = (text: string): boolean => /[\n\r]/.test(text);

interface Explanation {
  code: ProblemCode;
  fix: string;
  details: Details;
}

function adviceFor({ fix, needs }: Issue): string | undefined {
  if (needs) return `This needs Kubernetes ${needs}: raise the oldest supported version, or do without it.`;
  return fix && fix.charAt(0).toUpperCase() + fix.slice(1) + (/[.?]$/.test(fix) ? "" : ".");
}

/** Points at the first issue, and lists the rest as related. `offset` is where the compiled text starts in the field. */
export function explainIssues(at: FieldPath, issues: readonly Issue[], offset = 0): Explanation {
  const rangeOf = (issue: Issue) =>
    issue.at < 0 ? {} : { range: { start: issue.start + offset, end: issue.end + offset } };
  const [first, ...rest] = issues;
  const related = rest.map((issue) => ({
    path: at.steps,
    message: [issue.message, adviceFor(issue)].filter(Boolean).join(". "),
    ...rangeOf(issue),
  }));
  return {
    code: first?.needs ? "kubernetes-version" : "cel",
    fix: (first && adviceFor(first)) ?? "Correct the expression.",
    details: { ...(first && { summary: first.message, ...rangeOf(first) }), ...(rest.length > 0 && { related }) },
  };
}
