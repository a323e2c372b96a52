import { Reason, Remedies } from "../../generated/conditions.ts";
import { Annotations, Labels, Managers } from "../../generated/constants.ts";
import type { Event, Pod } from "../../runtime/kube/builtin.ts";
import { type KubeObject, keyOf, type ObjectName } from "../../runtime/kube/objects.ts";
import { conditionOf, type WithStatus } from "../../runtime/kube/status.ts";
import { blocker, conditionFindings, deploymentFindings, type Finding, isBlocker, podFindings } from "./findings.ts";
import type { Snapshot } from "./read.ts";

export interface Item {
  apiVersion: string;
  kind: string;
  namespace: string;
  name: string;
  /** What a pod is for. */
  role?: "agc" | "proxy" | "worker";
  /** Ready, Blocked or Deleting; a pod may also show its phase, or Starting. */
  state: string;
  summary: string;
  findings: Finding[];
  children: Item[];
}

export const allFindings = (items: Item[]): Finding[] =>
  items.flatMap(({ findings, children }) => [...findings, ...allFindings(children)]);

const phrases = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join(", ");
const byName = (a: Item, b: Item) => (keyOf(a) < keyOf(b) ? -1 : Number(keyOf(a) > keyOf(b)));

function item(
  object: KubeObject,
  summary: string,
  findings: Finding[],
  children: Item[] = [],
  healthy = "Ready",
): Item {
  const { apiVersion = "", kind = "", metadata } = object;
  const state = metadata.deletionTimestamp ? "Deleting" : findings.some(isBlocker) ? "Blocked" : healthy;
  return {
    apiVersion,
    kind,
    namespace: metadata.namespace ?? "",
    name: metadata.name,
    state,
    summary,
    findings,
    children,
  };
}

/** Objects by the owner that they name. What no owner takes is left, and is shown by itself. */
class Shelf<T> {
  readonly #byOwner = new Map<string, T[]>();

