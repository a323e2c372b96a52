import { constants } from "actions-gateway/spec";

export const Groups = constants("API groups. Each is also the domain of its generation's labels.", {
  v1: ["actions-gateway.github.com", "ActionsGateway and RunnerGroup in v1alpha1."],
  v2: ["actions-gateway.com", "The five kinds of v2alpha1 and v2beta1."],
});

export const Labels = constants("Label keys.", {
  securityProfile: ["actions-gateway.com/security-profile", "On a tenant namespace: its Pod Security level."],
  gateway: ["actions-gateway.com/gateway", "On a v2 gateway's children, AGC pod and worker pods: the gateway's name."],
  ownerName: ["actions-gateway/owner-name", "On a v1 gateway's children: the gateway's name."],
  ownerNamespace: ["actions-gateway/owner-ns", "On a v1 gateway's children: the gateway's namespace."],
  egressProxy: ["actions-gateway.com/egress-proxy", "On a pool's children and pods: the EgressProxy's name."],
  runnerSet: ["actions-gateway.com/runner-set", "On worker pods and job Secrets: the RunnerSet's name."],
  runnerGroup: ["actions-gateway/runner-group", "On worker pods, job Secrets and agent Secrets: the group's name."],
  route: ["actions-gateway.com/route", "On v2 worker pods: the id of their route in the gateway's verdict."],
  runnerTemplate: ["actions-gateway.com/runner-template", "On worker pods: the name of their template."],
  migratedFrom: [
    "actions-gateway.com/migrated-from-namespace",
    "On a ClusterRunnerTemplate that `ag migrate` made: the tenant's namespace.",
  ],
  component: ["actions-gateway/component", "On AGC and worker pods: `workload`."],
  planId: ["actions-gateway/plan-id", "On worker pods: the plan of their job."],
  agentIndex: ["actions-gateway/agent-index", "On Classic agent Secrets: the agent's place in its pool."],
  app: ["app", "On AGC pods and v1 proxy pods: their Deployment's name."],
  appName: ["app.kubernetes.io/name", "On created objects: the program they belong to."],
  appInstance: ["app.kubernetes.io/instance", "On created objects: their owner's name."],
  appComponent: ["app.kubernetes.io/component", "On created objects: their role."],
  appPartOf: ["app.kubernetes.io/part-of", "On created objects: `actions-gateway`."],
  appManagedBy: ["app.kubernetes.io/managed-by", "On created objects: the controller that writes them."],
  appVersion: ["app.kubernetes.io/version", "On worker pods and job Secrets: the runner image's tag."],
});

export const Annotations = constants("Annotation keys.", {
  selfExitingSidecars: [
    "actions-gateway.com/self-exiting-sidecars",
    "On a template: the comma-separated containers that end by themselves when the runner does.",
  ],
  githubAppSecret: ["actions-gateway/github-app-secret", "On the AGC's pod template: the credential Secret's name."],
  runId: ["actions-gateway.com/run-id", "On worker pods: the workflow run, once known."],
  repository: ["actions-gateway.com/repository", "On worker pods: the job's repository, once known."],
  jobName: ["actions-gateway.com/job-name", "On worker pods: the job's name, once known."],
  workflow: ["actions-gateway.com/workflow", "On worker pods: the job's workflow, once known."],
  runnerName: ["actions-gateway.com/runner-name", "On worker pods: the runner that GitHub names for the job."],
  runAttempt: ["actions-gateway.com/run-attempt", "On Classic worker pods: the attempt of the job's run."],
  jobCompleted: ["actions-gateway.com/job-completed", "On worker pods: when GitHub said that the job was over."],
  runnerId: ["actions-gateway.com/runner-id", "On a scale set's worker pods: the runner's id at GitHub."],
  scaleSet: ["actions-gateway.com/scale-set", "On a scale set's worker pods: its name at GitHub."],
  revision: ["actions-gateway.com/revision", "On worker pods: the template and the route that they were built from."],
  ownerUid: ["actions-gateway.com/owner-uid", "On worker pods and job Secrets: the uid of their set or group."],
  workerPod: ["actions-gateway.com/worker-pod", "On job Secrets: the pod that mounts it."],
  acquisitionProtocol: [
    "conversion.actions-gateway.com/acquisition-protocol",
    "On a v2beta1 RunnerSet: the `acquisitionProtocol` of its v2alpha1 form.",
  ],
  maxListeners: [
    "conversion.actions-gateway.com/max-listeners",
    "On a v2beta1 RunnerSet: the `maxListeners` of its v2alpha1 form.",
  ],
  replicas: [
    "actions-gateway.com/replicas",
    "On the GMC's Deployments: whether the replica count is `fixed`, `autoscaled` or `external`.",
  ],
  restartedAt: ["kubectl.kubernetes.io/restartedAt", "On a pod template: set by kubectl, and kept on a rewrite."],
});

