import type { Witness } from "../../codegen/diff/change.ts";
import type { Difference } from "../../codegen/diff/index.ts";
import type { Harm } from "../../codegen/diff/replay.ts";
import { toYaml } from "../../codegen/manifests/write.ts";
import { printable, type Style } from "../../codegen/text/style.ts";
import { describeError } from "../admission/describe.ts";

export interface Replayed extends Harm {
  id: string;
  file: string;
  line: number;
  object: string;
}

type Acceptable<T> = T & { accepted?: string };

export interface Report {
  ok: boolean;
  changes: Acceptable<Difference>[];
  objects?: { replayed: number; unknownKind: number; alreadyRefused: number; harmed: Acceptable<Replayed>[] };
}

const indented = (text: string, margin: string): string[] =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => margin + printable(line));

function witnessLines(
  { operation, subResource, object, oldObject, namespaceLabels, errors }: Witness,
  style: Style,
): string[] {
  const verb = {
    CREATE: "creating",
    UPDATE: subResource ? "a status update of" : "updating",
    DELETE: "deleting",
    CONNECT: "",
  }[operation];
  const place = namespaceLabels ? `, in a namespace labelled ${JSON.stringify(namespaceLabels)}` : "";
  const objects = [oldObject, object].filter((each) => each !== undefined);
  return [
    style.dim(`    The old API admits ${verb} this${printable(place)}:`),
    ...objects.flatMap((each, i) => [
      ...(i > 0 ? [style.dim("    to this:")] : []),
      ...indented(toYaml(each), "      "),
    ]),
    style.dim("    The new one refuses it:"),
    ...errors.flatMap((error) => indented(describeError(error), "      ")),
  ];
}

function changeLines(change: Acceptable<Difference>, style: Style): string[] {
  const { severity, fails, accepted, field, message, witness, id } = change;
  const paint =
    accepted !== undefined ? style.dim : { breaking: style.red, review: style.yellow, safe: style.green }[severity];
  const doubt = fails && severity === "review" ? "; it could not be shown safe" : "";
  const head = `  ${paint((accepted === undefined ? severity : "accepted").padEnd(8))}  ${printable(`${field ? `${field}: ` : ""}${message}${doubt}`)}`;
  if (accepted !== undefined) return [head, style.dim(`    ${printable(accepted)}`)];
  return [
    head,
    ...(witness ? witnessLines(witness, style) : []),
    ...(fails ? [style.dim(`    id: ${printable(id)}`)] : []),
  ];
}

function objectLines(objects: NonNullable<Report["objects"]>, style: Style): string[] {
  const { replayed, unknownKind, alreadyRefused, harmed } = objects;
  const lines = harmed.flatMap(({ file, line, object, errors, pruned, accepted, id }) => [
    style.bold(printable(`${file}:${line}: ${object}`)),
    ...errors.map((error) => `  ${style.red("refused ")}  ${printable(describeError(error))}`),
    ...pruned.map((field) => `  ${style.red("pruned  ")}  ${printable(field)}`),
    style.dim(printable(accepted === undefined ? `    id: ${id}` : `    accepted: ${accepted}`)),
    "",
  ]);
  const skipped = [
    unknownKind > 0 && `${unknownKind} of kinds that the old API lacks`,
    alreadyRefused > 0 && `${alreadyRefused} that it refuses too`,
  ];
  const note = skipped.some(Boolean) ? ` Not judged: ${skipped.filter(Boolean).join(", ")}.` : "";
  return [...lines, `Objects: ${replayed} replayed, ${harmed.length} newly refused or pruned.${note}`];
}

/** A change to a shape that a schema uses in many places is shown at this many of them. */
const MOST_REPEATS = 3;

function groupLines(changes: Report["changes"], style: Style): string[] {
  const alike = new Map<string, Report["changes"]>();
  for (const change of changes) {
    const key = `${change.severity} ${change.accepted === undefined} ${change.message}`;
    const group = alike.get(key) ?? [];
    alike.set(key, group);
    group.push(change);
  }
  return [...alike.values()].flatMap((group) => {
    // These say nothing but which field it is.
    const isShort =
      group.length <= MOST_REPEATS + 1 || ["field-added", "field-removed", "required"].includes(group[0]?.code ?? "");
    const lines = (isShort ? group : group.slice(0, MOST_REPEATS)).flatMap((change) => changeLines(change, style));
    const rest = `            and the same in ${group.length - MOST_REPEATS} more fields, which -o json lists`;
    return isShort ? lines : [...lines, style.dim(rest)];
  });
}

const ORDER = ["breaking", "review", "safe"];

export function renderReport({ ok, changes, objects }: Report, style: Style): string {
  const groups = new Map<string, Report["changes"]>();
  for (const change of changes) {
    const title = [change.subject, change.version].filter(Boolean).join(" ");
    const group = groups.get(title) ?? [];
    group.push(change);
    groups.set(title, group);
  }
  const sections = [...groups].flatMap(([title, group]) => [
    style.bold(printable(title)),
    ...groupLines(
      group.toSorted((a, b) => ORDER.indexOf(a.severity) - ORDER.indexOf(b.severity)),
      style,
    ),
    "",
  ]);
  const open = changes.filter(({ accepted }) => accepted === undefined);
  const count = (severity: string): number => open.filter((change) => change.severity === severity).length;
  const accepted = changes.length > open.length ? `, ${changes.length - open.length} accepted` : "";
  return [
    ...sections,
    ...(objects ? objectLines(objects, style) : []),
    changes.length === 0
      ? "No changes."
      : `Changes: ${count("breaking")} breaking, ${count("review")} to review, ${count("safe")} safe${accepted}.`,
    ...(ok ? [] : ["To accept one, add its id and your reason to acceptedBreaks in ag.config.ts."]),
  ].join("\n");
}
