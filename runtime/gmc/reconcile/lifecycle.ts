import { Reason } from "../../../generated/conditions.ts";
import { Finalizers, Labels, Managers } from "../../../generated/constants.ts";
import { pods } from "../../kube/builtin.ts";
import { tolerate } from "../../kube/errors.ts";
import { type KubeObject, keyOf, nameOf } from "../../kube/objects.ts";
import type { Outcome } from "../../kube/queue.ts";
import type { ObjectWriter, WithStatus } from "../../kube/status.ts";
import { Gateway, V1Gateway } from "../api.ts";
import { Kinds } from "../children/kinds.ts";
import { type Owner, ownerId } from "../children/owner.ts";
import type { Context } from "../context.ts";
import { agcNames } from "../desired/agc.ts";
import { hasFinalizer, isTenant } from "../state.ts";
import { attempt, factsIn, removableChildren } from "./attempt.ts";
import { count, some } from "./findings.ts";

/** The GMC does not watch pods. It asks for the few that hold something up, this often. */
export const WORKER_POLL_MS = 3000;

const UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed";

/** A gateway's worker pods that have not ended. One on a dead node counts only until its grace period is over. */
export async function liveWorkers({ client }: Context, owner: Owner): Promise<KubeObject[]> {
  const belonging =
    owner.type === "v1"
      ? [Labels.runnerGroup, `!${Labels.runnerSet}`]
      : [`${Labels.gateway}=${owner.name}`, Labels.runnerSet];
  const labelSelector = [`${Labels.appManagedBy}=${Managers.agc}`, ...belonging].join();
  const found = await client.list(pods, {
    namespace: owner.namespace,
    labelSelector,
    fieldSelector: UNFINISHED,
    metadataOnly: true,
  });
  return found.filter(({ metadata }) => !(Date.parse(metadata.deletionTimestamp ?? "") < Date.now()));
}

export const isAgcReady = (context: Context, owner: Owner): boolean =>
  (factsIn(context, owner.namespace).pods(agcNames(owner).agc)?.ready ?? 0) > 0;

/** What a deleted gateway is still waiting for, or `undefined` once it may be torn down. */
async function drainingFor(context: Context, owner: Owner): Promise<string | undefined> {
  const { state, config, memory } = context;
  const { uid, deletionTimestamp = "" } = owner.object.metadata;
  const namespace = state.namespaces.get(owner.namespace);
  const overdue = Date.now() - Date.parse(deletionTimestamp) > config.drainTimeout;
  // In a namespace that is going, the AGC and its workers are being deleted whatever the GMC does.
  if (overdue || !isTenant(namespace) || namespace?.metadata.deletionTimestamp) return undefined;
  const held =
    owner.type === "v1"
      ? state.groupsIn(owner.namespace).filter((group) => hasFinalizer(group, Finalizers.runnerGroup))
      : state.setsOf(keyOf(owner)).filter((set) => hasFinalizer(set, Finalizers.runnerSet));
  const workers = (await liveWorkers(context, owner)).filter(({ metadata }) => !metadata.deletionTimestamp).length;
  const ready = isAgcReady(context, owner);
  if (memory.lasted(uid, "stalled", !(ready && workers > 0)) > config.agcGrace) return undefined;
  if (workers > 0) return `waiting for ${count(workers, "worker pod")} to finish`;
  if (!ready || held.length === 0) return undefined;
  return `waiting for the AGC to remove the runners of ${some(held.map(({ metadata }) => metadata.name).sort())}`;
}

/** Deletes the children, and gives true once the watch has shown that all are gone. */
async function tearDown(context: Context, owner: Owner): Promise<boolean> {
  const { client, children, memory, recorder } = context;
  const remaining = () => removableChildren(context, owner);
  let workers: KubeObject[] = [];
  const failure = await attempt(async () => {
    await children.remove(remaining().filter(({ kind }) => kind !== Kinds.networkPolicy));
    // Without its policies a worker could reach anything, so they outlast the last worker.
    workers = await liveWorkers(context, owner);
    const undeleted = workers.filter(({ metadata }) => !metadata.deletionTimestamp);
    await Promise.all(
      undeleted.map(({ metadata }) => client.delete(pods, metadata, { uid: metadata.uid }).catch(tolerate(409))),
    );
    if (workers.length === 0) await children.remove(remaining().filter(({ kind }) => kind === Kinds.networkPolicy));
  });
  const stuck = remaining().flatMap(({ kind, held: { metadata } }) =>
    metadata.finalizers?.length
      ? [`${kind.resource.kind} ${metadata.name} is held by ${metadata.finalizers.join(" and ")}`]
      : [],
  );
  const message = failure?.message ?? some(stuck.sort());
  if (message && memory.isNews(owner.object.metadata.uid, "teardown", message)) {
    recorder.emit(owner.resource, owner.object, { type: "Warning", reason: Reason.TeardownIncomplete, message });
  }
  if (failure) throw failure;
  return workers.length === 0 && remaining().length === 0;
}

/**
 * Takes a deleted gateway through its end: it stays provisioned while its AGC drains, then loses its children, and
 * only then its finalizer.
 */
export async function retire<T extends WithStatus>(
  context: Context,
  owner: Owner,
  writer: ObjectWriter<T>,
  finalizer: string,
  keepProvisioned: (waitingFor: string) => Promise<Outcome>,
): Promise<Outcome> {
  const { memory } = context;
  const { uid, finalizers = [] } = owner.object.metadata;
  if (!finalizers.includes(finalizer)) return;
  const waitingFor = memory.recall(uid, "drained") ? undefined : await drainingFor(context, owner);
  if (waitingFor) {
    // Under foreground deletion the garbage collector would at once delete whatever was put back.
    if (!finalizers.includes("foregroundDeletion")) await keepProvisioned(waitingFor);
    return { againInMs: WORKER_POLL_MS };
  }
  memory.isNews(uid, "drained", "yes");
  if (!(await tearDown(context, owner))) return { againInMs: WORKER_POLL_MS };
  await writer.removeFinalizer(owner.object, finalizer);
}

/** Removes the children that the garbage collector does not, after a gateway has gone without its teardown. */
export async function sweep({ client, state, children }: Context, type: "gateway" | "v1", key: string): Promise<void> {
  const orphans = state.children
    .ofOwner(ownerId(type, nameOf(key)))
    .filter(({ kind }) => !kind.resource.namespaced || kind === Kinds.networkPolicy);
  if (orphans.length === 0) return;
  const live = await client.get<KubeObject>(type === "v1" ? V1Gateway : Gateway, nameOf(key), { metadataOnly: true });
  if (!live) await children.remove(orphans);
}
