import { getPath } from "../../codegen/json/access.ts";
import type { Manifest, Unreadable } from "../../codegen/manifests/index.ts";
import type { Span } from "../../codegen/text/code-frame.ts";
import { didYouMean } from "../../codegen/text/suggest.ts";
import { describeError, describeObject } from "../admission/describe.ts";
import type { Result, Warning } from "../admission/types.ts";

/** One document and its verdict. */
export interface Outcome {
  entry: Manifest | Unreadable;
  result: Result;
}

export interface Totals {
  created: number;
  updated: number;
  /** Deletes and connects, from AdmissionReviews. */
  other: number;
  refused: number;
  unreadable: number;
  skipped: number;
  warnings: number;
}

/** One output format. Each method gives the text to print next. */
export interface Reporter {
  outcome(outcome: Outcome): string;
  end(totals: Totals): string;
}

/** An error or a warning, placed in its file. */
export interface Finding {
  severity: "error" | "warning";
  message: string;
  hint: string | undefined;
  span: Span;
}

export function hintFor(
  { entry, result }: Outcome,
  { path = [], knownFields, knownValues, hint }: Warning,
): string | undefined {
  if (hint) return hint;
  if (knownFields) return didYouMean(String(path.at(-1)), knownFields);
  const written = knownValues && entry.type === "manifest" ? getPath(entry.value, path) : undefined;
  const near = knownValues && typeof written === "string" ? didYouMean(written, knownValues) : undefined;
  return near ?? (result.unknownKind && "give its CRD with --state, or pass --ignore-unknown-kinds");
}

export function findingsOf(outcome: Outcome): Finding[] {
  const { entry, result } = outcome;
  const finding = (severity: Finding["severity"], message: string, problem: Warning): Finding => {
    const aboutKey = /\b(?:unknown|duplicate) field "/.test(message);
    const span = entry.type === "error" ? entry.span : entry.locate(problem.path ?? [], aboutKey ? "key" : "value");
    return { severity, message, hint: hintFor(outcome, problem), span };
  };
  return [
    ...result.errors.map((error) => finding("error", describeError(error), error)),
    ...result.warnings.map((warning) => finding("warning", warning.message, warning)),
  ];
}

export const titleOf = ({ entry, result }: Outcome) => (entry.type === "error" ? "Document" : describeObject(result));

const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const documentCount = ({ warnings: _, ...counts }: Totals) =>
  Object.values(counts).reduce((sum, count) => sum + count);

export function summaryOf(totals: Totals): string {
  const { created, updated, other, refused, unreadable, skipped, warnings } = totals;
  const parts = [
    `${created + updated + other} allowed${updated > 0 ? ` (${plural(updated, "update")})` : ""}`,
    `${refused} refused`,
    unreadable > 0 && `${unreadable} unreadable`,
    skipped > 0 && `${skipped} skipped`,
    warnings > 0 && plural(warnings, "warning"),
  ];
  return `${plural(documentCount(totals), "document")}: ${parts.filter(Boolean).join(", ")}`;
}
