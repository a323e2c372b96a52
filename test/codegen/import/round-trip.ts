import { join } from "node:path";
import { compile } from "../../../codegen/compile/index.ts";
import { type Definitions } from "../../../codegen/definitions/index.ts";
import { importDefinitions } from "../../../codegen/import/index.ts";
import { parseManifests } from "../../../codegen/manifests/index.ts";
import { writeFiles } from "../../support/files.ts";

/** Imports definitions into a folder and compiles them. Gives the project's files and the objects that it emits. */
export async function roundTrip(definitions: Definitions, dir: string, { check = true } = {}) {
  const { files } = importDefinitions(definitions);
  const sources = Object.fromEntries(files.map(({ path, content }) => [path, content]));
  writeFiles(dir, sources);
  const compiled = await compile(join(dir, "ag.config.ts"), ["crds", "policies"], { check });
  const errors = compiled.diagnostics.filter(({ severity }) => severity === "error");
  return { sources, errors, objects: compiled.files.flatMap(({ content }) => parseManifests(content)) };
}

export const byName = (objects) =>
  objects.toSorted((a, b) => `${a.kind} ${a.metadata.name}`.localeCompare(`${b.kind} ${b.metadata.name}`));
