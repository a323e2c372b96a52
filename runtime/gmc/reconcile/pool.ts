import { isIP } from "node:net";
import { EgressProxyConditions, EgressProxyEvents } from "../../../generated/conditions.ts";
import { AppLabels } from "../../../generated/constants.ts";
import { footprintOf, headroom, quotasFor } from "../../kube/quota.ts";
import type { Finding } from "../../kube/status.ts";
import { serviceHosts } from "../certificates.ts";
import type { Context } from "../context.ts";
import { egressTo } from "../desired/network.ts";
import { type Pool, poolConfinement, poolNames, poolScaling, poolWorkload } from "../desired/pool.ts";
import { proxySecret } from "../desired/secrets.ts";
import { deploymentOf, serviceOf, type Workload } from "../desired/workload.ts";
import { countRanges, factsIn } from "./attempt.ts";
import { count, staleness, vocabulary } from "./findings.ts";

const { yes, no } = vocabulary(EgressProxyConditions, EgressProxyEvents);

function quotaFindings(context: Context, { owner, spec }: Pool, workload: Workload): Finding[] {
  const pods = factsIn(context, owner.namespace).pods(workload.name);
  if (pods?.quotaRefusal) {
    return [
      yes("ProxyQuotaExceeded", "ReplicasRejected", `proxy pods are being refused: ${pods.quotaRefusal}`),
      no("ProxyQuotaPressure", "Superseded", "the quota is exceeded already"),
    ];
  }
  const pod = { containers: [workload.container], priorityClassName: spec.scheduling?.priorityClassName };
  const room = headroom(quotasFor(context.state.quotasIn(owner.namespace), pod), footprintOf(pod));
  const ceiling = count(spec.maxReplicas, "proxy pod");
  const pressure = !room
    ? no("ProxyQuotaPressure", "NoQuota", "no ResourceQuota limits the proxy pods")
    : room.pods + (pods?.existing ?? 0) < spec.maxReplicas
      ? yes(
          "ProxyQuotaPressure",
          "InsufficientQuotaHeadroom",
          `ResourceQuota ${room.quota} leaves too little ${room.resource} for ${ceiling}`,
        )
      : no("ProxyQuotaPressure", "QuotaHeadroomSufficient", `the ResourceQuota has room for ${ceiling}`);
  return [no("ProxyQuotaExceeded", "NoRejection", "no proxy pod is being refused"), pressure];
}

/** A pool's children and conditions, for an EgressProxy and a v1 gateway alike. Its metrics Secrets are the caller's. */
export async function planPool(context: Context, pool: Pool, issued?: () => void) {
  const { config, ranges } = context;
  const { owner, spec, enforcement } = pool;
  const facts = factsIn(context, owner.namespace);
  const workload = poolWorkload(pool, config);
  const byRange = spec.managedNetworkPolicy && enforcement === "cidr";
  // A policy of names cannot hold a host that is given as an address.
  const enterprise = await context.enterprise.egress(pool.enterprise.filter(({ name }) => byRange || isIP(name)));
  const confinement = poolConfinement(pool, {
    cidrs: ranges.cidrs,
    rules: [...egressTo(byRange ? ranges.peers : [], 443), ...enterprise.rules],
    written: byRange ? countRanges(context, owner.namespace) : undefined,
  });
  const now = Date.now();
  const hosts = serviceHosts(workload.name, owner.namespace);
  const tls = proxySecret(poolNames(owner).proxyTls, {
    labels: AppLabels.proxy,
    hosts,
    factsOf: facts.tls,
    issued,
    now,
  });
  const ready = () => facts.pods(workload.name)?.ready ?? 0;
  return {
    workload,
    hosts,
    /** In place before any pod starts. */
    foundations: [...confinement, ...tls.children, serviceOf(workload)],
    running: [deploymentOf(workload), ...poolScaling(pool)],
    againInMs: Math.min(tls.dueAt - now, enterprise.refreshInMs ?? Number.POSITIVE_INFINITY),
    /** Call after the children are written. */
    observe: () => ({
      ready: ready(),
      available: ready() >= spec.minReplicas,
      summary: `ready proxy pods: ${ready()}, needed: ${spec.minReplicas}`,
      findings: [...quotaFindings(context, pool, workload), staleness(ranges, byRange ? enterprise : undefined)],
    }),
  };
}
