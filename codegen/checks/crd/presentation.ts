import { getKey } from "../../json/access.ts";
import type { CrdVersion, PrinterColumn, ScaleSubresource } from "../../kubernetes/definitions.ts";
import { duplicate, type FieldPath, invalid, required, tooMany } from "../../schema/field-error.ts";
import { parseRulePath } from "../../schema/rule-path.ts";
import type { Schema } from "../../schema/types.ts";
import { suggest } from "../../text/suggest.ts";
import type { Report } from "../problem.ts";
import { EMBEDDED, itemsOf, PRESERVE } from "./site.ts";

const COLUMN_TYPES = ["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS = ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];
const MOST_SELECTABLE_FIELDS = 8;
const NO_DOT = "must be a simple json path starting with .";

export function checkColumns(report: Report, columns: readonly PrinterColumn[], at: FieldPath): void {
  columns.forEach(({ name, type, format, jsonPath }, i) => {
    const path = at.index(i);
    const need = (field: string, value: string, choices: string[]) => {
      if (choices.includes(value)) return;
      const detail = `must be one of ${choices.join(",")}`;
      const error = value ? invalid(path.child(field), value, detail) : required(path.child(field), detail);
      report.error("column", error, `Use one of ${choices.join(", ")}.`);
    };
    if (!name) report.error("column", required(path.child("name")), "Name the column.");
    need("type", type, COLUMN_TYPES);
    if (format) need("format", format, COLUMN_FORMATS);
    if (jsonPath.startsWith(".")) return;
    const place = { field: String(path.child("JSONPath")), path: path.child("jsonPath").steps };
    report.error(
      "column",
      jsonPath ? invalid(place, jsonPath, NO_DOT) : required(place),
      "Use a path such as .spec.size.",
    );
  });
}

/** Follows a JSONPath's plain steps, and says what is wrong when one leads nowhere. */
function deadEnd(root: Schema, jsonPath: string): string | undefined {
  let node: Schema | undefined = root;
  let isResource = true;
  for (const [step, name] of jsonPath.matchAll(/\.([\w-]+)(?=[.[]|$)|\[[^\]]*\]/gy)) {
    if (!node || node[PRESERVE] || node.additionalProperties) return undefined;
    if (name === undefined) {
      node = step.startsWith("['") ? undefined : itemsOf(node);
    } else {
      if (isResource && ["metadata", "apiVersion", "kind"].includes(name)) return undefined;
      const fields: Record<string, Schema> = node.properties ?? {};
      const near = suggest(name, Object.keys(fields));
      node = getKey(fields, name);
      if (!node)
        return `The schema has no field ${name} there. ${near ? `Did you mean "${near}"?` : "Correct the path."}`;
    }
    isResource = node?.[EMBEDDED] ?? false;
  }
  return undefined;
}

/** The server takes any path with a leading dot, and shows an empty column when it matches nothing. */
export function checkColumnTargets(report: Report, version: CrdVersion, at: FieldPath): void {
  const schema = version.schema?.openAPIV3Schema;
  version.additionalPrinterColumns?.forEach(({ jsonPath }, i) => {
    const fix = schema && deadEnd(schema, jsonPath);
    const path = at.child("additionalPrinterColumns").index(i).child("jsonPath");
    if (fix) report.warn("column-path", path, `${jsonPath} matches nothing, so the column is always empty`, fix);
  });
}

export function checkScale(report: Report, scale: ScaleSubresource, at: FieldPath): void {
  const check = (field: keyof ScaleSubresource, ...roots: string[]) => {
    const jsonPath = scale[field];
    if (jsonPath === undefined || roots.some((root) => jsonPath.startsWith(`${root}.`))) return;
    const under = `${roots.length > 1 ? "either " : ""}${roots.join(" or ")}`;
    const detail = jsonPath.startsWith(".") ? `should be a json path under ${under}` : NO_DOT;
    const error = jsonPath ? invalid(at.child(field), jsonPath, detail) : required(at.child(field));
    report.error("subresource", error, `Name a field under ${under}.`);
  };
  check("specReplicasPath", ".spec");
  check("statusReplicasPath", ".status");
  if (scale.labelSelectorPath) check("labelSelectorPath", ".spec", ".status");
}

export function checkSelectableFields(
  report: Report,
  fields: { jsonPath: string }[],
  schema: Schema,
  at: FieldPath,
): void {
  const fix = "Name a string, integer or boolean field outside metadata and lists, such as .spec.color.";
  const seen = new Set<string>();
  fields.forEach(({ jsonPath }, i) => {
    const path = at.index(i).child("jsonPath");
    const refuse = (detail: string) => report.error("selectable-field", invalid(path, jsonPath, detail), fix);
    if (!jsonPath) return report.error("selectable-field", required(path), fix);
    const target = parseRulePath(jsonPath, schema, { brackets: false });
    if (target.error !== undefined) return refuse(`is an invalid path: ${target.error}`);
    if (target.path.steps[0] === "metadata") refuse("must not point to fields in metadata");
    if (!["string", "boolean", "integer"].includes(target.schema?.type ?? "")) {
      refuse(
        "must point to a field of type string, boolean or integer. Enum string fields and strings with formats are allowed.",
      );
    }
    if (seen.has(jsonPath)) report.error("selectable-field", duplicate(path, jsonPath), "List each field once.");
    seen.add(jsonPath);
  });
  if (seen.size > MOST_SELECTABLE_FIELDS) {
    report.error("selectable-field", tooMany(at, seen.size, MOST_SELECTABLE_FIELDS), "Select the rest by label.");
  }
}

export function checkDeprecation(
  report: Report,
  { deprecated, deprecationWarning: text }: CrdVersion,
  at: FieldPath,
): void {
  if (text === undefined) return;
  const path = at.child("deprecationWarning");
  if (!deprecated) {
    const error = invalid(path, text, "can only be set for deprecated versions");
    return report.error("deprecation", error, "Mark the version deprecated, or remove the warning.");
  }
  const faults: string[] = [];
  if (Buffer.byteLength(text) > 256) faults.push("must be <= 256 characters long");
  if (text === "") faults.push("must not be an empty string");
  const unprintable = text.search(/[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/u);
  if (unprintable >= 0) {
    const index = Buffer.byteLength(text.slice(0, unprintable));
    faults.push(`must only contain printable UTF-8 characters; non-printable character found at index ${index}`);
  }
  report.complaints("deprecation", path, text, faults, "Write one line of at most 256 bytes.");
}
