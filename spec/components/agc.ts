import { component, env } from "actions-gateway/spec";
import { DataKeys, Groups, Paths, PodSecurity, Ports, WorkerDefaults } from "../constants.ts";
import {
  allow,
  buildInfo,
  counter,
  EDIT,
  gauge,
  histogram,
  logLevel,
  type RbacRule,
  READ,
  recordEvents,
} from "./shared.ts";

const required = { type: "string", required: true } as const;
const text = (value: string) => ({ type: "string", default: value }) as const;
const duration = (value: string) => ({ type: "duration", default: value }) as const;

const NAMESPACE = ["namespace"];
const REASON = ["namespace", "reason"];
/** `runner_group` holds the name of a RunnerGroup or of a RunnerSet. */
const OWNER = ["namespace", "runner_group"];
const SET = ["namespace", "runner_set"];

export const agc = component({
  name: "agc",
  description: "The Actions Gateway Controller runs once per gateway and turns its jobs into worker pods.",
  settings: {
    namespace: env("POD_NAMESPACE", "The gateway's namespace.", required),
    gateway: env("GATEWAY_NAME", "The v2 gateway whose RunnerSets it serves. Without one it serves RunnerGroups."),
    workerServiceAccount: env("WORKER_SERVICE_ACCOUNT", "The ServiceAccount of worker pods.", required),
    workerImage: env("WORKER_IMAGE", "The runner's image where a template names none.", text(WorkerDefaults.image)),
    securityProfile: env("SECURITY_PROFILE", "The Pod Security level that worker pods are built for.", {
      ...text(PodSecurity.defaultProfile),
      values: PodSecurity.profiles,
    }),
    githubUrl: env("GITHUB_ORG_URL", "The organisation, enterprise or repository.", required),
    githubApiUrl: env("GITHUB_API_BASE_URL", "GitHub's REST API, where it does not follow from that URL."),
    runnerVersion: env("GITHUB_RUNNER_VERSION", "The version reported to GitHub.", text(WorkerDefaults.runnerVersion)),
    runnerGroupId: env("GITHUB_RUNNER_GROUP_ID", "The GitHub runner group where a set names none.", {
      type: "integer",
      default: 1,
      minimum: 1,
    }),
    githubCaConfigMap: env("GITHUB_CA_CONFIGMAP_NAME", "The ConfigMap of `githubCABundleRef`, for workers to mount."),
    httpProxy: env("HTTP_PROXY", "The gateway's default proxy."),
    httpsProxy: env("HTTPS_PROXY", "The same."),
    noProxy: env("NO_PROXY", "Destinations reached without it.", { type: "list" }),
    credentialType: env("CREDENTIAL_TYPE", "How the App's JWT is signed.", {
      ...text("GitHubApp"),
      values: ["GitHubApp", "WorkloadIdentity"],
    }),
    appId: env("GITHUB_APP_ID", "Workload identity: the App's id."),
    installationId: env("GITHUB_INSTALLATION_ID", "Workload identity: the installation's id."),
    vaultAddress: env("VAULT_ADDR", "Workload identity: the Vault server."),
    vaultTransitKey: env("VAULT_TRANSIT_KEY", "The transit key that signs."),
    vaultTransitMount: env("VAULT_TRANSIT_MOUNT", "The transit engine's path.", text("transit")),
    vaultAuthRole: env("VAULT_AUTH_ROLE", "The role to sign in as."),
    vaultAuthMount: env("VAULT_AUTH_MOUNT", "The Kubernetes auth method's path.", text("kubernetes")),
    vaultTokenPath: env(
      "VAULT_SA_TOKEN_PATH",
      "The token that signs in to Vault.",
      text(`${Paths.vaultToken}/${DataKeys.vaultToken}`),
    ),
    tracesEndpoint: env("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "The trace collector. Without one, tracing is off."),
    tracesInsecure: env("OTEL_EXPORTER_OTLP_TRACES_INSECURE", "Export traces without TLS.", {
      type: "boolean",
      default: false,
    }),
    tracesSampler: env("OTEL_TRACES_SAMPLER", "The OpenTelemetry sampler."),
    tracesSamplerArg: env("OTEL_TRACES_SAMPLER_ARG", "Its parameter."),
    resourceAttributes: env("OTEL_RESOURCE_ATTRIBUTES", "Further attributes of every trace, as `key=value` pairs."),
    githubTimeout: env("GITHUB_REQUEST_TIMEOUT", "How long a call to GitHub may take, polls aside.", duration("30s")),
    maxBackoff: env("MAX_BACKOFF", "The longest pause between attempts, and between looks at a run.", duration("30s")),
    connectTimeout: env("WORKER_CONNECT_TIMEOUT", "How long a started runner has to reach GitHub.", duration("3m")),
    exitGrace: env("WORKER_EXIT_GRACE", "How long a runner may stay up after its job.", duration("5m")),
    healthAddress: env("HEALTH_BIND_ADDRESS", "Where probes are served. `0` is nowhere.", text(`:${Ports.health}`)),
    metricsAddress: env(
      "METRICS_BIND_ADDRESS",
      "Where metrics are served over mutual TLS. With no certificate mounted, they are served beside the probes.",
      text(`:${Ports.metrics}`),
    ),
    mountRoot: env("MOUNT_ROOT", "Outside a pod: the folder that holds the files a pod would mount.", text("/")),
    logLevel,
  },
  metrics: {
    buildInfo,
    tokenRefreshes: counter("token_refreshes_total", "Installation tokens obtained.", NAMESPACE),
    tokenRefreshErrors: counter("token_refresh_errors_total", "Failed attempts to obtain one.", NAMESPACE),
    renewJobErrors: counter("renew_job_errors_total", "Failed renewals of a Classic job's lock.", NAMESPACE),
    renewJobTeardowns: counter("renew_job_teardowns_total", "Workers stopped because their lock was lost.", REASON),
    jobAcquisitionErrors: counter("job_acquisition_errors_total", "Offered jobs that could not be taken.", REASON),
    messagePollErrors: counter("message_poll_errors_total", "Failed polls for messages.", REASON),
    podCreationLatency: histogram(
      "pod_creation_latency_seconds",
      "Time from a worker pod's creation until its runner starts.",
      NAMESPACE,
      [0.5, 1, 2.5, 5, 10, 15, 30, 60, 120, 300],
    ),
    activeSessions: gauge("active_sessions", "Open sessions with GitHub.", OWNER),
    jobsAcquired: counter("jobs_acquired_total", "Jobs taken.", OWNER),
    jobsAdmissionRejected: counter("jobs_admission_rejected_total", "Jobs left at GitHub for lack of room.", OWNER),
    jobsDuplicateDelivery: counter("jobs_duplicate_delivery_total", "Jobs that GitHub offered twice.", OWNER),
    jobDuration: histogram(
      "job_duration_seconds",
      "How long jobs ran.",
      OWNER,
      Array.from({ length: 12 }, (_, power) => 2 ** power),
    ),
    jobQueueDuration: histogram(
      "job_queue_duration_seconds",
      "Time from a job's being queued at GitHub until a scale set's runner took it.",
      OWNER,
      [1, 2.5, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600],
    ),
    evictionRetries: counter("eviction_retries_total", "Re-runs requested for jobs that lost their pod.", OWNER),
    evictionRetriesExhausted: counter("eviction_retries_exhausted_total", "Lost jobs with no re-run left.", OWNER),
    quotaRetries: counter("quota_retries_total", "Pods tried again after a quota refused them.", OWNER),
    quotaRetriesExhausted: counter("quota_retries_exhausted_total", "Pods that a quota refused to the end.", OWNER),
    workerScaleUpThrottled: counter("worker_scaleup_throttled_total", "Pods delayed by `scaleUp`.", OWNER),
    workerPodsReaped: counter("worker_pods_reaped_total", "Worker pods removed.", [...OWNER, "reason"]),
    workerQuotaPressure: gauge("worker_quota_pressure", "1 while WorkerQuotaPressure is True.", OWNER),
    workerQuotaExceeded: gauge("worker_quota_exceeded", "1 while WorkerQuotaExceeded is True.", OWNER),
    workersUnschedulable: gauge("workers_unschedulable", "1 while WorkersUnschedulable is True.", OWNER),
    agentRecycles: counter("agent_recycles_total", "Classic runners registered anew.", [...OWNER, "trigger"]),
    agentRecycleErrors: counter("agent_recycle_errors_total", "Failed attempts to do so.", OWNER),
    brokerTokenPropagationRetries: counter(
      "broker_token_propagation_retries_total",
      "Sign-ins repeated because GitHub did not know a new runner yet.",
      OWNER,
    ),
    abandonedDeliveryCompletions: counter(
      "abandoned_delivery_completions_total",
      "Duplicate deliveries of a job that were closed at GitHub.",
      [...OWNER, "outcome"],
    ),
    fanoutLoserRecycleDeferred: counter(
      "fanout_loser_recycle_deferred_total",
      "Classic runners held back until the job that they were also offered had ended.",
      [...OWNER, "outcome"],
    ),
    scaleSetJobsAssigned: counter("scaleset_jobs_assigned_total", "Jobs assigned to the scale set.", SET),
    scaleSetJobsProvisioned: counter("scaleset_jobs_provisioned_total", "Worker pods created for it.", SET),
    scaleSetJobsCompleted: counter("scaleset_jobs_completed_total", "Its jobs that ended.", [...SET, "result"]),
    scaleSetProvisionErrors: counter("scaleset_provision_errors_total", "Workers that could not be created.", SET),
    scaleSetJobsWaiting: gauge("scaleset_jobs_waiting", "Assigned jobs that no runner has taken yet.", SET),
    scaleSetCapacity: gauge("scaleset_capacity", "How many jobs GitHub is told that the set can hold.", SET),
    scaleSetRunners: gauge("scaleset_runners", "Runners that are provisioning, ready or busy.", [...SET, "state"]),
    reapBlockingSidecarTemplates: gauge(
      "reap_blocking_sidecar_templates",
      "Containers of the set's template that may outlive the runner.",
      SET,
    ),
  },
});

/** Bound within the gateway's namespace. */
export const agcTenantRules: RbacRule[] = [
  allow([...READ, "create", "patch", "delete"], "", "pods"),
  allow(["get"], "", "pods/status"),
  allow(["get", "list", "create", ...EDIT, "delete"], "", "secrets"),
  allow([...READ, "create", "patch"], "", "configmaps"),
  allow(READ, "", "resourcequotas"),
  allow(READ, "networking.k8s.io", "networkpolicies"),
  allow([...READ, ...EDIT], Groups.v1, "runnergroups"),
  allow(["get", ...EDIT], Groups.v1, "runnergroups/status", "runnergroups/finalizers"),
  allow([...READ, ...EDIT], Groups.v2, "runnersets"),
  allow(["get", ...EDIT], Groups.v2, "runnersets/status", "runnersets/finalizers"),
  allow(READ, Groups.v2, "actionsgateways", "egressproxies", "runnertemplates"),
  recordEvents,
];

/** Bound across the cluster. */
export const agcClusterRules: RbacRule[] = [allow(READ, Groups.v2, "clusterrunnertemplates")];
