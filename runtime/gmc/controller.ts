import type { Term } from "../kube/election.ts";
import { keyOf, type Log, nameOf } from "../kube/objects.ts";
import { type Outcome, WorkQueue } from "../kube/queue.ts";
import { aborted } from "../process/program.ts";
import { Kinds } from "./children/kinds.ts";
import type { Config } from "./config.ts";
import { type Context, createContext, type GmcMetrics } from "./context.ts";
import { reconcileGateway } from "./reconcile/gateway.ts";
import { ensurePodSecurity } from "./reconcile/pod-security.ts";
import { reconcileProxy } from "./reconcile/proxy.ts";
import { reconcileTemplate } from "./reconcile/references.ts";
import { reconcileGroup, reconcileSet } from "./reconcile/runners.ts";
import { reconcileV1Gateway } from "./reconcile/v1-gateway.ts";
import type { State } from "./state.ts";
import { enqueue, type Queues, wire } from "./triggers.ts";

/** A label stays with the set that the last leader gave it to. */
function restoreClaims({ state, claims }: Context): void {
  for (const { metadata, facts } of state.children.cache(Kinds.configMap).list()) {
    for (const { name, uid, claim } of facts?.verdict?.sets ?? []) {
      if (claim) claims.remember(keyOf({ namespace: metadata.namespace, name }), claim, uid);
    }
  }
}

export interface ControllerOptions {
  config: Config;
  log: Log;
  metrics: GmcMetrics;
  /** Given the state once it is complete, and `undefined` when the term ends. */
  onState(state: State | undefined): void;
}

/** Reconciles until the term ends. Caches start afresh with each term, so a new leader acts on nothing stale. */
export async function runController(term: Term, options: ControllerOptions): Promise<void> {
  const { config, log, metrics } = options;
  const context = createContext(term, config, log, metrics, {
    addresses() {
      enqueue(queues.gateway, state.gateways.list());
      enqueue(queues.v1, state.v1Gateways.list());
      enqueue(queues.proxy, state.proxies.list());
    },
    credential(key) {
      enqueue(queues.gateway, state.gatewaysBySecret(key));
      enqueue(queues.v1, state.v1GatewaysIn(nameOf(key).namespace ?? ""));
    },
    caBundle: (key) => enqueue(queues.gateway, state.gatewaysByCaBundle(key)),
  });
  const { state, ranges, apiServer, recorder } = context;
  const queue = (name: string, concurrency: number, reconcile: (context: Context, key: string) => Promise<Outcome>) =>
    new WorkQueue({ name, log, concurrency, reconcile: (key) => reconcile(context, key) });
  const queues: Queues = {
    gateway: queue("gateways", 8, reconcileGateway),
    v1: queue("v1 gateways", 4, reconcileV1Gateway),
    proxy: queue("proxies", 4, reconcileProxy),
    set: queue("runner sets", 4, reconcileSet),
    group: queue("runner groups", 2, reconcileGroup),
    template: queue("templates", 2, reconcileTemplate),
    namespace: queue("namespaces", 4, ensurePodSecurity),
  };
  wire(context, queues);
  try {
    await Promise.all([state, ranges, apiServer].map((each) => each.start(term.signal))).catch((error: unknown) => {
      if (!term.signal.aborted) throw error;
    });
    if (term.signal.aborted) return;
    restoreClaims(context);
    options.onState(state);
    for (const each of Object.values(queues)) each.start();
    log.info({ gateways: state.gateways.size + state.v1Gateways.size, v2: state.gateways.served }, "reconciling");
    await aborted(term.signal);
  } finally {
    options.onState(undefined);
    await Promise.all(Object.values(queues).map((each) => each.stop()));
    await recorder.flush();
  }
}
