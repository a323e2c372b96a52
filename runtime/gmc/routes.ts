import { AppLabels, DataKeys, Install, PodDefaults, Ports, V1Names } from "../../generated/constants.ts";
import { Names } from "../../generated/names.ts";
import type { EgressRule } from "../kube/builtin.ts";
import { keyOf, nameOf } from "../kube/objects.ts";
import { bracketed } from "../process/ip.ts";
import type { EgressProxy, Obstacle, Route } from "./api.ts";
import { serviceHosts } from "./certificates.ts";
import { Kinds } from "./children/kinds.ts";
import type { Owner } from "./children/owner.ts";
import { type Child, child } from "./children/writer.ts";
import type { Context } from "./context.ts";
import { proxyEgress } from "./desired/network.ts";
import { poolNames } from "./desired/pool.ts";
import { bypassingEntry } from "./scope.ts";
import { hostsKey } from "./x509.ts";

/** A route, with what it takes to open it. */
export interface Way {
  route: Route;
  /** Absent for direct egress. */
  toProxy?: EgressRule[];
  /** The proxy's certificate, for its clients. It has no content until the pool has one. */
  trust?: Child;
}

export const isPending = (way: Way | undefined): boolean => way?.trust !== undefined && !way.trust.content;

export const directWay = (): Way => ({ route: { id: Install.directRoute, sets: [] } });

export function isSharedWith(proxy: EgressProxy, namespace: string | undefined): boolean {
  return (
    namespace === proxy.metadata.namespace ||
    (proxy.spec?.sharing?.allowedNamespaces ?? []).some((each) => each === namespace)
  );
}

type PoolName = Pick<Owner, "type" | "name" | "namespace">;

/** The way from a gateway's pods through a pool. */
export function proxyWay({ state, config }: Context, gateway: Owner, pool: PoolName, noProxy: string[] = []): Way {
  const { name, namespace } = pool;
  const names = poolNames(pool);
  const id = Names.route(keyOf(pool));
  const caConfigMap = pool.type === "v1" ? V1Names.proxyCa : Names.proxyCa(gateway.name, id);
  const tls = state.children.facts(Kinds.secret, { namespace, name: names.proxyTls })?.tls;
  // The pool's owner can write its Secret, and must not get its clients to trust a certificate for other names.
  const certificates = tls?.hosts === hostsKey(serviceHosts(names.proxy, namespace)) ? tls.trust : undefined;
  const exempt = [
    ...noProxy,
    ...PodDefaults.noProxy,
    ...(config.apiService ? [bracketed(config.apiService.host)] : []),
  ];
  const url = `https://${Names.serviceHost(names.proxy, namespace)}:${Ports.proxy}`;
  return {
    route: { id, sets: [], proxy: { name, namespace, url, noProxy: [...new Set(exempt)].join(), caConfigMap } },
    toProxy: proxyEgress(names.selector, namespace),
    trust: child(
      Kinds.configMap,
      caConfigMap,
      AppLabels.agc,
      certificates ? { data: { [DataKeys.certificate]: certificates } } : undefined,
    ),
  };
}

/** The way through the EgressProxy with this key, or the direct one for no key. `githubUrl` is checked if given. */
export function resolveWay(
  context: Context,
  gateway: Owner,
  key: string | undefined,
  githubUrl?: string,
): Way | Obstacle {
  if (key === undefined) return directWay();
  const { name, namespace = "" } = nameOf(key);
  const proxy = context.state.proxies.get(key);
  const named = `EgressProxy '${name}'`;
  if (!proxy || proxy.metadata.deletionTimestamp) {
    return { reason: "ProxyNotFound", message: `${named} not found in namespace '${namespace}'` };
  }
  if (!isSharedWith(proxy, gateway.namespace)) {
    const message = `${named} in namespace '${namespace}' does not list '${gateway.namespace}' in spec.sharing.allowedNamespaces`;
    return { reason: "ProxyShareNotGranted", message };
  }
  const entry = githubUrl && bypassingEntry(proxy.spec?.noProxyCIDRs ?? [], githubUrl);
  if (entry)
    return {
      reason: "ProxyBypassesGitHub",
      message: `noProxyCIDRs of ${named} has '${entry}', which covers GitHub's host`,
    };
  return proxyWay(context, gateway, { type: "proxy", name, namespace }, proxy.spec?.noProxyCIDRs);
}
