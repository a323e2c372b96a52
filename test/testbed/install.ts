import { randomUUID } from "node:crypto";
import { render } from "../../generated/charts/actions-gateway/index.ts";
import type { Values } from "../../generated/charts/actions-gateway/inputs.ts";
import { policies } from "../../generated/charts/actions-gateway/policies.ts";
import { render as renderV2Crds } from "../../generated/charts/actions-gateway-crds-v2/index.ts";
import { Install, Markers } from "../../generated/constants.ts";
import { conversionRoutes } from "../../runtime/gmc/conversion.ts";
import { createLogger } from "../../runtime/process/logger.ts";
import { serve } from "../../runtime/process/servers.ts";
import { selfSigned } from "../support/certificates.ts";
import type { Api } from "./api.ts";
import type { ControlPlane } from "./control-plane.ts";
import { eventually } from "./process.ts";

export const GMC_ACCOUNT = "gmc-controller-manager";
export const GMC_USER = `system:serviceaccount:${Install.namespace}:${GMC_ACCOUNT}`;

const ADMISSION = "admissionregistration.k8s.io/v1";
const ACCESS = ["ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"];

export const namespaceNamed = (name: string, labels = {}) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, labels },
});

export const tenantNamed = (name: string, labels = {}) =>
  namespaceNamed(name, { [Markers.tenant.key]: Markers.tenant.value, ...labels });

/** The real conversion handler in this process, so never block it with a synchronous call to the cluster. */
export async function serveConversion() {
  const { cert, key } = await selfSigned("127.0.0.1");
  const tls = { current: { cert, key }, onChange() {} };
  const log = createLogger({ component: "conversion" });
  const server = await serve(conversionRoutes, { host: "127.0.0.1", port: 0, log, tls });
  const url = `https://127.0.0.1:${server.port}${Install.webhookPath}`;
  return { clientConfig: { url, caBundle: Buffer.from(cert).toString("base64") }, close: () => server.close() };
}

export async function crdsEstablished(api: Api, crds) {
  for (const crd of crds) {
    const isEstablished = ({ type, status }) => type === "Established" && status === "True";
    await eventually(async () => (await api.get(crd)).body.status.conditions.some(isEstablished));
  }
}

/** Resolves once every policy written so far is in force: the server loads them in order, so a later one tells. */
export async function policiesInForce(api: Api) {
  const metadata = { name: `canary-${randomUUID()}` };
  const rule = { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["configmaps"] };
  const matchConstraints = { resourceRules: [{ ...rule, resourceNames: [metadata.name] }] };
  const canary = [
    { kind: "ValidatingAdmissionPolicy", spec: { matchConstraints, validations: [{ expression: "false" }] } },
    { kind: "ValidatingAdmissionPolicyBinding", spec: { policyName: metadata.name, validationActions: ["Deny"] } },
  ].map((object) => ({ apiVersion: ADMISSION, metadata, ...object }));
  await api.apply(...canary);
  const probe = { apiVersion: "v1", kind: "ConfigMap", metadata };
  await eventually(async () => (await api.create(probe, { query: { dryRun: "All" } })).text.includes("denied request"));
  for (const object of canary) await api.delete(object);
}

export async function installPolicies(api: Api, values: Values = {}) {
  await api.apply(...policies(values));
  await policiesInForce(api);
}

export interface InstallOptions {
  values?: Values;
  /** Leaves out the v1 CRDs, which are the slowest to install, or the v2 ones. */
  v1?: false;
  v2?: false;
  /** Leaves them for a later `installPolicies`. */
  policies?: false;
  /** The `clientConfig` of RunnerSet's conversion webhook. By default this process serves it. */
  conversion?: object;
}

/** The charts' CRDs, RBAC and policies, without the GMC's pods. Call `stop` when done. */
export async function install({ api, kubeconfigFor }: ControlPlane, options: InstallOptions = {}) {
  const objects = render(options.values);
  const webhook = options.conversion || options.v2 === false ? undefined : await serveConversion();
  const crds = [
    ...(options.v1 === false ? [] : objects.filter(({ kind }) => kind === "CustomResourceDefinition")),
    ...(options.v2 === false ? [] : renderV2Crds()),
  ];
  for (const { spec } of crds) {
    if (spec.conversion) spec.conversion.webhook.clientConfig = options.conversion ?? webhook?.clientConfig;
  }
  // A create is several times cheaper than a server-side apply of a schema this large.
  for (const crd of crds) if (!(await api.create(crd)).ok) await api.apply(crd);
  await api.apply(namespaceNamed(Install.namespace), ...objects.filter(({ kind }) => ACCESS.includes(kind)));
  await crdsEstablished(api, crds);
  if (options.policies !== false) await installPolicies(api, options.values);

  return {
    /** A kubeconfig that signs in as a ServiceAccount: the GMC's by default. */
    async kubeconfigOf(namespace: string = Install.namespace, account = GMC_ACCOUNT) {
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
      const { ok, text, body } = await api.send("POST", path, { spec: { expirationSeconds: 86_400 } });
      if (!ok) throw new Error(text);
      return kubeconfigFor(body.status.token);
    },
    stop: async () => webhook?.close(),
  };
}