export const Markers = constants("Labels and annotations that count only with this exact value.", {
  tenant: [{ key: "actions-gateway.com/tenant", value: "managed" }, "Namespace label: the GMC may write here."],
  tenantV1: [{ key: "actions-gateway.github.com/tenant", value: "true" }, "The same in the v1 domain."],
  privilegedGrant: [
    { key: "actions-gateway.com/privileged-profile", value: "allowed" },
    "Namespace label: the platform permits the `privileged` profile here.",
  ],
  privilegedGrantV1: [
    { key: "actions-gateway.github.com/privileged-profile", value: "allowed" },
    "The same in the v1 domain.",
  ],
  allowDowngrade: [
    { key: "actions-gateway.com/allow-profile-downgrade", value: "allowed" },
    "Namespace or v1 gateway annotation: the profile may be lowered.",
  ],
  allowDowngradeV1: [
    { key: "actions-gateway.github.com/allow-profile-downgrade", value: "true" },
    "The same in the v1 domain.",
  ],
  defaultTemplate: [
    { key: "actions-gateway.com/is-default-template", value: "true" },
    "ClusterRunnerTemplate annotation: the template of sets that resolve no other.",
  ],
  workload: [{ key: Labels.component, value: "workload" }, "Pod label: an AGC or a worker."],
  metricsScraper: [{ key: "metrics", value: "enabled" }, "Namespace label: its pods may reach the metrics ports."],
});

export const Finalizers = constants("Finalizers.", {
  gateway: ["actions-gateway.com/gmc-cleanup", "Holds a v2 gateway until the GMC has removed its children."],
  gatewayV1: ["actions-gateway.github.com/gmc-cleanup", "The same for a v1 gateway."],
  runnerSet: ["actions-gateway.com/agentpool-cleanup", "Holds a RunnerSet until its runners are deregistered."],
  runnerGroup: ["actions-gateway.github.com/agentpool-cleanup", "The same for a RunnerGroup."],
});

export const Managers = constants("Field managers and values of `app.kubernetes.io/managed-by`.", {
  gmc: ["actions-gateway-gmc", "What the GMC creates."],
  agc: ["actions-gateway-controller", "What an AGC creates."],
  namespacePodSecurity: ["gmc-namespace-psa", "The Pod Security labels of a v2 tenant."],
  namespacePodSecurityV1: ["actionsgateway-controller-psa", "The Pod Security labels that follow a v1 gateway."],
});

const appLabels = <Name extends string, Component extends string>(name: Name, component: Component, by: string) => ({
  [Labels.appName]: name,
  [Labels.appComponent]: component,
  [Labels.appPartOf]: "actions-gateway",
  [Labels.appManagedBy]: by,
});

export const AppLabels = constants("The recommended labels of created objects, but for their instance and version.", {
  agc: [appLabels("actions-gateway-controller", "controller", Managers.gmc), "An AGC's objects."],
  proxy: [appLabels("actions-gateway-proxy", "proxy", Managers.gmc), "A proxy pool's objects."],
  workerAccount: [appLabels("actions-runner", "runner", Managers.gmc), "The workers' ServiceAccount."],
  worker: [appLabels("actions-runner", "runner", Managers.agc), "Worker pods and job Secrets."],
});

