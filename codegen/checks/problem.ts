import type { JsonPath } from "../json/value.ts";

export interface Problem {
  code: string;
  severity: "error" | "warning";
  /** Where the problem is in the checked object. A missing value's path names the key that is absent. */
  path: JsonPath;
  /** The field as the API server spells it. */
  field: string;
  /** The API server's words, without the field. */
  message: string;
  fix: string;
  /** Offsets within the CEL text at `path`. */
  range?: { start: number; end: number };
  related?: { path: JsonPath; message: string }[];
}
