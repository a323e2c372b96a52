import { RunnerGroup, ActionsGateway as V1Gateway } from "../../generated/api/v1alpha1.ts";
import { ActionsGateway, EgressProxy, RunnerSet } from "../../generated/api/v2beta1.ts";
import { Labels, Managers } from "../../generated/constants.ts";
import { deployments, events, pods } from "../../runtime/kube/builtin.ts";
import type { Client } from "../../runtime/kube/client.ts";
import { type ApiError, hasCode, tolerate } from "../../runtime/kube/errors.ts";
import { type KubeObject, keyOf, nameOf, type Resource } from "../../runtime/kube/objects.ts";

const CUSTOM_KINDS = 5;
const labelSelector = `${Labels.appManagedBy} in (${Managers.gmc},${Managers.agc})`;

export type Snapshot = Awaited<ReturnType<typeof readSnapshot>>;

/** One namespace, or all. It reads storage versions, which need no webhook, so it works while the GMC is down. */
export async function readSnapshot(client: Client, namespace: string | undefined) {
  /** What the caller may not list. */
  const unread: string[] = [];
  const refusals: ApiError[] = [];
  async function list<T extends KubeObject>(resource: Resource<T>, selection = {}): Promise<T[]> {
    try {
      return await client.list(resource, { namespace, ...selection });
    } catch (error) {
      if (!hasCode(error, 403, 404)) throw error;
      const [group, version] = resource.apiVersion.split("/");
      if (error.code === 403) unread.push(version ? `${resource.plural}.${group}` : resource.plural);
      if (group?.includes(".")) refusals.push(error);
      return [];
    }
  }
  const [gateways, sets, proxies, v1Gateways, groups, ...builtin] = await Promise.all([
    list(ActionsGateway),
    list(RunnerSet),
    list(EgressProxy),
    list(V1Gateway),
    list(RunnerGroup),
    list(pods, { labelSelector }),
    list(deployments, { labelSelector }),
    list(events, { fieldSelector: "type=Warning" }),
  ]);
  if (refusals.length === CUSTOM_KINDS) {
    throw refusals.find(({ code }) => code === 403) ?? new Error("this cluster has none of Actions Gateway's CRDs");
  }

  const references = [...gateways.map(({ spec }) => spec?.defaultProxyRef), ...sets.map(({ spec }) => spec?.proxyRef)];
  const elsewhere = references.flatMap((ref) =>
    namespace && ref?.namespace && ref.namespace !== namespace ? keyOf(ref) : [],
  );
  // A tenant usually may not read the pool that it shares. Its own conditions say whether it has the grant.
  const shared = await Promise.all(
    [...new Set(elsewhere)].map((key) => client.get(EgressProxy, nameOf(key)).catch(tolerate(400, 403))),
  );
  return {
    gateways,
    sets,
    proxies: [...proxies, ...shared.filter((each) => each !== undefined)],
    v1Gateways,
    groups,
    pods: builtin[0],
    deployments: builtin[1],
    warnings: builtin[2],
    unread: unread.sort(),
  };
}
