import { Annotations } from "../../generated/constants.ts";
import type { Listener } from "../kube/cache.ts";
import { type KubeObject, keyOf, nameOf } from "../kube/objects.ts";
import type { WorkQueue } from "../kube/queue.ts";
import type { Gateway, RunnerSet } from "./api.ts";
import { Kinds } from "./children/kinds.ts";
import { type OwnerType, parseOwnerId } from "./children/owner.ts";
import type { Context } from "./context.ts";
import { impairment } from "./reconcile/findings.ts";
import { labelClaim } from "./scope.ts";
import { beside, gatewayKeyOf, isTenant, proxyKey, templateKey } from "./state.ts";

export type Queues = Record<OwnerType | "set" | "group" | "template" | "namespace", WorkQueue>;

/** Something that many objects share is reconciled once for a burst of changes to them. */
const SHARED_DELAY_MS = 500;

export function enqueue(queue: WorkQueue, objects: KubeObject[]): void {
  for (const { metadata } of objects) queue.add(keyOf(metadata));
}

/** Calls `react` with the new and the old object, when what `signature` picks out differs between them. */
function when<T extends KubeObject>(signature: (object: T) => unknown[], react: (object: T) => void): Listener<T> {
  const text = (object?: T) =>
    object && JSON.stringify([object.metadata.uid, object.metadata.deletionTimestamp, signature(object)]);
  return (now, before) => {
    if (text(now) === text(before)) return;
    if (before) react(before);
    if (now) react(now);
  };
}

const generation = ({ metadata }: KubeObject) => [metadata.generation];

