import type { Place } from "./syntax/ast.ts";

/** One reason that an expression is refused. `start` and `end` span what to underline; `at` is -1 for the whole. */
export interface Issue extends Place {
  /** In the API server's words. */
  message: string;
  /** Our advice, such as `did you mean "replicas"?`. */
  fix?: string;
  /** The oldest Kubernetes that takes this in a new expression, when that is the trouble. */
  needs?: string;
}

const MOST_REPORTED = 100;
const LONGEST_SNIPPET = 16_384;

function render(source: string, { at, message }: Issue): string {
  if (at < 0) return `ERROR: <input>:-1:0: ${message}`;
  const lines = source.slice(0, at).split("\n");
  const before = lines.at(-1) ?? "";
  const lineEnd = source.indexOf("\n", at);
  const snippet = source.slice(at - before.length, lineEnd < 0 ? undefined : lineEnd).replaceAll("\t", " ");
  const dots = Array.from(before, (char) => (char > "\x7f" ? "\uff0e" : "."));
  const head = `ERROR: <input>:${lines.length}:${dots.length + 1}: ${message}`;
  if (source === "" || Buffer.byteLength(snippet) > LONGEST_SNIPPET) return head;
  return `${head}\n | ${snippet}\n | ${dots.join("")}${source.charAt(at) > "\x7f" ? "\uff3e" : "^"}`;
}

/** The text that the API server puts after "compilation failed: ". */
export function formatIssues(source: string, issues: readonly Issue[]): string {
  const shown = issues.slice(0, MOST_REPORTED).sort((a, b) => a.at - b.at);
  const lines = shown.map((issue) => render(source, issue));
  if (issues.length > MOST_REPORTED) lines.push(`${issues.length - MOST_REPORTED} more errors were truncated`);
  return lines.join("\n");
}
