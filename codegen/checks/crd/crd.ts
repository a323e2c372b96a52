import { objectAt } from "../../json/access.ts";
import { jsonEqual } from "../../json/equal.ts";
import type { Json, JsonPath } from "../../json/value.ts";
import type { CrdVersion, CustomResourceDefinition } from "../../kubernetes/definitions.ts";
import { FieldPath, invalid, required } from "../../schema/field-error.ts";
import { dns1123SubdomainErrors } from "../../text/names.ts";
import { decode } from "../decode.ts";
import { NEWEST_KUBERNETES } from "../expression.ts";
import { checkMetadata } from "../metadata.ts";
import { type Problem, Report } from "../problem.ts";
import { checkSize } from "../size.ts";
import { checkConversion } from "./conversion.ts";
import { checkApproval, checkLabel, checkNames } from "./names.ts";
import {
  checkColumns,
  checkColumnTargets,
  checkDeprecation,
  checkScale,
  checkSelectableFields,
} from "./presentation.ts";
import { checkSchema } from "./schema.ts";
import { checkImmutable, checkStoredVersions, isEstablished, storedExpressions } from "./update.ts";

export interface CrdCheckOptions {
  /** The API server that is to take the CRD, from "1.31" to the default, "1.34". */
  kubernetesVersion?: string;
  /** What the cluster holds, when this is an update. */
  old?: CustomResourceDefinition;
  /** Also reports what the server would get to only after other errors are fixed, and columns that match nothing. */
  thorough?: boolean;
}

const SPEC = FieldPath.of("spec");
const VERSIONS = SPEC.child("versions");

/** When one of these is the same in every version, the server moves it up to `spec` and names it there. */
const HOISTABLE = ["schema", "subresources", "additionalPrinterColumns", "selectableFields"] as const;
type Hoistable = (typeof HOISTABLE)[number];

const same = (a: unknown, b: unknown): boolean => jsonEqual(a as Json, b as Json);

export const decodeCrd = (crd: CustomResourceDefinition): CustomResourceDefinition | Problem[] =>
  decode("apiextensions.k8s.io/v1", "CustomResourceDefinition", crd);

/** Everything the API server would say against creating this CRD, or against updating `old` to it. */
export function checkCrd(given: CustomResourceDefinition, options: CrdCheckOptions = {}): Problem[] {
  const crd = decodeCrd(given);
  if (Array.isArray(crd)) return crd;
  const decodedOld = options.old && decodeCrd(options.old);
  const old = Array.isArray(decodedOld) ? undefined : decodedOld;
  const { spec } = crd;
  const report = new Report();

  const wantedName = `${spec.names.plural}.${spec.group}`;
  const nameFaults = (name: string, isPrefix: boolean) => [
    ...dns1123SubdomainErrors(name, isPrefix),
    ...(name === wantedName ? [] : ['must be spec.names.plural+"."+spec.group']),
  ];
  checkMetadata(report, crd.metadata, old ? () => [] : nameFaults, `Name it ${wantedName}.`);
  checkNames(report, spec);
  const [first, ...others] = spec.versions;
  const hoisted = HOISTABLE.filter((part) => others.every((version) => same(version[part], first?.[part])));
  checkVersionList(report, spec.versions);
  checkVersionParts(report, spec.versions, hoisted, { ...options, old }, given);
  checkConversion(report, spec, old && isEstablished(old) ? old.spec : undefined);
  if (old) checkImmutable(report, crd, old);
  checkStoredVersions(report, crd, old);
  checkApproval(report, crd, old);
  if (spec.preserveUnknownFields && !old?.spec.preserveUnknownFields) {
    const detail =
      "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead";
    report.error("keyword", invalid(SPEC.child("preserveUnknownFields"), true, detail), "Remove it.");
  }
  const repeats = others.flatMap((version) => hoisted.map((part) => version[part])).filter(Boolean);
  checkSize(report, crd, "Shorten descriptions, embed fewer large types, or serve fewer versions.", repeats);

  return report.problems.map(({ path, related, ...problem }) => ({
    ...problem,
    path: inManifest(path),
    ...(related && { related: related.map((each) => ({ ...each, path: inManifest(each.path) })) }),
  }));
}

