import { relative } from "node:path";
import { findingsOf, type Reporter, summaryOf, titleOf } from "./report.ts";

const encoded = (text: string, special: RegExp) => text.replace(special, encodeURIComponent);
const data = (text: string) => encoded(text, /[%\r\n]/g);
const property = (text: string) => encoded(text, /[%\r\n:,]/g);

/** Workflow commands, which GitHub shows beside the lines of a pull request. */
export function githubReporter(): Reporter {
  // GitHub matches paths from the repository's root, wherever the step runs.
  const root = process.env.GITHUB_WORKSPACE ?? ".";
  return {
    outcome(outcome) {
      const commands = findingsOf(outcome).map(({ severity, message, hint, span }) => {
        const place = `file=${property(relative(root, outcome.entry.file))},line=${span.line},col=${span.column}`;
        return `::${severity} ${place},title=${property(titleOf(outcome))}::${data(hint ? `${message}; ${hint}` : message)}\n`;
      });
      return commands.join("");
    },
    end: (totals) => `${summaryOf(totals)}\n`,
  };
}
