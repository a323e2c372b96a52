import { checkBinding, checkCrd, checkPolicy, type Problem } from "../../checks/index.ts";
import type { FieldError } from "../../schema/field-error.ts";
import type { Write } from "../kind.ts";

/** The server whose answers the engine gives. */
const kubernetesVersion = "1.34";

export type DefinitionCheck = (write: Write) => FieldError[];

function problemsOf({ object, old }: Write): Problem[] {
  if (object.kind === "CustomResourceDefinition")
    return checkCrd(object as never, { kubernetesVersion, old: old as never });
  return object.kind === "ValidatingAdmissionPolicy"
    ? checkPolicy(object as never, { kubernetesVersion })
    : checkBinding(object as never);
}

/** The server's reasons to refuse a CRD, policy or binding. */
export const checkDefinition: DefinitionCheck = (write) =>
  problemsOf(write)
    .filter(({ severity }) => severity === "error")
    .map(({ field, message, path }) => ({ type: "Invalid", field, message, path }));
