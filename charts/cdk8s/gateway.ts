import { Chart } from "cdk8s";
import type { Construct } from "constructs";
import type { Credentials } from "../../generated/api/shapes.ts";
import * as api from "../../generated/api/v2beta1.ts";
import { Named, type WithMetadata } from "./named.ts";
import { needsGrant, type ProxyRef, proxyReference } from "./proxy.ts";
import { type TemplateRef, templateReference } from "./template.ts";

/** A `Gateway`, or one that is defined elsewhere. */
export interface GatewayRef {
  kind: "ActionsGateway";
  name: string;
  namespace?: string;
}

type SignIn =
  | {
      /** The name of the Secret that holds the GitHub App's `appId`, `installationId` and `privateKey`. */
      githubApp: string;
      workloadIdentity?: never;
    }
  | { githubApp?: never; workloadIdentity: NonNullable<Credentials["workloadIdentity"]> };

export type GatewayProps = WithMetadata &
  SignIn &
  Omit<api.ActionsGatewaySpec, "credentials" | "defaultProxyRef" | "defaultTemplateRef"> & {
    /** The proxy of the AGC, and of sets that name none. Without one, egress is direct. */
    proxy?: ProxyRef;
    /** The template of sets that name none. */
    template?: TemplateRef;
  };

/** A connection to one GitHub organisation, enterprise or repository. */
export class Gateway extends Named<"ActionsGateway"> {
  constructor(scope: Construct, name: string, props: GatewayProps) {
    const { metadata, githubApp, workloadIdentity, proxy, template, ...rest } = props;
    const spec: api.ActionsGatewaySpec = {
      ...rest,
      credentials: {
        type: workloadIdentity ? "WorkloadIdentity" : "GitHubApp",
        githubApp: githubApp === undefined ? undefined : { name: githubApp },
        workloadIdentity,
      },
      defaultProxyRef: proxyReference(proxy, metadata?.namespace ?? Chart.of(scope).namespace),
      defaultTemplateRef: templateReference(template),
    };
    super(scope, name, api.ActionsGateway, { metadata, spec });
    this.needsNearby(template);
    needsGrant(this, proxy);
  }
}
