import { type Metadata, type NameCheck, validateMetadata } from "../schema/metadata.ts";
import { dns1123SubdomainErrors } from "../text/names.ts";
import type { Report } from "./problem.ts";

/** The name that the server checks: with `generateName`, one like the name it would make up. */
export const effectiveName = ({ name, generateName }: Metadata): string | undefined =>
  name ?? (generateName && `${generateName.slice(0, 58)}xxxxx`);

export function checkMetadata(
  report: Report,
  metadata: Metadata,
  nameErrors: NameCheck = dns1123SubdomainErrors,
  nameFix = "Use lower-case letters, digits, dashes and dots.",
): void {
  // The server clears the namespace of a cluster-scoped object, and sets the generation itself.
  const seen = { ...metadata, name: effectiveName(metadata), namespace: undefined, generation: undefined };
  for (const error of validateMetadata(seen, false, nameErrors)) {
    report.error("metadata", error, error.field === "metadata.name" ? nameFix : "Correct the entry, or remove it.");
  }
}
