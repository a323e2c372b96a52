import { ApiObject, type ApiObjectMetadata } from "cdk8s";
import type { Construct } from "constructs";

export interface WithMetadata {
  metadata?: ApiObjectMetadata;
}

/** An object that is named by its constructor's second argument. Objects of different kinds may share a name. */
export abstract class Named<Kind extends string> extends ApiObject {
  declare readonly kind: Kind;

  protected constructor(
    scope: Construct,
    name: string,
    { apiVersion, kind }: { apiVersion: string; kind: Kind },
    { metadata, spec }: WithMetadata & { spec: object },
  ) {
    super(scope, `${kind}.${name}`, { apiVersion, kind, metadata: { name, ...metadata }, spec });
  }

  get namespace(): string | undefined {
    return this.metadata.namespace;
  }

  /** Fails the synthesis unless a namespaced referent is in this object's namespace. */
  protected needsNearby(referent: { kind: string; name: string; namespace?: string } | undefined): void {
    if (referent?.namespace === undefined || referent.namespace === this.namespace) return;
    const fault = `the ${referent.kind} ${referent.name} is in the namespace ${referent.namespace}, and must be in ${this.namespace}`;
    this.node.addValidation({ validate: () => [fault] });
  }
}
