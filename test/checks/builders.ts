export const RULES = "x-kubernetes-validations";
export const EMBEDDED = "x-kubernetes-embedded-resource";
export const PRESERVE = "x-kubernetes-preserve-unknown-fields";
export const INT_OR_STRING = "x-kubernetes-int-or-string";
export const LIST_TYPE = "x-kubernetes-list-type";
export const LIST_KEYS = "x-kubernetes-list-map-keys";
export const MAP_TYPE = "x-kubernetes-map-type";

export const string = (more = {}) => ({ type: "string", ...more });
export const integer = (more = {}) => ({ type: "integer", ...more });
export const object = (properties = {}, more = {}) => ({ type: "object", properties, ...more });
export const list = (items, more = {}) => ({ type: "array", items, ...more });
export const map = (values, more = {}) => ({ type: "object", additionalProperties: values, ...more });
export const rules = (...each) => ({ [RULES]: each.map((rule) => (typeof rule === "string" ? { rule } : rule)) });

export const version = (name = "v1", root = object({ spec: object({ a: string() }) }), more = {}) => ({
  name,
  served: true,
  storage: name === "v1",
  schema: { openAPIV3Schema: root },
  ...more,
});

export function crd(more = {}, metadata = {}) {
  const spec = { group: "example.com", scope: "Namespaced", versions: [version()], ...more };
  const names = { kind: "Widget", plural: "widgets", ...spec.names };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${names.plural}.${spec.group}`, ...metadata },
    spec: { ...spec, names },
  };
}

export const withVersion = (more, root?) => crd({ versions: [version("v1", root, more)] });
export const withRoot = (root) => withVersion({}, root);
export const withSpec = (schema) => withRoot(object({ spec: schema }));

export const matching = (more = {}) => ({
  apiGroups: ["apps"],
  apiVersions: ["v1"],
  resources: ["deployments"],
  operations: ["CREATE"],
  ...more,
});

export const policy = (more = {}, metadata = {}) => ({
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "ValidatingAdmissionPolicy",
  metadata: { name: "sample", ...metadata },
  spec: { matchConstraints: { resourceRules: [matching()] }, validations: [{ expression: "true" }], ...more },
});

export const binding = (more = {}, metadata = {}) => ({
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "ValidatingAdmissionPolicyBinding",
  metadata: { name: "sample", ...metadata },
  spec: { policyName: "sample", validationActions: ["Deny"], ...more },
});
