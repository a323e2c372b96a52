import { ApiObject, type ApiObjectMetadata } from "cdk8s";
import type { Construct } from "constructs";

export function addNamespace(scope: Construct, name: string, metadata: ApiObjectMetadata = {}): ApiObject {
  const namespace = new ApiObject(scope, "Namespace", {
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { ...metadata, name },
  });
  // cdk8s gives every object its chart's namespace.
  namespace.metadata.add("namespace", undefined);
  return namespace;
}
