import { printable, type Style } from "../../codegen/text/style.ts";
import { findingsOf, type Outcome, type Reporter, summaryOf, titleOf } from "./report.ts";

const indent = (text: string, margin: string) => margin + text.replaceAll("\n", `\n${margin}`);

function heading(outcome: Outcome, style: Style): string {
  const { entry, result } = outcome;
  const verdict = result.allowed ? "allowed" : "refused";
  const words =
    entry.type === "error"
      ? "cannot be read"
      : result.skipped
        ? "skipped"
        : `${result.operation.toLowerCase()} ${verdict}`;
  const paint = !result.allowed ? style.red : result.warnings.length > 0 ? style.yellow : style.green;
  return `${style.bold(printable(titleOf(outcome)))} ${style.dim(`(${printable(entry.file)}:${entry.line})`)}: ${paint(words)}\n`;
}

/** For people. An object that is allowed without a warning gets a line only when `verbose`. */
export function textReporter(style: Style, verbose: boolean): Reporter {
  return {
    outcome(outcome) {
      const { entry, result } = outcome;
      if (result.allowed && result.warnings.length === 0) return verbose ? heading(outcome, style) : "";
      const findings = findingsOf(outcome).map(({ severity, message, hint, span }) => {
        const paint = severity === "error" ? style.red : style.yellow;
        const line = `${printable(entry.file)}:${span.line}:${span.column}: ${paint(`${severity}:`)} ${printable(message)}`;
        const label = hint && printable(hint);
        const frame = result.skipped ? undefined : entry.document.frame(span, { style, severity, label });
        return frame
          ? `${indent(line, "  ")}\n${indent(frame, "    ")}\n`
          : `${indent(label ? `${line}; ${label}` : line, "  ")}\n`;
      });
      return `${heading(outcome, style)}${findings.join("")}\n`;
    },
    end: (totals) => `${(totals.refused + totals.unreadable > 0 ? style.red : style.green)(summaryOf(totals))}\n`,
  };
}
