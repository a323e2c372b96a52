import { settings } from "../../../generated/components/agc.ts";
import {
  Annotations,
  AppLabels,
  Containers,
  DataKeys,
  Image,
  Install,
  Labels,
  Markers,
  Paths,
  PodDefaults,
  V1Names,
} from "../../../generated/constants.ts";
import { Names } from "../../../generated/names.ts";
import type { EgressRule, NetworkPeer } from "../../kube/builtin.ts";
import type { GatewaySpec, Route } from "../api.ts";
import { Kinds } from "../children/kinds.ts";
import type { Owner } from "../children/owner.ts";
import { type Child, child } from "../children/writer.ts";
import type { Config } from "../config.ts";
import { blocksOf, egressTo, isolate, scrapeIngress } from "./network.ts";
import {
  configMapMount,
  envOf,
  FILE_MODE,
  type Mount,
  overlayResources,
  secretMount,
  type Workload,
} from "./workload.ts";

/** What shapes an AGC. A v1 gateway is put into these terms too. */
export interface AgcInput {
  owner: Owner;
  spec: GatewaySpec;
  securityProfile: string;
  route?: Route;
}

export function agcNames({ type, name }: Pick<Owner, "type" | "name">) {
  if (type === "v1") return V1Names;
  return {
    agc: Names.agc(name),
    workerAccount: Names.workerAccount(name),
    workloadPolicy: Names.workloadPolicy(name),
    metricsTls: Names.agcMetricsTls(name),
    metricsClient: Names.agcMetricsClient(name),
    verdict: Names.verdict(name),
  };
}

function tracingValues({ tracing }: GatewaySpec) {
  if (!tracing?.endpoint) return {};
  // OpenTelemetry reads this list with percent-decoding.
  const escape = (text = "") => text.replace(/[%,;=]|[^!-~]+/g, (run) => encodeURIComponent(run));
  const attributes = Object.entries(tracing.resourceAttributes ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    tracesEndpoint: tracing.endpoint,
    tracesInsecure: tracing.insecure,
    tracesSampler: tracing.sampler,
    tracesSamplerArg: tracing.samplerArg,
    resourceAttributes: attributes.map(([key, value]) => `${escape(key)}=${escape(value)}`).join(),
  };
}

function identityValues({ credentials: { type, workloadIdentity } }: GatewaySpec) {
  const vault = workloadIdentity?.signer.vault;
  if (!workloadIdentity || !vault) return {};
  return {
    credentialType: type,
    appId: String(workloadIdentity.appId),
    installationId: String(workloadIdentity.installationId),
    vaultAddress: vault.address,
    vaultTransitKey: vault.keyName,
    vaultTransitMount: vault.transitMount,
    vaultAuthRole: vault.auth.role,
    vaultAuthMount: vault.auth.mount,
    vaultTokenPath: settings.vaultTokenPath.default,
  };
}

function credentialMount({ credentials: { githubApp } }: GatewaySpec): Mount {
  if (githubApp) return secretMount(Paths.githubApp, githubApp.name);
  const { vaultAudience: audience, vaultTokenSeconds: expirationSeconds } = PodDefaults;
  const sources = [{ serviceAccountToken: { path: DataKeys.vaultToken, audience, expirationSeconds } }];
  return { path: Paths.vaultToken, source: { projected: { sources, defaultMode: FILE_MODE } } };
}

export function agcWorkload({ owner, spec, securityProfile, route }: AgcInput, config: Config): Workload {
  const names = agcNames(owner);
  const proxy = route?.proxy;
  const secret = spec.credentials.githubApp?.name;
  const caBundle = spec.githubCABundleRef?.name;
  const values = {
    namespace: owner.namespace,
    gateway: owner.type === "gateway" && owner.name,
    workerServiceAccount: names.workerAccount,
    githubUrl: spec.githubURL,
    securityProfile,
    logLevel: spec.logLevel,
    runnerVersion: settings.runnerVersion.default,
    githubCaConfigMap: caBundle,
    httpProxy: proxy?.url,
    httpsProxy: proxy?.url,
    noProxy: proxy?.noProxy,
    ...identityValues(spec),
    ...tracingValues(spec),
  };
  return {
    name: names.agc,
    labels: AppLabels.agc,
    selector: { [Labels.app]: names.agc },
    podLabels: { ...owner.labels, [Markers.workload.key]: Markers.workload.value },
    podAnnotations: secret ? { [Annotations.githubAppSecret]: secret } : undefined,
    replicas: 1,
    scaling: "fixed",
    // Two AGCs of one gateway would contend for its sessions and pass its ceilings.
    strategy: { type: "Recreate" },
    serviceAccount: names.agc,
    container: {
      name: Containers.agc,
      image: config.agcImage,
      command: [...Image.agc],
      env: envOf(settings, values, config.agcExtraEnv),
      resources: overlayResources(owner.type === "v1" ? {} : PodDefaults.agcResources, spec.agcResources),
    },
    pullSecrets: config.tenantImagePullSecrets,
    ports: ["metrics"],
    mounts: [
      credentialMount(spec),
      secretMount(Paths.metricsTls, names.metricsTls),
      ...(proxy ? [configMapMount(Paths.proxyCa, proxy.caConfigMap)] : []),
      ...(caBundle ? [configMapMount(Paths.githubCa, caBundle)] : []),
    ],
    scheduling: spec.scheduling,
  };
}

/** The accounts of the AGC and its workers, and the AGC's rights. */
export function agcAccess(owner: Owner): Child[] {
  const { agc, workerAccount } = agcNames(owner);
  const grant = (role: string) => ({
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
    subjects: [{ kind: "ServiceAccount", name: agc, namespace: owner.namespace }],
  });
  const reader = Names.templateReaderBinding(owner.namespace, owner.name);
  return [
    child(Kinds.serviceAccount, agc, AppLabels.agc, {}),
    child(Kinds.serviceAccount, workerAccount, AppLabels.workerAccount, {}),
    child(Kinds.roleBinding, agc, AppLabels.agc, grant(Install.agcRole)),
    ...(owner.type === "v1"
      ? []
      : [child(Kinds.clusterRoleBinding, reader, AppLabels.agc, grant(Install.templateReaderRole))]),
  ];
}

export function vaultEgress({ credentials }: GatewaySpec): EgressRule[] {
  const vault = credentials.workloadIdentity?.signer.vault;
  if (!vault?.networkPolicy) return [];
  const { cidr, port, ...selectors } = vault.networkPolicy;
  const stated = URL.canParse(vault.address) ? Number(new URL(vault.address).port) : 0;
  const peers = cidr ? blocksOf([cidr]) : [selectors as NetworkPeer];
  return egressTo(peers, port ?? (stated || (vault.address.startsWith("https:") ? 443 : 80)));
}

export function agcPolicy({ name, selector }: Workload, egress: EgressRule[], written?: () => void): Child {
  const policy = isolate({ matchLabels: selector }, { ingress: scrapeIngress, egress });
  return child(Kinds.networkPolicy, name, AppLabels.agc, policy, { written });
}
