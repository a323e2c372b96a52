import { findConfig } from "../../codegen/compile/config.ts";
import { isDefinition } from "../../codegen/definitions/index.ts";
import { digest } from "../../codegen/diff/change.ts";
import { diffDefinitions, type Side, sidesOf } from "../../codegen/diff/index.ts";
import { replay } from "../../codegen/diff/replay.ts";
import type { Sides } from "../../codegen/diff/witness.ts";
import { getKey, stringAt } from "../../codegen/json/index.ts";
import { type Manifest, readManifests, requireManifests } from "../../codegen/manifests/index.ts";
import type { Report } from "./report.ts";

async function replayAll(sides: Sides, manifests: readonly Manifest[]): Promise<NonNullable<Report["objects"]>> {
  const objects: Report["objects"] = { replayed: 0, unknownKind: 0, alreadyRefused: 0, harmed: [] };
  for (const manifest of manifests) {
    const { value } = manifest;
    const outcome = await replay(sides, value);
    objects[outcome === "unknown" ? "unknownKind" : outcome === "refused" ? "alreadyRefused" : "replayed"]++;
    if (typeof outcome === "string") continue;
    const name = [stringAt(value, "metadata", "namespace"), stringAt(value, "metadata", "name")]
      .filter(Boolean)
      .join("/");
    const kind = stringAt(value, "kind");
    const id = `${kind}:${name}:${digest(outcome).slice(0, 6)}`;
    objects.harmed.push({ id, file: manifest.file, line: manifest.line, object: `${kind} ${name}`, ...outcome });
  }
  return objects;
}

async function acceptedBreaks(): Promise<Record<string, string>> {
  const config = findConfig();
  if (!config) return {};
  const { loadProject } = await import("../../codegen/compile/index.ts");
  return (await loadProject(config, { check: false })).project.options.acceptedBreaks ?? {};
}

export async function compare(before: Side, after: Side, objectPaths: readonly string[] | undefined): Promise<Report> {
  const manifests = requireManifests(readManifests(objectPaths ?? [])).filter(({ value }) => !isDefinition(value));
  const context = manifests.map(({ value }) => value);
  const sides = sidesOf(
    { ...before, state: [...context, ...before.state] },
    { ...after, state: [...context, ...after.state] },
  );
  // First, because a search for witnesses may add a namespace.
  const objects = objectPaths && (await replayAll(sides, manifests));
  const changes: Report["changes"] = await diffDefinitions(before.definitions, after.definitions, sides);
  const failing = [...changes.filter(({ fails }) => fails), ...(objects?.harmed ?? [])];
  const accepted = failing.length > 0 ? await acceptedBreaks() : {};
  for (const each of failing) each.accepted = getKey(accepted, each.id);
  return { ok: failing.every((each) => each.accepted !== undefined), changes, objects };
}
