import { TemplateConditions, TemplateEvents } from "../../../generated/conditions.ts";
import { type KubeObject, keyOf, nameOf } from "../../kube/objects.ts";
import { Gateway, type Referrer, RunnerSet } from "../api.ts";
import type { Context } from "../context.ts";
import { CLUSTER_DEFAULT, gatewayKeyOf, type State } from "../state.ts";
import { some, vocabulary } from "./findings.ts";

const { yes, no } = vocabulary(TemplateConditions, TemplateEvents);

/** A shared object can have thousands of users, and its status must stay small. */
const MAX_REFERRERS = 100;

export interface Users {
  gateways: Gateway[];
  sets: RunnerSet[];
}

export function referrers({ gateways, sets }: Users): Referrer[] | undefined {
  const listed = (kind: Referrer["kind"], objects: KubeObject[]) =>
    objects
      .map(({ metadata }) => keyOf(metadata))
      .sort()
      .map((key) => ({ kind, namespace: "", ...nameOf(key) }));
  const all = [...listed(Gateway.kind, gateways), ...listed(RunnerSet.kind, sets)];
  return all.length > 0 ? all.slice(0, MAX_REFERRERS) : undefined;
}

/** Those that name an object, and the sets that inherit it from their gateway. */
function withHeirs(state: State, users: Users, ref: "proxyRef" | "templateRef"): Users {
  const heirs = users.gateways
    .flatMap(({ metadata }) => state.setsOf(keyOf(metadata)))
    .filter((set) => !set.spec?.[ref]);
  return { gateways: users.gateways, sets: [...users.sets, ...heirs] };
}

export const proxyUsers = (state: State, key: string): Users =>
  withHeirs(state, { gateways: state.gatewaysByProxy(key), sets: state.setsByProxy(key) }, "proxyRef");

/** For both kinds of template, which their keys tell apart. */
export async function reconcileTemplate({ state, write }: Context, key: string): Promise<void> {
  const namespaced = nameOf(key).namespace !== undefined;
  const template = (namespaced ? state.templates : state.clusterTemplates).get(key);
  if (!template) return;
  const users = withHeirs(
    state,
    { gateways: state.gatewaysByTemplate(key), sets: state.setsByTemplate(key) },
    "templateRef",
  );
  const defaults = state
    .defaultTemplates()
    .map(({ metadata }) => metadata.name)
    .sort();
  const isDefault = !namespaced && defaults.includes(key);
  if (isDefault && defaults.length === 1) {
    const fallsThrough = (set: RunnerSet) => {
      const gateway = state.gateways.get(gatewayKeyOf(set) ?? "");
      return gateway && !gateway.spec?.defaultTemplateRef;
    };
    users.sets = users.sets.concat(state.setsByTemplate(CLUSTER_DEFAULT).filter(fallsThrough));
  }
  const ready =
    isDefault && defaults.length > 1
      ? no("Ready", "AmbiguousDefault", `several ClusterRunnerTemplates are marked as the default: ${some(defaults)}`)
      : yes("Ready", "Ready", "the template can be used");
  const update = { conditions: [ready], fields: { referencedBy: referrers(users) } };
  await (namespaced ? write.templates.status(template, update) : write.clusterTemplates.status(template, update));
}
