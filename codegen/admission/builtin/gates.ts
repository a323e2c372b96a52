import { listAt, objectAt, stringAt } from "../../json/access.ts";
import { isObject, type Json, type JsonObject, type JsonPath } from "../../json/value.ts";
import { type FieldError, FieldPath, invalid } from "../../schema/field-error.ts";

// The fields behind feature gates that Kubernetes 1.34 has off by default. In a path, `*` is every item of a list.

interface Gated {
  path: string;
  /** What else goes with the field, once it has been taken from the object at `at`. */
  tidy?: (object: JsonObject, at: JsonPath) => void;
  /** What the server says of the object that held the field, when nothing else can take its place. */
  refusal?: (at: FieldPath) => FieldError;
}

const dropEmptyLifecycle: Gated["tidy"] = (object, at) => {
  if (Object.keys(objectAt(object, ...at) ?? {}).length === 0) delete objectAt(object, ...at.slice(0, -1))?.lifecycle;
};

const dropVolume: Gated["tidy"] = (object, at) => {
  const spec = objectAt(object, ...at.slice(0, -2)) ?? {};
  const name = stringAt(object, ...at, "name");
  spec.volumes = listAt(spec, "volumes").toSpliced(Number(at.at(-1)), 1);
  for (const container of [...listAt(spec, "containers"), ...listAt(spec, "initContainers")])
    if (isObject(container))
      container.volumeMounts = listAt(container, "volumeMounts").filter((mount) => stringAt(mount, "name") !== name);
};

const SOURCES = "`fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`";

const IN_POD: Gated[] = [
  { path: "hostnameOverride" },
  { path: "volumes.*.projected.sources.*.clusterTrustBundle" },
  { path: "volumes.*.projected.sources.*.podCertificate" },
  { path: "volumes.*.image", tidy: dropVolume },
  ...["containers", "initContainers"].flatMap((list): Gated[] => [
    { path: `${list}.*.restartPolicyRules` },
    { path: `${list}.*.lifecycle.stopSignal`, tidy: dropEmptyLifecycle },
    {
      path: `${list}.*.env.*.valueFrom.fileKeyRef`,
      refusal: (at) => invalid(at, "", `must specify one of: ${SOURCES}`),
    },
  ]),
];

const podAt = (place: string): Gated[] => IN_POD.map((each) => ({ ...each, path: `${place}.${each.path}` }));
const WORKLOAD = podAt("spec.template.spec");

const GATED: Readonly<Record<string, Gated[]>> = {
  Pod: podAt("spec"),
  PodTemplate: podAt("template.spec"),
  CronJob: podAt("spec.jobTemplate.spec.template.spec"),
  StatefulSet: [...WORKLOAD, { path: "spec.updateStrategy.rollingUpdate.maxUnavailable" }],
  ...Object.fromEntries(
    ["Deployment", "DaemonSet", "ReplicaSet", "ReplicationController", "Job"].map((kind) => [kind, WORKLOAD]),
  ),
  HorizontalPodAutoscaler: ["scaleUp", "scaleDown"].map((way) => ({ path: `spec.behavior.${way}.tolerance` })),
  DeviceClass: [{ path: "spec.extendedResourceName" }],
};

type Holder = { owner: JsonObject; at: FieldPath };

/** The objects that have the last of these steps as a field. */
function holders(value: Json | undefined, steps: string[], index = 0, at = FieldPath.root): Holder[] {
  const step = steps[index] ?? "";
  if (Array.isArray(value)) return value.flatMap((item, i) => holders(item, steps, index + 1, at.index(i)));
  if (!isObject(value) || value[step] === undefined) return [];
  return index === steps.length - 1 ? [{ owner: value, at }] : holders(value[step], steps, index + 1, at.child(step));
}

/** Gives the two steps in which the server deals with a kind's gated fields. An object that has one already keeps it. */
export function gatesOf(kind: string) {
  const gates = (GATED[kind] ?? []).map((each) => ({ ...each, steps: each.path.split(".") }));
  const closed = (steps: string[], object: JsonObject, old: JsonObject | undefined) =>
    old && holders(old, steps).length > 0 ? [] : holders(object, steps);
  return {
    drop(object: JsonObject, old: JsonObject | undefined): void {
      for (const { steps, tidy, refusal } of gates) {
        // From the end, so that removing an item leaves the places of those before it.
        for (const { owner, at } of refusal ? [] : closed(steps, object, old).reverse()) {
          delete owner[steps.at(-1) ?? ""];
          tidy?.(object, at.steps);
        }
      }
    },
    refuse: (object: JsonObject, old: JsonObject | undefined): FieldError[] =>
      gates.flatMap(({ steps, refusal }) => (refusal ? closed(steps, object, old).map(({ at }) => refusal(at)) : [])),
  };
}
