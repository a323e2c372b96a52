import { Annotations, DataKeys, Image, Markers, PodDefaults, Ports } from "../../../generated/constants.ts";
import { Names } from "../../../generated/names.ts";
import type { Container, EnvVar, PodSpec, Volume } from "../../kube/builtin.ts";
import { parseQuantity } from "../../kube/quota.ts";
import type { Scheduling } from "../api.ts";
import { Kinds, type Scaling } from "../children/kinds.ts";
import { type Child, child } from "../children/writer.ts";

type Quantities = Record<string, string | number | undefined>;

export interface Resources {
  requests?: Quantities;
  limits?: Quantities;
}

export interface Mount {
  path: string;
  source: Omit<Volume, "name">;
}

/** A Deployment of one container, with the Service in front of it. */
export interface Workload {
  name: string;
  labels: Record<string, string>;
  selector: Record<string, string>;
  podLabels: Record<string, string>;
  podAnnotations?: Record<string, string>;
  replicas: number;
  scaling: Scaling;
  strategy: { type: string; rollingUpdate?: { maxSurge: string; maxUnavailable: number } };
  /** Without one, the pods get no token. */
  serviceAccount?: string;
  container: Pick<Container, "name" | "image" | "command" | "env" | "resources">;
  pullSecrets: string[];
  ports: (keyof typeof Ports)[];
  mounts: Mount[];
  scheduling?: Scheduling;
}

/** Readable through the pod's `fsGroup`. */
export const FILE_MODE = 0o440;

export const secretMount = (path: string, secretName: string): Mount => ({
  path,
  source: { secret: { secretName, defaultMode: FILE_MODE } },
});

export const configMapMount = (path: string, name: string): Mount => ({
  path,
  source: { configMap: { name, defaultMode: FILE_MODE } },
});

/** Variables by their settings' keys, less the empty ones. `$` is doubled so that the kubelet expands nothing. */
export function envOf<Key extends string>(
  settings: Record<Key, { env?: string; description: string }>,
  values: Partial<Record<NoInfer<Key>, string | number | boolean>>,
  extra: Record<string, string> = {},
): EnvVar[] {
  const named = Object.entries<string | number | boolean | undefined>(values).map(
    ([key, value]) => [settings[key as Key].env ?? key, value] as const,
  );
  return [...new Map([...named, ...Object.entries(extra)])].flatMap(([name, value]) =>
    value ? [{ name, value: String(value).replaceAll("$", () => "$$") }] : [],
  );
}

/** `given` over `defaults`, by key. A default gives way where it would put a request above its limit. */
export function overlayResources(defaults: Resources, given: Resources = {}): Container["resources"] {
  const requests = { ...defaults.requests, ...given.requests };
  const limits = { ...defaults.limits, ...given.limits };
  for (const [name, request] of Object.entries(requests)) {
    const limit = limits[name];
    if (request === undefined || limit === undefined || parseQuantity(request) <= parseQuantity(limit)) continue;
    if (given.requests?.[name] === undefined) requests[name] = limit;
    else if (given.limits?.[name] === undefined) limits[name] = request;
  }
  const texts = (quantities: Quantities) =>
    Object.keys(quantities).length > 0
      ? Object.fromEntries(Object.entries(quantities).map(([name, amount]) => [name, String(amount)]))
      : undefined;
  return { requests: texts(requests), limits: texts(limits) };
}

const probe = (path: string, periodSeconds: number, failureThreshold: number) => ({
  httpGet: { path, port: "health", scheme: "HTTP" },
  timeoutSeconds: 5,
  successThreshold: 1,
  periodSeconds,
  failureThreshold,
});

const volumeName = ({ path }: Mount) => path.slice(path.lastIndexOf("/") + 1);

// Kubernetes' own defaults are spelt out below, so that a stored Deployment equals the desired one field for field.

function containerOf({ container, ports, mounts }: Workload): Container {
  const floats = /(^|\/)[^/:@]+(:latest)?$/.test(container.image ?? "");
  return {
    ...container,
    imagePullPolicy: floats ? "Always" : "IfNotPresent",
    ports: [...ports, "health" as const].map((name) => ({ name, containerPort: Ports[name], protocol: "TCP" })),
    volumeMounts: mounts.map((mount) => ({ name: volumeName(mount), mountPath: mount.path, readOnly: true })),
    startupProbe: probe("/healthz", 1, 150),
    livenessProbe: probe("/healthz", 20, 3),
    readinessProbe: probe("/readyz", 5, 2),
    securityContext: {
      runAsNonRoot: true,
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ["ALL"] },
      seccompProfile: { type: "RuntimeDefault" },
    },
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "FallbackToLogsOnError",
  };
}

function podOf(workload: Workload): PodSpec {
  const { serviceAccount, mounts, scheduling } = workload;
  return {
    ...(scheduling as Partial<PodSpec>),
    containers: [containerOf(workload)],
    volumes: mounts.map((mount) => ({ name: volumeName(mount), ...mount.source })),
    imagePullSecrets: workload.pullSecrets.map((name) => ({ name })),
    serviceAccountName: serviceAccount,
    serviceAccount,
    automountServiceAccountToken: serviceAccount !== undefined,
    // A Service named "proxy" would otherwise set PROXY_PORT.
    enableServiceLinks: false,
    securityContext: { runAsNonRoot: true, fsGroup: Image.user, seccompProfile: { type: "RuntimeDefault" } },
    terminationGracePeriodSeconds: PodDefaults.terminationGracePeriodSeconds,
    restartPolicy: "Always",
    dnsPolicy: "ClusterFirst",
    schedulerName: "default-scheduler",
  };
}

export function deploymentOf(workload: Workload): Child {
  const { name, labels, selector, podLabels, podAnnotations, replicas, scaling, strategy } = workload;
  const spec = {
    replicas,
    strategy,
    selector: { matchLabels: selector },
    template: {
      metadata: { labels: { ...labels, ...podLabels, ...selector }, annotations: podAnnotations },
      spec: podOf(workload),
    },
    revisionHistoryLimit: 10,
    progressDeadlineSeconds: 600,
  };
  return child(Kinds.deployment, name, labels, { spec }, { annotations: { [Annotations.replicas]: scaling } });
}

export function serviceOf({ name, labels, selector, ports }: Workload): Child {
  const exposed = ports.map((port) => ({ name: port, port: Ports[port], targetPort: Ports[port], protocol: "TCP" }));
  return child(
    Kinds.service,
    name,
    { ...labels, ...selector },
    { spec: { type: "ClusterIP", selector, ports: exposed } },
  );
}

/** Scrapes the workload's Service over mutual TLS. */
export function serviceMonitorOf(
  { name, labels, podLabels }: Workload,
  namespace: string,
  clientSecret: string,
): Child {
  const secret = (key: string) => ({ name: clientSecret, key });
  const endpoint = {
    port: "metrics",
    path: "/metrics",
    scheme: "https",
    tlsConfig: {
      serverName: `${name}.${namespace}.svc`,
      ca: { secret: secret(DataKeys.ca) },
      cert: { secret: secret(DataKeys.certificate) },
      keySecret: secret(DataKeys.certificateKey),
    },
  };
  const { [Markers.workload.key]: _, ...identity } = podLabels;
  const spec = { selector: { matchLabels: { ...labels, ...identity } }, endpoints: [endpoint] };
  return child(Kinds.serviceMonitor, Names.serviceMonitor(name), labels, { spec });
}
