import { GMC_USER } from "../../testbed/install.ts";
import { type Case, DELETE } from "./case.ts";
import { enforce, labels, namespaceWith, TENANT, TENANT_V1 } from "./namespaces.ts";
import { BETA, gateway, patched, proxy, runnerGroup, runnerSet, v1Gateway } from "./objects.ts";

const RBAC = "rbac.authorization.k8s.io";

/** Kinds of other projects that the GMC writes. */
export const FOREIGN_KINDS = [
  ["monitoring.coreos.com/v1", "ServiceMonitor", "servicemonitors"],
  ["cilium.io/v2", "CiliumNetworkPolicy", "ciliumnetworkpolicies"],
  ["projectcalico.org/v3", "NetworkPolicy", "networkpolicies"],
  ["networking.gke.io/v1alpha1", "FQDNNetworkPolicy", "fqdnnetworkpolicies"],
];

const guard =
  (policy: string, says: string) =>
  (promise: string, object, admitted, refused, more: Partial<Case> = { stored: true }): Case => ({
    promise,
    object,
    admitted,
    refused,
    as: GMC_USER,
    by: { policy },
    says,
    ...more,
  });

const objectOf = (apiVersion: string, kind: string, body = {}) => ({ apiVersion, kind, metadata: {}, ...body });
const placed = (object, namespace: string, more = {}) => patched(object, { metadata: { namespace, ...more } });
const inNamespace = (...names: string[]) => names.map((namespace) => ({ metadata: { namespace } }));
const named = (...names: string[]) => names.map((name) => ({ metadata: { name } }));
const touched = labels({ touched: "yes" });

const selector = { matchLabels: { app: "a" } };
const podSpec = { containers: [{ name: "a", image: "a" }] };
const configMap = objectOf("v1", "ConfigMap");
const secret = objectOf("v1", "Secret");
const lease = objectOf("coordination.k8s.io/v1", "Lease");

const children = [
  configMap,
  objectOf("v1", "ServiceAccount"),
  objectOf("v1", "Service", { spec: { ports: [{ port: 80 }] } }),
  objectOf("apps/v1", "Deployment", {
    spec: { selector, template: { metadata: { labels: { app: "a" } }, spec: podSpec } },
  }),
  objectOf("autoscaling/v2", "HorizontalPodAutoscaler", {
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "a" }, maxReplicas: 2 },
  }),
  objectOf("policy/v1", "PodDisruptionBudget", { spec: { selector } }),
  objectOf("networking.k8s.io/v1", "NetworkPolicy", { spec: { podSelector: {} } }),
  objectOf(`${RBAC}/v1`, "RoleBinding", { roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: "agc-tenant-role" } }),
  ...FOREIGN_KINDS.map(([apiVersion, kind]) => objectOf(apiVersion, kind)),
  runnerGroup(),
];

const tenantsOnly = guard("tenant-resource-guard", "may write only in a namespace");

function confined(object, changes: Case["refused"]): Case[] {
  return [
    tenantsOnly("is the GMC's to change in a tenant", placed(object, "tenant"), changes, []),
    tenantsOnly("is not the GMC's to change elsewhere", placed(object, "plain"), [], changes),
  ];
}

const finalizers = (...names: string[]) => ({ metadata: { finalizers: names } });
const managedBy = (manager: string) => ({ labels: { "app.kubernetes.io/managed-by": manager } });

const tenantCases = [
  ...[...children, secret].map((object) =>
    tenantsOnly(
      "is created by the GMC only in tenants",
      object,
      inNamespace("tenant", "tenant-v1"),
      inNamespace("plain", "kube-system", "gmc-system"),
      {},
    ),
  ),
  ...children.flatMap((object) => confined(object, [touched, DELETE])),
  ...[secret, gateway(BETA), proxy(BETA), runnerSet(BETA), v1Gateway()].flatMap((object) =>
    confined(object, [touched]),
  ),
  ...confined(objectOf("v1", "Pod", { spec: podSpec }), [DELETE]),
  tenantsOnly(
    "is the GMC's own by name",
    placed(secret, "gmc-system"),
    named("actions-gateway-webhook-tls"),
    named("other"),
    {},
  ),
  tenantsOnly(
    "is the GMC's own by name",
    placed(lease, "gmc-system"),
    named("actions-gateway-gmc-leader"),
    named("other"),
    {},
  ),
  tenantsOnly(
    "is the GMC's own only in its namespace",
    placed(configMap, "gmc-system", { name: "actions-gateway.gmc.own" }),
    [{}],
    inNamespace("plain"),
    {},
  ),
  tenantsOnly(
    "made by the GMC can be removed after the marker is",
    placed(configMap, "plain", managedBy("actions-gateway-gmc")),
    [DELETE],
    [touched],
  ),
  tenantsOnly(
    "can lose a finalizer after the marker is removed",
    placed(runnerSet(BETA), "plain", { finalizers: ["actions-gateway.com/agentpool-cleanup"] }),
    [finalizers()],
    [{ ...finalizers(), spec: { maxWorkers: 1 } }, patched(finalizers(), touched), finalizers("example.com/other")],
  ),
  tenantsOnly(
    "gets the GMC's finalizer anywhere",
    placed(gateway(BETA), "plain"),
    [finalizers("actions-gateway.com/gmc-cleanup")],
    [{}],
  ),
  tenantsOnly("is anyone else's to write", placed(configMap, "plain"), [{}], [], { as: undefined }),
];

