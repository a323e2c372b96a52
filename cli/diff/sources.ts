import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { CONFIG_FILE, findConfig } from "../../codegen/compile/config.ts";
import { readDefinitions } from "../../codegen/definitions/files.ts";
import { collectDefinitions, DEFINITION_KINDS, type Definitions } from "../../codegen/definitions/index.ts";
import type { Side } from "../../codegen/diff/index.ts";
import { listAt, stringAt } from "../../codegen/json/index.ts";
import type { JsonObject } from "../../codegen/json/value.ts";
import { type Entry, readManifests } from "../../codegen/manifests/index.ts";
import { type ClusterFlags, connect } from "../cluster.ts";

const isPath = (argument: string): boolean => argument === "-" || existsSync(argument);

const isCluster = (argument: string): boolean => !isPath(argument) && /^cluster(?::|$)/.test(argument);

/** A project's folder stands for what it generated. */
const manifestsOf = (path: string): string => (existsSync(join(path, CONFIG_FILE)) ? join(path, "generated") : path);

export function currentProject(): string {
  const config = findConfig();
  if (!config) throw new Error(`name the new side too: there is no ${CONFIG_FILE} here or above`);
  return relative(".", dirname(config)) || ".";
}

/** Output that lags behind its spec would hide the very change that is being asked about. */
async function expectFresh(path: string): Promise<void> {
  const config = findConfig(path);
  if (!config || relative(dirname(config), manifestsOf(path)).split(sep)[0] !== "generated") return;
  const [{ compile }, { planChanges }] = await Promise.all([
    import("../../codegen/compile/index.ts"),
    import("../../codegen/emit/output.ts"),
  ]);
  const emitters = ["crds", "policies"];
  const { model, files } = await compile(config, emitters, { check: false });
  if (model && planChanges(dirname(config), files, emitters).length === 0) return;
  throw new Error(`${manifestsOf(path)} is not what ${relative(".", config)} gives now. First run: ag generate`);
}

function sideOf(entries: Iterable<Entry>): Side {
  const { definitions, others } = readDefinitions(entries);
  return { definitions, state: others.map(({ value }) => value) };
}

async function readRevision(argument: string, other: string): Promise<Side> {
  const git = await import("./git.ts");
  const [, revision = "", given] = /^(?:git:)?([^:]*)(?::(.*))?$/s.exec(argument) ?? [];
  if (!git.isRevision(revision)) {
    const hint = git.isShallow() ? ". This clone is shallow: fetch the revision first" : "";
    throw new Error(`${argument} is not a file, a folder, a git revision or "cluster"${hint}`);
  }
  const counterpart = other !== "-" && isPath(other) ? other : dirname(findConfig() ?? CONFIG_FILE);
  const path = relative(".", manifestsOf(given || counterpart)) || ".";
  const files = git.filesAt(revision, path);
  if (files.length === 0) {
    throw new Error(`there is no ${path} in the revision ${revision}. Name its definitions as ${revision}:PATH`);
  }
  return sideOf(git.readRevision(revision, files));
}

/** What a cluster has of the other side's API: the CRDs of its groups, and policies of its names or for its groups. */
async function readCluster(argument: string, flags: ClusterFlags, other?: Definitions): Promise<Side> {
  const { client, server } = await connect({ ...flags, context: argument.slice("cluster:".length) || flags.context });
  const [crds = [], policies = [], bindings = []] = await Promise.all(
    DEFINITION_KINDS.map(async ({ apiVersion, kind, plural }) => {
      const items = (await client.list({ apiVersion, kind, plural, namespaced: false })) as object[] as JsonObject[];
      return items.map((item): JsonObject => ({ ...item, apiVersion, kind }));
    }),
  );
  const groups = new Set<unknown>(other?.crds.map(({ spec }) => spec.group));
  const names = new Set(other?.policies.map(({ metadata }) => metadata.name));
  const isOurs = (policy: JsonObject): boolean =>
    names.has(stringAt(policy, "metadata", "name")) ||
    (names.size > 0 &&
      listAt(policy, "spec", "matchConstraints", "resourceRules").some((rule) =>
        listAt(rule, "apiGroups").some((group) => groups.has(group)),
      ));
  const chosen = other ? policies.filter(isOurs) : policies;
  const bound = new Set(chosen.map((policy) => stringAt(policy, "metadata", "name")));
  const objects = [
    ...crds.filter((crd) => !other || groups.has(stringAt(crd, "spec", "group"))),
    ...chosen,
    ...bindings.filter((binding) => bound.has(stringAt(binding, "spec", "policyName"))),
  ];
  const located = objects.map((value) => ({ value, where: () => `${server}, ${stringAt(value, "metadata", "name")}` }));
  return { definitions: collectDefinitions(located), state: [] };
}

/** Both arguments of `ag diff`: each a file, a folder, `-`, `REVISION[:PATH]` or `cluster[:CONTEXT]`. */
export async function readSides(old: string, next: string, flags: ClusterFlags): Promise<[Side, Side]> {
  if (old === "-" && next === "-") throw new Error("only one side can be standard input");
  if (next !== "-" && isPath(next)) await expectFresh(next);
  const local = async (argument: string, other: string): Promise<Side | undefined> => {
    if (isCluster(argument)) return undefined;
    const side = isPath(argument)
      ? sideOf(readManifests([manifestsOf(argument)]))
      : await readRevision(argument, other);
    const { crds, policies, bindings } = side.definitions;
    if (crds.length + policies.length + bindings.length > 0) return side;
    throw new Error(`there is no CRD or ValidatingAdmissionPolicy in ${argument}`);
  };
  const [before, after] = [await local(old, next), await local(next, old)];
  return [
    before ?? (await readCluster(old, flags, after?.definitions)),
    after ?? (await readCluster(next, flags, before?.definitions)),
  ];
}
