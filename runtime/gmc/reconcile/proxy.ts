import { EgressProxyConditions, EgressProxyEvents } from "../../../generated/conditions.ts";
import { AppLabels } from "../../../generated/constants.ts";
import type { NetworkPeer } from "../../kube/builtin.ts";
import type { KubeObject } from "../../kube/objects.ts";
import type { Outcome } from "../../kube/queue.ts";
import { enterpriseHost } from "../addresses/enterprise.ts";
import { allowedPool } from "../allowed.ts";
import type { EgressProxy } from "../api.ts";
import { ownerOf } from "../children/owner.ts";
import type { Context } from "../context.ts";
import { NAMESPACE_LABEL, oneOf, workloads } from "../desired/network.ts";
import { poolNames } from "../desired/pool.ts";
import { metricsSecrets } from "../desired/secrets.ts";
import { isSharedWith } from "../routes.ts";
import { gatewayKeyOf, isTenant, type State } from "../state.ts";
import { attempt, factsIn, finish, monitors, notATenant } from "./attempt.ts";
import { type Blocker, IN_SYNC, vocabulary } from "./findings.ts";
import { planPool } from "./pool.ts";
import { proxyUsers, referrers, type Users } from "./references.ts";

const { yes, no, notice } = vocabulary(EgressProxyConditions, EgressProxyEvents);

function clientsOf({ spec }: EgressProxy): NetworkPeer[] {
  // One entry that cannot be a namespace's name would make the whole policy invalid.
  const granted = (spec?.sharing?.allowedNamespaces ?? []).filter((name) =>
    /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name),
  );
  const namespaceSelector = { matchExpressions: [oneOf(NAMESPACE_LABEL, granted.toSorted())] };
  return [{ podSelector: workloads }, ...(granted.length > 0 ? [{ namespaceSelector, podSelector: workloads }] : [])];
}

function enterpriseHostsOf(state: State, { gateways, sets }: Users) {
  const urls = [...gateways, ...sets.map((set) => state.gateways.get(gatewayKeyOf(set) ?? ""))].map(
    (each) => each?.spec?.githubURL,
  );
  const hosts = [...new Set(urls)].flatMap((url) => (url && enterpriseHost(url)) || []);
  return [...new Map(hosts.map((host) => [host.authority, host])).values()].sort((a, b) =>
    a.authority < b.authority ? -1 : 1,
  );
}

/** A pool has no finalizer: its children go with it by their owner references, and its users are told. */
export async function reconcileProxy(context: Context, key: string): Promise<Outcome> {
  const { state, config, children, write } = context;
  const proxy = state.proxies.get(key);
  if (!proxy || proxy.metadata.deletionTimestamp) return;
  const owner = ownerOf("proxy", proxy);
  const namespace = state.namespaces.get(owner.namespace);
  if (!namespace || namespace.metadata.deletionTimestamp) return;

  const granted = <T extends KubeObject>(objects: T[]) =>
    objects.filter(({ metadata }) => isSharedWith(proxy, metadata.namespace));
  const asking = proxyUsers(state, key);
  const users = { gateways: granted(asking.gateways), sets: granted(asking.sets) };
  const { problems, ...allowed } = allowedPool(proxy, config);
  const pool = await planPool(
    context,
    { owner, ...allowed, clients: clientsOf(proxy), enterprise: enterpriseHostsOf(state, users) },
    () => write.proxies.event(proxy, notice("ProxyCertificateIssued", "issued the pool's certificate")),
  );
  const names = poolNames(owner);
  const now = Date.now();
  const metrics = metricsSecrets(names, {
    labels: AppLabels.proxy,
    hosts: pool.hosts,
    factsOf: factsIn(context, owner.namespace).tls,
    issued: () => write.proxies.event(proxy, notice("MetricsCertificateIssued", "issued the metrics certificates")),
    now,
  });
  const monitoring = monitors(context, owner, [pool.workload], names.metricsClient);
  const failure = isTenant(namespace)
    ? await attempt(() =>
        children.sync(owner, [...pool.foundations, ...metrics.children], [...pool.running, ...monitoring.children]),
      )
    : undefined;

  const failed = isTenant(namespace) ? failure?.message : notATenant(owner.namespace);
  const blocker: Blocker<"ProvisioningFailed" | "NotAllowed"> | undefined = failed
    ? { reason: "ProvisioningFailed", message: failed }
    : problems.length > 0
      ? {
          reason: "NotAllowed",
          message: `the pool runs without what the platform does not allow: ${problems.join("; ")}`,
        }
      : undefined;
  const { ready, available, summary, findings } = pool.observe();
  const health = blocker
    ? [no("Ready", blocker.reason, blocker.message), yes("Degraded", blocker.reason, blocker.message)]
    : [
        available ? yes("Ready", "ProxyReady", summary) : no("Ready", "ProxyNotReady", summary),
        no("Degraded", "ReconcileSucceeded", IN_SYNC),
      ];
  await write.proxies.status(proxy, {
    conditions: [...health, ...findings],
    fields: { readyReplicas: ready, referencedBy: referrers(users) },
  });
  return finish(failure, pool.againInMs, metrics.dueAt - now, monitoring.againInMs);
}
