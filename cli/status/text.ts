import { printable, type Style } from "../../codegen/text/style.ts";
import { type Finding, isBlocker } from "./findings.ts";
import { allFindings, type Item } from "./tree.ts";

export const WORKERS_SHOWN = 10;
const ROLES = { agc: "AGC", proxy: "Proxy", worker: "Worker" };

/** Messages and job names are other people's text, which must neither command the terminal nor forge a line. */
const oneLine = (text: string) => printable(text.replace(/\s+/g, " ").trim());

function findingLines(finding: Finding, style: Style): string[] {
  const mark = isBlocker(finding) ? style.red : style.yellow;
  return [
    `${mark(`${finding.severity} ${oneLine(finding.reason)}`)}: ${oneLine(finding.message)}`,
    `  ${style.cyan("fix")}: ${finding.remedy}`,
  ];
}

/** Workers past the limit become one line. Those in trouble are shown first. */
function abridged(items: Item[], limit: number): { shown: Item[]; more?: string } {
  const rank = ({ findings }: Item) => Number(findings.some(isBlocker)) + Number(findings.length > 0);
  const workers = items.filter(({ role }) => role === "worker").sort((a, b) => rank(b) - rank(a));
  const shown = [...items.filter(({ role }) => role !== "worker"), ...workers.slice(0, limit)];
  const counts = new Map<string, number>();
  for (const { state } of workers.slice(limit)) counts.set(state, (counts.get(state) ?? 0) + 1);
  const tally = [...counts].map(([state, count]) => `${count} ${state}`).join(", ");
  return { shown, more: tally && `and ${workers.length - limit} more: ${tally}` };
}

function branches(items: Item[], style: Style, limit: number): string[] {
  const { shown, more } = abridged(items, limit);
  const blocks = shown.map(({ kind, role, name, state, summary, findings, children }) => {
    const paint = state === "Blocked" ? style.red : ["Ready", "Running"].includes(state) ? style.green : style.yellow;
    const head = [
      `${role ? ROLES[role] : kind} ${style.bold(name)}`,
      paint(state),
      summary && style.dim(oneLine(summary)),
    ];
    const notes = findings.flatMap((each) => findingLines(each, style));
    return [
      head.filter(Boolean).join("  "),
      ...notes.map((line) => `${children.length > 0 ? "│" : " "}  ${line}`),
      ...branches(children, style, limit),
    ];
  });
  if (more) blocks.push([style.dim(more)]);
  return blocks.flatMap((lines, index) => {
    const [first, rest] = index === blocks.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
    return lines.map((line, row) => (row === 0 ? first : rest) + line);
  });
}

export function renderTree(items: Item[], style: Style, workerLimit: number): string {
  const namespaces = [...new Set(items.map(({ namespace }) => namespace))].map((name) => {
    const own = items.filter(({ namespace }) => namespace === name);
    return [style.bold(name), ...branches(own, style, workerLimit)].join("\n");
  });
  const findings = allFindings(items);
  const count = (severity: Finding["severity"]) => {
    const total = findings.filter((each) => each.severity === severity).length;
    return `${total} ${severity}${total === 1 ? "" : "s"}`;
  };
  return [...namespaces, `${count("blocker")}, ${count("warning")}`].join("\n\n");
}
