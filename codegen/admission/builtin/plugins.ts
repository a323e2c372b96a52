import type * as k8s from "@kubernetes/client-node";
import { listAt, objectAt, stringAt } from "../../json/access.ts";
import type { JsonObject } from "../../json/value.ts";
import { readStored } from "../decode.ts";
import { refuse } from "../kind.ts";
import type { State } from "../state.ts";
import { structType } from "./go-types.ts";
import { containersOf } from "./pod.ts";

// What the admission plugins that are on by default add to a new object. The state may be only part of a
// cluster, so a service account, priority class or runtime class that it lacks is taken to exist.

const TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";
const SYSTEM_PRIORITIES = new Map([
  ["system-cluster-critical", 2_000_000_000],
  ["system-node-critical", 2_000_001_000],
]);

const tokenVolume = (name: string): k8s.V1Volume => ({
  name,
  projected: {
    sources: [
      { serviceAccountToken: { path: "token", expirationSeconds: 3607 } },
      { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
      { downwardAPI: { items: [{ path: "namespace", fieldRef: { fieldPath: "metadata.namespace" } }] } },
    ],
  },
});

function serviceAccount(state: State, { metadata = {} }: k8s.V1Pod, spec: k8s.V1PodSpec): void {
  if (metadata.annotations?.["kubernetes.io/config.mirror"] !== undefined) return;
  spec.serviceAccountName ??= "default";
  const account = state.named("", "ServiceAccount", metadata.namespace).get(spec.serviceAccountName);
  spec.imagePullSecrets ??= listAt(account, "imagePullSecrets") as k8s.V1LocalObjectReference[];
  if (!(spec.automountServiceAccountToken ?? account?.automountServiceAccountToken ?? true)) return;
  const existing = spec.volumes?.find(({ name }) => name.startsWith("kube-api-access-"));
  const name = existing?.name ?? "kube-api-access-xxxxx";
  const lacking = containersOf(spec).filter(
    (each) => !each.volumeMounts?.some(({ mountPath }) => mountPath === TOKEN_PATH),
  );
  for (const each of lacking)
    each.volumeMounts = [...(each.volumeMounts ?? []), { name, readOnly: true, mountPath: TOKEN_PATH }];
  if (!existing && lacking.length > 0) spec.volumes = [...(spec.volumes ?? []), tokenVolume(name)];
}

function priority(state: State, pod: k8s.V1Pod, spec: k8s.V1PodSpec): void {
  const classes = [...state.named("scheduling.k8s.io", "PriorityClass").values()] as unknown as k8s.V1PriorityClass[];
  const name = spec.priorityClassName;
  const chosen = name
    ? classes.find(({ metadata }) => metadata?.name === name)
    : classes.filter((each) => each.globalDefault).sort((a, b) => (a.value ?? 0) - (b.value ?? 0))[0];
  const value = chosen ? (chosen.value ?? 0) : name ? SYSTEM_PRIORITIES.get(name) : 0;
  if (value !== undefined && spec.priority !== undefined && spec.priority !== value) {
    const why = `the integer value of priority (${spec.priority}) must not be provided in pod spec; priority admission controller computed ${value} from the given PriorityClass name`;
    refuse(`pods "${pod.metadata?.name}" is forbidden: ${why}`, ["spec", "priority"]);
  }
  spec.priorityClassName ??= chosen?.metadata?.name;
  spec.priority ??= value ?? 0;
  spec.preemptionPolicy ??= chosen?.preemptionPolicy ?? "PreemptLowerPriority";
}

function defaultTolerations(spec: k8s.V1PodSpec): void {
  const given = spec.tolerations ?? [];
  const missing = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"].filter(
    (taint) => !given.some(({ key = taint, effect = "NoExecute" }) => key === taint && effect === "NoExecute"),
  );
  const added = missing.map((key) => ({ key, operator: "Exists", effect: "NoExecute", tolerationSeconds: 300 }));
  spec.tolerations = [...given, ...added];
}

