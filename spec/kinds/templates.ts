import { cel, column, type Field, type StringField, s, version } from "actions-gateway/spec";
import { Markers, Reserved } from "../constants.ts";
import { statusWith, withShortName } from "../shapes/common.ts";
import { referencedBy } from "../shapes/references.ts";
import { podTemplate, workerImage } from "../shapes/runners.ts";
import { v2Kind } from "./v2.ts";

const SWITCHES = ["automountServiceAccountToken", "hostPID", "hostNetwork", "hostIPC"];

const KEY = "^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$";

function podKeys(value: StringField, reserved: readonly string[]): Field<unknown> {
  const isReserved = cel.any([
    ...Reserved.keyPrefixes.map((prefix) => cel`key.startsWith(${prefix})`),
    ...reserved.map((name) => cel`key == ${name}`),
  ]);
  const listed = [...reserved, ...Reserved.keyPrefixes.map((prefix) => `${prefix}*`)].join(", ");
  return s
    .map(value)
    .maxProperties(128)
    .rule(
      cel`self.all(key, key.matches(${KEY}))`,
      "each key must be a name with an optional prefix, as in example.com/team",
    )
    .rule(cel`!self.exists(key, ${isReserved})`, `these keys are reserved for the controllers: ${listed}`);
}

const labelValue = s
  .string()
  .maxLength(63)
  .pattern(/^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$/);

const podMetadata = s
  .object({
    labels: podKeys(labelValue, Reserved.labels).doc("Labels of worker pods. The controllers' own take precedence."),
    annotations: podKeys(s.string(), []).doc("Annotations of worker pods."),
  })
  .doc("Copied to each worker pod.");

const workerTemplate = SWITCHES.reduce(
  (template, name) =>
    template.rule(cel`!self.?spec.?${cel.raw(name)}.orValue(false)`, {
      message: `${name} is reserved and must not be true`,
      fieldPath: `.spec.${name}`,
      reason: "FieldValueForbidden",
    }),
  podTemplate
    .edit("metadata", () => podMetadata)
    .rule(cel`has(self.spec)`, {
      message: "a pod template needs a spec",
      fieldPath: ".spec",
      reason: "FieldValueRequired",
    })
    .rule(cel`self.?spec.?serviceAccountName.orValue('') == ''`, {
      message: "serviceAccountName is reserved: workers run as their gateway's worker account",
      fieldPath: ".spec.serviceAccountName",
      reason: "FieldValueForbidden",
    }),
);

const alpha = version("v2alpha1", {
  spec: s
    .object({ podTemplate: workerTemplate.required(), workerImage })
    .named("RunnerTemplateSpec")
    .doc("The worker pod."),
  status: statusWith({ referencedBy }).named("RunnerTemplateStatus"),
  root: withShortName,
  columns: [column("WorkerImage", ".spec.workerImage"), column.age()],
});

export const runnerTemplate = v2Kind(
  {
    kind: "RunnerTemplate",
    plural: "runnertemplates",
    shortNames: ["rt"],
    doc: "A worker pod's shape, for any number of RunnerSets in its namespace. It may not be privileged.",
  },
  alpha,
);

export const clusterRunnerTemplate = v2Kind(
  {
    kind: "ClusterRunnerTemplate",
    plural: "clusterrunnertemplates",
    shortNames: ["crt"],
    scope: "Cluster",
    doc: `A worker pod's shape that the platform offers to every tenant. It may be privileged. The annotation ${Markers.defaultTemplate.key}=${Markers.defaultTemplate.value} makes it the cluster's default.`,
  },
  alpha,
);
