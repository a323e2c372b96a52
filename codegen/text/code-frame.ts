import { PLAIN, printable, type Style } from "./style.ts";

/** A range of a text. `line` and `column` are those of `start`, counted from 1. */
export interface Span {
  start: number;
  end: number;
  line: number;
  column: number;
}

export interface FrameOptions {
  style?: Style;
  /** Lines shown above the marked one. */
  context?: number;
  /** Shown after the carets. */
  label?: string;
  severity?: "error" | "warning";
}

const WIDTH = 110;

function lineEnd(text: string, from: number): number {
  const end = text.indexOf("\n", from);
  return end < 0 ? text.length : end;
}

/** The range of `length` characters at this line and column. */
export function spanAt(text: string, line: number, column: number, length = 1): Span {
  let lineStart = 0;
  for (let at = 1; at < line && lineStart < text.length; at++) lineStart = lineEnd(text, lineStart) + 1;
  const start = Math.min(lineStart + column - 1, text.length);
  return { start, end: start + length, line, column };
}

/** Numbered lines of `text` that end in the span's first line, with carets under the span. */
export function codeFrame(text: string, span: Span, options: FrameOptions = {}): string {
  const { style = PLAIN, context = 2, label, severity = "error" } = options;
  // A long line, such as minified JSON, is shown from a little before the span.
  const skipped = span.column > WIDTH - 20 ? span.column - 30 : 0;
  const gutter = String(span.line).length;
  const row = (number: string, body: string) => `${style.dim(`${number.padStart(gutter)} |`)} ${body}`.trimEnd();
  const visible = (lineStart: number, end: number) => {
    const [line = ""] = text.slice(lineStart + skipped, Math.min(end, lineStart + skipped + WIDTH + 1)).split(/\r?\n/);
    const shown = printable(line.replace(/\r$/, "")).replaceAll("\t", " ");
    const cut = shown.length > WIDTH ? `${shown.slice(0, WIDTH - 1)}…` : shown;
    return skipped > 0 && cut ? `…${cut.slice(1)}` : cut;
  };

  let lineStart = span.start - span.column + 1;
  const marked = visible(lineStart, text.length);
  const offset = span.column - 1 - skipped;
  const carets = "^".repeat(Math.max(1, Math.min(span.end - span.start, marked.length - offset)));
  const paint = severity === "error" ? style.red : style.yellow;
  const rows = [
    row(String(span.line), marked),
    row("", " ".repeat(offset) + paint(label ? `${carets} ${label}` : carets)),
  ];
  for (let line = span.line - 1; line >= span.line - context && lineStart > 0; line--) {
    const end = lineStart - 1;
    lineStart = end === 0 ? 0 : text.lastIndexOf("\n", end - 1) + 1;
    rows.unshift(row(String(line), visible(lineStart, end)));
  }
  return rows.join("\n");
}
