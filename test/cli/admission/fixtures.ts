export const object = (apiVersion: string, kind: string, id: string, rest = {}, metadata = {}) => {
  const [name, namespace] = id.split("/").reverse();
  return { apiVersion, kind, metadata: { name, ...(namespace && { namespace }), ...metadata }, ...rest };
};

export const widget = (id: string, spec = {}, metadata = {}) =>
  object("example.com/v1", "Widget", id, { spec }, metadata);

export function widgetCrd(spec: object = { "x-kubernetes-preserve-unknown-fields": true }, metadata = {}) {
  const openAPIV3Schema = { type: "object", properties: { spec: { type: "object", ...spec } } };
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }];
  const body = {
    spec: { group: "example.com", scope: "Namespaced", names: { kind: "Widget", plural: "widgets" }, versions },
  };
  return object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com", body, metadata);
}

export const SIZED = {
  properties: {
    size: { type: "integer", maximum: 10, default: 1 },
    colour: {
      type: "string",
      enum: ["green", "purple"],
      "x-kubernetes-validations": [{ rule: "self == oldSelf", message: "is immutable" }],
    },
  },
};

/** A policy on widgets, and its binding. */
export function widgetPolicy(expression: string, policy = {}, binding = {}) {
  const rule = {
    apiGroups: ["example.com"],
    apiVersions: ["*"],
    operations: ["CREATE", "UPDATE"],
    resources: ["widgets"],
  };
  const api = "admissionregistration.k8s.io/v1";
  return [
    object(api, "ValidatingAdmissionPolicy", "widgets", {
      spec: { matchConstraints: { resourceRules: [rule] }, validations: [{ expression, message: "no" }], ...policy },
    }),
    object(api, "ValidatingAdmissionPolicyBinding", "widgets", {
      spec: { policyName: "widgets", validationActions: ["Deny"], ...binding },
    }),
  ];
}

export const ours = (kind: string, id: string, spec: object, metadata = {}) =>
  object("actions-gateway.com/v2beta1", kind, id, { spec }, metadata);

export const gateway = (id: string, githubURL = "https://github.com/acme", spec = {}) =>
  ours("ActionsGateway", id, { githubURL, credentials: { type: "GitHubApp", githubApp: { name: "app" } }, ...spec });

export const runnerSet = (id: string, spec = {}, metadata = {}) =>
  ours("RunnerSet", id, { gatewayRef: { name: "main" }, runnerLabels: [id.replace("/", "-")], ...spec }, metadata);

export const POD = { podTemplate: { spec: { containers: [{ name: "runner" }] } } };
