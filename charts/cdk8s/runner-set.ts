import { Chart } from "cdk8s";
import type { Construct } from "constructs";
import * as alpha from "../../generated/api/v2alpha1.ts";
import * as beta from "../../generated/api/v2beta1.ts";
import type { GatewayRef } from "./gateway.ts";
import { Named, type WithMetadata } from "./named.ts";
import { needsGrant, type ProxyRef, proxyReference } from "./proxy.ts";
import { type TemplateRef, templateReference } from "./template.ts";

export interface RunnerSetProps
  extends WithMetadata,
    Omit<alpha.RunnerSetSpec, "gatewayRef" | "templateRef" | "proxyRef" | "runnerLabels"> {
  gateway: GatewayRef;
  /** By default the gateway's, and then the cluster's. */
  template?: TemplateRef;
  /** By default the gateway's. */
  proxy?: ProxyRef;
  /** What a workflow's `runs-on` names: the set's own name by default. */
  runnerLabels?: string[];
}

/** Runners that answer to a label. */
export class RunnerSet extends Named<"RunnerSet"> {
  constructor(scope: Construct, name: string, props: RunnerSetProps) {
    const { metadata, gateway, template, proxy, runnerLabels = [name], ...rest } = props;
    const spec: alpha.RunnerSetSpec = {
      ...rest,
      runnerLabels,
      gatewayRef: { name: gateway.name },
      templateRef: templateReference(template),
      proxyRef: proxyReference(proxy, metadata?.namespace ?? Chart.of(scope).namespace),
    };
    // Only the older version has the Classic protocol's fields.
    const needsAlpha = spec.acquisitionProtocol !== undefined || spec.maxListeners !== undefined;
    super(scope, name, needsAlpha ? alpha.RunnerSet : beta.RunnerSet, { metadata, spec });
    this.needsNearby(gateway);
    this.needsNearby(template);
    needsGrant(this, proxy);
  }
}
