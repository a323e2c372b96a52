import { formatPath, getKey, getPath } from "../../json/access.ts";
import type { Json, JsonObject, JsonPath } from "../../json/value.ts";
import { validateEmbedded } from "../../schema/embedded.ts";
import { describeError, type FieldError, invalid } from "../../schema/field-error.ts";
import { formatCheck } from "../../schema/formats.ts";
import { prune } from "../../schema/prune.ts";
import { COST_BUDGET, validateRules } from "../../schema/rules.ts";
import type { Schema } from "../../schema/types.ts";
import { validateValue } from "../../schema/validate.ts";
import type { Report } from "../problem.ts";
import { schemaRewriter } from "../rewrite.ts";
import { EMBEDDED, INT_OR_STRING, isMetaField, isResource, lineage, type Site } from "./site.ts";

const FIX = "Change the default to a value that its own schema and rules allow.";

const SHORT_NAME = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const NAME_FORMATS = new Map<string, Schema>([
  ["k8s-short-name", { pattern: `^${SHORT_NAME}$`, maxLength: 63 }],
  ["k8s-long-name", { pattern: `^${SHORT_NAME}(\\.${SHORT_NAME})*$`, maxLength: 253 }],
]);

/** The structural form of a schema, which defaults are held to, loses `additionalProperties: false` in a junctor. */
const openBranch = schemaRewriter(({ additionalProperties: _closed, ...rest }): Schema => withOpenBranches(rest));

function withOpenBranches(node: Schema): Schema {
  const { allOf, anyOf, oneOf, not } = node;
  if (!allOf && !anyOf && !oneOf && !not) return node;
  const open = (branches?: Schema[]) => branches?.map(openBranch);
  return { ...node, allOf: open(allOf), anyOf: open(anyOf), oneOf: open(oneOf), not: not && openBranch(not) };
}

/**
 * The server validates a default without first adjusting the schema as it does for objects. So int-or-string admits
 * anything, and formats that an object is never held to still count.
 */
const asSeenByDefaults = schemaRewriter((given) => {
  const node = withOpenBranches(given);
  const { [INT_OR_STRING]: isIntOrString, ...plain } = node;
  const { type, format } = node;
  if (!format || formatCheck(format) || type === "integer" || type === "number") return isIntOrString ? plain : node;
  // Any format loosens the type check, and "password" does nothing else.
  return { ...NAME_FORMATS.get(format), ...plain, format: "password" };
});

/** Checks each default against its schema and rules, and returns whether all pass. */
export function checkDefaults(report: Report, sites: readonly Site[]): boolean {
  const start = report.problems.length;
  let budget = COST_BUDGET;
  for (const site of sites) {
    const sitesAbove = lineage(site);
    // The server never looks at the defaults below a map.
    if (sitesAbove.some(({ via }) => via === "additionalProperties")) continue;
    const { schema } = site;
    const [at, root] = [site.at.child("default"), isResource(site)];
    const inResource = sitesAbove.slice(sitesAbove.findLastIndex(isResource) + 1);
    const { value, errors: faults } = inResource.some(isMetaField)
      ? asMetadata(site, inResource)
      : asField(report, site);
    let errors = faults.length > 0 ? faults : validateValue(asSeenByDefaults(schema), value, at);
    // A default must pass both as an unchanged value and as a new one.
    let left = budget;
    for (const old of [value, undefined]) {
      if (errors.length > 0) break;
      const outcome = validateRules(schema, value, { at, old, root, budget });
      errors = outcome.errors;
      left = Math.min(left, outcome.budget);
    }
    for (const error of errors) report.error("default", { ...error, path: error.path ?? at.steps }, FIX);
    budget = left;
    if (budget < 0) break;
  }
  return report.problems.length === start;
}

interface Decoded {
  value: Json;
  errors: FieldError[];
}

function isInMetadata(site: Site, path: JsonPath): boolean {
  let node: Schema | undefined = site.schema;
  for (const step of path) {
    if (!node) return false;
    if (step === "metadata" && (node[EMBEDDED] || (node === site.schema && isResource(site)))) return true;
    const values: Schema | undefined =
      typeof node.additionalProperties === "object" ? node.additionalProperties : undefined;
    node = typeof step === "number" ? node.items : (getKey(node.properties ?? {}, step) ?? values);
  }
  return false;
}

function asField(report: Report, site: Site): Decoded {
  const { schema } = site;
  const [given, at, root] = [schema.default ?? null, site.at.child("default"), isResource(site)];
  const pruned = prune(schema, given, { root, keepNulls: true });
  const unknown = pruned.unknown.filter(({ path }) => !isInMetadata(site, path)).map(({ path }) => formatPath(path));
  // Pruning drops a stray apiVersion, kind or metadata at the top without listing it.
  for (const key of ["apiVersion", "kind", "metadata"]) {
    const isDropped = getPath(given, [key]) !== undefined && getPath(pruned.value, [key]) === undefined;
    if (isDropped && !root) unknown.push(key);
  }
  if (unknown.length > 0) {
    const fix = `Remove ${unknown.join(", ")} from the default, or declare it in the schema.`;
    report.error("default", invalid(at, given, "must not have unknown fields"), fix);
  }
  const value = unknown.length > 0 ? given : pruned.value;
  const { malformed } = pruned;
  if (!malformed) return { value, errors: validateEmbedded(schema, value, at, root) };
  const field = `${String(at)}${malformed.field.startsWith("[") ? "" : "."}${malformed.field}`;
  return { value, errors: [{ ...malformed, field, path: [...at.steps, ...(malformed.path ?? [])] }] };
}

/** A default in a resource's metadata is checked in a resource made up around it. `steps` lead from there to `site`. */
function asMetadata(site: Site, steps: readonly Site[]): Decoded {
  const value = site.schema.default ?? null;
  const wrapped = steps.reduceRight<Json>(
    (inner, { name }) => (name === undefined ? [inner] : { [name]: inner }),
    value,
  );
  const resource = { apiVersion: "validation/v1", kind: "Validation", ...(wrapped as JsonObject) };
  const anyResource: Schema = { type: "object", [EMBEDDED]: true };
  const { malformed } = prune(anyResource, resource);
  const faults = (malformed ? [malformed] : validateEmbedded(anyResource, resource)).map(describeError);
  if (faults.length === 0) return { value, errors: [] };
  const detail = `must result in valid metadata: ${faults.length > 1 ? `[${faults.join(", ")}]` : faults.join()}`;
  return { value, errors: [invalid(site.at.child("default"), value, detail)] };
}
