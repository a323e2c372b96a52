import { codeFrame, spanAt } from "../text/code-frame.ts";
import { PLAIN, printable, type Style } from "../text/style.ts";
import type { Diagnostic, SourceRange } from "./diagnostic.ts";
import { readSource } from "./sources.ts";

const position = ({ file, line, column }: SourceRange): string => `${file}:${line}:${column}`;

const indent = (text: string): string => text.replace(/^/gm, "  ");

function frame(range: SourceRange, style: Style, severity: Diagnostic["severity"], context: number): string {
  const text = readSource(range.file);
  return indent(codeFrame(text, spanAt(text, range.line, range.column, range.length), { style, severity, context }));
}

/** A diagnostic for people: place, message, code frame and fix. */
export function renderDiagnostic(diagnostic: Diagnostic, style: Style = PLAIN): string {
  const { severity, code, message, subject, fix, related = [] } = diagnostic;
  const label = (severity === "error" ? style.red : style.yellow)(`${severity}[${code}]`);
  return [
    `${style.bold(position(diagnostic))}: ${label}: ${printable(message)}`,
    ...(subject ? [indent(style.dim(`in ${printable(subject)}`))] : []),
    frame(diagnostic, style, severity, 2),
    ...related.flatMap((note) => [
      indent(`${position(note)}: ${printable(note.message)}`),
      frame(note, style, "warning", 0),
    ]),
    indent(`${style.cyan("fix:")} ${printable(fix)}`),
  ].join("\n");
}
