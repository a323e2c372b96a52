import { ApiObject, type ApiObjectProps, Chart, type JsonPatch } from "cdk8s";
import type { Construct } from "constructs";
import { render as renderMain } from "../../generated/charts/actions-gateway/index.ts";
import type { Values } from "../../generated/charts/actions-gateway/inputs.ts";
import { render as renderCrds } from "../../generated/charts/actions-gateway-crds-v2/index.ts";
import { Install } from "../../generated/constants.ts";
import { addNamespace } from "./namespace.ts";

export interface PlatformProps {
  /** Where the GMC runs: `gmc-system` by default. */
  namespace?: string;
  /** The values of the `actions-gateway` chart. */
  values?: Values;
  /** False leaves out the v2 CRDs, as when `ag bundle apply` installs them. */
  crds?: boolean;
  /** False leaves out the namespace. */
  createNamespace?: boolean;
}

/** Deleting a CRD deletes all its objects, and these are too large for a client-side apply. */
const CRD_ANNOTATIONS = {
  "argocd.argoproj.io/sync-options": "Prune=false,Delete=false,ServerSideApply=true",
  "kustomize.toolkit.fluxcd.io/prune": "disabled",
};

/** cdk8s walks every value of an object to resolve tokens. A rendered CRD is large, and has none. */
class Definition extends ApiObject {
  private readonly rendered: ApiObjectProps;
  private isPatched = false;

  constructor(scope: Construct, id: string, rendered: ApiObjectProps) {
    super(scope, id, rendered);
    this.rendered = rendered;
    for (const [key, value] of Object.entries(CRD_ANNOTATIONS)) this.metadata.addAnnotation(key, value);
  }

  override addJsonPatch(...patches: JsonPatch[]): void {
    this.isPatched = true;
    super.addJsonPatch(...patches);
  }

  override toJson(): unknown {
    return this.isPatched ? super.toJson() : { ...this.rendered, metadata: this.metadata.toJson() as unknown };
  }
}

/** The install: what both Helm charts render for these values. */
export class Platform extends Chart {
  /** cdk8s makes `instanceof` true for any chart. */
  static isPlatform(construct: object): construct is Platform {
    return Chart.isChart(construct) && "releaseNamespace" in construct;
  }

  readonly values: Values;
  readonly releaseNamespace: string;

  constructor(scope: Construct, id: string, props: PlatformProps = {}) {
    super(scope, id);
    const { namespace = Install.namespace, values = {}, crds = true, createNamespace = true } = props;
    this.values = values;
    this.releaseNamespace = namespace;
    if (createNamespace) addNamespace(this, namespace);
    const objects = [...(crds ? renderCrds({}, { namespace }) : []), ...renderMain(values, { namespace })];
    for (const object of objects as object[] as ApiObjectProps[]) {
      const Construct = object.kind === "CustomResourceDefinition" ? Definition : ApiObject;
      new Construct(this, `${object.kind}.${object.metadata?.name}`, object);
    }
  }
}
