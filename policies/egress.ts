import { type Cel, cel, check, on } from "actions-gateway/spec";
import { values } from "../spec/charts/values.ts";
import { GitHub, PodDefaults } from "../spec/constants.ts";
import { egressProxy } from "../spec/kinds/egress-proxy.ts";
import { gateway } from "../spec/kinds/gateway.ts";
import { advice, forbid, guard, noNew, specChanges } from "./shared.ts";

/** The name without a leading wildcard, outer dots or a port. */
export const domainOf = (text: Cel): Cel => cel`${text}.lowerAscii().find('[a-z0-9_-]+([.][a-z0-9_-]+)*')`;

const isUnder = (name: Cel, domain: Cel): Cel => cel`('.' + ${name}).endsWith('.' + ${domain})`;

/** The entries that would take one of these hosts around the proxy. They are read as clients read NO_PROXY. */
export function bypasses(entries: Cel, hosts: Cel): Cel {
  return cel`${entries}.join(',').findAll('[^,[:space:]]+').filter(entry, entry == '*'
    || !isIP(entry) && !isCIDR(entry)
      && [${domainOf(cel`entry`)}].exists(domain, ${hosts}.exists(host, ${isUnder(cel`host`, cel`domain`)})))`;
}

export const BYPASS = "noProxyCIDRs may not take GitHub's traffic around the proxy";

const listed = (owner: Cel, field: string): Cel => cel`${owner}.?spec.?${cel.raw(field)}.orValue([])`;

const unlistedDomains = (owner: Cel): Cel => cel`${listed(owner, "destinationFQDNs")}.filter(entry,
  !entry.trim().matches('^[A-Za-z0-9_.*-]+$') || !variables.domains.exists(domain,
    ${isUnder(cel`entry.trim().lowerAscii().find('^.*[^.]')`, cel`domain`)}))`;

// In Kubernetes 1.31, containsCIDR() is false unless both ranges start at the same address.
const unlistedRanges = (owner: Cel): Cel => cel`${listed(owner, "destinationCIDRs")}.filter(entry,
  !isCIDR(entry) || !variables.ranges.exists(range, 
    cidr(range).containsIP(cidr(entry).ip()) && cidr(range).prefixLength() <= cidr(entry).prefixLength()))`;

export const egressProxyGuard = guard("egress-proxy-guard", {
  doc: "A proxy asks only for destinations and modes that the platform offers, and never routes GitHub around itself.",
  match: [on(egressProxy)],
  when: { "spec-changes": specChanges },
  variables: {
    domains: cel`${values.allowedEgressFQDNs}.map(allowed, ${domainOf(cel`allowed`)})`,
    ranges: cel`${values.allowedEgressCIDRs}.filter(allowed, isCIDR(allowed))`,
  },
  checks: [
    forbid(
      cel`object.?spec.?egressPolicyMode.orValue('') != 'FQDN' || !(${values.fqdnPolicyBackend} in ['', 'none'])
        || oldObject != null && oldObject.?spec.?egressPolicyMode.orValue('') == 'FQDN'`,
      "egressPolicyMode FQDN needs a backend, and the platform has set no fqdnPolicyBackend",
    ),
    noNew("names", unlistedDomains, "destinationFQDNs must be under the platform's allowlist, allowedEgressFQDNs"),
    noNew(
      "cidrs",
      unlistedRanges,
      "destinationCIDRs must be ranges within the platform's allowlist, allowedEgressCIDRs",
    ),
    noNew("bypasses", (owner) => bypasses(listed(owner, "noProxyCIDRs"), cel`${GitHub.protectedHosts}`), BYPASS),
  ],
});

const proxyMemory = PodDefaults.proxyResources.requests.memory;

/** `pool` is the optional object that holds a pool's `resources`. */
export const enoughProxyMemory = (pool: Cel) =>
  check(
    cel`!quantity(string(${pool}.?resources.?limits[?'memory'].orValue(dyn(${proxyMemory})))).isLessThan(quantity(${proxyMemory}))`,
    `a proxy with a memory limit under ${proxyMemory} may be killed under load: raise the limit, or leave it out`,
  );

export const egressProxyAdvice = advice("egress-proxy-advice", {
  doc: "Warns of a deprecated mode, and of too little memory.",
  match: [on(egressProxy)],
  checks: [
    check(
      cel`!(object.?spec.?egressPolicyMode.orValue('') in ['CiliumFQDN', 'CalicoFQDN'])`,
      "CiliumFQDN and CalicoFQDN are deprecated: use FQDN, and let the platform choose the backend",
    ),
    enoughProxyMemory(cel`dyn(object).?spec`),
  ],
});

export const infraPriorityClassGuard = guard("infra-priorityclass-guard", {
  doc: "AGC and proxy pods use only the PriorityClasses that the platform allows for them.",
  match: [on(gateway), on(egressProxy)],
  when: { "spec-changes": specChanges },
  checks: [
    noNew(
      "classes",
      (owner) => cel`[${owner}.?spec.?scheduling.?priorityClassName.orValue('')]
        .filter(name, name != '' && !(name in ${values.allowedInfraPriorityClasses}))`,
      "scheduling.priorityClassName must be in the platform's allowlist, allowedInfraPriorityClasses",
    ),
  ],
});
