import { isObject } from "../../../codegen/json/value.ts";

export const V1 = "actions-gateway.github.com/v1alpha1";
export const ALPHA = "actions-gateway.com/v2alpha1";
export const BETA = "actions-gateway.com/v2beta1";

/** A JSON merge patch: null removes a key. */
export function patched(target, patch) {
  if (!isObject(patch)) return patch;
  const merged = { ...(isObject(target) ? target : {}) };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete merged[key];
    else merged[key] = patched(merged[key], value);
  }
  return merged;
}

export const runner = { name: "runner" };
export const podTemplate = { spec: { containers: [runner] } };
export const group = { runnerLabels: ["linux"], podTemplate };

const minimal =
  (kind: string, spec: object, namespace: string | null = "tenant") =>
  (apiVersion: string, more = {}, metadata = {}) =>
    patched({ apiVersion, kind, metadata: namespace ? { namespace } : {}, spec }, { metadata, spec: more });

export const gateway = minimal("ActionsGateway", {
  githubURL: "https://github.com/acme",
  credentials: { type: "GitHubApp", githubApp: { name: "app" } },
});
export const runnerSet = minimal("RunnerSet", { gatewayRef: { name: "acme" }, runnerLabels: ["linux"] });
export const template = minimal("RunnerTemplate", { podTemplate });
export const clusterTemplate = minimal("ClusterRunnerTemplate", { podTemplate }, null);
export const proxy = minimal("EgressProxy", {});

export const v1Gateway = (more = {}, metadata = {}) =>
  minimal("ActionsGateway", { gitHubAppRef: { name: "app" }, gitHubURL: "https://github.com/acme" })(
    V1,
    more,
    metadata,
  );
export const runnerGroup = (more = {}, metadata = {}) => minimal("RunnerGroup", group)(V1, more, metadata);

export const tier = (priorityClassName: string, threshold = 5) => ({ priorityClassName, threshold });
export const pod = (spec: object) => ({ podTemplate: patched(podTemplate, { spec }) });

/** A CRD that takes anything. */
export function openCrd(apiVersion: string, kind: string, plural: string) {
  const [group, name] = apiVersion.split("/");
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      names: { kind, plural },
      scope: "Namespaced",
      versions: [{ name, served: true, storage: true, schema }],
    },
  };
}
