import { Lazy } from "cdk8s";
import type { Construct } from "constructs";
import type { ProxyReference } from "../../generated/api/shapes.ts";
import * as api from "../../generated/api/v2beta1.ts";
import { Named, type WithMetadata } from "./named.ts";

/** An `EgressProxy`, or one that is defined elsewhere. */
export interface ProxyRef {
  kind: "EgressProxy";
  name: string;
  namespace?: string;
}

export interface EgressProxyProps extends WithMetadata, api.EgressProxySpec {}

/** A pool of proxies through which gateways and sets reach GitHub. */
export class EgressProxy extends Named<"EgressProxy"> {
  private readonly granted: Set<string>;

  constructor(scope: Construct, name: string, { metadata, ...spec }: EgressProxyProps = {}) {
    const granted = new Set(spec.sharing?.allowedNamespaces);
    const sharing: unknown = Lazy.any({
      produce: () => (granted.size > 0 ? { allowedNamespaces: [...granted].sort() } : undefined),
    });
    super(scope, name, api.EgressProxy, { metadata, spec: { ...spec, sharing } });
    this.granted = granted;
  }

  /** Lets other namespaces use this pool. Consent is the owner's, so referring to a pool never grants it. */
  shareWith(...tenants: (string | { namespace: string })[]): this {
    for (const tenant of tenants) this.granted.add(typeof tenant === "string" ? tenant : tenant.namespace);
    return this;
  }

  isUsableFrom(namespace: string | undefined): boolean {
    return namespace === undefined || namespace === this.namespace || this.granted.has(namespace);
  }
}

/** The field by which an object in `namespace` names a proxy. */
export function proxyReference(proxy: ProxyRef | undefined, namespace: string | undefined): ProxyReference | undefined {
  return proxy && { name: proxy.name, namespace: proxy.namespace === namespace ? undefined : proxy.namespace };
}

// cdk8s makes `instanceof` true for any ApiObject, whichever subclass is asked about.
const isOwn = (proxy: ProxyRef): proxy is EgressProxy => "isUsableFrom" in proxy;

/** Fails the synthesis if this app's proxy has not been shared with the object that uses it. */
export function needsGrant(user: Named<string>, proxy: ProxyRef | undefined): void {
  if (!proxy || !isOwn(proxy)) return;
  const fault = `the EgressProxy ${proxy.namespace}/${proxy.name} is not shared with ${user.namespace}: call its shareWith()`;
  user.node.addValidation({ validate: () => (proxy.isUsableFrom(user.namespace) ? [] : [fault]) });
}
