import { type Cel, cel, check, on } from "actions-gateway/spec";
import { GitHub, Markers, PodSecurity } from "../spec/constants.ts";
import { v1Gateway } from "../spec/kinds/v1.ts";
import { BYPASS, bypasses, domainOf, enoughProxyMemory } from "./egress.ts";
import {
  advice,
  allowsDowngrade,
  flatten,
  forbid,
  guard,
  hasGrant,
  namespace,
  noNew,
  object,
  oldObject,
  specChanges,
  strictness,
  written,
} from "./shared.ts";
import { privilegedIn, UNLISTED_CLASS, unlistedClassesIn } from "./workers.ts";

const profileOf = (owner: Cel): Cel => cel`${owner}.?spec.?securityProfile.orValue(${PodSecurity.defaultProfile})`;

/** What `offenders` finds in each inline group, with the label that names the group. */
const inGroups = (owner: Cel, offenders: (group: Cel) => Cel): Cel =>
  flatten(cel`${owner}.?spec.?runnerGroups.orValue([])
    .map(group, ${offenders(cel`group`)}.map(found, found + ' in the group ' + group.runnerLabels[0]))`);

const protectedHosts = (owner: Cel): Cel => cel`${GitHub.protectedHosts}
  + [${owner}.?spec.?gitHubURL.orValue('')].filter(text, isURL(text)).map(text, ${domainOf(cel`url(text).getHostname()`)})`;

export const v1GatewayGuard = guard("v1-gateway-guard", {
  doc: "A v1 gateway's security profile, inline groups and inline proxy follow the same rules as their v2 counterparts.",
  match: [on(v1Gateway)],
  when: { "spec-changes": specChanges },
  variables: {
    profile: profileOf(object),
    previous: cel`oldObject == null ? '' : ${profileOf(oldObject)}`,
  },
  checks: [
    forbid(
      cel`variables.profile != 'privileged' || variables.previous == 'privileged' || ${hasGrant(namespace)}`,
      `securityProfile privileged needs the namespace label ${written(Markers.privilegedGrant)}`,
    ),
    forbid(
      cel`${strictness(cel`variables.profile`)} >= ${strictness(cel`variables.previous`)} || ${allowsDowngrade(object)}`,
      `a downgrade of securityProfile needs the annotation ${written(Markers.allowDowngrade)} on the gateway`,
      cel`[variables.previous + ' to ' + variables.profile]`,
    ),
    noNew(
      "privileged",
      (owner) => cel`${profileOf(owner)} == 'privileged' ? [] : ${inGroups(owner, privilegedIn)}`,
      "a privileged container needs securityProfile privileged",
    ),
    noNew("classes", (owner) => inGroups(owner, unlistedClassesIn), UNLISTED_CLASS),
    noNew(
      "bypasses",
      (owner) => bypasses(cel`${owner}.?spec.?proxy.?noProxyCIDRs.orValue([])`, protectedHosts(owner)),
      BYPASS,
    ),
  ],
});

export const v1GatewayAdvice = advice("v1-gateway-advice", {
  doc: "Warns of proxy requests that leave out the CPU, by which the pool is scaled, and of too little memory.",
  match: [on(v1Gateway)],
  checks: [
    check(
      cel`!dyn(object).?spec.?proxy.?resources.?requests.hasValue() || 'cpu' in dyn(object).spec.proxy.resources.requests`,
      "spec.proxy.resources.requests has no cpu, so the pool is scaled against the default CPU request",
    ),
    enoughProxyMemory(cel`dyn(object).?spec.?proxy`),
  ],
});
