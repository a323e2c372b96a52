import { egressProxyAdvice, egressProxyGuard, infraPriorityClassGuard } from "./egress.ts";
import { bindingGuard, crdGuard, namespaceGuard, tenantResourceGuard, verdictGuard, webhookGuard } from "./gmc.ts";
import { reservedNamespaceGuard, securityProfileGuard } from "./namespaces.ts";
import { v1GatewayAdvice, v1GatewayGuard } from "./v1-gateway.ts";
import { conversionGuard, priorityClassGuard, templateAdvice, templateGuard } from "./workers.ts";

export const policies = [
  securityProfileGuard,
  reservedNamespaceGuard,
  priorityClassGuard,
  infraPriorityClassGuard,
  templateGuard,
  egressProxyGuard,
  conversionGuard,
  v1GatewayGuard,
  namespaceGuard,
  tenantResourceGuard,
  bindingGuard,
  crdGuard,
  webhookGuard,
  verdictGuard,
  templateAdvice,
  egressProxyAdvice,
  v1GatewayAdvice,
];
