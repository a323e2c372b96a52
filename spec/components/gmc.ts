import { component, env, flag } from "actions-gateway/spec";
import { GitHub, Groups, Install, Ports } from "../constants.ts";
import {
  allow,
  buildInfo,
  counter,
  EDIT,
  gauge,
  logLevel,
  MANAGE,
  type RbacRule,
  READ,
  recordEvents,
} from "./shared.ts";

export const FQDN_BACKENDS = ["none", "cilium", "calico", "gke"] as const;

const list = { type: "list" } as const;
const cidrs = { type: "cidrs" } as const;
const on = { type: "boolean", default: true } as const;
const off = { type: "boolean", default: false } as const;
const required = { type: "string", required: true } as const;
const text = (value: string) => ({ type: "string", default: value }) as const;
const duration = (value: string) => ({ type: "duration", default: value }) as const;

const conditionGauge = (name: string, type: string) =>
  gauge(name, `1 while the object's ${type} condition is True.`, ["namespace", "name"]);

export const gmc = component({
  name: "gmc",
  description: "The Gateway Manager Controller runs once per cluster and provisions every gateway and proxy pool.",
  settings: {
    allowedPriorityClasses: flag("allowed-priority-classes", "PriorityClasses that workers may use.", list),
    allowedInfraPriorityClasses: flag(
      "allowed-infra-priority-classes",
      "PriorityClasses that AGC and proxy pods may use. None may be allowed for workers too.",
      list,
    ),
    allowedEgressFqdns: flag("allowed-egress-fqdns", "Domains under which a proxy may ask for destinations.", list),
    allowedEgressCidrs: flag("allowed-egress-cidrs", "Ranges within which a proxy may ask for destinations.", cidrs),
    priorityClassAllowlistConfigMap: flag("priority-class-allowlist-configmap", "Refused.", {
      type: "string",
      removed: "list the classes in the chart value allowedPriorityClasses",
    }),
    egressDestinationAllowlistConfigMap: flag("egress-destination-allowlist-configmap", "Refused.", {
      type: "string",
      removed: "list the destinations in the chart values allowedEgressFQDNs and allowedEgressCIDRs",
    }),
    fqdnPolicyBackend: flag("fqdn-policy-backend", "The kind of policy that enforces `egressPolicyMode: FQDN`.", {
      ...text("none"),
      values: FQDN_BACKENDS,
    }),
    apiServerCidrs: flag("apiserver-cidrs", "Where AGCs may reach the API server, in place of its endpoints.", cidrs),
    githubMetaUrl: flag("github-meta-url", "Where GitHub's address ranges are fetched.", text(GitHub.metaUrl)),
    githubRangesInterval: flag("github-ranges-interval", "How often they are fetched.", duration("24h")),
    drainTimeout: flag("drain-timeout", "How long a deleted gateway may wait for running jobs.", duration("6h")),
    agcGrace: flag(
      "agc-grace-period",
      "How long a deletion waits for an AGC that is down, or that has no job left and has not cleaned up.",
      duration("2m"),
    ),
    retiredWebhooks: flag(
      "retired-webhook-configuration",
      "A ValidatingWebhookConfiguration to delete if it only calls this GMC, which validates nothing.",
    ),
    kubeconfig: flag("kubeconfig", "A kubeconfig, for running outside the cluster."),
    tenantServiceMonitors: flag("enable-tenant-service-monitors", "Create ServiceMonitors for tenants.", off),
    tenantImagePullSecrets: flag("tenant-image-pull-secrets", "Pull Secrets of AGC and proxy pods.", list),
    allowFloatingImageTags: flag("allow-floating-image-tags", "Accept images that are not pinned by digest.", off),
    allowAgcExtraEnv: flag("allow-agc-extra-env", "Pass each variable `AGC_EXTRA_X` to the AGCs as `X`.", off),
    leaderElect: flag("leader-elect", "Reconcile only while holding the Lease.", off),
    leaseDuration: flag("leader-elect-lease-duration", "How long others wait for a silent leader.", duration("15s")),
    renewDeadline: flag("leader-elect-renew-deadline", "How long a leader acts without a renewal.", duration("10s")),
    retryPeriod: flag("leader-elect-retry-period", "The pause between attempts on the Lease.", duration("2s")),
    releaseOnCancel: flag("leader-elect-release-on-cancel", "Give up the Lease on shutdown.", on),
    healthAddress: flag("health-probe-bind-address", "Where probes are served.", text(`:${Ports.health}`)),
    metricsAddress: flag("metrics-bind-address", "Where metrics are served; `0` turns them off.", text("0")),
    metricsSecure: flag("metrics-secure", "Serve metrics over TLS, to callers whom the API server authorises.", on),
    metricsCertPath: flag("metrics-cert-path", "A folder with a certificate for metrics, in place of the GMC's own."),
    metricsCertName: flag("metrics-cert-name", "The certificate's file in that folder.", text("tls.crt")),
    metricsCertKey: flag("metrics-cert-key", "The key's file in that folder.", text("tls.key")),
    webhookAddress: flag("webhook-bind-address", "Where conversion is served.", text(`:${Ports.webhook}`)),
    webhookCertPath: flag(
      "webhook-cert-path",
      "A folder with a certificate for the webhook, in place of the GMC's own.",
    ),
    webhookCertName: flag("webhook-cert-name", "The certificate's file in that folder.", text("tls.crt")),
    webhookCertKey: flag("webhook-cert-key", "The key's file in that folder.", text("tls.key")),
    enableHttp2: flag("enable-http2", "Accepted and ignored: the servers speak HTTP/1.1.", off),
    enableWebhooks: env("ENABLE_WEBHOOKS", "Serve the conversion webhook.", on),
    namespace: env("POD_NAMESPACE", "The GMC's own namespace.", text(Install.namespace)),
    agcImage: env("AGC_IMAGE", "The image of AGC pods, pinned by digest.", required),
    proxyImage: env("PROXY_IMAGE", "The image of proxy pods, pinned by digest.", required),
    logLevel,
  },
  metrics: {
    buildInfo,
    managedGateways: gauge("managed_gateways", "Gateways that the GMC manages."),
    ipRangeUpdates: counter("ip_range_updates_total", "NetworkPolicies updated with GitHub's ranges.", ["namespace"]),
    egressRulesStale: conditionGauge("egress_rules_stale", "EgressRulesStale"),
    runnerGroupsDegraded: conditionGauge("runnergroups_degraded", "RunnerGroupsDegraded"),
    runnerSetsDegraded: conditionGauge("runnersets_degraded", "RunnerSetsDegraded"),
    agcAvailable: conditionGauge("agc_available", "AGCAvailable"),
    egressUnattributed: conditionGauge("egress_unattributed", "EgressUnattributed"),
    proxyQuotaPressure: conditionGauge("proxy_quota_pressure", "ProxyQuotaPressure"),
    proxyQuotaExceeded: conditionGauge("proxy_quota_exceeded", "ProxyQuotaExceeded"),
  },
});