/** Says which reconciles each change calls for. Call it before the caches start, so that every object counts as new. */
export function wire({ state, claims, memory, credentials, caBundles }: Context, queues: Queues): void {
  const later = (queue: WorkQueue, key: string | undefined) => key && queue.addAfter(key, SHARED_DELAY_MS);
  const gatewayOf = (set: RunnerSet | undefined) => {
    const key = set && gatewayKeyOf(set);
    if (key) queues.gateway.add(key);
  };
  const usersOfProxy = (key: string) => {
    enqueue(queues.gateway, state.gatewaysByProxy(key));
    state.setsByProxy(key).forEach(gatewayOf);
  };
  const defaultTemplates = () => {
    for (const { metadata } of state.defaultTemplates()) later(queues.template, metadata.name);
  };
  const referents = (set: RunnerSet) => {
    const gateway = state.gateways.get(gatewayKeyOf(set) ?? "");
    later(queues.proxy, proxyKey(set, set.spec?.proxyRef ?? gateway?.spec?.defaultProxyRef));
    const template = templateKey(set, set.spec?.templateRef ?? gateway?.spec?.defaultTemplateRef);
    if (template) later(queues.template, template);
    else defaultTemplates();
  };
  function updateClaim({ metadata }: KubeObject): void {
    const key = keyOf(metadata);
    const set = state.sets.get(key);
    const url = set && state.gateways.get(gatewayKeyOf(set) ?? "")?.spec?.githubURL;
    const label = set?.spec?.runnerLabels[0];
    const asks =
      isTenant(state.namespaces.get(metadata.namespace ?? "")) &&
      set?.metadata.annotations?.[Annotations.acquisitionProtocol] !== "Classic";
    const { uid = "", creationTimestamp: createdAt = "" } = set?.metadata ?? {};
    const claimant = asks && url && label ? { claim: labelClaim(url, label), uid, createdAt } : undefined;
    for (const rival of claims.update(key, claimant)) gatewayOf(state.sets.get(rival));
  }

  const own = [
    [state.gateways, queues.gateway],
    [state.v1Gateways, queues.v1],
    [state.proxies, queues.proxy],
    [state.sets, queues.set],
    [state.groups, queues.group],
    [state.templates, queues.template],
    [state.clusterTemplates, queues.template],
    [state.namespaces, queues.namespace],
  ] as const;
  for (const [cache, queue] of own) {
    cache.onChange((now?: KubeObject, before?: KubeObject) => {
      if (before && before.metadata.uid !== now?.metadata.uid) memory.forget(before.metadata.uid);
      enqueue(
        queue,
        [now ?? before].filter((each) => each !== undefined),
      );
    });
  }

  state.gateways.onChange(
    when<Gateway>(generation, (gateway) => {
      const { metadata, spec } = gateway;
      queues.namespace.add(metadata.namespace ?? "");
      later(queues.proxy, proxyKey(gateway, spec?.defaultProxyRef));
      later(queues.template, templateKey(gateway, spec?.defaultTemplateRef));
      defaultTemplates();
      for (const set of state.setsOf(keyOf(metadata))) {
        updateClaim(set);
        referents(set);
      }
    }),
  );
  state.gateways.onChange((now, before) => {
    enqueue(queues.set, state.setsOf(keyOf((now ?? before)?.metadata ?? { name: "" })));
    const secret = before && beside(before, before.spec?.credentials.githubApp?.name);
    const bundle = before && beside(before, before.spec?.githubCABundleRef?.name);
    if (
      secret &&
      state.gatewaysBySecret(secret).length + state.v1GatewaysIn(before.metadata.namespace ?? "").length === 0
    )
      credentials.forget(secret);
    if (bundle && state.gatewaysByCaBundle(bundle).length === 0) caBundles.forget(bundle);
  });
  state.sets.onChange(
    when<RunnerSet>(
      (set) => [generation(set), set.metadata.annotations],
      (set) => {
        updateClaim(set);
        referents(set);
        gatewayOf(set);
      },
    ),
  );
  state.sets.onChange(when<RunnerSet>((set) => [impairment(set), set.metadata.finalizers], gatewayOf));
  state.proxies.onChange(when(generation, ({ metadata }) => usersOfProxy(keyOf(metadata))));
  state.clusterTemplates.onChange(when(({ metadata }) => [metadata.annotations], defaultTemplates));

  state.v1Gateways.onChange(
    when(generation, ({ metadata: { namespace = "" } }) => {
      queues.namespace.add(namespace);
      enqueue(queues.v1, state.v1GatewaysIn(namespace));
      enqueue(queues.gateway, state.gatewaysIn(namespace));
      enqueue(queues.group, state.groupsIn(namespace));
    }),
  );
  state.groups.onChange(
    when(
      (group) => [impairment(group), group.metadata.finalizers, group.status?.activeSessions],
      ({ metadata }) => enqueue(queues.v1, state.v1GatewaysIn(metadata.namespace ?? "")),
    ),
  );
  state.quotas.onChange((now, before) => {
    const namespace = (now ?? before)?.metadata.namespace ?? "";
    for (const { metadata } of state.proxiesIn(namespace)) later(queues.proxy, keyOf(metadata));
    for (const { metadata } of state.v1GatewaysIn(namespace)) later(queues.v1, keyOf(metadata));
  });
  state.namespaces.onChange(
    when(
      ({ metadata }) => [metadata.labels],
      ({ metadata: { name } }) => {
        state.setsIn(name).forEach(updateClaim);
        enqueue(queues.gateway, state.gatewaysIn(name));
        enqueue(queues.v1, state.v1GatewaysIn(name));
        enqueue(queues.proxy, state.proxiesIn(name));
        enqueue(queues.set, state.setsIn(name));
        enqueue(queues.group, state.groupsIn(name));
      },
    ),
  );

  state.children.onChange((kind, now, before) => {
    for (const id of new Set([now?.owner, before?.owner])) {
      if (!id) continue;
      const { type, key } = parseOwnerId(id);
      queues[type].add(key);
      const tellsOfAgc = kind === Kinds.deployment || now?.facts?.verdict;
      if (type === "proxy" && kind === Kinds.secret) usersOfProxy(key);
      if (type === "gateway" && tellsOfAgc) enqueue(queues.set, state.setsOf(key));
      if (type === "v1" && tellsOfAgc) enqueue(queues.group, state.groupsIn(nameOf(key).namespace ?? ""));
    }
  });
}
