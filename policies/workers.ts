import { type Cel, cel, check, on } from "actions-gateway/spec";
import { values } from "../spec/charts/values.ts";
import { Annotations, Containers, Reserved } from "../spec/constants.ts";
import { DEFAULT_PROTOCOL, PROTOCOLS, runnerSet } from "../spec/kinds/runner-set.ts";
import { clusterRunnerTemplate, runnerTemplate } from "../spec/kinds/templates.ts";
import { runnerGroup } from "../spec/kinds/v1.ts";
import { advice, annotation, flatten, forbid, guard, noNew, object, oldObject, specChanges } from "./shared.ts";

/** `spec` is anything with a `podTemplate`. */
const containers = (spec: Cel): Cel => cel`${spec}.?podTemplate.?spec.?containers.orValue([])`;
const initContainers = (spec: Cel): Cel => cel`${spec}.?podTemplate.?spec.?initContainers.orValue([])`;
const specOf = (owner: Cel): Cel => cel`${owner}.?spec`;

/** The names of the privileged containers. */
export function privilegedIn(spec: Cel): Cel {
  const names = (list: Cel) => cel`${list}.filter(c, c.?securityContext.?privileged.orValue(false)).map(c, c.name)`;
  return cel`${names(containers(spec))} + ${names(initContainers(spec))}`;
}

/** The classes of the tiers and of the pod that the platform has not allowed. */
export function unlistedClassesIn(spec: Cel): Cel {
  return cel`(${spec}.?priorityTiers.orValue([]).map(tier, tier.priorityClassName)
    + [${spec}.?podTemplate.?spec.?priorityClassName.orValue('')].filter(name, name != ''))
    .filter(name, !(name in ${values.allowedPriorityClasses}))`;
}

export const UNLISTED_CLASS = "a worker's PriorityClass must be in the platform's allowlist, allowedPriorityClasses";

export const priorityClassGuard = guard("priorityclass-allowlist-guard", {
  doc: "Workers use only the PriorityClasses that the platform allows. ClusterRunnerTemplates are the platform's own.",
  match: [on(runnerGroup), on(runnerSet), on(runnerTemplate)],
  when: { "spec-changes": specChanges },
  checks: [noNew("classes", (owner) => unlistedClassesIn(cel`dyn(${owner}).?spec`), UNLISTED_CLASS)],
});

/** Pairs each container with each reserved variable that it sets. */
function reservedEnv(owner: Cel): Cel {
  const pairs = (list: Cel) => cel`${list}.map(c, c.?env.orValue([])
    .filter(variable, variable.name.upperAscii() in ${Reserved.env}).map(variable, variable.name + ' in ' + c.name))`;
  return flatten(cel`${pairs(containers(specOf(owner)))} + ${pairs(initContainers(specOf(owner)))}`);
}

export const templateGuard = guard("runner-template-guard", {
  doc: "No template sets the proxy variables, and only a ClusterRunnerTemplate is privileged.",
  match: [on(runnerTemplate), on(clusterRunnerTemplate)],
  when: { "spec-changes": specChanges },
  checks: [
    noNew("proxyEnv", reservedEnv, "the proxy environment variables are reserved for the AGC"),
    noNew(
      "privileged",
      (owner) =>
        cel`request.resource.resource == ${runnerTemplate.options.plural} ? ${privilegedIn(specOf(owner))} : []`,
      "a RunnerTemplate may not have a privileged container; ask the platform for a ClusterRunnerTemplate",
    ),
  ],
});

export const templateAdvice = advice("runner-template-advice", {
  doc: "Warns of a container that would keep a worker pod running after its job.",
  match: [on(runnerTemplate), on(clusterRunnerTemplate)],
  variables: {
    selfExiting: cel`${annotation(object, Annotations.selfExitingSidecars)}.orValue('').split(',').map(name, name.trim())`,
    sidecars: cel`${containers(specOf(object))}.map(c, c.name)
      .filter(name, name != ${Containers.runner} && !(name in variables.selfExiting))`,
  },
  checks: [
    forbid(
      cel`size(variables.sidecars) == 0`,
      `a sidecar may keep the pod running after its job; make it an init container with restartPolicy Always, or list it in the annotation ${Annotations.selfExitingSidecars}`,
      cel`variables.sidecars`,
    ),
  ],
});

const protocolOf = (owner: Cel): Cel =>
  cel`${annotation(owner, Annotations.acquisitionProtocol)}.orValue(${DEFAULT_PROTOCOL})`;
const listenersOf = (owner: Cel): Cel => annotation(owner, Annotations.maxListeners);

export const conversionGuard = guard("runnerset-conversion-guard", {
  doc: "The annotations that carry v2alpha1's fields in v2beta1 obey those fields' rules. One that cannot be converted would break every v2alpha1 list.",
  match: [on(runnerSet, ["CREATE", "UPDATE"], { versions: ["v2beta1"] })],
  matchPolicy: "Exact",
  variables: {
    protocol: protocolOf(object),
    previous: cel`oldObject == null ? '' : ${protocolOf(oldObject)}`,
    listeners: cel`${listenersOf(object)}.orValue('1')`,
  },
  checks: [
    check(
      cel`variables.protocol in ${PROTOCOLS} || oldObject != null && variables.protocol == variables.previous`,
      `the annotation ${Annotations.acquisitionProtocol} must be ${PROTOCOLS.join(" or ")}`,
    ),
    forbid(
      cel`!(variables.previous in ${PROTOCOLS}) || variables.protocol == variables.previous || !has(oldObject.spec)`,
      `the acquisition protocol is immutable: keep the annotation ${Annotations.acquisitionProtocol} as it is`,
    ),
    check(
      cel`variables.listeners.matches('^[1-9][0-9]{0,9}$') && int(variables.listeners) <= ${2 ** 31 - 1}
        || oldObject != null && ${listenersOf(oldObject)} == ${listenersOf(object)}`,
      `the annotation ${Annotations.maxListeners} must be a positive integer`,
    ),
  ],
});