function limitRanges(state: State, { metadata = {} }: k8s.V1Pod, spec: k8s.V1PodSpec): void {
  for (const range of state.named("", "LimitRange", metadata.namespace ?? "").values()) {
    const items = listAt(readStored(structType("io.k8s.api.core.v1.LimitRange"), range), "spec", "limits");
    const defaults = (key: string) =>
      Object.fromEntries(
        items.flatMap((item) =>
          stringAt(item, "type") === "Container" ? Object.entries(objectAt(item, key) ?? {}) : [],
        ),
      ) as Record<string, string>;
    const notes: string[] = [];
    for (const container of [...(spec.containers ?? []), ...(spec.initContainers ?? [])]) {
      const resources = container.resources ?? {};
      const title = `${spec.initContainers?.includes(container) ? "init " : ""}container ${container.name}`;
      for (const [key, source, noun] of [
        ["requests", "defaultRequest", "request"],
        ["limits", "default", "limit"],
      ] as const) {
        const added = Object.keys(defaults(source)).filter((name) => resources[key]?.[name] === undefined);
        resources[key] = { ...defaults(source), ...resources[key] };
        if (added.length > 0) notes.push(`${added.sort().join(", ")} ${noun} for ${title}`);
      }
    }
    const note = { "kubernetes.io/limit-ranger": `LimitRanger plugin set: ${notes.join("; ")}` };
    if (notes.length > 0) metadata.annotations = { ...metadata.annotations, ...note };
  }
}

function covers(wide: k8s.V1Toleration, narrow: k8s.V1Toleration): boolean {
  const forever = Number.POSITIVE_INFINITY;
  const isOpen = wide.operator === "Exists";
  return (
    (wide.key === narrow.key || (!wide.key && isOpen)) &&
    (!wide.effect || wide.effect === narrow.effect) &&
    (wide.tolerationSeconds ?? forever) >= (narrow.tolerationSeconds ?? forever) &&
    (isOpen || (narrow.operator !== "Exists" && narrow.value === wide.value))
  );
}

function runtimeClass(state: State, spec: k8s.V1PodSpec): void {
  const found = state.named("node.k8s.io", "RuntimeClass").get(spec.runtimeClassName ?? "");
  const { overhead, scheduling } = (found ?? {}) as Partial<k8s.V1RuntimeClass>;
  spec.overhead ??= overhead?.podFixed;
  if (!scheduling) return;
  spec.nodeSelector = { ...scheduling.nodeSelector, ...spec.nodeSelector };
  const all = [...(spec.tolerations ?? []), ...(scheduling.tolerations ?? [])];
  // Of two that cover each other, the first stays.
  spec.tolerations = all.filter(
    (each, i) => !all.some((other, j) => covers(other, each) && (j < i || !covers(each, other))),
  );
}

/** The newest class that is marked as the default. */
function defaultClass(classes: ReadonlyMap<string, JsonObject>, annotation: string): string | undefined {
  const created = (object: JsonObject) => stringAt(object, "metadata", "creationTimestamp") ?? "";
  return [...classes]
    .filter(([, object]) => stringAt(object, "metadata", "annotations", annotation) === "true")
    .sort(([a, x], [b, y]) => created(y).localeCompare(created(x)) || (a < b ? -1 : 1))[0]?.[0];
}

function protect({ metadata = {} }: { metadata?: k8s.V1ObjectMeta }, finalizer: string): void {
  metadata.finalizers = [...new Set([...(metadata.finalizers ?? []), finalizer])];
}

/** By kind. The object is decoded again afterwards, which drops whatever these leave empty. */
export const PLUGINS: Readonly<Record<string, (object: never, state: State) => void>> = {
  Pod(pod: k8s.V1Pod, state) {
    const { spec } = pod;
    if (!spec) return;
    limitRanges(state, pod, spec);
    serviceAccount(state, pod, spec);
    priority(state, pod, spec);
    defaultTolerations(spec);
    runtimeClass(state, spec);
  },
  PersistentVolume: (volume: k8s.V1PersistentVolume) => protect(volume, "kubernetes.io/pv-protection"),
  PersistentVolumeClaim(claim: k8s.V1PersistentVolumeClaim, state) {
    protect(claim, "kubernetes.io/pvc-protection");
    if (!claim.spec || claim.metadata?.annotations?.["volume.beta.kubernetes.io/storage-class"] !== undefined) return;
    const classes = state.named("storage.k8s.io", "StorageClass");
    claim.spec.storageClassName ??= defaultClass(classes, "storageclass.kubernetes.io/is-default-class");
  },
  Ingress({ metadata, spec }: k8s.V1Ingress, state) {
    if (!spec || metadata?.annotations?.["kubernetes.io/ingress.class"] !== undefined) return;
    const classes = state.named("networking.k8s.io", "IngressClass");
    spec.ingressClassName ??= defaultClass(classes, "ingressclass.kubernetes.io/is-default-class");
  },
};
