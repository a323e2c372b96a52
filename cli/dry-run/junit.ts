import { printable } from "../../codegen/text/style.ts";
import { type Finding, findingsOf, type Reporter, titleOf } from "./report.ts";

const xml = (text: string) =>
  printable(text)
    .replace(/[\ufffe\uffff]/g, "\ufffd")
    .replace(/[<>&"]/g, (char) => `&#${char.charCodeAt(0)};`);

interface Suite {
  tests: number;
  failures: number;
  errors: number;
  skipped: number;
  cases: string;
}

const COUNTS = ["tests", "failures", "errors", "skipped"] as const;

const countsOf = (suites: Suite[]) =>
  COUNTS.map((count) => `${count}="${suites.reduce((sum, suite) => sum + suite[count], 0)}"`).join(" ");

/** A test suite for each file and a test case for each document. The counts come first, so it prints at the end. */
export function junitReporter(): Reporter {
  const suites = new Map<string, Suite>();
  return {
    outcome(outcome) {
      const { entry, result } = outcome;
      const file = xml(entry.file);
      const suite = suites.get(file) ?? { tests: 0, failures: 0, errors: 0, skipped: 0, cases: "" };
      suites.set(file, suite);
      const findings = findingsOf(outcome);
      const listed = (wanted: Finding["severity"]) =>
        findings
          .filter(({ severity }) => severity === wanted)
          .map(({ span, message, hint }) =>
            xml(`${entry.file}:${span.line}:${span.column}: ${message}${hint ? `; ${hint}` : ""}`),
          )
          .join("\n");
      const message = `message="${xml(findings[0]?.message ?? "")}"`;
      let body = "";
      suite.tests++;
      if (result.skipped) {
        suite.skipped++;
        body = `<skipped ${message}/>`;
      } else if (!result.allowed) {
        const element = entry.type === "error" ? "error" : "failure";
        suite[`${element}s`]++;
        body = `<${element} ${message}>${listed("error")}</${element}>`;
      }
      if (result.warnings.length > 0 && !result.skipped) body += `<system-out>${listed("warning")}</system-out>`;
      const attributes = `name="${xml(titleOf(outcome))}" classname="${file}" file="${file}" line="${entry.line}"`;
      suite.cases += `    <testcase ${attributes}${body ? `>${body}</testcase>` : "/>"}\n`;
      return "";
    },
    end() {
      const parts = [...suites].map(
        ([file, suite]) => `  <testsuite name="${file}" ${countsOf([suite])}>\n${suite.cases}  </testsuite>\n`,
      );
      const open = `<testsuites name="ag dry-run" ${countsOf([...suites.values()])}>`;
      return `<?xml version="1.0" encoding="UTF-8"?>\n${open}\n${parts.join("")}</testsuites>\n`;
    },
  };
}
