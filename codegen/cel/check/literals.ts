import { patternError } from "../../text/regex.ts";
import type { Issue } from "../issue.ts";
import { toDuration, toTimestamp } from "../library/conversions.ts";
import { CLAUSE_KINDS, clauseError, readFormat } from "../library/interpolate.ts";
import { CelError, literalValue } from "../run/values.ts";
import { describeType, optionalValue, sameType, type Type } from "../types.ts";
import { needsVersion } from "./advice.ts";
import { type Node, type NodeOf, subnodes } from "./node.ts";

type Report = (node: Node, message: string, fix?: string, needs?: string) => void;

/** Before this minor version the server drops the connection over a `format` whose template is not a literal. */
const COMPUTED_TEMPLATES_SINCE = 32;

function checkSameTypes(elements: { value: Node; optional?: boolean }[], report: Report, all: boolean): void {
  for (const { value, optional } of elements) {
    if (!optional || value.type.kind !== "dyn") continue;
    return report(value, "the API server crashes on an optional element of type dyn", "add .or(optional.none()) to it");
  }
  const types = elements.map(({ value, optional }): Type => (optional && optionalValue(value.type)) || value.type);
  const [expected] = types;
  for (const [i, type] of types.entries()) {
    if (!expected || sameType(expected, type)) continue;
    const message = `expected type '${describeType(expected)}' but found '${describeType(type)}'`;
    report(elements[i]!.value, message, "give all elements one type, or wrap each in dyn()");
    if (!all) return;
  }
}

function checkLiteralArgument({ name, member, args }: NodeOf<"call">, report: Report): void {
  const argument = args[member ? 1 : 0];
  if (argument?.kind !== "literal") return;
  const value = literalValue(argument.literal);
  let fix: string | undefined;
  if (name === "matches" && typeof value === "string") fix = patternError(value);
  if (name === "duration" && toDuration(value) instanceof CelError)
    fix = "use the units h, m, s, ms, us and ns, as in '1h30m'";
  if (name === "timestamp" && toTimestamp(value) instanceof CelError)
    fix = "use RFC 3339, as in '2030-01-31T12:00:00Z'";
  if (fix) report(argument, `invalid ${name} argument`, fix);
}

/** The first part of a formatted value that the clause cannot take. */
function unformattable(node: Node, kinds: readonly string[]): Node | undefined {
  if (node.type.kind !== "dyn" && !kinds.includes(node.type.kind)) return node;
  if (node.kind !== "list" && node.kind !== "map") return undefined;
  return subnodes(node)
    .map((child) => unformattable(child, kinds))
    .find(Boolean);
}

function checkFormat(node: NodeOf<"call">, report: Report, minor: number): void {
  const [template, list] = node.args;
  if (template && template.kind !== "literal" && minor < COMPUTED_TEMPLATES_SINCE) {
    const { fix, needs } = needsVersion("format() on anything but a string literal", COMPUTED_TEMPLATES_SINCE);
    return report(template, "the API server crashes on a computed format string", fix, needs);
  }
  if (template?.kind !== "literal" || template.literal.type !== "string" || list?.kind !== "list") return;
  let used = 0;
  for (const piece of readFormat(template.literal.value, list.items.length)) {
    if (typeof piece === "string") continue;
    if (piece instanceof CelError) return report(node, piece.message);
    const wrong = unformattable(list.items[used++]!.value, CLAUSE_KINDS[piece.verb]);
    if (wrong) return report(wrong, `error during formatting: ${clauseError(piece.verb, wrong.type.name)}`);
  }
  if (used < list.items.length) {
    report(node, `too many arguments supplied to string.format (expected ${used}, got ${list.items.length})`);
  }
}

/** What Kubernetes checks once types are right: patterns, durations, timestamps, format strings and mixed literals. */
export function checkLiterals(root: Node, minor: number, issues: Issue[]): void {
  const report: Report = ({ at, start, end }, message, fix, needs) =>
    issues.push({ at, start, end, message, fix, needs });
  function visit(node: Node, mayMix: boolean): void {
    const isFormat = node.kind === "call" && node.name === "format";
    for (const child of subnodes(node)) visit(child, mayMix || isFormat);
    if (node.kind === "call") (isFormat ? checkFormat : checkLiteralArgument)(node, report, minor);
    if (node.kind === "list" && !mayMix) checkSameTypes(node.items, report, false);
    if (node.kind === "map" && !mayMix) {
      checkSameTypes(
        node.entries.map(({ key }) => ({ value: key })),
        report,
        true,
      );
      checkSameTypes(node.entries, report, true);
    }
  }
  visit(root, false);
}
