import { expect } from "vitest";
import type { Api } from "../testbed/api.ts";
import { tenantNamed } from "../testbed/install.ts";
import { eventually } from "../testbed/process.ts";
import { reachability } from "./reachability.ts";

export const V1 = "actions-gateway.github.com/v1alpha1";
export const V2 = "actions-gateway.com/v2beta1";
export const SET_FINALIZER = "actions-gateway.com/agentpool-cleanup";
export const GROUP_FINALIZER = "actions-gateway.github.com/agentpool-cleanup";

const RBAC = "rbac.authorization.k8s.io/v1";
const CHILD_VERSIONS = {
  ConfigMap: "v1",
  Secret: "v1",
  Service: "v1",
  ServiceAccount: "v1",
  Deployment: "apps/v1",
  HorizontalPodAutoscaler: "autoscaling/v2",
  PodDisruptionBudget: "policy/v1",
  NetworkPolicy: "networking.k8s.io/v1",
  RoleBinding: RBAC,
  ClusterRoleBinding: RBAC,
};
const VERSIONS = { ...CHILD_VERSIONS, Pod: "v1", Event: "v1", Namespace: "v1", ResourceQuota: "v1", RunnerGroup: V1 };

export const POD_TEMPLATE = { spec: { containers: [{ name: "runner" }] } };

export type Tenant = ReturnType<typeof tenantIn>;

/** A tenant's view of its namespace: builders of its objects, and what the GMC has made of them. */
export function tenantIn(api: Api, namespace: string) {
  const ref = (kind: string, name: string, apiVersion: string = VERSIONS[kind] ?? V2) => ({
    apiVersion,
    kind,
    metadata: kind.startsWith("Cluster") || kind === "Namespace" ? { name } : { name, namespace },
  });
  const read = async (object) => {
    const { ok, status, body, text } = await api.get(object);
    if (!ok && status !== 404) throw new Error(text);
    return ok ? body : undefined;
  };
  const list = async (kind: string, query = {}) =>
    (await api.send("GET", await api.collection(ref(kind, "")), undefined, { query })).body.items.map((item) => ({
      ...item,
      kind,
      apiVersion: ref(kind, "").apiVersion,
    }));
  async function patch(object, change, subresource = "") {
    const contentType = "application/merge-patch+json";
    const { ok, text } = await api.send("PATCH", (await api.path(object)) + subresource, change, { contentType });
    if (!ok) throw new Error(text);
  }
  async function children() {
    const query = { labelSelector: "app.kubernetes.io/managed-by=actions-gateway-gmc" };
    const all = await Promise.all(Object.keys(CHILD_VERSIONS).map((kind) => list(kind, query)));
    return all.flat().filter(({ metadata }) => (metadata.namespace ?? metadata.name.split(".")[1]) === namespace);
  }
  const verdict = async (gateway?: string) => {
    const name = gateway ? `actions-gateway.gmc.verdict.${gateway}` : "actions-gateway.gmc.v1-verdict";
    return JSON.parse((await read(ref("ConfigMap", name))).data["verdict.json"]);
  };
  const workerLabels = (gateway: string, set: string, route = "direct") => ({
    "app.kubernetes.io/managed-by": "actions-gateway-controller",
    "actions-gateway/component": "workload",
    "actions-gateway.com/gateway": gateway,
    "actions-gateway.com/runner-set": set,
    "actions-gateway.com/route": route,
  });

  return {
    namespace,
    ref,
    read,
    list,
    patch,
    children,
    verdict,
    get: (kind: string, name: string) => read(ref(kind, name)),
    childNames: async () => (await children()).map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort(),

    secret: (name = "app") => ({
      ...ref("Secret", name),
      stringData: { appId: "1", installationId: "2", privateKey: "k" },
    }),
    gateway: (name: string, spec = {}) => ({
      ...ref("ActionsGateway", name),
      spec: {
        githubURL: `https://github.com/${namespace}`,
        credentials: { type: "GitHubApp", githubApp: { name: "app" } },
        ...spec,
      },
    }),
    v1Gateway: (name: string, spec = {}) => ({
      ...ref("ActionsGateway", name, V1),
      spec: { gitHubURL: `https://github.com/${namespace}`, gitHubAppRef: { name: "app" }, ...spec },
    }),
    proxy: (name: string, spec = {}) => ({ ...ref("EgressProxy", name), spec }),
    set: (name: string, gateway: string, spec = {}, metadata = {}) => ({
      ...ref("RunnerSet", name),
      metadata: { name, namespace, ...metadata },
      spec: { gatewayRef: { name: gateway }, runnerLabels: [name], ...spec },
    }),
    /** A worker pod as the AGC labels it. With no node, it stays Pending until it is deleted or its phase is set. */
    workerPod: (name: string, ...identity: Parameters<typeof workerLabels>) => ({
      ...ref("Pod", name),
      metadata: { name, namespace, labels: workerLabels(...identity) },
      spec: {
        serviceAccountName: `${identity[0]}-worker`,
        containers: [{ name: "runner", image: "example.test/runner" }],
      },
    }),
    worker: (gateway: string, set: string) => ({ namespace, labels: workerLabels(gateway, set) }),
    podOf: async (deployment: string) => ({
      namespace,
      labels: (await eventually(async () => (await read(ref("Deployment", deployment))) ?? false)).spec.template
        .metadata.labels,
    }),

    /** Waits until the condition describes the current generation as `Status/Reason`, and gives it. */
    condition: (object, type: string, wanted: string) =>
      eventually(async () => {
        const { metadata, status } = await read(object);
        const found = status?.conditions?.find((each) => each.type === type);
        expect(`${found?.status}/${found?.reason}`, `${metadata.name} ${type}: ${found?.message}`).toBe(wanted);
        expect(found.observedGeneration).toBe(metadata.generation);
        return found;
      }),
    /** Waits for the set's current entry in its gateway's verdict. */
    judged: (set) =>
      eventually(async () => {
        const { metadata, spec } = await read(set);
        const { sets } = await verdict(spec.gatewayRef.name);
        return sets.find(({ uid, generation }) => uid === metadata.uid && generation === metadata.generation) ?? false;
      }),
    gone: (object) => eventually(async () => expect(await read(object)).toBeUndefined(), 120_000),
    /** As `Type Reason`, once for each time that it happened. */
    events: async (name: string) =>
      (await list("Event", { fieldSelector: `involvedObject.name=${name}` }))
        .flatMap(({ type, reason, count }) => Array(count).fill(`${type} ${reason}`))
        .sort((a, b) => a.localeCompare(b)),
    /** Says what the Deployment controller would, once the Deployment is there. */
    setReady: (deployment: string, replicas: number, more = {}) =>
      eventually(() =>
        patch(ref("Deployment", deployment), { status: { replicas, readyReplicas: replicas, ...more } }, "/status"),
      ),
  };
}

/** A new tenant namespace that holds a credential Secret. */
export async function createTenant(api: Api, name: string, labels = {}) {
  const tenant = tenantIn(api, name);
  await api.apply(tenantNamed(name, labels), tenant.secret());
  return tenant;
}

/** Who can reach what, by the policies as they are now. */
export async function network(api: Api) {
  const items = async (path: string) => (await api.send("GET", path)).body.items;
  return reachability(await items("/apis/networking.k8s.io/v1/networkpolicies"), await items("/api/v1/namespaces"));
}