export const PodSecurity = constants("Pod Security Admission.", {
  labelPrefix: ["pod-security.kubernetes.io/", "The only namespace labels that the GMC may change."],
  modes: [["enforce", "warn", "audit"], "The labels set to the profile, each with a `-version` label."],
  version: ["latest", "The value of the `-version` labels."],
  profiles: [["privileged", "baseline", "restricted"], "From the laxest to the strictest."],
  defaultProfile: ["baseline", "The profile of a tenant that names none."],
});

export const Install = constants("Fixed names of an installation.", {
  namespace: ["gmc-system", "The GMC's usual namespace."],
  reservedNamespaces: [
    ["kube-system", "kube-public", "gmc-system"],
    "Where no gateway or proxy may be created, besides the GMC's own namespace.",
  ],
  lease: ["actions-gateway-gmc-leader", "The Lease that the leading GMC holds."],
  webhookService: ["webhook-service", "The Service in front of the conversion webhook."],
  webhookPath: ["/convert", "The conversion webhook's path."],
  webhookSecret: ["actions-gateway-webhook-tls", "The Secret in which the GMC keeps the webhook's certificate."],
  agcRole: ["agc-tenant-role", "The ClusterRole bound to each AGC within its namespace."],
  templateReaderRole: ["agc-clusterrunnertemplate-reader", "The ClusterRole that lets an AGC read cluster templates."],
  configMapPrefix: ["actions-gateway.gmc.", "ConfigMaps named like this may be written only by the GMC."],
  githubRanges: [
    "actions-gateway.gmc.github-ranges",
    "The ConfigMap in which the GMC keeps GitHub's last good ranges.",
  ],
  directRoute: ["direct", "The id of the route that uses no proxy."],
  metricsClient: ["actions-gateway-metrics-scraper", "The common name of metrics client certificates."],
});

export const V1Names = constants("The children of a v1 gateway, of which a namespace holds one.", {
  agc: ["actions-gateway-controller", "The AGC's Deployment, Service, ServiceAccount, RoleBinding and NetworkPolicy."],
  workerAccount: ["actions-gateway-worker", "The workers' ServiceAccount."],
  workloadPolicy: ["actions-gateway-workload", "The workers' NetworkPolicy."],
  proxy: ["actions-gateway-proxy", "The pool's Deployment, Service, HPA, PDB and NetworkPolicy."],
  proxyTls: ["actions-gateway-proxy-tls", "The pool's TLS Secret."],
  proxyAllowlist: [`${Install.configMapPrefix}v1-allowlist`, "The ConfigMap with the pool's destinations."],
  proxyCa: [`${Install.configMapPrefix}v1-proxy-ca`, "The ConfigMap with the pool's certificate."],
  verdict: [`${Install.configMapPrefix}v1-verdict`, "The ConfigMap with the GMC's verdict."],
  agcState: ["actions-gateway-controller-state", "The ConfigMap in which the AGC keeps what must outlive it."],
  metricsTls: ["actions-gateway-metrics-tls", "The metrics servers' Secret."],
  metricsClient: ["actions-gateway-metrics-client", "The metrics scraper's Secret."],
});

export const Containers = constants("Container names.", {
  gmc: ["manager", "In a GMC pod."],
  agc: ["agc", "In an AGC pod."],
  proxy: ["proxy", "In a proxy pod."],
  runner: ["runner", "In a worker pod: the container that runs the job."],
});

export const Image = constants("The one image that holds every controller.", {
  user: [65532, "The user and group it runs as."],
  gmc: [["node", "/app/gmc.js"], "The command that starts the GMC."],
  agc: [["node", "/app/agc.js"], "The command that starts an AGC."],
  proxy: [["node", "/app/proxy.js"], "The command that starts a proxy."],
});

export const Ports = constants("Ports.", {
  proxy: [8080, "CONNECT requests."],
  health: [8081, "`/healthz` and `/readyz`."],
  metrics: [8443, "`/metrics`, over TLS."],
  webhook: [9443, "The conversion webhook, in a GMC pod."],
  webhookService: [443, "The conversion webhook, at its Service."],
});

