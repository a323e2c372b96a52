import { eventually } from "../../testbed/process.ts";
import type { Judge } from "./judge.ts";
import { policyAndBindings } from "./policy-generator.ts";

const metadata = { name: "a", namespace: "plain" };
const scaling = { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "a" }, maxReplicas: 3 };
const autoscaler = (version: string, spec: object, name = "a") => ({
  apiVersion: `autoscaling/${version}`,
  kind: "HorizontalPodAutoscaler",
  metadata: { ...metadata, name },
  spec: { ...scaling, ...spec },
});
const usage = (name: string) => ({
  type: "Resource",
  resource: { name, target: { type: "Utilization", averageUtilization: 55 } },
});

/** Warns with what a policy for this one version sees. */
function showing(name: string, [group, version, resource]: string[], fields: string[]) {
  const rule = {
    apiGroups: [group],
    apiVersions: [version],
    resources: [resource],
    operations: ["CREATE"],
    resourceNames: ["shown"],
  };
  const validations = fields.map((field) => ({
    expression: "false",
    messageExpression: `'${field} %s'.format([object.?${field}.orValue('absent')])`,
  }));
  return policyAndBindings(name, { matchConstraints: { resourceRules: [rule] }, validations }, [
    { validationActions: ["Warn"] },
  ]);
}

const POLICIES = [
  showing("core-event", ["", "v1", "events"], ["apiVersion", "message", "involvedObject.name", "reportingComponent"]),
  showing("event", ["events.k8s.io", "v1", "events"], ["apiVersion", "note", "regarding.name", "deprecatedCount"]),
  showing("hpa-1", ["autoscaling", "v1", "horizontalpodautoscalers"], ["apiVersion", "spec"]),
  showing("hpa-2", ["autoscaling", "v2", "horizontalpodautoscalers"], ["apiVersion", "spec"]),
].flat();

const shown = { ...metadata, name: "shown" };
const about = { kind: "Pod", name: "p", namespace: "plain" };
const IN_TWO_VERSIONS = [
  { apiVersion: "v1", kind: "Event", metadata: shown, involvedObject: about, message: "hello", count: 2 },
  {
    apiVersion: "events.k8s.io/v1",
    kind: "Event",
    metadata: shown,
    regarding: about,
    note: "hello",
    eventTime: "2030-01-01T00:00:00.000000Z",
    reportingController: "a.example/b",
    reportingInstance: "b",
    action: "Do",
    reason: "Done",
    type: "Normal",
  },
  autoscaler("v1", {}, "shown"),
  autoscaler("v1", { targetCPUUtilizationPercentage: 40 }, "shown"),
  autoscaler("v2", {}, "shown"),
  autoscaler("v2", { metrics: [usage("memory"), usage("cpu")] }, "shown"),
];

const template = (spec: object, container: object = {}) => ({
  metadata: { labels: { app: "a" } },
  spec: { containers: [{ name: "a", image: "a:1", ...container }], ...spec },
});
const workload = (kind: string, spec: object) => ({
  apiVersion: "apps/v1",
  kind,
  metadata,
  spec: { selector: { matchLabels: { app: "a" } }, ...spec },
});
const projecting = (source: object) => template({ volumes: [{ name: "v", projected: { sources: [source] } }] });
const TEMPLATES = [
  template({ hostnameOverride: "b" }),
  template(
    { volumes: ["u", "v", "w"].map((name) => (name === "v" ? { name } : { name, image: { reference: "b:1" } })) },
    { volumeMounts: ["u", "v"].map((name) => ({ name, mountPath: `/${name}` })) },
  ),
  projecting({ clusterTrustBundle: { name: "b", path: "b" } }),
  projecting({ podCertificate: { signerName: "a.example/b", keyType: "ED25519", credentialBundlePath: "b" } }),
  template({}, { restartPolicyRules: [{ action: "Restart", exitCodes: { operator: "In", values: [1] } }] }),
  template({}, { lifecycle: { stopSignal: "SIGUSR1" } }),
  template({}, { lifecycle: { stopSignal: "SIGUSR1", preStop: { sleep: { seconds: 1 } } } }),
  template({}, { env: [{ name: "A", valueFrom: { fileKeyRef: { volumeName: "v", path: "b", key: "A" } } }] }),
];

const GATED = [
  ...TEMPLATES.flatMap((each) => [
    workload("Deployment", { template: each }),
    { apiVersion: "v1", kind: "Pod", metadata, spec: each.spec },
  ]),
  workload("StatefulSet", {
    template: template({}),
    updateStrategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 2 } },
  }),
  autoscaler("v2", { behavior: { scaleUp: { tolerance: "0.2" } } }),
  {
    apiVersion: "resource.k8s.io/v1",
    kind: "DeviceClass",
    metadata: { name: "a" },
    spec: { extendedResourceName: "a.example/b" },
  },
];

/** Kinds that a policy reads in another version, and fields whose feature gate is off. */
export async function compareVersionsAndGates(judge: Judge) {
  const { api } = judge;
  await judge.install(...POLICIES);
  const probe = () => api.create(autoscaler("v2", {}, "shown"), { query: { dryRun: "All" } });
  await eventually(async () => (await probe()).warnings.some((warning) => warning.includes("hpa-2")));
  for (const object of [...IN_TWO_VERSIONS, ...GATED])
    await judge.compare(
      await api.collection(object),
      { operation: "CREATE", object },
      { warnings: /ValidatingAdmissionPolicy/ },
    );
}
