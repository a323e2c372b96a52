import { DataKeys, Labels } from "../../../generated/constants.ts";
import { keyOf, nameOf } from "../../kube/objects.ts";
import type { GatewaySpec, Obstacle, Refusal, RunnerSet, SetVerdict, Verdict } from "../api.ts";
import type { Owner } from "../children/owner.ts";
import type { Context } from "../context.ts";
import { isPending, resolveWay, type Way } from "../routes.ts";
import { beside, proxyKey } from "../state.ts";
import { liveWorkers } from "./lifecycle.ts";

const isRefusal = <R extends Refusal>(outcome: Way | R): outcome is R => "reason" in outcome;

/** A set that is not cleared yet keeps its claim, under a generation that is never current. */
const undecided = (entry: SetVerdict): SetVerdict => ({ ...entry, generation: 0, route: undefined });

async function caBundleRefusal({ caBundles }: Context, owner: Owner, spec: GatewaySpec): Promise<Obstacle | undefined> {
  const name = spec.githubCABundleRef?.name;
  const key = beside(owner.object, name);
  if (!key) return undefined;
  const bundle = await caBundles.get(key);
  if (!bundle)
    return { reason: "CABundleNotFound", message: `ConfigMap '${name}' not found in namespace '${owner.namespace}'` };
  return bundle.valid
    ? undefined
    : { reason: "CABundleInvalid", message: `ConfigMap '${name}' has no PEM certificate under ${DataKeys.ca}` };
}

/** Names the owner only to a tenant who can see it. */
function labelConflict(set: RunnerSet, ownerKey: string): Refusal {
  const { namespace, name } = nameOf(ownerKey);
  const owner = namespace === set.metadata.namespace ? `RunnerSet '${name}'` : "a RunnerSet in another namespace";
  return {
    reason: "RunnerLabelConflict",
    message: `${owner} serves the label '${set.spec?.runnerLabels[0]}' for this GitHub URL`,
  };
}

export interface Judgement {
  /** The AGC's own way. */
  home?: Way;
  /** What keeps the whole gateway from working. */
  refusal?: Obstacle;
  ways: Way[];
  sets: SetVerdict[];
  /** A way is open only for workers that will end. */
  lingering: boolean;
}

/**
 * Keeps a way open for a set that has left it, until the workers that started on it have ended. A proxy that is gone
 * or no longer shared closes at once.
 */
async function addLingering(context: Context, owner: Owner, ways: Map<string, Way>, previous: Verdict | undefined) {
  const left = (previous?.routes ?? []).flatMap((route) => {
    const staying = new Set(ways.get(route.id)?.route.sets);
    return route.sets.filter((name) => !staying.has(name)).map((name) => ({ route, name }));
  });
  const workers = left.length > 0 ? await liveWorkers(context, owner) : [];
  const inUse = new Set(
    workers.map(({ metadata: { labels } }) => `${labels?.[Labels.route]} ${labels?.[Labels.runnerSet]}`),
  );
  let lingering = false;
  for (const { route, name } of left.filter((each) => inUse.has(`${each.route.id} ${each.name}`))) {
    const way = ways.get(route.id) ?? resolveWay(context, owner, route.proxy && keyOf(route.proxy));
    if (isRefusal(way)) continue;
    way.route.sets.push(name);
    ways.set(route.id, way);
    lingering = true;
  }
  return lingering;
}

/** Decides, for a gateway and each of its sets, what no AGC can see for itself. */
export async function judge(
  context: Context,
  owner: Owner,
  spec: GatewaySpec,
  previous: Verdict | undefined,
): Promise<Judgement> {
  const caRefusal = await caBundleRefusal(context, owner, spec);
  const ways = new Map<string, Way>();
  const resolved = new Map<string | undefined, Way | Obstacle>();
  const wayThrough = (key: string | undefined) => {
    const way = resolved.get(key) ?? resolveWay(context, owner, key, spec.githubURL);
    resolved.set(key, way);
    return way;
  };
  const homeKey = proxyKey(owner.object, spec.defaultProxyRef);
  const home = wayThrough(homeKey);
  if (!isRefusal(home)) ways.set(home.route.id, home);
  const refusal = isRefusal(home) ? home : caRefusal;

  const sets = context.state.setsOf(keyOf(owner)).map((set): SetVerdict => {
    const { name, uid = "", generation = 0 } = set.metadata;
    const standing = context.claims.standing(keyOf(set.metadata));
    const rival = standing && standing.owner !== keyOf(set.metadata) ? standing.owner : undefined;
    const entry = { name, uid, generation, claim: rival ? undefined : standing?.claim };
    const way =
      refusal ?? (rival ? labelConflict(set, rival) : wayThrough(proxyKey(set, set.spec?.proxyRef) ?? homeKey));
    if (isRefusal(way)) return { ...entry, refusal: way };
    way.route.sets.push(name);
    ways.set(way.route.id, way);
    return isPending(way) ? undecided(entry) : { ...entry, route: way.route.id };
  });
  const lingering = await addLingering(context, owner, ways, previous);
  for (const { route } of ways.values()) route.sets.sort();
  return {
    home: isRefusal(home) ? undefined : home,
    refusal,
    ways: [...ways.values()].sort((a, b) => (a.route.id < b.route.id ? -1 : 1)),
    sets: sets.sort((a, b) => (a.name < b.name ? -1 : 1)),
    lingering,
  };
}

/** While a route's policy may be missing, refusals and draining still get through, and no set is newly cleared. */
export function withoutNewClearances(verdict: Verdict, previous: Verdict): Verdict {
  const cleared = new Map(previous.sets.map(({ uid, route }) => [uid, route]));
  const sets = verdict.sets.map((entry) =>
    !entry.route || cleared.get(entry.uid) === entry.route ? entry : undecided(entry),
  );
  return { ...verdict, sets };
}