export const Paths = constants("Where volumes are mounted.", {
  githubApp: ["/etc/actions-gateway/github-app", "AGC: the GitHub App's Secret."],
  githubCa: ["/etc/actions-gateway/github-ca", "AGC and workers: the ConfigMap of `githubCABundleRef`."],
  metricsTls: ["/etc/actions-gateway/metrics-tls", "AGC and proxy: the metrics server's Secret."],
  proxyCa: ["/etc/actions-gateway/proxy-ca", "AGC and workers: the proxy's certificate."],
  proxyTls: ["/etc/actions-gateway/proxy-tls", "Proxy: its TLS Secret."],
  proxyAllowlist: ["/etc/actions-gateway/allowlist", "Proxy: the ConfigMap with its destinations."],
  vaultToken: ["/var/run/secrets/actions-gateway/vault-token", "AGC: the projected token that signs in to Vault."],
  jobPayload: ["/run/secrets/job-payload", "Workers: the job's Secret."],
});

export const DataKeys = constants("Keys in Secrets, ConfigMaps and projected volumes.", {
  appId: ["appId", "GitHub App Secret: the App's id."],
  installationId: ["installationId", "GitHub App Secret: the installation's id."],
  privateKey: ["privateKey", "GitHub App Secret: the App's private key, as PEM."],
  personalToken: ["token", "GitHub App Secret: a personal access token, in place of those three."],
  certificate: ["tls.crt", "TLS Secrets: the certificate."],
  certificateKey: ["tls.key", "TLS Secrets: its private key."],
  nextCertificate: ["next.crt", "Proxy and webhook Secrets: the successor, which is trusted before it is served."],
  nextCertificateKey: ["next.key", "Its private key."],
  githubRanges: ["ranges.json", "The ConfigMap with GitHub's ranges."],
  ca: ["ca.crt", "Metrics Secrets and the ConfigMap of `githubCABundleRef`: the authorities to trust."],
  allowlist: ["allowlist.json", "A pool's allowlist ConfigMap."],
  verdict: ["verdict.json", "A gateway's verdict ConfigMap."],
  agcState: ["state.json", "An AGC's state ConfigMap."],
  vaultToken: ["token", "The projected token for Vault."],
  planId: ["plan-id", "Job Secret: the job's plan."],
  payload: ["payload", "Job Secret: a Classic job's message."],
  jitConfig: ["jitconfig", "Job Secret: the runner's single-use configuration."],
});

export const Classic = constants("What only the Classic protocol uses.", {
  claimLabel: ["actions-gateway/claim", "Label on the Secret by which a job is claimed: the job's plan."],
  claim: ["claim.json", "Claim Secret: who has the job, its locks and how it ended."],
  agentId: ["agentId", "Agent Secret: the runner's id at GitHub."],
  agentConfig: ["encodedJITConfig", "Agent Secret: the runner's single-use configuration."],
  agentProfile: ["profile", "Agent Secret: the URL, runner group and labels that it was registered with."],
  agentDelivery: ["delivery", "Agent Secret: the delivery that the runner is claiming or has claimed."],
  entry: ["entry.cjs", "Job Secret: the script that hands the job to `Runner.Worker`."],
  cancelAnnotation: ["actions-gateway.com/cancelled", "Annotation on a worker pod: GitHub has cancelled its job."],
  gate: ["actions-gateway.com/claim", "Scheduling gate: holds a worker pod until its claim says that it exists."],
  signals: ["/run/actions-gateway", "Workers: where that annotation appears, as the file `cancelled`."],
});

