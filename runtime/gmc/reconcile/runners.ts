import { RunnerSetConditions, RunnerSetEvents } from "../../../generated/conditions.ts";
import { Finalizers, Verdicts } from "../../../generated/constants.ts";
import type { KubeObject } from "../../kube/objects.ts";
import type { Outcome } from "../../kube/queue.ts";
import { conditionOf, type Finding, type ObjectWriter, type WithStatus } from "../../kube/status.ts";
import type { Gateway, Refusal, RunnerSet } from "../api.ts";
import { type Owner, ownerOf } from "../children/owner.ts";
import type { Context } from "../context.ts";
import { agcNames } from "../desired/agc.ts";
import { gatewayKeyOf, hasFinalizer } from "../state.ts";
import { factsIn } from "./attempt.ts";
import { vocabulary } from "./findings.ts";
import { isAgcReady } from "./lifecycle.ts";

// Sets and groups are their AGC's to manage. The GMC steps in only where there is no AGC to do it.

const { no, notice } = vocabulary(RunnerSetConditions, RunnerSetEvents);

/** Why no AGC will ever clean up after this object, or else how much longer one is given to come back. */
function abandonment(context: Context, object: KubeObject, gateway: Owner | undefined): string | Outcome {
  const { state, memory, config } = context;
  const { namespace = "", uid } = object.metadata;
  if (state.namespaces.get(namespace)?.metadata.deletionTimestamp) return "its namespace is being deleted";
  if (!gateway) return "its gateway is gone";
  if (memory.recall(gateway.object.metadata.uid, "drained")) return "its gateway's AGC is gone";
  const ready = isAgcReady(context, gateway);
  const left = config.agcGrace - memory.lasted(uid, "no AGC", !ready);
  if (ready) return undefined;
  return left > 0 ? { againInMs: left } : "its gateway's AGC is not running";
}

async function release<T extends WithStatus>(
  context: Context,
  writer: ObjectWriter<T>,
  object: T,
  finalizer: string,
  gateway: Owner | undefined,
): Promise<Outcome> {
  if (!hasFinalizer(object, finalizer)) return;
  const why = abandonment(context, object, gateway);
  if (typeof why !== "string") return why;
  await writer.removeFinalizer(object, finalizer);
  writer.event(
    object,
    notice("FinalizerRemoved", `removed ${finalizer} because ${why}; its runners may remain at GitHub`),
  );
}

export async function reconcileGroup(context: Context, key: string): Promise<Outcome> {
  const group = context.state.groups.get(key);
  if (!group?.metadata.deletionTimestamp) return;
  const gateway = context.state.v1GatewayOf(group.metadata.namespace ?? "");
  return release(context, context.write.groups, group, Finalizers.runnerGroup, gateway && ownerOf("v1", gateway));
}

const WAITING = "VerdictPending";
const DECIDED_HERE: string[] = ["GatewayNotFound", WAITING, ...Verdicts.refusals];

/** A gateway that was blocked from the start has no verdict, only its own condition. */
function refusalOf(context: Context, set: RunnerSet, gateway: Owner & { object: WithStatus }): Refusal | undefined {
  const verdict = factsIn(context, gateway.namespace).verdict(agcNames(gateway).verdict);
  if (verdict) return verdict.sets.find(({ uid }) => uid === set.metadata.uid)?.refusal;
  const blocked = conditionOf(gateway.object, "Degraded");
  const reason = Verdicts.refusals.find((each) => each === blocked?.reason);
  return reason && blocked && { reason, message: blocked.message };
}

function standIn(context: Context, set: RunnerSet, gateway: Gateway | undefined): Finding | undefined {
  const name = set.spec?.gatewayRef.name;
  if (!gateway)
    return no(
      "Ready",
      "GatewayNotFound",
      `ActionsGateway '${name}' not found in namespace '${set.metadata.namespace}'`,
    );
  const owner = { ...ownerOf("gateway", gateway), object: gateway };
  if (isAgcReady(context, owner)) return undefined;
  const ready = conditionOf(set, "Ready");
  const refusal = refusalOf(context, set, owner);
  // An AGC that is starting may have said something already, and its word stands.
  const isOurs = !ready || DECIDED_HERE.includes(ready.reason);
  if (refusal && (isOurs || ready.status === "True")) return no("Ready", refusal.reason, refusal.message);
  if (!isOurs || ready?.reason === WAITING) return undefined;
  return { ...no("Ready", WAITING, `the AGC of ActionsGateway '${name}' is not ready`), event: undefined };
}

export async function reconcileSet(context: Context, key: string): Promise<Outcome> {
  const { state, write } = context;
  const set = state.sets.get(key);
  if (!set) return;
  const gateway = state.gateways.get(gatewayKeyOf(set) ?? "");
  if (set.metadata.deletionTimestamp) {
    return release(context, write.sets, set, Finalizers.runnerSet, gateway && ownerOf("gateway", gateway));
  }
  const ready = set.spec && standIn(context, set, gateway);
  if (!ready) return;
  const { activeSessions, activeJobs, pendingJobs } = set.status ?? {};
  const idle = { activeSessions: activeSessions && 0, activeJobs: activeJobs && 0, pendingJobs: pendingJobs && 0 };
  await write.sets.status(set, { conditions: [ready], fields: gateway ? {} : idle });
}
