import type { V1Container, V1Pod, V1PodAffinityTerm, V1PodSpec, V1ResourceRequirements } from "@kubernetes/client-node";
import { getKey } from "../../json/access.ts";
import { addQuantities, compareQuantities, formatQuantity, parseQuantity, type Quantity } from "../../text/quantity.ts";
import { now } from "../kind.ts";

const COMPUTE = ["cpu", "memory"];
const ZERO: Quantity = { digits: 0n, exponent: 0, notation: "decimal", big: false };

export const containersOf = (spec: V1PodSpec): V1Container[] => [
  ...(spec.initContainers ?? []),
  ...(spec.containers ?? []),
];

/** An image with neither tag nor digest means `latest`. One that is not a valid reference has no tag at all. */
export function pullPolicyFor(image = ""): string {
  const [reference = "", digest] = image.split("@");
  const [, name = "", tag] = /^(.*?)(?::([^:/]*))?$/.exec(reference) ?? [];
  const path = name.replace(/^(?:localhost|[^/]*[.:A-Z][^/]*)\//, "");
  const isValid = path.length <= 255 && /^[a-z\d]+(?:(?:[./]|__?|-+)[a-z\d]+)*$/.test(path);
  return isValid && (tag ?? (digest === undefined ? "latest" : "")) === "latest" ? "Always" : "IfNotPresent";
}

function amount(list: Record<string, string> | undefined, name: string): Quantity {
  const parsed = parseQuantity(list?.[name] ?? "0");
  return typeof parsed === "string" ? ZERO : parsed;
}

const larger = (a: Quantity, b: Quantity): Quantity => (compareQuantities(a, b) < 0 ? b : a);

/** The most that a pod's containers ask for at any one time. */
function peakRequest(spec: V1PodSpec, name: string): Quantity {
  const requestOf = ({ resources }: V1Container) => amount(resources?.requests, name);
  // A sum is spelt as its first term is, so the terms come in the server's order.
  let total = (spec.containers ?? []).map(requestOf).reduce(addQuantities, ZERO);
  let [sidecars, peak] = [ZERO, ZERO];
  for (const container of spec.initContainers ?? []) {
    const own = requestOf(container);
    if (container.restartPolicy === "Always")
      [total, sidecars] = [addQuantities(total, own), addQuantities(sidecars, own)];
    else peak = larger(peak, addQuantities(own, sidecars));
  }
  return larger(total, peak);
}

/** The defaults that a Pod gets and a pod template does not. */
export function defaultPod({ spec }: V1Pod): void {
  if (!spec) return;
  spec.enableServiceLinks ??= true;
  const containers = containersOf(spec);
  for (const { resources, ports } of containers) {
    if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests };
    for (const port of spec.hostNetwork ? (ports ?? []) : []) port.hostPort ??= port.containerPort;
  }
  if (!spec.resources?.limits) return;
  const asked = COMPUTE.filter((name) => containers.some(({ resources }) => resources?.requests?.[name]));
  const summed = Object.fromEntries(asked.map((name) => [name, formatQuantity(peakRequest(spec, name))]));
  spec.resources.requests = { ...spec.resources.limits, ...summed, ...spec.resources.requests };
}

function qosClass(spec: V1PodSpec): string {
  const hasOwn = COMPUTE.some((name) => spec.resources?.limits?.[name] ?? spec.resources?.requests?.[name]);
  const all: (V1ResourceRequirements | undefined)[] = hasOwn
    ? [spec.resources]
    : containersOf(spec).map((each) => each.resources);
  const pairs = all.flatMap((each) =>
    COMPUTE.map((name) => ({ request: amount(each?.requests, name), limit: amount(each?.limits, name) })),
  );
  if (pairs.every(({ request, limit }) => request.digits <= 0n && limit.digits <= 0n)) return "BestEffort";
  const isFixed = pairs.every(({ request, limit }) => limit.digits > 0n && compareQuantities(request, limit) === 0);
  return isFixed ? "Guaranteed" : "Burstable";
}

type Spreading = Pick<V1PodAffinityTerm, "labelSelector" | "matchLabelKeys" | "mismatchLabelKeys">;

/** `matchLabelKeys` becomes part of the selector, with the pod's own values. */
function mergeLabelKeys(labels: Record<string, string>, spec: V1PodSpec): void {
  const terms: Spreading[] = [spec.affinity?.podAffinity, spec.affinity?.podAntiAffinity].flatMap((affinity) => [
    ...(affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((each) => each.podAffinityTerm),
    ...(affinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
  ]);
  terms.push(...(spec.topologySpreadConstraints ?? []));
  for (const { labelSelector, matchLabelKeys = [], mismatchLabelKeys = [] } of terms) {
    const requirements = (keys: string[], operator: string) =>
      keys.flatMap((key) => {
        const value = getKey(labels, key);
        return value === undefined ? [] : { key, operator, values: [value] };
      });
    const added = [...requirements(matchLabelKeys, "In"), ...requirements(mismatchLabelKeys, "NotIn")];
    if (labelSelector && added.length > 0)
      labelSelector.matchExpressions = [...(labelSelector.matchExpressions ?? []), ...added];
  }
}

/** The deprecated AppArmor annotation is copied into the container's field. */
function adoptAppArmor(annotations: Record<string, string>, spec: V1PodSpec): void {
  for (const container of spec.os?.name === "windows" ? [] : containersOf(spec)) {
    const value = annotations[`container.apparmor.security.beta.kubernetes.io/${container.name}`] ?? "";
    const localhostProfile = /^localhost\/(.+)/.exec(value)?.[1];
    const type = localhostProfile
      ? "Localhost"
      : getKey({ "runtime/default": "RuntimeDefault", unconfined: "Unconfined" }, value);
    const shared = spec.securityContext?.appArmorProfile;
    if (!type || (shared?.type === type && shared.localhostProfile === localhostProfile)) continue;
    container.securityContext ??= {};
    container.securityContext.appArmorProfile ??= { type, ...(localhostProfile && { localhostProfile }) };
  }
}

export function prepareNewPod(pod: V1Pod): void {
  const { metadata = {}, spec } = pod;
  if (!spec) return;
  pod.status = { phase: "Pending", qosClass: qosClass(spec) };
  if (spec.schedulingGates) {
    const message = "Scheduling is blocked due to non-empty scheduling gates";
    const gated = { type: "PodScheduled", status: "False", reason: "SchedulingGated", message };
    Object.assign(pod.status, { conditions: [{ ...gated, lastTransitionTime: now() }] });
  }
  mergeLabelKeys(metadata.labels ?? {}, spec);
  adoptAppArmor(metadata.annotations ?? {}, spec);
}
