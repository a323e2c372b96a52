import { EgressProxyDefaults } from "../../generated/api/v2beta1.ts";
import { settings } from "../../generated/components/gmc.ts";
import { AddressSet } from "../process/ip.ts";
import type { EgressProxy, PoolSpec, Scheduling } from "./api.ts";
import type { Config } from "./config.ts";
import type { Pool } from "./desired/pool.ts";

// The admission policies refuse these things too. An object can predate them, or outlive a shrinking allowlist.

type Allowlists = Pick<
  Config,
  "allowedInfraPriorityClasses" | "allowedEgressFqdns" | "allowedEgressCidrs" | "fqdnPolicyBackend"
>;

export function priorityClassProblem(scheduling: Scheduling | undefined, allowed: Allowlists): string | undefined {
  const name = scheduling?.priorityClassName;
  if (!name || allowed.allowedInfraPriorityClasses.includes(name)) return undefined;
  return `priorityClassName ${name} is not in --${settings.allowedInfraPriorityClasses.flag}`;
}

const domainOf = (entry: string) =>
  entry
    .trim()
    .toLowerCase()
    .replace(/^\*?\.+|\.$/g, "");

function isAllowedDomain(domain: string, allowed: Allowlists): boolean {
  const wellFormed = domain.length <= 253 && domain.split(".").every((label) => /^[a-z0-9_-]{1,63}$/.test(label));
  return (
    wellFormed &&
    allowed.allowedEgressFqdns.map(domainOf).some((each) => domain === each || domain.endsWith(`.${each}`))
  );
}

function isAllowedRange(cidr: string, allowed: AddressSet): boolean {
  try {
    return allowed.covers(cidr);
  } catch {
    return false;
  }
}

const ENFORCEMENT = { CIDR: "cidr", CiliumFQDN: "cilium", CalicoFQDN: "calico" } as const;

/** The pool as far as the platform allows it, and what was left out. */
export function allowedPool(
  proxy: EgressProxy,
  allowed: Allowlists,
): Pick<Pool, "spec" | "enforcement"> & { problems: string[] } {
  const spec: PoolSpec = { ...EgressProxyDefaults.spec, ...proxy.spec };
  const problems: string[] = [];
  const keep = (entries: string[], test: (entry: string) => boolean, flag: string) =>
    entries.filter((entry) => test(entry) || void problems.push(`${entry} is not within --${flag}`));
  const ranges = new AddressSet(allowed.allowedEgressCidrs);
  const domains = [...new Set(spec.destinationFQDNs?.map(domainOf))];
  spec.destinationFQDNs = keep(domains, (each) => isAllowedDomain(each, allowed), settings.allowedEgressFqdns.flag);
  spec.destinationCIDRs = keep(
    spec.destinationCIDRs ?? [],
    (each) => isAllowedRange(each, ranges),
    settings.allowedEgressCidrs.flag,
  );
  const classProblem = priorityClassProblem(spec.scheduling, allowed);
  if (classProblem) {
    problems.push(classProblem);
    spec.scheduling = { ...spec.scheduling, priorityClassName: undefined };
  }
  const enforcement = spec.egressPolicyMode === "FQDN" ? allowed.fqdnPolicyBackend : ENFORCEMENT[spec.egressPolicyMode];
  if (enforcement === "none" && spec.managedNetworkPolicy) {
    problems.push(`egressPolicyMode FQDN needs --${settings.fqdnPolicyBackend.flag}`);
  }
  return { spec, enforcement, problems };
}
