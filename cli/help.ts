import type { Command } from "./command.ts";
import { commands } from "./registry.ts";

const width = () => Math.max(60, Math.min(process.stdout.columns || 100, 100));

/** Breaks each line between words. Lines after a break start at `column`, where the text itself is taken to start. */
function wrap(text: string, column = 0): string {
  const line = new RegExp(`\\S.{0,${width() - column - 1}}(?= |$)|\\S+`, "g");
  const lines = text
    .split("\n")
    .flatMap((each) => (each.length + column <= width() ? [each] : (each.match(line) ?? [])));
  return lines.join(`\n${" ".repeat(column)}`);
}

/** A name longer than this has its text on the next line, so that it does not squeeze the others. */
const LONGEST_NAME = 32;

function table(rows: [string, string][]): string {
  const column = 4 + Math.max(0, ...rows.map(([left]) => left.length).filter((length) => length <= LONGEST_NAME));
  const lead = (left: string) =>
    left.length > LONGEST_NAME ? `  ${left}\n${" ".repeat(column)}` : `  ${left}`.padEnd(column);
  return rows.map(([left, right]) => (lead(left) + wrap(right, column)).trimEnd()).join("\n");
}

/** The commands whose names start with `topic`. */
export function overview(topic = ""): string {
  const rows = Object.entries(commands)
    .filter(([name]) => name.startsWith(topic))
    .map(([name, { summary }]): [string, string] => [name, summary]);
  return [
    "Compile, check and ship Kubernetes APIs written in TypeScript.",
    "USAGE\n  ag COMMAND [FLAGS]",
    `COMMANDS\n${table(rows)}`,
    wrap("Run `ag COMMAND --help` for its flags. Exit codes: 0 fine, 1 the answer is no, 2 could not run."),
  ].join("\n\n");
}

function flagRow(name: string, flag: Command["flags"][string]): [string, string] {
  const text = flag.summary ?? flag.description ?? "";
  const names = `${flag.char ? `-${flag.char},` : "   "} --${name}`;
  if (flag.type === "boolean") return [names, text];
  const value = flag.helpValue?.toString() ?? flag.options?.join("|") ?? "VALUE";
  const fallback: unknown = flag.default;
  const suffix = typeof fallback === "string" || typeof fallback === "number" ? ` Default: ${fallback}.` : "";
  return [`${names} ${value}${flag.multiple ? "..." : ""}`, text + suffix];
}

export function commandHelp(name: string, summary: string, command: Command): string {
  const args = Object.entries(command.args).map(([arg, { description }]): [string, string] => [
    arg.toUpperCase(),
    description ?? "",
  ]);
  const flags = Object.entries(command.flags).flatMap(([flag, spec]) => (spec.hidden ? [] : [flagRow(flag, spec)]));
  return [
    wrap(summary),
    `USAGE\n  ${["ag", name, command.usage, "[FLAGS]"].filter(Boolean).join(" ")}`,
    command.description && wrap(command.description),
    args.length > 0 && `ARGUMENTS\n${table(args)}`,
    `FLAGS\n${table(flags)}`,
    command.examples && `EXAMPLES\n${command.examples.map((example) => `  ${example}`).join("\n")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
