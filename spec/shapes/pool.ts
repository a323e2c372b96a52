import { cel, s } from "actions-gateway/spec";

export const pool = s
  .object({
    minReplicas: s.int32().min(1).default(2).doc("The fewest proxy pods, and how many must be up for Ready."),
    maxReplicas: s.int32().range(1, 100).default(10).doc("The most proxy pods that the autoscaler may run."),
    targetCPUUtilizationPercentage: s
      .int32()
      .default(60)
      .doc("The CPU use, as a percentage of the request, that the autoscaler aims for."),
    resources: s.core("ResourceRequirements").doc("Each proxy's requests and limits, merged by key over the defaults."),
    noProxyCIDRs: s
      .list(s.string())
      .doc("Ranges, addresses and domains that clients reach without the proxy. None may cover a GitHub host."),
    managedNetworkPolicy: s
      .boolean()
      .default(true)
      .doc("When false, the pool's NetworkPolicy opens no way out, and you supply a policy that does."),
  })
  .rule(cel`!has(self.minReplicas) || !has(self.maxReplicas) || self.minReplicas <= self.maxReplicas`, {
    message: "minReplicas must not exceed maxReplicas",
  });
