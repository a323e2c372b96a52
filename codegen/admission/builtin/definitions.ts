import { checkBinding, checkCrd, checkPolicy, type Problem } from "../../checks/index.ts";
import { listAt, objectAt } from "../../json/index.ts";
import { type JsonObject } from "../../json/value.ts";
import type { FieldError } from "../../schema/field-error.ts";
import type { Write } from "../kind.ts";
import type { State } from "../state.ts";

/** The server whose answers the engine gives. */
const kubernetesVersion = "1.34";

export type DefinitionCheck = (write: Write, state: State) => FieldError[];

/** Encoding drops an empty keyword such as `enum: []`, but the server checks what it decoded, and sees it. */
function withGivenVersions(crd: JsonObject, given: Write["given"]): JsonObject {
  const versions = listAt(given, "spec", "versions");
  return versions.length > 0 ? { ...crd, spec: { ...objectAt(crd, "spec"), versions: [...versions] } } : crd;
}

function problemsOf({ object, old, given }: Write, state: State): Problem[] {
  const options = { kubernetesVersion, old: old as never };
  if (object.kind === "CustomResourceDefinition") return checkCrd(withGivenVersions(object, given) as never, options);
  if (object.kind !== "ValidatingAdmissionPolicy") return checkBinding(object as never);
  return checkPolicy(object as never, { ...options, crds: state.definitions() });
}

/** The server's reasons to refuse a CRD, policy or binding. */
export const checkDefinition: DefinitionCheck = (write, state) => {
  const errors: FieldError[] = [];
  for (const { severity, code, field, message, summary = message, path, fix } of problemsOf(write, state)) {
    if (severity === "error") errors.push({ type: "Invalid", field, message, path });
    else {
      const warning = code === "unknown-format" ? message : `${field}: ${summary}. ${fix}`;
      write.warnings.add(warning);
      write.placed.push({ field, message: warning, path });
    }
  }
  return errors;
};