export const GitHub = constants("Facts about github.com.", {
  metaUrl: ["https://api.github.com/meta", "Where GitHub publishes its address ranges."],
  publicHosts: [["github.com", "www.github.com"], "Any other host in a gateway's URL is an enterprise host."],
  residencySuffix: [".ghe.com", "Ends the hosts of GitHub Enterprise Cloud with data residency."],
  metaRanges: [["api", "actions", "web"], "The ranges that runners need."],
  hosts: [
    [
      "github.com",
      "api.github.com",
      "codeload.github.com",
      "objects.githubusercontent.com",
      "*.actions.githubusercontent.com",
      "*.blob.core.windows.net",
    ],
    "The names that every allowlist holds.",
  ],
  protectedHosts: [
    [
      "github.com",
      "api.github.com",
      "codeload.github.com",
      "objects.githubusercontent.com",
      "raw.githubusercontent.com",
      "pkg-containers.githubusercontent.com",
      "ghcr.io",
    ],
    "The names that `noProxyCIDRs` may not route around the proxy.",
  ],
});

export const Reserved = constants("What a pod template may not set.", {
  env: [
    ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "PROXY_CA_CERT_PATH"],
    "Variables that the AGC sets, in any letter case.",
  ],
  keyPrefixes: [
    ["actions-gateway/", "actions-gateway.com/", "actions-gateway.github.com/"],
    "Label and annotation keys that belong to the controllers.",
  ],
  labels: [[Labels.app, Labels.appManagedBy], "Other labels that the controllers select pods by."],
});

export const RunnerDefaults = constants("What the AGC assumes where a RunnerSet or RunnerGroup is silent.", {
  minRunners: [0, "Idle runners kept ready."],
  maxEvictionRetries: [2, "Automatic re-runs per workflow run."],
  evictionRetryDelay: ["5s", "The pause before a re-run."],
  maxQuotaRetries: [5, "Further attempts to create a pod that a quota refused."],
  quotaRetryDelay: ["30s", "The pause between those attempts."],
  completedPodTTL: ["5m", "How long a finished pod stays."],
  pendingPodDeadline: ["10m", "How long a pod may stay Pending."],
  maxWorkerLifetime: ["12h", "How long a worker pod may live."],
  templateKind: ["RunnerTemplate", "The kind that a template reference names."],
  capacity: [10, "The ceiling of a scale set with neither `maxWorkers` nor tiers."],
});

const RUNNER_VERSION = "2.335.1";

export const WorkerDefaults = constants("What a worker pod gets where its template is silent.", {
  runnerVersion: [RUNNER_VERSION, "The version of GitHub's runner."],
  image: [
    `ghcr.io/actions/actions-runner:${RUNNER_VERSION}@sha256:08c30b0a7105f64bddfc485d2487a22aa03932a791402393352fdf674bda2c29`,
    "GitHub's runner image.",
  ],
  user: [1001, "The user of that image."],
  home: ["/home/runner", "Where the runner is installed in it."],
  resources: [
    { requests: { cpu: "500m", memory: "1Gi" }, limits: { cpu: "500m", memory: "1Gi" } },
    "For a container that states no resources at all.",
  ],
  annotations: [
    {
      "karpenter.sh/do-not-disrupt": "true",
      "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
      "descheduler.alpha.kubernetes.io/prefer-no-eviction": "true",
    },
    "They keep autoscalers from evicting a running job.",
  ],
});

export const PodDefaults = constants("What the GMC gives AGC and proxy pods.", {
  agcResources: [
    { requests: { cpu: "500m", memory: "2Gi" }, limits: { cpu: "2", memory: "4Gi" } },
    "A v2 AGC's resources, under `agcResources`.",
  ],
  proxyResources: [
    { requests: { cpu: "10m", memory: "96Mi" }, limits: { cpu: "500m", memory: "384Mi" } },
    "A proxy's resources, under the pool's `resources`.",
  ],
  terminationGracePeriodSeconds: [60, "Time to drain."],
  noProxy: [
    ["svc.cluster.local", "localhost", "127.0.0.1", "10.96.0.0/12"],
    "What follows `noProxyCIDRs` in NO_PROXY.",
  ],
  vaultAudience: ["vault", "The audience of the token for Vault."],
  vaultTokenSeconds: [600, "That token's lifetime."],
});

export const Limits = constants("Limits of the API.", {
  nameLength: [52, "The longest name of a v2 object, which leaves room for suffixes within a 63-character label."],
});
