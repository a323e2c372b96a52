import type { ParamRef, ValidatingAdmissionPolicyBinding, ValidationAction } from "../../kubernetes/definitions.ts";
import { duplicate, FieldPath, forbidden, invalid, required } from "../../schema/field-error.ts";
import { pathSegmentErrors } from "../../schema/metadata.ts";
import { dns1123SubdomainErrors } from "../../text/names.ts";
import { decode } from "../decode.ts";
import { checkMetadata } from "../metadata.ts";
import { type Problem, Report } from "../problem.ts";
import { checkSize } from "../size.ts";
import { checkMatchResources, checkSelector, forEachRepeat } from "./match.ts";

const SPEC = FieldPath.of("spec");

/** Everything the API server would say against this binding. */
export function checkBinding(given: ValidatingAdmissionPolicyBinding): Problem[] {
  const binding = decode("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", given);
  if (Array.isArray(binding)) return binding;
  const { policyName, paramRef, matchResources, validationActions } = binding.spec;
  const report = new Report();
  checkMetadata(report, binding.metadata);
  const [at, fix] = [SPEC.child("policyName"), "Name the policy to bind."];
  if (policyName) report.complaints("binding", at, policyName, dns1123SubdomainErrors(policyName), fix);
  else report.error("binding", required(at), fix);
  if (paramRef) checkParamRef(report, paramRef, SPEC.child("paramRef"));
  if (matchResources) checkMatchResources(report, matchResources, SPEC.child("matchResources"));
  checkActions(report, validationActions, SPEC.child("validationActions"));
  checkSize(report, binding, "Split the binding.");
  return report.problems;
}

function checkParamRef(report: Report, { name, selector, parameterNotFoundAction }: ParamRef, at: FieldPath): void {
  const oneOf = "Give either a name or a selector.";
  if (name) report.complaints("binding", at.child("name"), name, pathSegmentErrors(name, false), "Name an object.");
  checkSelector(report, selector, at.child("selector"));
  if (!name && !selector) report.error("binding", required(at, "one of name or selector must be specified"), oneOf);
  for (const field of name && selector ? ["name", "selector"] : []) {
    report.error("binding", forbidden(at.child(field), "name and selector are mutually exclusive"), oneOf);
  }
  const actionPath = at.child("parameterNotFoundAction");
  if (parameterNotFoundAction) report.choice("binding", actionPath, parameterNotFoundAction, ["Deny", "Allow"]);
  else report.error("binding", required(actionPath), "Use Deny or Allow.");
}

function checkActions(report: Report, actions: ValidationAction[] | undefined, at: FieldPath): void {
  if (!actions) {
    return report.error(
      "binding",
      required(at, "at least one validation action is required"),
      "Use Deny, Warn or Audit.",
    );
  }
  actions.forEach((action, i) => report.choice("binding", at.index(i), action, ["Audit", "Deny", "Warn"]));
  forEachRepeat(actions, (action, i) =>
    report.error("binding", duplicate(at.index(i), action), "List each action once."),
  );
  if (actions.includes("Deny") && actions.includes("Warn")) {
    const detail =
      "must not contain both Deny and Warn (repeating the same validation failure information in the API response and headers serves no purpose)";
    report.error("binding", invalid(at, actions, detail), "Keep one of the two.");
  }
}
