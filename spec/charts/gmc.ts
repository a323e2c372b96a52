import { and, type ChartContent, type ChartValue, each, equals, join, or, text, when } from "actions-gateway/spec";
import { gmc } from "../components/gmc.ts";
import { Containers, DataKeys, Image, Install, Markers, Ports } from "../constants.ts";
import { images } from "./images.ts";
import { gmcSelector, localObject, partOf } from "./objects.ts";
import { gmcName, prefixed, release, retiredWebhooks, values } from "./values.ts";

const { settings } = gmc;
const { metrics, topologySpreadConstraints: spread } = values;
const selector = { matchLabels: gmcSelector };
const monitored = and(metrics.enabled, metrics.serviceMonitor.enabled);

const listFlag = ({ flag }: { flag: string }, items: typeof values.apiServerCIDRs): ChartValue =>
  when(items, text`--${flag}=${join(items, ",")}`);

const probe = (path: string, timing: Record<string, number>) => ({
  httpGet: { path, port: "health" },
  timeoutSeconds: 5,
  ...timing,
});

const container = {
  name: Containers.gmc,
  image: images.gmc.reference,
  imagePullPolicy: values.gmc.imagePullPolicy,
  command: Image.gmc,
  args: [
    `--${settings.healthAddress.flag}=:${Ports.health}`,
    when(values.leaderElection.enabled, `--${settings.leaderElect.flag}`),
    when(metrics.enabled, `--${settings.metricsAddress.flag}=:${Ports.metrics}`),
    when(monitored, `--${settings.tenantServiceMonitors.flag}`),
    // The chart has already refused any tag but its own version, unless told otherwise.
    when(or(images.agc.isUnpinned, images.proxy.isUnpinned), `--${settings.allowFloatingImageTags.flag}`),
    listFlag(settings.allowedPriorityClasses, values.allowedPriorityClasses),
    listFlag(settings.allowedInfraPriorityClasses, values.allowedInfraPriorityClasses),
    listFlag(settings.allowedEgressFqdns, values.allowedEgressFQDNs),
    listFlag(settings.allowedEgressCidrs, values.allowedEgressCIDRs),
    listFlag(settings.tenantImagePullSecrets, values.tenantImagePullSecrets),
    listFlag(settings.apiServerCidrs, values.apiServerCIDRs),
    when(values.fqdnPolicyBackend, text`--${settings.fqdnPolicyBackend.flag}=${values.fqdnPolicyBackend}`),
    text`--${settings.retiredWebhooks.flag}=${retiredWebhooks}`,
    each(values.gmc.extraArgs),
  ],
  env: [
    { name: settings.namespace.env, valueFrom: { fieldRef: { fieldPath: "metadata.namespace" } } },
    { name: settings.agcImage.env, value: images.agc.reference },
    { name: settings.proxyImage.env, value: images.proxy.reference },
    { name: settings.logLevel.env, value: values.gmc.logLevel },
    each(values.gmc.extraEnv),
  ],
  ports: [
    { name: "health", containerPort: Ports.health, protocol: "TCP" },
    { name: "webhook-server", containerPort: Ports.webhook, protocol: "TCP" },
    when(metrics.enabled, { name: "metrics", containerPort: Ports.metrics, protocol: "TCP" }),
  ],
  startupProbe: probe("/healthz", { periodSeconds: 2, failureThreshold: 75 }),
  livenessProbe: probe("/healthz", { periodSeconds: 20 }),
  readinessProbe: probe("/readyz", { periodSeconds: 5 }),
  resources: values.resources,
  securityContext: { readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  volumeMounts: when(values.gmc.extraVolumeMounts),
};

const deployment = localObject("apps/v1", "Deployment", gmcName, {
  spec: {
    replicas: values.replicaCount,
    selector,
    template: {
      metadata: { labels: { ...gmcSelector, ...partOf }, annotations: when(values.podAnnotations) },
      spec: {
        serviceAccountName: gmcName,
        imagePullSecrets: when(values.imagePullSecrets),
        priorityClassName: when(values.priorityClassName),
        securityContext: {
          runAsNonRoot: true,
          runAsUser: Image.user,
          runAsGroup: Image.user,
          seccompProfile: { type: "RuntimeDefault" },
        },
        enableServiceLinks: false,
        terminationGracePeriodSeconds: 30,
        containers: [container],
        volumes: when(values.gmc.extraVolumes),
        nodeSelector: when(values.nodeSelector),
        tolerations: when(values.tolerations),
        affinity: when(values.affinity),
        topologySpreadConstraints: when(spread.enabled, [
          {
            maxSkew: spread.maxSkew,
            topologyKey: spread.topologyKey,
            whenUnsatisfiable: spread.whenUnsatisfiable,
            labelSelector: selector,
          },
        ]),
      },
    },
  },
});

const SYSTEM_CLASSES = ["system-cluster-critical", "system-node-critical"] as const;
const hasSystemClass = or(
  equals(values.priorityClassName, SYSTEM_CLASSES[0]),
  equals(values.priorityClassName, SYSTEM_CLASSES[1]),
);

export const workload: ChartContent = [
  deployment,
  when(
    values.podDisruptionBudget.enabled,
    localObject("policy/v1", "PodDisruptionBudget", gmcName, {
      spec: { maxUnavailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow", selector },
    }),
  ),
  when(
    and(values.systemCriticalPriorityQuota.enabled, hasSystemClass),
    localObject("v1", "ResourceQuota", prefixed("critical-pods"), {
      spec: {
        hard: { pods: text`${values.systemCriticalPriorityQuota.maxPods}` },
        scopeSelector: { matchExpressions: [{ scopeName: "PriorityClass", operator: "In", values: SYSTEM_CLASSES }] },
      },
    }),
  ),
];

const service = (name: Parameters<typeof localObject>[2], port: ChartValue) =>
  localObject("v1", "Service", name, { spec: { selector: gmcSelector, ports: [port] } });

const ingress = (name: string, port: number, from?: ChartValue) =>
  localObject("networking.k8s.io/v1", "NetworkPolicy", prefixed(name), {
    spec: { podSelector: selector, policyTypes: ["Ingress"], ingress: [{ from, ports: [{ port, protocol: "TCP" }] }] },
  });

const scrapers = { namespaceSelector: { matchLabels: { [Markers.metricsScraper.key]: Markers.metricsScraper.value } } };

export const network: ChartContent = [
  service(Install.webhookService, { port: Ports.webhookService, targetPort: Ports.webhook, protocol: "TCP" }),
  when(
    metrics.enabled,
    service(text`${gmcName}-metrics-service`, {
      name: "https",
      port: Ports.metrics,
      targetPort: Ports.metrics,
      protocol: "TCP",
    }),
  ),
  when(values.networkPolicy.enabled, [
    ingress("allow-webhook-traffic", Ports.webhook),
    when(metrics.enabled, ingress("allow-metrics-traffic", Ports.metrics, [scrapers])),
  ]),
  when(
    monitored,
    localObject("monitoring.coreos.com/v1", "ServiceMonitor", text`${gmcName}-metrics-monitor`, {
      spec: {
        selector,
        endpoints: [
          {
            port: "https",
            scheme: "https",
            path: "/metrics",
            // Otherwise a gateway's `namespace` would give way to the GMC's own.
            honorLabels: true,
            bearerTokenFile: "/var/run/secrets/kubernetes.io/serviceaccount/token",
            // Metrics are served with the webhook's certificate.
            tlsConfig: {
              serverName: text`${Install.webhookService}.${release.namespace}.svc`,
              ca: { secret: { name: Install.webhookSecret, key: DataKeys.ca } },
            },
          },
        ],
      },
    }),
  ),
];
