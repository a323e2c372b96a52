import { toYamlStream } from "../../../codegen/manifests/index.ts";
import { ag } from "../../support/cli.ts";

export const V1 = "actions-gateway.github.com/v1alpha1";
export const V2 = "actions-gateway.com/v2alpha1";
export const TENANT_V1 = { "actions-gateway.github.com/tenant": "true" };
export const GRANT_V1 = { "actions-gateway.github.com/privileged-profile": "allowed" };
export const PROFILE = "actions-gateway.com/security-profile";

export const namespace = (name: string, labels = {}, annotations?: object) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, labels: { ...TENANT_V1, ...labels }, annotations },
});

export const gateway = (namespace: string, spec = {}, name = "acme") => ({
  apiVersion: V1,
  kind: "ActionsGateway",
  metadata: { name, namespace },
  spec: { gitHubURL: `https://github.com/${namespace}`, gitHubAppRef: { name: "app" }, ...spec },
});

export const pod = (runner = {}, spec = {}) => ({ spec: { containers: [{ name: "runner", ...runner }], ...spec } });

export const entry = (label: string, spec = {}) => ({ runnerLabels: [label], podTemplate: pod(), ...spec });

export const group = (namespace: string, name: string, spec = {}, metadata = {}) => ({
  apiVersion: V1,
  kind: "RunnerGroup",
  metadata: { name, namespace, ...metadata },
  spec: entry(name.slice(0, 200), spec),
});

export const dind = (env: object[] = [{ name: "TOKEN", value: "hunter2" }]) =>
  pod({ env }, { initContainers: [{ name: "dind", restartPolicy: "Always", securityContext: { privileged: true } }] });

/** Migrates these objects as a file, through the built CLI. */
export async function migrated(objects: object[], ...args: string[]) {
  const { stdout, stderr, exitCode } = await ag(["migrate", "-f", "-", "-o", "json", ...args], {
    input: toYamlStream(objects),
  });
  if (exitCode === 2) throw new Error(stderr);
  const report = JSON.parse(stdout);
  return {
    ...report,
    exitCode,
    of: (kind: string) => report.objects.filter((object) => object.kind === kind),
    said: [...report.warnings, ...report.errors].map(({ field, message }) => `${field}: ${message}`).join("\n"),
  };
}
