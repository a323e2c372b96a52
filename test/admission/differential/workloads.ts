import type { Random } from "./random.ts";

const QUANTITIES = ["1", 1, 0.5, "500m", "1000m", "1.5Gi", "1024Mi", "1e3", "0.0001", "0", "100M", "1.0", "2000k"];
const IMAGES = [
  "nginx",
  "nginx:latest",
  "nginx:1.27",
  "host:5000/a/b",
  "Nginx",
  `a@sha256:${"a".repeat(64)}`,
  `a:latest@sha256:${"a".repeat(64)}`,
];

function resources(random: Random) {
  const limits = random.maybe({ cpu: random.pick(QUANTITIES), memory: random.pick(QUANTITIES) }, 0.7);
  const requests = random.pick([limits, {}, Object.fromEntries(Object.keys(limits).map((name) => [name, 0]))]);
  return random.maybe({ limits, requests }, 0.7);
}

function probe(random: Random) {
  const handler = random.pick([
    { httpGet: { port: 80 } },
    { httpGet: { port: "http", path: "/x", httpHeaders: [{ name: "A", value: "" }] } },
    { grpc: { port: 80 } },
    { exec: { command: ["x"] } },
  ]);
  return { ...handler, ...random.maybe({ initialDelaySeconds: 0, periodSeconds: random.pick([0, 5]) }) };
}

function container(random: Random, name: string, isInit: boolean) {
  const securityContext = random.maybe({
    privileged: false,
    runAsUser: random.pick([0, 1000]),
    runAsNonRoot: random.chance(0.5),
    capabilities: { drop: ["ALL"], add: [] },
    seccompProfile: { type: "RuntimeDefault" },
  });
  const env = random.some([
    { name: "A", value: "" },
    { name: "B", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
    { name: "C", valueFrom: { resourceFieldRef: { resource: "limits.cpu" } } },
    { name: "D", valueFrom: { secretKeyRef: { name: "s", key: "k", optional: false } } },
  ]);
  const optional = {
    resources: resources(random),
    securityContext,
    env,
    args: [],
    stdin: false,
    tty: false,
    workingDir: "",
    command: null,
    imagePullPolicy: random.pick(["", "Never"]),
  };
  const running = {
    livenessProbe: probe(random),
    ports: [{ containerPort: 80 + name.length, ...random.maybe({ hostPort: 0, protocol: "UDP" }) }],
    lifecycle: { preStop: { httpGet: { port: 80 } } },
  };
  return {
    name,
    image: random.pick(IMAGES),
    ...random.maybe(optional, 0.4),
    ...random.maybe(isInit ? { restartPolicy: "Always" } : running, 0.3),
  };
}

const VOLUMES = [
  {},
  { emptyDir: { sizeLimit: "1024Ki" } },
  { hostPath: { path: "/tmp" } },
  { configMap: { name: "c", items: [] } },
  { secret: { secretName: "s", defaultMode: 0 } },
  { persistentVolumeClaim: { claimName: "c", readOnly: false } },
  { projected: { sources: [{ serviceAccountToken: { path: "t" } }] } },
  { projected: {} },
  { csi: { driver: "d", readOnly: false } },
  { downwardAPI: { items: [{ path: "p", fieldRef: { fieldPath: "metadata.name" } }] } },
  {
    ephemeral: {
      volumeClaimTemplate: { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } },
    },
  },
];

