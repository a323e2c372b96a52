import type { JsonPath } from "../json/value.ts";
import { type FieldError, type FieldPath, invalid, notSupported } from "../schema/field-error.ts";

export type ProblemCode =
  | "malformed"
  | "metadata"
  | "size"
  | "names"
  | "approval"
  | "versions"
  | "deprecation"
  | "conversion"
  | "column"
  | "column-path"
  | "selectable-field"
  | "subresource"
  | "immutable"
  | "keyword"
  | "structural"
  | "list-type"
  | "pattern"
  | "unknown-format"
  | "default"
  | "rule"
  | "old-self"
  | "rule-cost"
  | "total-cost"
  | "cel"
  | "cel-result"
  | "kubernetes-version"
  | "policy"
  | "match"
  | "binding"
  | "policy-type";

export interface TextRange {
  start: number;
  end: number;
}

export interface Related {
  path: JsonPath;
  message: string;
  range?: TextRange;
}

export interface Problem {
  code: ProblemCode;
  severity: "error" | "warning";
  /** Where the problem is in the checked object. A missing value's path names the key that is absent. */
  path: JsonPath;
  /** The field as the API server spells it. */
  field: string;
  /** The API server's words, without the field. */
  message: string;
  /** One line to show beside source code, where `message` repeats the value or draws its own caret. */
  summary?: string;
  fix: string;
  /** Offsets within the CEL text at `path`. */
  range?: TextRange;
  related?: Related[];
}

export type Details = Pick<Problem, "summary" | "range" | "related">;

type Finding = Pick<FieldError, "field" | "message" | "path">;

export class Report {
  readonly problems: Problem[] = [];

  error(code: ProblemCode, { field, message, path = [] }: Finding, fix: string, details?: Details): void {
    this.problems.push({ code, severity: "error", path, field, message, fix, ...details });
  }

  warn(code: ProblemCode, at: FieldPath, message: string, fix: string, details?: Details): void {
    this.problems.push({ code, severity: "warning", path: at.steps, field: String(at), message, fix, ...details });
  }

  add(problems: readonly Problem[]): void {
    for (const problem of problems) this.problems.push(problem);
  }

  /** Refuses a value that is set and is none of `choices`. */
  choice(code: ProblemCode, at: FieldPath, value: string | undefined, choices: readonly string[]): void {
    if (value === undefined || choices.includes(value)) return;
    this.error(code, notSupported(at, value, choices), `Use one of ${choices.join(", ")}.`);
  }

  /** Refuses a value once for each of the server's complaints about it. */
  complaints(code: ProblemCode, at: FieldPath, value: string, complaints: readonly string[], fix: string): void {
    for (const complaint of complaints) this.error(code, invalid(at, value, complaint), fix);
  }
}
