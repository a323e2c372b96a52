import { Reason } from "../../../generated/conditions.ts";
import { Markers } from "../../../generated/constants.ts";
import type { Outcome } from "../../kube/queue.ts";
import { Kinds } from "../children/kinds.ts";
import { type Owner, ownerId } from "../children/owner.ts";
import { type Child, ChildError } from "../children/writer.ts";
import type { Context } from "../context.ts";
import { serviceMonitorOf, type Workload } from "../desired/workload.ts";

/** Gives a failure that belongs in the owner's status. Passing ones are thrown, and change no condition. */
export async function attempt(work: () => Promise<unknown>): Promise<ChildError | undefined> {
  try {
    await work();
    return undefined;
  } catch (error) {
    if (error instanceof ChildError) return error;
    throw error;
  }
}

export const notATenant = (namespace: string): string =>
  `namespace ${namespace} is not a tenant: it needs the label ${Markers.tenant.key}=${Markers.tenant.value}`;

/** Ends a reconcile: retried after a failure, or else due again after the shortest of the waits. */
export function finish(failure: Error | undefined, ...waitsMs: (number | undefined)[]): Outcome {
  if (failure) throw failure;
  const againInMs = Math.min(...waitsMs.map((ms) => ms ?? Number.POSITIVE_INFINITY));
  return Number.isFinite(againInMs) ? { againInMs } : undefined;
}

const CRD_POLL_MS = 15_000;

/** The ServiceMonitors of these workloads, when they are turned on and the cluster has the kind. */
export function monitors(
  { config, state, memory, recorder }: Context,
  owner: Owner,
  workloads: Workload[],
  clientSecret: string,
): { children: Child[]; againInMs?: number } {
  if (!config.tenantServiceMonitors) return { children: [] };
  const cache = state.children.cache(Kinds.serviceMonitor);
  if (cache.served) return { children: workloads.map((each) => serviceMonitorOf(each, owner.namespace, clientSecret)) };
  if (cache.current && memory.isNews(owner.object.metadata.uid, "monitors", "missing")) {
    const message = "ServiceMonitors are enabled, but the cluster has no such kind";
    recorder.emit(owner.resource, owner.object, { type: "Warning", reason: Reason.ServiceMonitorCRDMissing, message });
  }
  return { children: [], againInMs: CRD_POLL_MS };
}

export const factsIn = ({ state }: Context, namespace: string) => ({
  tls: (name: string) => state.children.facts(Kinds.secret, { namespace, name })?.tls,
  pods: (name: string) => state.children.facts(Kinds.deployment, { namespace, name })?.pods,
  verdict: (name: string) => state.children.facts(Kinds.configMap, { namespace, name })?.verdict,
});

/** An owner's children, less the Secrets, which are the garbage collector's to remove. */
export const removableChildren = ({ state }: Context, owner: Owner) =>
  state.children.ofOwner(ownerId(owner.type, owner)).filter(({ kind }) => kind !== Kinds.secret);

/** Counts a write of a policy that holds GitHub's ranges. */
export const countRanges =
  ({ metrics }: Context, namespace: string) =>
  () =>
    metrics.ipRangeUpdates.inc({ namespace });
