import { stringAt } from "../json/access.ts";
import { admit } from "./admit.ts";
import { State } from "./state.ts";
import type { Verdict } from "./types.ts";

const DEFINITIONS = [
  ["admissionregistration.k8s.io", "ValidatingAdmissionPolicy"],
  ["admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding"],
  ["apiextensions.k8s.io", "CustomResourceDefinition"],
] as const;

/**
 * Stored definitions are trusted, since checking them would slow every run. When a request fails in a way
 * that no valid state can cause, this names the definition that a server would never have held.
 */
export async function blameDefinition(state: State, failure: unknown): Promise<Verdict> {
  const empty = new State({});
  for (const [group, kind] of DEFINITIONS) {
    for (const object of state.list(group, kind)) {
      const { errors } = await admit(empty, { operation: "CREATE", object, fieldValidation: "Ignore" });
      const [first] = errors;
      if (!first) continue;
      const cause = first.field ? `${first.field}: ${first.message}` : first.message;
      const message = `the stored ${kind} ${stringAt(object, "metadata", "name")} is not valid: ${cause}`;
      return { allowed: false, errors: [{ field: "", message }], warnings: [], auditAnnotations: {} };
    }
  }
  throw failure;
}