const namespaces = (says: string) => guard("namespace-psa-guard", says);
const psa = labels(enforce("baseline"), { "pod-security.kubernetes.io/enforce-version": "latest" });

const namespaceCases = [
  namespaces("may write only in a namespace")(
    "gets Pod Security labels as a tenant",
    namespaceWith(TENANT_V1),
    [psa],
    [],
  ),
  namespaces("may write only in a namespace")("is left alone otherwise", namespaceWith(), [], [psa, labels(TENANT)]),
  namespaces("may change only the")(
    "keeps its other labels",
    namespaceWith(TENANT, enforce("restricted"), { team: "a" }),
    [psa, labels(enforce(null))],
    [touched, labels({ team: "b" }), labels({ team: null })],
  ),
  namespaces("may not change the annotations")(
    "keeps the rest of its metadata",
    namespaceWith(TENANT),
    [psa],
    [
      { metadata: { annotations: { a: "b" } } },
      finalizers("example.com/hold"),
      { metadata: { ownerReferences: [{ apiVersion: "v1", kind: "Node", name: "gone", uid: "1" }] } },
    ],
  ),
];

const READER = "agc-clusterrunnertemplate-reader";
const account = (namespace: string, name: string) => ({ kind: "ServiceAccount", namespace, name });
const binding = (name: string, role: string) => ({
  ...objectOf(`${RBAC}/v1`, "ClusterRoleBinding"),
  metadata: { name },
  roleRef: { apiGroup: RBAC, kind: "ClusterRole", name: role },
  subjects: [account("tenant", `${name.split(".").at(-1)}-agc`)],
});
const bindings = guard("cluster-binding-guard", "may bind only");

const bindingCases = [
  bindings(
    "gives only the reader role, to one AGC",
    binding(`${READER}.tenant.a`, READER),
    [{}],
    [
      { roleRef: { name: "agc-tenant-role" } },
      { subjects: [account("tenant", "default")] },
      { subjects: [account("tenant", "a-agc"), account("plain", "a-agc")] },
      { subjects: [{ kind: "Group", apiGroup: RBAC, name: "system:authenticated" }] },
      ...named("other"),
    ],
    {},
  ),
  bindings("of the reader role is the GMC's to remove", binding(`${READER}.tenant.b`, READER), [touched, DELETE], []),
  bindings("of another role is not", binding("admins", "agc-tenant-role"), [], [touched, DELETE]),
];

const clientConfig = (fields: object) => ({ spec: { conversion: { webhook: { clientConfig: fields } } } });

export const crdCase = (caBundle: string): Case =>
  guard("crd-guard", "may change only spec.conversion")(
    "gets only its caBundle from the GMC",
    {
      ...objectOf("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
      metadata: { name: "runnersets.actions-gateway.com" },
    },
    [clientConfig({ caBundle })],
    [
      clientConfig({ url: "https://127.0.0.1:1/convert", service: null }),
      { spec: { conversion: { strategy: "None", webhook: null } } },
      { spec: { names: { shortNames: ["sets"] } } },
      touched,
    ],
  );

const verdict = (name: string) => ({
  ...placed(configMap, "tenant", { name: `actions-gateway.gmc.verdict.${name}` }),
  data: { a: "1" },
});
const verdicts = guard("verdict-guard", "only the GMC may write");
const asAdmin = { as: undefined };

const verdictCases = [
  verdicts("with a verdict is the GMC's to create", verdict("a"), [{}], [], {}),
  verdicts("with a verdict is the GMC's to change", verdict("b"), [{ data: { a: "2" } }], []),
  verdicts(
    "with a verdict is nobody else's to create",
    verdict("c"),
    named("actions-gateway.settings"),
    [{}, ...inNamespace("plain"), { metadata: { name: null, generateName: "actions-gateway.gmc.verdict.a" } }],
    asAdmin,
  ),
  verdicts(
    "with a verdict is nobody else's to change",
    verdict("d"),
    [finalizers("example.com/hold"), DELETE],
    [{ data: { a: "2" } }, { data: null }, { binaryData: { b: "Yg==" } }, { immutable: true }, touched],
    { ...asAdmin, stored: true },
  ),
];

/** It has the one name that the GMC's role may delete. */
const foreignWebhooks = {
  ...objectOf("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
  metadata: { name: "gmc-validating-webhook-configuration" },
  webhooks: ["gmc-system", "plain"].map((namespace) => ({
    name: `${namespace}.example.com`,
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { service: { namespace, name: "webhook-service" } },
  })),
};
const webhooks = guard("webhook-guard", "may delete only webhooks");

const webhookCases = [
  webhooks("that also calls another Service is not the GMC's to delete", foreignWebhooks, [], [DELETE]),
  webhooks("is an administrator's to delete", foreignWebhooks, [DELETE], [], { ...asAdmin, stored: true }),
];

export const gmcCases: Case[] = [...webhookCases, ...tenantCases, ...namespaceCases, ...bindingCases, ...verdictCases];
