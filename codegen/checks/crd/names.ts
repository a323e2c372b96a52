import type { CustomResourceDefinition } from "../../kubernetes/definitions.ts";
import { FieldPath, invalid, required } from "../../schema/field-error.ts";
import { dns1035LabelErrors, dns1123SubdomainErrors } from "../../text/names.ts";
import { parseRequestUri } from "../../text/url.ts";
import type { Report } from "../problem.ts";

const SPEC = FieldPath.of("spec");
const LABEL_FIX = "Use lower-case letters, digits and dashes, starting with a letter.";

export function checkLabel(report: Report, code: "names" | "versions", at: FieldPath, name: string): void {
  const faults = dns1035LabelErrors(name);
  if (faults.length > 0) report.error(code, invalid(at, name, faults.join(",")), LABEL_FIX);
}

/** The name of a kind, in a CRD or in a policy's `paramKind`. */
export function checkKindName(report: Report, code: "names" | "policy", at: FieldPath, kind: string | undefined): void {
  if (!kind) return report.error(code, required(at), "Name the kind.");
  const faults = dns1035LabelErrors(kind.toLowerCase());
  if (faults.length === 0) return;
  const error = invalid(at, kind, `may have mixed case, but should otherwise match: ${faults.join(",")}`);
  report.error(code, error, "Use letters and digits, starting with a letter.");
}

export function checkNames(report: Report, { group, scope, names }: CustomResourceDefinition["spec"]): void {
  const groupFix = "Use a lower-case domain, such as example.com.";
  const groupFault =
    dns1123SubdomainErrors(group).join(",") || (!group.includes(".") && "should be a domain with at least one dot");
  if (!group) report.error("names", required(SPEC.child("group")), groupFix);
  else if (groupFault) report.error("names", invalid(SPEC.child("group"), group, groupFault), groupFix);

  if (scope) report.choice("names", SPEC.child("scope"), scope, ["Cluster", "Namespaced"]);
  else report.error("names", required(SPEC.child("scope")), "Use Cluster or Namespaced.");

  const at = SPEC.child("names");
  const { kind, plural, singular = kind.toLowerCase(), listKind = kind && `${kind}List` } = names;
  for (const [field, name] of Object.entries({ plural, singular })) {
    if (name) checkLabel(report, "names", at.child(field), name);
    else report.error("names", required(at.child(field)), `Give the ${field} name.`);
  }
  checkKindName(report, "names", at.child("kind"), kind);
  checkKindName(report, "names", at.child("listKind"), listKind);
  if (kind && kind === listKind) {
    report.error(
      "names",
      invalid(at.child("listKind"), kind, "kind and listKind may not be the same"),
      `Use ${kind}List.`,
    );
  }
  for (const field of ["shortNames", "categories"] as const) {
    names[field]?.forEach((name, i) => checkLabel(report, "names", at.child(field).index(i), name));
  }
}

const APPROVAL = "api-approved.kubernetes.io";

function approvalOf({ metadata }: CustomResourceDefinition): "missing" | "invalid" | "given" {
  const text = metadata.annotations?.[APPROVAL];
  if (!text) return "missing";
  const url = parseRequestUri(text);
  return text.startsWith("unapproved") || (typeof url !== "string" && url.scheme && url.host) ? "given" : "invalid";
}

/** Groups that belong to the Kubernetes project need its approval. */
export function checkApproval(report: Report, crd: CustomResourceDefinition, old?: CustomResourceDefinition): void {
  if (!/(^|\.)(k8s|kubernetes)\.io$/.test(crd.spec.group)) return;
  const state = approvalOf(crd);
  if (state === "given" || (old && approvalOf(old) === state)) return;
  const at = FieldPath.of("metadata", "annotations").key(APPROVAL);
  const detail = (form: string) =>
    `protected groups must have approval annotation "${APPROVAL}"${form}, see https://github.com/kubernetes/enhancements/pull/1111`;
  const error =
    state === "missing"
      ? required(at, detail(""))
      : invalid(
          at,
          crd.metadata.annotations?.[APPROVAL],
          detail(' with either a URL or a reason starting with "unapproved"'),
        );
  report.error("approval", error, "Use a group under your own domain, or annotate the CRD with the approval's URL.");
}
