import { type Cel, cel, check, on } from "actions-gateway/spec";
import { release } from "../spec/charts/values.ts";
import { Install, Labels, Markers, PodSecurity } from "../spec/constants.ts";
import { egressProxy } from "../spec/kinds/egress-proxy.ts";
import { gateway } from "../spec/kinds/gateway.ts";
import { v1Gateway } from "../spec/kinds/v1.ts";
import {
  allowsDowngrade,
  forbid,
  guard,
  hasGrant,
  isTenant,
  isV2Tenant,
  label,
  object,
  oldObject,
  strictness,
  written,
} from "./shared.ts";

const { profiles, defaultProfile } = PodSecurity;

const stated = (namespace: Cel): Cel => label(namespace, Labels.securityProfile);
const profileOf = (namespace: Cel): Cel => cel`${stated(namespace)}.orValue(${defaultProfile})`;
const known = (profile: Cel): Cel => cel`${profile} in ${profiles} ? ${profile} : ${defaultProfile}`;
const enforced = cel`${label(oldObject, `${PodSecurity.labelPrefix}enforce`)}.orValue(${defaultProfile})`;

export const securityProfileGuard = guard("namespace-security-profile-guard", {
  doc: "A tenant's security profile is a known one, is lowered only on purpose, and is privileged only with the platform's grant.",
  // A write to either subresource can change labels too.
  match: [on({ group: "", resources: ["namespaces", "namespaces/status", "namespaces/finalize"] })],
  when: {
    // The label is guarded without the marker too, or one could drop the marker, lower the label and put it back.
    "tenant-or-labelled": cel`${isTenant(object)} || ${stated(object)}.hasValue()
      || oldObject != null && ${stated(oldObject)}.hasValue()`,
  },
  variables: {
    profile: profileOf(object),
    isTenant: isTenant(object),
    sameAsBefore: cel`oldObject != null && ${isTenant(oldObject)} && ${profileOf(oldObject)} == variables.profile`,
    // The profile takes over from whatever Pod Security level the namespace had.
    takesOver: cel`oldObject != null && !${stated(oldObject)}.hasValue()
      && (${stated(object)}.hasValue() || ${isV2Tenant(object)} && !${isV2Tenant(oldObject)})`,
    previous: cel`oldObject == null ? variables.profile : variables.takesOver ? ${enforced} : ${profileOf(oldObject)}`,
  },
  checks: [
    check(cel`!variables.isTenant || variables.profile in ${profiles} || variables.sameAsBefore`, {
      message: `the label ${Labels.securityProfile} must be baseline, restricted or privileged`,
      reason: "Invalid",
    }),
    forbid(
      cel`${strictness(known(cel`variables.profile`))} >= ${strictness(known(cel`variables.previous`))}
        || ${allowsDowngrade(object)}`,
      `a downgrade of the namespace's security profile needs the annotation ${written(Markers.allowDowngrade)}`,
      cel`[variables.previous + ' to ' + variables.profile]`,
    ),
    forbid(
      cel`!variables.isTenant || variables.profile != 'privileged' || ${hasGrant(object)}
        || variables.sameAsBefore && !${hasGrant(oldObject)}`,
      `the privileged profile needs the namespace label ${written(Markers.privilegedGrant)}`,
    ),
  ],
});

export const reservedNamespaceGuard = guard("reserved-namespace-guard", {
  doc: "No gateway or proxy is created in a system namespace or beside the GMC.",
  match: [v1Gateway, gateway, egressProxy].map((kind) => on(kind, ["CREATE"])),
  checks: [
    forbid(
      cel`!(request.namespace in ${Install.reservedNamespaces}) && request.namespace != ${release.namespace}`,
      "gateways and proxies belong in a tenant's namespace, and this one is reserved",
      cel`[request.namespace]`,
    ),
  ],
});
