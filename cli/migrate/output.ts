import { join } from "node:path";
import { applyChanges, compareFile } from "../../codegen/emit/output.ts";
import { toYamlStream } from "../../codegen/manifests/index.ts";
import { labelCommand } from "./namespace.ts";
import type { Tenant, Wanted } from "./types.ts";

const HEADER = "# Written by ag migrate.";
/** Manifests hold env values. */
const PRIVATE = 0o600;

function textOf(tenant: Tenant, wanted: readonly Wanted[]): string {
  const isLabelled = tenant.wanted[0]?.object.kind === "Namespace";
  const reminder = isLabelled ? "" : `# Also run: ${labelCommand(tenant.namespace, tenant.labels)}\n`;
  return reminder + toYamlStream(wanted.map(({ object }) => object));
}

export const manifestsOf = (tenants: readonly Tenant[]): string =>
  tenants.map((tenant) => textOf(tenant, tenant.wanted)).join("---\n");

/** Writes `<namespace>-<gateway>.yaml` for each gateway, and gives the files' paths. */
export function writeManifests(tenants: readonly Tenant[], folder: string): string[] {
  const files = new Map<string, string>();
  for (const tenant of tenants) {
    for (const gateway of new Set(tenant.wanted.map((each) => each.gateway))) {
      const header = `${HEADER} Gateway: ${tenant.namespace}/${gateway}\n`;
      const own = tenant.wanted.filter((each) => each.gateway === gateway);
      const content = header + textOf(tenant, own);
      // Both names may hold hyphens, so the usual file may be another gateway's. Neither may hold an underscore.
      const usual = `${tenant.namespace}-${gateway}.yaml`;
      const isAnothers = (start: string) => start.startsWith(HEADER) && !start.startsWith(header);
      const isTaken =
        files.has(usual) || compareFile(folder, { path: usual, content }, isAnothers)?.state === "changed";
      files.set(isTaken ? `${tenant.namespace}_${gateway}.yaml` : usual, content);
    }
  }
  const changes = [...files].flatMap(
    ([path, content]) => compareFile(folder, { path, content }, (start) => start.startsWith(HEADER)) ?? [],
  );
  applyChanges(folder, changes, PRIVATE);
  return [...files.keys()].map((path) => join(folder, path));
}
