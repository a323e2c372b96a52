export * from "../../generated/cdk8s/index.ts";
export { Gateway, type GatewayProps, type GatewayRef } from "./gateway.ts";
export { Platform, type PlatformProps } from "./platform.ts";
export { EgressProxy, type EgressProxyProps, type ProxyRef } from "./proxy.ts";
export { RunnerSet, type RunnerSetProps } from "./runner-set.ts";
export {
  ClusterRunnerTemplate,
  type ClusterTemplateProps,
  RunnerTemplate,
  type TemplateProps,
  type TemplateRef,
} from "./template.ts";
export { Tenant, type TenantProps, type TenantSetProps } from "./tenant.ts";
