import { cel, column, s, version } from "actions-gateway/spec";
import { Markers } from "../constants.ts";
import { statusWith, withShortName } from "../shapes/common.ts";
import { referencedBy } from "../shapes/references.ts";
import { podTemplate, workerImage } from "../shapes/runners.ts";
import { v2Kind } from "./v2.ts";

const SWITCHES = ["automountServiceAccountToken", "hostPID", "hostNetwork", "hostIPC"];

const workerTemplate = SWITCHES.reduce(
  (template, name) =>
    template.rule(cel`!self.?spec.?${cel.raw(name)}.orValue(false)`, {
      message: `${name} is reserved and must not be true`,
      fieldPath: `.spec.${name}`,
      reason: "FieldValueForbidden",
    }),
  podTemplate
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