function podSpec(random: Random, restartPolicy?: string) {
  const term = {
    topologyKey: "zone",
    labelSelector: { matchLabels: { x: "y" } },
    ...random.maybe({ matchLabelKeys: ["app"] }),
  };
  const optional = {
    initContainers: random.times(0, 2, (index) => container(random, `init${index}`, true)),
    volumes: random.times(0, 3, (index) => ({ name: `v${index}`, ...random.pick(VOLUMES) })),
    hostNetwork: random.chance(0.5),
    hostPID: false,
    hostUsers: true,
    automountServiceAccountToken: random.chance(0.5),
    [random.pick(["serviceAccount", "serviceAccountName"])]: "robot",
    priorityClassName: random.pick(["high", "system-node-critical"]),
    tolerations: random.some([
      { operator: "Exists" },
      { key: "node.kubernetes.io/not-ready", operator: "Exists", effect: "NoSchedule" },
      { key: "node.kubernetes.io/unreachable", operator: "Exists" },
    ]),
    nodeSelector: {},
    runtimeClassName: "boxed",
    resources: { limits: { cpu: "1T", memory: "1Ti" } },
    securityContext: { fsGroup: 0 },
    terminationGracePeriodSeconds: 0,
    affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
    topologySpreadConstraints: [{ ...term, maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" }],
    schedulingGates: [{ name: "gate" }],
    dnsConfig: { options: [{ name: "ndots", value: "" }] },
  };
  return {
    containers: random.times(1, 2, (index) => container(random, "c".repeat(index + 1), false)),
    restartPolicy,
    ...random.maybe(optional, 0.22),
  };
}

const labels = { app: "a" };
const template = (random: Random, restartPolicy?: string) => ({
  metadata: { labels, ...random.maybe({ creationTimestamp: null }) },
  spec: podSpec(random, restartPolicy),
});
const selected = (random: Random, optional: object) => ({
  spec: {
    selector: { matchLabels: labels },
    template: template(random),
    ...random.maybe({ minReadySeconds: 0, ...optional }),
  },
});
const jobSpec = (random: Random) => ({
  template: template(random, "Never"),
  ...random.maybe({ parallelism: 2, completions: 3, backoffLimit: 0 }, 0.3),
});
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1024Mi" } } };

function service(random: Random) {
  const ports = random.times(1, 2, (index) => ({
    name: `p${index}`,
    port: 80 + index,
    ...random.maybe({ targetPort: random.pick([0, "http", 8080]), nodePort: 0 }),
  }));
  const type = random.pick([
    {},
    { type: "NodePort" },
    { type: "LoadBalancer" },
    { type: "LoadBalancer", externalTrafficPolicy: "Local" },
    { clusterIP: "None" },
    { type: "ExternalName", externalName: "a.example" },
  ]);
  return {
    spec: {
      ports,
      ...type,
      ...random.maybe({ selector: labels, sessionAffinity: "ClientIP", publishNotReadyAddresses: false }),
    },
  };
}

const RBAC = "rbac.authorization.k8s.io";
const backend = { service: { name: "s", port: { number: 80 } } };

/** Valid objects, written the loose ways people write them. */
export const BUILT_IN: Record<string, (random: Random) => object> = {
  "v1 Pod": (random) => ({ spec: podSpec(random), ...random.maybe({ status: { phase: "Running" } }, 0.1) }),
  "apps/v1 Deployment": (random) =>
    selected(random, {
      replicas: 0,
      paused: false,
      strategy: random.pick([{}, { type: "Recreate" }, { rollingUpdate: { maxSurge: 1 } }]),
    }),
  "apps/v1 ReplicaSet": (random) => selected(random, { replicas: 2 }),
  "apps/v1 DaemonSet": (random) =>
    selected(random, {
      updateStrategy: random.pick([{ type: "OnDelete" }, { rollingUpdate: { maxUnavailable: "10%" } }]),
    }),
  "apps/v1 StatefulSet": (random) =>
    selected(random, {
      serviceName: "s",
      updateStrategy: random.pick([{ type: "RollingUpdate" }, { type: "OnDelete" }, { rollingUpdate: {} }]),
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
    }),
  "batch/v1 Job": (random) => ({ spec: jobSpec(random) }),
  "batch/v1 CronJob": (random) => ({ spec: { schedule: "* * * * *", jobTemplate: { spec: jobSpec(random) } } }),
  "v1 ReplicationController": (random) => ({ spec: { template: template(random) } }),
  "v1 Service": service,
  "v1 ConfigMap": (random) =>
    random.maybe({ data: random.pick([{}, { a: "", b: null }]), binaryData: { c: "YQ==" }, immutable: false }),
  "v1 Secret": (random) => random.maybe({ data: { a: "YQ==" }, stringData: { a: "é", b: "" } }),
  "v1 ServiceAccount": (random) => random.maybe({ automountServiceAccountToken: false, secrets: [] }),
  "v1 PersistentVolumeClaim": (random) => ({ spec: { ...claim, ...random.maybe({ storageClassName: "" }) } }),
  "v1 Namespace": () => ({}),
  "v1 PersistentVolume": () => ({
    spec: {
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      nfs: { server: "s", path: "/", readOnly: false },
    },
  }),
  "storage.k8s.io/v1 StorageClass": () => ({ provisioner: "a.example/b" }),
  "scheduling.k8s.io/v1 PriorityClass": (random) => random.maybe({ value: 5, globalDefault: false }),
  "coordination.k8s.io/v1 Lease": (random) => ({
    spec: random.maybe({ holderIdentity: "", renewTime: "2020-01-02T03:04:05.120000+01:00" }),
  }),
  "discovery.k8s.io/v1 EndpointSlice": (random) => ({
    addressType: "IPv4",
    ...random.maybe({ endpoints: [{ addresses: ["10.0.0.1"] }], ports: [{ port: 80 }] }),
  }),
  "admissionregistration.k8s.io/v1 MutatingWebhookConfiguration": () => ({
    webhooks: [
      {
        name: "a.b.example",
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
        clientConfig: { service: { namespace: "n", name: "s" } },
      },
    ],
  }),
  "v1 ResourceQuota": () => ({ spec: { hard: { cpu: "1000m" } } }),
  "v1 LimitRange": (random) => ({
    spec: { limits: [{ type: "Container", ...random.maybe({ max: { cpu: 2 }, min: { cpu: 0.1, memory: "1Mi" } }) }] },
  }),
  [`${RBAC}/v1 Role`]: (random) =>
    random.maybe({ rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"], resourceNames: [] }] }),
  [`${RBAC}/v1 ClusterRoleBinding`]: (random) => ({
    roleRef: { kind: "ClusterRole", name: "view" },
    subjects: random.some([
      { kind: "User", name: "u" },
      { kind: "ServiceAccount", name: "s", namespace: "n" },
    ]),
  }),
  "networking.k8s.io/v1 NetworkPolicy": (random) => ({
    spec: random.maybe({ podSelector: {}, ingress: [{}], egress: [{ ports: [{ port: 53 }] }] }),
  }),
  "networking.k8s.io/v1 Ingress": () => ({
    spec: { rules: [{ http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }] },
  }),
  "policy/v1 PodDisruptionBudget": (random) => ({ spec: { selector: {}, minAvailable: random.pick([0, "50%"]) } }),
  "autoscaling/v2 HorizontalPodAutoscaler": (random) => ({
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "a" },
      maxReplicas: 3,
      ...random.maybe({ behavior: { scaleDown: { stabilizationWindowSeconds: 0 } } }),
    },
  }),
};

export function randomBuiltin(random: Random, type: string, metadata: object) {
  const [apiVersion, kind] = type.split(" ");
  return JSON.parse(JSON.stringify({ apiVersion, kind, metadata, ...BUILT_IN[type](random) }));
}
