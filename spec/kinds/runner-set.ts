import { cel, column, type ListField, rule, type StringField, s, version } from "actions-gateway/spec";
import { Annotations, Install, Ports, RunnerDefaults } from "../constants.ts";
import { closingColumns, proxyMode, statusWith, unchanged, withShortName } from "../shapes/common.ts";
import { gatewayRef, proxyRef, templateRef } from "../shapes/references.ts";
import { activity, activityColumns, githubRunnerGroup, maxListeners, tuning } from "../shapes/runners.ts";
import { v2Kind } from "./v2.ts";

export const PROTOCOLS = ["Classic", "ScaleSet"] as const;
export const DEFAULT_PROTOCOL = "ScaleSet";

const oneLabelPerScaleSet = rule(
  cel`self.acquisitionProtocol != 'ScaleSet' || size(self.runnerLabels) == 1`,
  "a ScaleSet runner set takes exactly one runner label; for several, set acquisitionProtocol to Classic",
);

const spec = tuning
  .edit("priorityTiers.*.priorityClassName", (name: StringField) => name.minLength(1))
  .extend({
    gatewayRef: gatewayRef.required().doc("The gateway that serves this set."),
    templateRef: templateRef.doc(
      "The shape of the worker pods.",
      "When unset, the gateway's default applies, then the cluster's default ClusterRunnerTemplate.",
    ),
    proxyRef: proxyRef.doc("The workers' proxy. When unset, the gateway's default applies, then direct egress."),
    minRunners: s
      .int32()
      .min(0)
      .assumed(RunnerDefaults.minRunners)
      .doc(
        "Idle runners kept ready, so that jobs start without waiting for a pod. A Classic set keeps this many listeners instead.",
      ),
    runnerGroup: githubRunnerGroup.doc(
      "The GitHub runner group of the scale set, which decides the repositories that may use it.",
      "When unset, the gateway's `defaultRunnerGroup` applies.",
    ),
    acquisitionProtocol: s
      .enum(...PROTOCOLS)
      .default(DEFAULT_PROTOCOL)
      .immutable("acquisitionProtocol is immutable; create another set for another protocol")
      .doc("How jobs are obtained: through a runner scale set, or by Classic runners, which may have several labels."),
    maxListeners: maxListeners
      .default(10)
      .doc("Classic only: the most sessions held with GitHub, and so the most jobs taken at once."),
  })
  .rule(oneLabelPerScaleSet)
  .rule(
    cel`!has(self.minRunners) || !has(self.maxWorkers) || self.minRunners <= self.maxWorkers`,
    "minRunners must not exceed maxWorkers",
  )
  .rule(
    cel`!has(self.minRunners) || has(self.maxWorkers) || !has(self.priorityTiers) || size(self.priorityTiers) == 0
      || self.minRunners <= self.priorityTiers[size(self.priorityTiers) - 1].threshold`,
    "minRunners must not exceed the threshold of the last priority tier",
  )
  .doc("The runners' label and limits, and the objects that they use.");

const alpha = version("v2alpha1", {
  spec,
  status: statusWith({
    ...activity,
    proxyMode: proxyMode.doc("How the workers reach GitHub."),
    templateSource: s.enum("TemplateRef", "GatewayDefault", "ClusterDefault").doc("Where the template came from."),
  }),
  root: withShortName,
  selectableFields: [".spec.gatewayRef.name"],
  columns: [
    column("Gateway", ".spec.gatewayRef.name"),
    ...activityColumns,
    column("Egress", ".status.proxyMode"),
    column("Template", ".status.templateSource", { wide: true }),
    ...closingColumns,
  ],
});

const beta = alpha
  // The API server refuses a CRD whose versions have the same selectable fields but different schemas.
  .derive("v2beta1", { selectableFields: [".spec.gatewayRef.name", ".spec.templateRef.name"] })
  .edit("spec", (fields) => fields.withoutRule(oneLabelPerScaleSet))
  .moveToAnnotation("spec.acquisitionProtocol", Annotations.acquisitionProtocol)
  .moveToAnnotation("spec.maxListeners", Annotations.maxListeners)
  .withoutColumn("MaxListeners")
  // A Classic set with several labels is stored in this version too, and must stay writable in it.
  .edit("spec.runnerLabels", (labels: ListField) =>
    labels.rule(cel`size(self) == 1 || ${unchanged}`, {
      message: "a runner set takes exactly one runner label; for several, write a Classic set as v2alpha1",
      optionalOldSelf: true,
    }),
  );

export const runnerSet = v2Kind(
  {
    kind: "RunnerSet",
    plural: "runnersets",
    shortNames: ["rs"],
    doc: "Runners that answer to one `runs-on` label. Each job gets a fresh pod, built from a template.",
    conversion: {
      service: {
        namespace: Install.namespace,
        name: Install.webhookService,
        path: Install.webhookPath,
        port: Ports.webhookService,
      },
    },
  },
  alpha,
  beta,
);
