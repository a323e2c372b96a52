import type { Route, RunnerTemplateSpec } from "../../generated/api/shapes.ts";
import type { ActionsGateway, RunnerSet, RunnerSetStatus } from "../../generated/api/v2beta1.ts";
import type { RunnerSetConditions } from "../../generated/conditions.ts";
import { Markers, RunnerDefaults } from "../../generated/constants.ts";
import type { KubeObject } from "../kube/objects.ts";
import type { Caches } from "./caches.ts";
import type { FleetObject } from "./fleet.ts";
import type { Fleet } from "./types.ts";

export interface Blocker {
  reason: (typeof RunnerSetConditions)["Ready"]["False"][number];
  message: string;
}

/** A template, or a RunnerGroup as its own. */
export type Template = KubeObject & { spec?: RunnerTemplateSpec };

export interface Resolution {
  template?: Template;
  source?: RunnerSetStatus["templateSource"];
  route?: Route;
  /** Why it may take no jobs. Without one, the template and the route are there. */
  blocker?: Blocker;
}

const blocked = (reason: Blocker["reason"], message: string): Resolution => ({ blocker: { reason, message } });

const isUnedited = ({ metadata, status }: RunnerSet) => status?.observedGeneration === metadata.generation;

function resolveTemplate(caches: Caches, set: RunnerSet, gateway: ActionsGateway): Resolution {
  const { namespace } = set.metadata;
  const own = set.spec?.templateRef;
  const ref = own ?? gateway.spec?.defaultTemplateRef;
  // The status shows that this very spec had a template once.
  const had = isUnedited(set) ? set.status?.templateSource : undefined;
  const missing = (source: Resolution["source"], message: string) =>
    had === source ? { ...blocked("TemplateDeleted", message), source } : blocked("TemplateNotFound", message);
  if (ref) {
    const { name, kind = RunnerDefaults.templateKind } = ref;
    const source = own ? "TemplateRef" : "GatewayDefault";
    const local = kind === "RunnerTemplate";
    const template = local ? caches.templates?.get({ namespace, name }) : caches.clusterTemplates?.get(name);
    if (template?.spec) return { template, source };
    return missing(source, `${kind} '${name}' not found${local ? ` in namespace '${namespace}'` : ""}`);
  }
  const { key, value } = Markers.defaultTemplate;
  const defaults = (caches.clusterTemplates?.list() ?? []).filter(
    ({ metadata, spec }) => spec && metadata.annotations?.[key] === value,
  );
  if (defaults.length === 1) return { template: defaults[0], source: "ClusterDefault" };
  if (defaults.length === 0) {
    return missing("ClusterDefault", "no templateRef, no defaultTemplateRef and no default ClusterRunnerTemplate");
  }
  const names = defaults.map(({ metadata }) => metadata.name).sort();
  return blocked("AmbiguousDefault", `several ClusterRunnerTemplates are marked as the default: ${names.join(", ")}`);
}

const PENDING = blocked("VerdictPending", "the GMC has not cleared this version yet");

function resolveRoute(caches: Caches, set: RunnerSet, { protocol }: Fleet): Resolution {
  const [verdict] = caches.verdicts.list();
  const entry = verdict?.sets.get(set.metadata.uid ?? "");
  if (!entry || entry.generation !== set.metadata.generation) return PENDING;
  if (entry.refusal) {
    const { reason, message } = entry.refusal;
    const deleted = reason === "ProxyNotFound" && isUnedited(set) && set.status?.proxyMode === "Proxied";
    return blocked(deleted ? "ProxyDeleted" : reason, message);
  }
  const route = verdict?.routes.find(({ id }) => id === entry.route);
  return route && (entry.claim || protocol === "Classic") ? { route } : PENDING;
}

/** What a fleet's references come to now. It is asked again whenever a referent changes. */
export function resolve(caches: Caches, object: FleetObject, fleet: Fleet): Resolution {
  if (object.kind === "RunnerGroup") {
    const [verdict] = caches.verdicts.list();
    const route = verdict?.routes.find(({ id }) => id === verdict.route);
    if (!object.spec) return blocked("NoActiveSessions", "the RunnerGroup has no spec");
    return { template: object, ...(route ? { route } : PENDING) };
  }
  const [gateway] = caches.gateways?.list() ?? [];
  if (!gateway) {
    const name = object.spec?.gatewayRef.name;
    return blocked("GatewayNotFound", `ActionsGateway '${name}' not found in namespace '${object.metadata.namespace}'`);
  }
  return { ...resolveRoute(caches, object, fleet), ...resolveTemplate(caches, object, gateway) };
}
