import type { Command } from "./command.ts";
import { commands } from "./registry.ts";

function table(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`.trimEnd()).join("\n");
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
    "Run `ag COMMAND --help` for its flags. Exit codes: 0 fine, 1 the answer is no, 2 could not run.",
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
    summary,
    `USAGE\n  ${["ag", name, command.usage, "[FLAGS]"].filter(Boolean).join(" ")}`,
    command.description,
    args.length > 0 && `ARGUMENTS\n${table(args)}`,
    `FLAGS\n${table(flags)}`,
    command.examples && `EXAMPLES\n${command.examples.map((example) => `  ${example}`).join("\n")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
