import { ApiObject, Chart } from "cdk8s";
import type { Construct } from "constructs";
import { Labels, Markers, type PodSecurity } from "../../generated/constants.ts";
import { Gateway, type GatewayProps } from "./gateway.ts";
import { addNamespace } from "./namespace.ts";
import { EgressProxy, type EgressProxyProps, type ProxyRef } from "./proxy.ts";
import { RunnerSet, type RunnerSetProps } from "./runner-set.ts";
import { RunnerTemplate, type TemplateProps, type TemplateRef } from "./template.ts";

type Without<T, K extends PropertyKey> = T extends unknown ? Omit<T, K> : never;

export interface TenantSetProps extends Omit<RunnerSetProps, "gateway" | "template"> {
  /** The tenant's own gateway by default. */
  gateway?: RunnerSetProps["gateway"];
  /** A template to use, or the props of a new one that gets the set's name. */
  template?: TemplateRef | TemplateProps;
}

export interface TenantProps {
  /** The Pod Security level: `baseline` by default. `privileged` also adds the platform's grant for it. */
  securityProfile?: (typeof PodSecurity.profiles)[number];
  /** Permits lowering the profile of a namespace that exists. Remove it again afterwards. */
  allowProfileDowngrade?: boolean;
  /** Further labels and annotations of the namespace. */
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** The `hard` limits of a ResourceQuota, such as `{ pods: 60, "requests.cpu": "100" }`. */
  quota?: Record<string, string | number>;
  /** The tenant's gateway, which has the tenant's name unless given another. */
  gateway?: Without<GatewayProps, "proxy" | "template"> & { name?: string };
  /** A proxy to use, or the props of a new one called `egress`. Without one, egress is direct. */
  proxy?: ProxyRef | EgressProxyProps;
  /**
   * The template of sets that name none: one to use, or the props of a new one called `default`. By default a new
   * one that holds only the runner; `null` leaves the choice to the cluster's default template.
   */
  template?: TemplateRef | TemplateProps | null;
  /** By name. */
  runnerSets?: Record<string, TenantSetProps>;
}

const isRef = <T extends { kind: string }>(value: T | object): value is T => "kind" in value;

const marker = ({ key, value }: { key: string; value: string }, isSet: boolean): Record<string, string> =>
  isSet ? { [key]: value } : {};

/** A namespace with its markers, quota, gateway, proxy, templates and sets. Any other construct can go in it too. */
export class Tenant extends Chart {
  declare readonly namespace: string;
  readonly gateway: Gateway | undefined;
  readonly proxy: ProxyRef | undefined;
  readonly template: TemplateRef | undefined;

  constructor(scope: Construct, namespace: string, props: TenantProps = {}) {
    super(scope, namespace, { namespace });
    const { securityProfile, quota, gateway, proxy, runnerSets = {} } = props;
    addNamespace(this, namespace, {
      labels: {
        ...props.labels,
        ...marker(Markers.tenant, true),
        ...marker(Markers.privilegedGrant, securityProfile === "privileged"),
        ...(securityProfile && { [Labels.securityProfile]: securityProfile }),
      },
      annotations: { ...props.annotations, ...marker(Markers.allowDowngrade, props.allowProfileDowngrade === true) },
    });
    if (quota) {
      const hard = Object.fromEntries(Object.entries(quota).map(([resource, limit]) => [resource, String(limit)]));
      new ApiObject(this, "ResourceQuota", {
        apiVersion: "v1",
        kind: "ResourceQuota",
        metadata: { name: "tenant" },
        spec: { hard },
      });
    }
    this.proxy = proxy && (isRef<ProxyRef>(proxy) ? proxy : new EgressProxy(this, "egress", proxy));
    const { template = gateway && {} } = props;
    this.template = this.templateOf("default", template ?? undefined);
    if (gateway) {
      const { name = namespace, ...rest } = gateway;
      this.gateway = this.addGateway(name, rest);
    }
    for (const [name, set] of Object.entries(runnerSets)) this.addRunnerSet(name, set);
  }

  /** Another gateway, with the tenant's proxy and template unless it names its own. */
  addGateway(name: string, props: GatewayProps): Gateway {
    return new Gateway(this, name, { proxy: this.proxy, template: this.template, ...props });
  }

  addRunnerSet(name: string, { gateway = this.gateway, template, ...rest }: TenantSetProps = {}): RunnerSet {
    if (!gateway)
      throw new Error(`the set ${name} needs a gateway, and the tenant ${this.namespace} has none of its own`);
    return new RunnerSet(this, name, { ...rest, gateway, template: this.templateOf(name, template) });
  }

  private templateOf(name: string, template: TemplateRef | TemplateProps | undefined): TemplateRef | undefined {
    return template && (isRef<TemplateRef>(template) ? template : new RunnerTemplate(this, name, template));
  }
}