/** The server names fields of its internal form of a CRD. This leads back to the manifest's. */
function inManifest(path: JsonPath): JsonPath {
  const [top, field, inner, ...rest] = path;
  const below = path.slice(2);
  if (top !== "spec") return path;
  if (field === "version") return ["spec", "versions", 0, "name"];
  if (field === "validation") return ["spec", "versions", 0, "schema", ...below];
  if (HOISTABLE.some((part) => part === field)) return ["spec", "versions", 0, ...path.slice(1)];
  if (field !== "conversion" || inner === undefined || inner === "strategy") return path;
  return ["spec", "conversion", "webhook", inner === "webhookClientConfig" ? "clientConfig" : inner, ...rest];
}

function checkVersionList(report: Report, versions: readonly CrdVersion[]): void {
  versions.forEach((version, i) => {
    const at = VERSIONS.index(i);
    if (!version.schema?.openAPIV3Schema) {
      report.error("versions", required(at.child("schema").child("openAPIV3Schema")), "Give the version a schema.");
    }
    checkLabel(report, "versions", at.child("name"), version.name);
    checkDeprecation(report, version, at);
  });
  // The server prints every version in full here.
  const names = versions.map(({ name }) => name);
  const refuse = (detail: string, fix: string) => report.error("versions", invalid(VERSIONS, names, detail), fix);
  if (new Set(names).size < names.length) refuse("must contain unique version names", "Rename or remove the repeat.");
  if (versions.filter(({ storage }) => storage).length !== 1) {
    refuse(
      "must have exactly one version marked as storage version",
      "Mark exactly one version as the storage version.",
    );
  }
  if (names[0]) checkLabel(report, "versions", SPEC.child("version"), names[0]);
}

function checkVersionParts(
  report: Report,
  versions: readonly CrdVersion[],
  hoisted: readonly Hoistable[],
  { kubernetesVersion = NEWEST_KUBERNETES, old, thorough = false }: CrdCheckOptions,
  given: unknown,
): void {
  const stored = storedExpressions(old);
  const anyStatus = versions.some(({ subresources }) => subresources?.status);
  versions.forEach((version, i) => {
    /** Where the server checks this part; undefined when it does not check this copy. */
    const place = (part: Hoistable) => {
      if (!hoisted.includes(part)) return VERSIONS.index(i).child(part);
      return i === 0 ? SPEC.child(part === "schema" ? "validation" : part) : undefined;
    };
    const { subresources, additionalPrinterColumns: columns, selectableFields } = version;
    const schema = version.schema?.openAPIV3Schema;
    const [schemaPath, subresourcesPath, columnsPath, selectablePath] = HOISTABLE.map(place);
    if (schema && schemaPath) {
      checkSchema(report, schema, schemaPath.child("openAPIV3Schema"), {
        thorough,
        given: objectAt(given as Json, "spec", "versions", i, "schema", "openAPIV3Schema") ?? {},
        hasStatus: hoisted.includes("schema") ? anyStatus : subresources?.status !== undefined,
        unchanged: same(version.schema, old?.spec.versions.find(({ name }) => name === version.name)?.schema),
        versionFor: (part, source) => (stored[part].has(source) ? undefined : kubernetesVersion),
      });
    }
    if (subresources?.scale && subresourcesPath)
      checkScale(report, subresources.scale, subresourcesPath.child("scale"));
    if (columns && columnsPath) checkColumns(report, columns, columnsPath);
    if (thorough) checkColumnTargets(report, version, VERSIONS.index(i));
    if (!selectableFields || !selectablePath) return;
    const isShared = hoisted.includes("selectableFields");
    if (schema && isShared === hoisted.includes("schema")) {
      checkSelectableFields(report, selectableFields, schema, selectablePath);
    } else {
      refuseSelectableFields(report, selectablePath, isShared);
    }
  });
}

/** The server looks for the schema only at the level to which it moved the selectable fields. */
function refuseSelectableFields(report: Report, at: FieldPath, isShared: boolean): void {
  const detail = isShared
    ? "may only be set when validations.schema is included"
    : "may only be set when `version.schema.openAPIV3Schema` is not included";
  const summary = "selectable fields must be the same in every version exactly when the schemas are";
  const fix = isShared
    ? "Make the versions' selectable fields differ, if only in order, or make their schemas the same."
    : "Give every version the same selectable fields, or make their schemas differ, if only in a description.";
  report.error("selectable-field", invalid(at, "", detail), fix, { summary });
}