  constructor(objects: T[], ownerOf: (object: T) => string) {
    for (const object of objects) {
      const owner = ownerOf(object);
      if (!this.#byOwner.get(owner)?.push(object)) this.#byOwner.set(owner, [object]);
    }
  }

  take(owner: string): T[] {
    const found = this.#byOwner.get(owner) ?? [];
    this.#byOwner.delete(owner);
    return found;
  }

  rest = (): T[] => [...this.#byOwner.values()].flat();
}

/** A worker also carries its gateway's label, so the order matters. */
const OWNER_LABELS = [Labels.runnerSet, Labels.runnerGroup, Labels.egressProxy, Labels.gateway, Labels.ownerName];
const tag = (label: string, { metadata }: KubeObject, name = metadata.name) => `${label} ${metadata.namespace}/${name}`;

function labelledOwner(object: KubeObject): string {
  const label = OWNER_LABELS.find((key) => object.metadata.labels?.[key]);
  return label ? tag(label, object, object.metadata.labels?.[label]) : "";
}

const isWorker = ({ metadata }: Pod) => metadata.labels?.[Labels.appManagedBy] === Managers.agc;

function podItem(pod: Pod, latest: Event | undefined): Item {
  const { metadata, spec, status } = pod;
  const role = isWorker(pod) ? "worker" : metadata.labels?.[Labels.appComponent] === "proxy" ? "proxy" : "agc";
  const notes = metadata.annotations ?? {};
  const restarts = (status?.containerStatuses ?? []).reduce((sum, each) => sum + each.restartCount, 0);
  const summary = phrases(
    notes[Annotations.jobName] && `job ${notes[Annotations.jobName]}`,
    notes[Annotations.repository],
    notes[Annotations.runId] && `run ${notes[Annotations.runId]}`,
    spec?.nodeName && `on ${spec.nodeName}`,
    restarts > 0 && `restarts: ${restarts}`,
  );
  const ready = status?.conditions?.some((each) => each.type === "Ready" && each.status === "True");
  const phase = status?.phase ?? "Pending";
  const state = role === "worker" || phase !== "Running" ? phase : ready ? "Ready" : "Starting";
  return { ...item(pod, summary, podFindings(pod, latest), [], state), role };
}

/** Proxies, then gateways with their sets or groups and those with their workers, then whatever has lost its owner. */
export function buildTree(snapshot: Snapshot): Item[] {
  const time = (event: Event) => event.lastTimestamp ?? event.metadata.creationTimestamp ?? "";
  const warnings = snapshot.warnings.toSorted((a, b) => time(a).localeCompare(time(b)));
  const latest = new Map(warnings.map((event) => [event.involvedObject.uid, event]));
  const teardowns = new Map(
    warnings.flatMap((event) =>
      event.reason === Reason.TeardownIncomplete ? [[event.involvedObject.uid, event] as const] : [],
    ),
  );
  const pods = new Shelf(snapshot.pods, labelledOwner);
  const deployments = new Shelf(snapshot.deployments, labelledOwner);
  const sets = new Shelf(snapshot.sets, (set) => tag(Labels.gateway, set, set.spec?.gatewayRef.name ?? ""));
  const groups = new Shelf(snapshot.groups, ({ metadata }) => metadata.namespace ?? "");
  const podItems = (found: Pod[]) => found.map((pod) => podItem(pod, latest.get(pod.metadata.uid))).sort(byName);
  const through = (ref: ObjectName | undefined) => ref && `through ${keyOf(ref)}`;

  type Fleet = Snapshot["sets" | "groups"][number];
  function fleetItem(fleet: Fleet, gateway?: WithStatus): Item {
    const { spec } = fleet;
    const workers = podItems(pods.take(tag(fleet.kind === "RunnerSet" ? Labels.runnerSet : Labels.runnerGroup, fleet)));
    const ceiling = spec?.maxWorkers ?? spec?.priorityTiers?.at(-1)?.threshold;
    const summary = phrases(
      spec && `runs-on ${spec.runnerLabels.join("+")}`,
      fleet.metadata.annotations?.[Annotations.acquisitionProtocol] === "Classic" && "Classic",
      `${fleet.status?.activeJobs ?? 0} running`,
      `${fleet.status?.pendingJobs ?? 0} pending`,
      ceiling !== undefined && `at most ${ceiling}`,
      spec && "proxyRef" in spec && through(spec.proxyRef),
    );
    let findings = conditionFindings(fleet, "its AGC");
    // Whatever an AGC last wrote stays after it has gone.
    if (gateway && conditionOf(gateway, "AGCAvailable")?.status !== "True") {
      findings = findings.filter(({ reason }) => reason !== "NotObserved" && reason !== Reason.VerdictPending);
      const remedy = "Clear what blocks the gateway.";
      if (!findings.some(isBlocker))
        findings.unshift(blocker(Reason.AGCNotReady, "its gateway has no AGC to serve it", remedy));
    }
    return item(fleet, summary, findings, workers);
  }

  function ownerItem(label: string, owner: WithStatus, summary: string, fleets: Fleet[] = []): Item {
    const below = fleets.map((fleet) => fleetItem(fleet, owner)).sort(byName);
    const findings = conditionFindings(owner, "the GMC", allFindings(below).some(isBlocker));
    if (!findings.some(({ reason }) => reason === Reason.ReplicasRejected)) {
      findings.push(...deployments.take(tag(label, owner)).flatMap(deploymentFindings));
    }
    const stuck = teardowns.get(owner.metadata.uid);
    if (stuck) findings.push(blocker(Reason.TeardownIncomplete, stuck.message ?? "", Remedies.TeardownIncomplete));
    return item(owner, summary, findings, [...podItems(pods.take(tag(label, owner))), ...below]);
  }

  const proxies = snapshot.proxies.map((proxy) => {
    const shared = proxy.spec?.sharing?.allowedNamespaces ?? [];
    const summary = phrases(
      `${proxy.status?.readyReplicas ?? 0} ready`,
      shared.length > 0 && `shared with ${shared.join(" ")}`,
    );
    return ownerItem(Labels.egressProxy, proxy, summary);
  });
  const gateways = snapshot.gateways.map((gateway) => {
    const summary = phrases(gateway.spec?.githubURL, through(gateway.spec?.defaultProxyRef) ?? "direct");
    return ownerItem(Labels.gateway, gateway, summary, sets.take(tag(Labels.gateway, gateway)));
  });
  const v1Gateways = snapshot.v1Gateways.map((gateway) => {
    const isIncumbent = conditionOf(gateway, "Degraded")?.reason !== Reason.GatewayConflict;
    const own = isIncumbent ? groups.take(gateway.metadata.namespace ?? "") : [];
    return ownerItem(Labels.ownerName, gateway, phrases(gateway.spec?.gitHubURL, "v1"), own);
  });
  const strayGroups = groups.rest().map((group) => {
    const found = fleetItem(group);
    const remedy = "Create a v1 ActionsGateway in the namespace, or delete the group.";
    return item(
      group,
      found.summary,
      [blocker(Reason.GatewayNotFound, "the namespace has no v1 gateway", remedy)],
      found.children,
    );
  });
  const straySets = sets.rest().map((set) => fleetItem(set));
  const strayWorkers = podItems(pods.rest().filter(isWorker));
  return [proxies, gateways, v1Gateways, straySets, strayGroups, strayWorkers]
    .flatMap((items) => items.sort(byName))
    .sort((a, b) => (a.namespace < b.namespace ? -1 : Number(a.namespace > b.namespace)));
}
