import type { Problem } from "../checks/index.ts";
import type { TemplatePlace } from "../spec/cel.ts";
import type { Site } from "../spec/origin.ts";

/** A place in the spec, as the builders recorded it. */
export type Pointer =
  /** A builder's call. With `literal`, the place within that call where this string is written, if there is one. */
  { site: Site; literal?: string } | { start: TemplatePlace; end?: TemplatePlace };

/** Something wrong at a path of an emitted object. */
export type Fault = Omit<Problem, "code" | "field"> & { code: string };

/** Something wrong with a spec, before its pointers are turned into lines and columns. */
export interface Finding {
  code: string;
  severity: "error" | "warning";
  message: string;
  fix: string;
  /** What it was found in, such as `Widget v1, spec.size`. */
  subject?: string;
  at: Pointer;
  related?: { message: string; at: Pointer }[];
}

export interface SourceRange {
  /** Relative to the working directory. */
  file: string;
  line: number;
  column: number;
  length: number;
}

export interface Diagnostic extends Omit<Finding, "at" | "related">, SourceRange {
  related?: (SourceRange & { message: string })[];
}

export const hasErrors = (diagnostics: readonly Pick<Finding, "severity">[]): boolean =>
  diagnostics.some(({ severity }) => severity === "error");
