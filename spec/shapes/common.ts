import { cel, column, type Fields, type ObjectField, s } from "actions-gateway/spec";
import { LOG_LEVELS } from "../components/shared.ts";
import { Limits } from "../constants.ts";

export const categories = ["actions-gateway"];

export function statusWith(fields: Fields = {}): ObjectField<unknown> {
  return s
    .object({
      conditions: s.conditions(),
      observedGeneration: s.int64().doc("The `metadata.generation` that this status describes."),
      ...fields,
    })
    .doc("What the controllers last observed.");
}

export const readyColumns = [column.condition("Ready"), column.condition("Reason", "Ready", "reason", { wide: true })];

export const closingColumns = [
  ...readyColumns,
  column("ObservedGen", ".status.observedGeneration", { wide: true }),
  column.age(),
];

export const logLevel = s.enum(...LOG_LEVELS).default("info");

export const proxyMode = s.enum("Proxied", "Direct");

/** For the root of every v2 kind. */
export function withShortName(root: ObjectField): ObjectField {
  return root.rule(
    cel`size(self.metadata.name) <= ${Limits.nameLength}`,
    `metadata.name must be at most ${Limits.nameLength} characters, because other names and labels are made from it`,
  );
}

/** Kubernetes 1.31 runs every rule again on a status write, so a rule that stored objects may break must excuse them. */
export const unchanged = cel`oldSelf.hasValue() && oldSelf.value() == self`;

export const githubUrl = s
  .string()
  .length(1, 2048)
  .pattern("^https://")
  .doc("The organisation, enterprise or repository whose jobs this gateway serves, such as https://github.com/acme.")
  .rule(cel`isURL(self) && self.matches('^https://([^/?#]*@)?[^/?#@:][^/?#@]*/+[^/?#]') || ${unchanged}`, {
    message: "must be an https URL with a host and an organisation, enterprise or repository path",
    optionalOldSelf: true,
  });

export const tracing = s
  .object({
    endpoint: s.string().doc("The OTLP collector that receives traces. Tracing is off without one."),
    insecure: s.boolean().doc("Sends traces without TLS."),
    sampler: s
      .enum(
        "always_on",
        "always_off",
        "traceidratio",
        "parentbased_always_on",
        "parentbased_always_off",
        "parentbased_traceidratio",
      )
      .doc("The OpenTelemetry sampler."),
    samplerArg: s.string().doc("The sampler's parameter, such as the ratio 0.1."),
    resourceAttributes: s.map(s.string()).doc("Attributes added to every trace."),
  })
  .named("Tracing")
  .doc("OpenTelemetry tracing of the AGC.");

export const scheduling = s
  .object({
    nodeSelector: s.map(s.string()).doc("Labels that a node must have."),
    tolerations: s.list(s.core("Toleration")).doc("Node taints that the pods tolerate."),
    affinity: s.core("Affinity").doc("The pods' node affinity, pod affinity and anti-affinity."),
    topologySpreadConstraints: s.list(s.core("TopologySpreadConstraint")).doc("How the pods spread over the cluster."),
    priorityClassName: s.string().doc("The pods' PriorityClass, which must be in `allowedInfraPriorityClasses`."),
  })
  .named("Scheduling");
