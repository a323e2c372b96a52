import { createCluster } from "../admission/index.ts";
import type { Definitions } from "../definitions/index.ts";
import type { JsonObject } from "../json/value.ts";
import { type Change, digest, fieldName, pairs, type Witness } from "./change.ts";
import { type CrdChange, diffCrd } from "./crd.ts";
import { diffPolicies } from "./policy.ts";
import type { Sides } from "./witness.ts";

export interface Difference extends Pick<Change, "subject" | "version" | "code" | "message"> {
  /** Names this very change, for accepting it. */
  id: string;
  severity: "breaking" | "review" | "safe";
  /** It breaks something, or tightens the API in a way that could not be shown safe. */
  fails: boolean;
  field?: string;
  witness?: Witness;
}

/** Searches for witnesses stop after this many, so that a rewritten API is still compared quickly. */
const MOST_SEARCHES = 200;

export interface Side {
  definitions: Definitions;
  /** Other objects that the cluster holds, such as namespaces and a policy's parameters. */
  state: JsonObject[];
}

export function sidesOf(before: Side, after: Side): Sides {
  const clusterOf = ({ definitions: { crds, policies, bindings }, state }: Side) => {
    const cluster = createCluster();
    for (const object of [...state, ...([...crds, ...policies, ...bindings] as object[] as JsonObject[])])
      cluster.add(object);
    return cluster;
  };
  return { before: clusterOf(before), after: clusterOf(after) };
}

async function findWitness(sides: Sides, before: Definitions, change: CrdChange): Promise<Witness | undefined> {
  const { probe, subject, version, path = [], probePath = path } = change;
  const { policyWitness, valueWitness } = await import("./witness.ts");
  if (!probe || "policy" in probe) return probe && policyWitness(sides, before, probe);
  const spec = before.crds.find(({ metadata }) => metadata.name === subject)?.spec;
  const resource = spec && (await sides.before.resource(`${spec.group}/${version}`, spec.names.kind));
  const hasStatus = spec?.versions.find(({ name }) => name === version)?.subresources?.status !== undefined;
  return resource && valueWitness(sides, resource, probePath, probe, hasStatus);
}

/** Every change from one API to another, each tightening with a request that shows it where one can be found. */
export async function diffDefinitions(before: Definitions, after: Definitions, sides: Sides): Promise<Difference[]> {
  const changes: CrdChange[] = [
    ...pairs(before.crds, after.crds, ({ metadata }) => metadata.name).flatMap(([old, next]) =>
      diffCrd(old, next, before.storedVersions.get(old?.metadata.name ?? "")),
    ),
    ...diffPolicies(before, after),
  ];
  const differences: Difference[] = [];
  let searches = 0;
  for (const change of changes) {
    const { subject, version, code, message, detail } = change;
    const field = change.path?.length ? fieldName(change.path) : undefined;
    const witness = change.probe && searches++ < MOST_SEARCHES ? await findWitness(sides, before, change) : undefined;
    const fails = change.severity === "breaking" || change.severity === "tightening";
    const severity = change.severity === "tightening" ? (witness ? "breaking" : "review") : change.severity;
    // Rules are identified by their trees, so that reformatting one does not undo its acceptance.
    const mark = digest(detail ?? message).slice(0, 6);
    const id = [[subject, version].filter(Boolean).join("/"), field, code, mark].filter(Boolean).join(":");
    differences.push({ id, severity, fails, subject, version, field, code, message, witness });
  }
  return differences;
}
