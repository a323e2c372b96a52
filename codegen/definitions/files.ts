import { type Entry, type Manifest, requireManifests } from "../manifests/index.ts";
import { collectDefinitions, type Definitions, isDefinition, type Located } from "./index.ts";

function located(manifest: Manifest): Located {
  return { value: manifest.value, where: (path) => `${manifest.file}:${manifest.locate(path, "key").line}` };
}

/** The definitions in these documents, and the other objects that were among them. */
export function readDefinitions(entries: Iterable<Entry>): { definitions: Definitions; others: Manifest[] } {
  const manifests = requireManifests(entries);
  return {
    definitions: collectDefinitions(manifests.map(located)),
    others: manifests.filter(({ value }) => !isDefinition(value)),
  };
}