const RBAC = "rbac.authorization.k8s.io";

/** What the GMC may write inside namespaces. The tenant guard confines each of these to tenants. */
export const gmcTenantRules: RbacRule[] = [
  allow(MANAGE, "", "configmaps", "serviceaccounts", "services"),
  allow([...READ, ...EDIT, "create"], "", "secrets"),
  allow(["list", "delete"], "", "pods"),
  allow(MANAGE, "apps", "deployments"),
  allow(MANAGE, "autoscaling", "horizontalpodautoscalers"),
  allow(MANAGE, "policy", "poddisruptionbudgets"),
  allow(MANAGE, "networking.k8s.io", "networkpolicies"),
  allow(MANAGE, RBAC, "rolebindings"),
  allow(MANAGE, "monitoring.coreos.com", "servicemonitors"),
  allow(MANAGE, "cilium.io", "ciliumnetworkpolicies"),
  allow(MANAGE, "projectcalico.org", "networkpolicies"),
  allow(MANAGE, "networking.gke.io", "fqdnnetworkpolicies"),
  allow(MANAGE, Groups.v1, "runnergroups"),
  allow([...READ, ...EDIT], Groups.v1, "actionsgateways"),
  allow([...READ, ...EDIT], Groups.v2, "actionsgateways", "egressproxies", "runnersets"),
];

/** A write to a kind that is listed only here needs a guard of its own in `policies/gmc.ts`. */
export const gmcClusterRules: RbacRule[] = [
  ...gmcTenantRules,
  allow(EDIT, Groups.v1, "actionsgateways/status", "actionsgateways/finalizers"),
  allow(EDIT, Groups.v2, "actionsgateways/status", "egressproxies/status", "runnersets/status"),
  allow(EDIT, Groups.v2, "actionsgateways/finalizers", "egressproxies/finalizers"),
  allow(READ, Groups.v2, "runnertemplates", "clusterrunnertemplates"),
  allow(EDIT, Groups.v2, "runnertemplates/status", "clusterrunnertemplates/status"),
  allow([...READ, ...EDIT], "", "namespaces"),
  allow(READ, "", "resourcequotas"),
  allow(READ, "discovery.k8s.io", "endpointslices"),
  allow(MANAGE, RBAC, "clusterrolebindings"),
  { ...allow(["bind"], RBAC, "clusterroles"), resourceNames: [Install.agcRole, Install.templateReaderRole] },
  allow(READ, "apiextensions.k8s.io", "customresourcedefinitions"),
  {
    ...allow(["patch"], "apiextensions.k8s.io", "customresourcedefinitions"),
    resourceNames: [`runnersets.${Groups.v2}`],
  },
  recordEvents,
];

/** In the GMC's own namespace. */
export const gmcLeaseRules: RbacRule[] = [
  allow(["create"], "coordination.k8s.io", "leases"),
  { ...allow([...READ, ...EDIT], "coordination.k8s.io", "leases"), resourceNames: [Install.lease] },
];

/** For asking the API server who is scraping metrics. */
export const gmcMetricsRules: RbacRule[] = [
  allow(["create"], "authentication.k8s.io", "tokenreviews"),
  allow(["create"], "authorization.k8s.io", "subjectaccessreviews"),
];
