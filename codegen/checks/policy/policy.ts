import type { CustomResourceDefinition, ValidatingAdmissionPolicy } from "../../kubernetes/definitions.ts";
import { duplicate, FieldPath, invalid, required, tooMany } from "../../schema/field-error.ts";
import { dns1035LabelErrors, dns1123SubdomainErrors, qualifiedNameErrors } from "../../text/names.ts";
import { checkKindName } from "../crd/names.ts";
import { decode } from "../decode.ts";
import { hasLineBreak, NEWEST_KUBERNETES, trimSpace } from "../expression.ts";
import { checkMetadata, effectiveName } from "../metadata.ts";
import { type Problem, Report } from "../problem.ts";
import { checkSize } from "../size.ts";
import { checkExpressions, type PolicySpec } from "./expressions.ts";
import { checkMatchResources, forEachRepeat } from "./match.ts";
import { checkTypes } from "./types.ts";

export interface PolicyCheckOptions {
  /** The API server that is to take the policy, from "1.31" to the default, "1.34". */
  kubernetesVersion?: string;
  /** The kinds besides the built-in ones that the policy may match or take as its parameter. */
  crds?: readonly CustomResourceDefinition[];
  /** What the cluster holds, when this is an update. */
  old?: ValidatingAdmissionPolicy;
  /** Also reports a field that no matched kind has in the places that the server's type check skips. */
  thorough?: boolean;
}

const SPEC = FieldPath.of("spec");
const MOST_CONDITIONS = 64;
const MOST_ANNOTATIONS = 20;
const QUALIFIED_FIX = "Use at most 63 letters, digits, dashes, dots and underscores.";

const RESERVED =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

const decodePolicy = (policy: ValidatingAdmissionPolicy) =>
  decode("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", policy);

/** Everything the API server would say against this policy; as warnings, what it would put in `status.typeChecking`. */
export function checkPolicy(given: ValidatingAdmissionPolicy, options: PolicyCheckOptions = {}): Problem[] {
  const policy = decodePolicy(given);
  if (Array.isArray(policy)) return policy;
  const old = options.old && decodePolicy(options.old);
  const { metadata, spec } = policy;
  const report = new Report();
  checkMetadata(report, metadata);
  report.choice("policy", SPEC.child("failurePolicy"), spec.failurePolicy, ["Fail", "Ignore"]);
  if (spec.paramKind) checkParamKind(report, spec.paramKind, SPEC.child("paramKind"));

  const matchPath = SPEC.child("matchConstraints");
  if (spec.matchConstraints) checkMatchResources(report, spec.matchConstraints, matchPath);
  if (!spec.matchConstraints?.resourceRules) {
    const at = spec.matchConstraints ? matchPath.child("resourceRules") : matchPath;
    report.error("match", required(at), "Say which resources the policy is for.");
  }
  checkConditions(report, spec);
  checkVariables(report, spec);
  checkValidations(report, spec);
  checkAnnotations(report, policy);
  const version = options.kubernetesVersion ?? NEWEST_KUBERNETES;
  const compiled = checkExpressions(report, spec, version, Array.isArray(old) ? undefined : old?.spec);
  checkTypes(report, spec, compiled, options);
  checkSize(report, policy, "Split the policy.");
  return report.problems;
}

function checkParamKind(
  report: Report,
  { apiVersion, kind }: { apiVersion?: string; kind?: string },
  at: FieldPath,
): void {
  const [path, fix] = [at.child("apiVersion"), "Use the form group/version, or v1 for the core group."];
  const refuse = (value: string, faults: string[]) => {
    if (faults.length > 0) report.error("policy", invalid(path, value, faults.join(",")), fix);
  };
  const [version = "", group = "", ...extra] = (apiVersion ?? "").split("/").reverse();
  if (!apiVersion) {
    report.error("policy", required(path), fix);
  } else if (extra.length > 0) {
    refuse(apiVersion, [`unexpected GroupVersion string: ${apiVersion}`]);
  } else {
    if (group) refuse(group, dns1123SubdomainErrors(group));
    refuse(version || apiVersion, version ? dns1035LabelErrors(version) : ["version must be specified"]);
  }
  checkKindName(report, "policy", at.child("kind"), kind);
}

function checkConditions(report: Report, { matchConditions = [] }: PolicySpec): void {
  const at = SPEC.child("matchConditions");
  const names = matchConditions.map(({ name }) => name);
  const namePath = (i: number) => at.index(i).child("name");
  if (names.length > MOST_CONDITIONS)
    report.error("policy", tooMany(at, names.length, MOST_CONDITIONS), "Join some with &&.");
  names.forEach((name, i) => {
    if (name) report.complaints("policy", namePath(i), name, qualifiedNameErrors(name), QUALIFIED_FIX);
    else report.error("policy", required(namePath(i)), "Name the condition.");
  });
  forEachRepeat(names, (name, i) => {
    if (name) report.error("policy", duplicate(namePath(i), name), "Give each condition its own name.");
  });
}

function checkVariables(report: Report, { variables = [] }: PolicySpec): void {
  variables.forEach(({ name }, i) => {
    if (/^[A-Za-z_]\w*$/.test(name) && !RESERVED.test(name)) return;
    const at = SPEC.child("variables").index(i).child("name");
    const error = trimSpace(name)
      ? invalid(at, name, "must be a valid CEL identifier")
      : required(at, "name is not specified");
    report.error("policy", error, "Use letters, digits and underscores, and no word that CEL reserves.");
  });
}

function checkValidations(report: Report, { validations, auditAnnotations }: PolicySpec): void {
  for (const field of validations || auditAnnotations ? [] : ["validations", "auditAnnotations"]) {
    const error = required(SPEC.child(field), "validations or auditAnnotations must contain at least one item");
    report.error("policy", error, "Add a validation or an audit annotation.");
  }
  validations?.forEach(({ message, reason }, i) => {
    const at = SPEC.child("validations").index(i);
    const words = trimSpace(message ?? "");
    if (message && (!words || hasLineBreak(words))) {
      const detail = words ? "must not contain line breaks" : "must be non-empty if specified";
      report.error("policy", invalid(at.child("message"), message, detail), "Write the message as one line of text.");
    }
    report.choice("policy", at.child("reason"), reason, ["Forbidden", "Invalid", "RequestEntityTooLarge"]);
  });
}

function checkAnnotations(report: Report, { metadata, spec }: ValidatingAdmissionPolicy): void {
  const at = SPEC.child("auditAnnotations");
  const keys = spec.auditAnnotations?.map(({ key }) => key) ?? [];
  const keyPath = (i: number) => at.index(i).child("key");
  if (keys.length > MOST_ANNOTATIONS) {
    const error = invalid(at, keys, `must not have more than ${MOST_ANNOTATIONS} auditAnnotations`);
    report.error("policy", error, "Join some of the values, or split the policy.");
  }
  const name = effectiveName(metadata);
  keys.forEach((key, i) => {
    if (name)
      report.complaints("policy", keyPath(i), `${name}/${key}`, qualifiedNameErrors(`${name}/${key}`), QUALIFIED_FIX);
    else report.error("policy", invalid(keyPath(i), key, "requires metadata.name be non-empty"), "Name the policy.");
  });
  forEachRepeat(keys, (key, i) =>
    report.error("policy", duplicate(keyPath(i), key), "Give each annotation its own key."),
  );
}
