import type { CustomResourceDefinition } from "../../kubernetes/definitions.ts";
import { FieldPath, invalid } from "../../schema/field-error.ts";
import type { Report } from "../problem.ts";
import { RULES } from "./site.ts";
import { surveySchema } from "./survey.ts";

export interface StoredCrd extends CustomResourceDefinition {
  status?: { conditions?: { type: string; status: string }[]; storedVersions?: string[] };
}

/** A CRD given without its conditions, as in a manifest, is taken to be served. */
export const isEstablished = ({ status }: StoredCrd): boolean =>
  status?.conditions?.some(({ type, status }) => type === "Established" && status === "True") ?? true;

const storageVersion = ({ spec }: CustomResourceDefinition): string[] =>
  spec.versions.flatMap(({ name, storage }) => (storage ? name : [])).slice(0, 1);

export function checkImmutable(report: Report, { spec }: CustomResourceDefinition, old: StoredCrd): void {
  const check = (value: string, before: string, ...steps: string[]) => {
    if (value === before) return;
    const error = invalid(FieldPath.of("spec", ...steps), value, "field is immutable");
    report.error("immutable", error, `Keep ${before}, or delete the CRD, and with it every object, first.`);
  };
  if (isEstablished(old)) {
    check(spec.scope, old.spec.scope, "scope");
    check(spec.names.kind, old.spec.names.kind, "names", "kind");
  }
  check(spec.group, old.spec.group, "group");
  check(spec.names.plural, old.spec.names.plural, "names", "plural");
}

/** The server keeps `status.storedVersions` itself, and then checks `spec.versions` against it. */
export function checkStoredVersions(report: Report, crd: CustomResourceDefinition, old?: StoredCrd): void {
  const before = old ? (old.status?.storedVersions ?? storageVersion(old)) : [];
  const stored = [...new Set([...before, ...storageVersion(crd)])];
  const place = (index = "") => ({ field: `status.storedVersions${index}`, path: ["spec", "versions"] });
  const oneStorage = "Mark exactly one version as the storage version.";
  if (stored.length === 0) {
    return report.error("versions", invalid(place(), null, "must have at least one stored version"), oneStorage);
  }
  const unmatched = new Set(stored);
  for (const { name, storage } of crd.spec.versions) {
    if (unmatched.delete(name) || !storage) continue;
    report.error("versions", invalid(place(), stored, `must have the storage version ${name}`), oneStorage);
  }
  stored.forEach((name, i) => {
    if (!unmatched.has(name)) return;
    const detail = `missing from spec.versions; ${name} was previously a storage version, and must remain in spec.versions until a storage migration ensures no data remains persisted in ${name} and removes ${name} from status.storedVersions`;
    report.error("versions", invalid(place(`[${i}]`), name, detail), `Keep ${name}; it need not be served.`);
  });
}

/** The CEL that a CRD already holds, which may use more than new CEL may. */
export function storedExpressions(old?: CustomResourceDefinition): Record<"rule" | "messageExpression", Set<string>> {
  const rules = (old?.spec.versions ?? []).flatMap(({ schema }) => {
    const sites = surveySchema(schema?.openAPIV3Schema ?? {}, FieldPath.root).rules;
    return sites.flatMap((site) => site.schema[RULES] ?? []);
  });
  return {
    rule: new Set(rules.map(({ rule }) => rule)),
    messageExpression: new Set(rules.flatMap(({ messageExpression }) => messageExpression ?? [])),
  };
}
