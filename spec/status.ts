import { constants, statusVocabulary } from "actions-gateway/spec";
import { reasons } from "./reasons.ts";

const good = (meaning: string) => ({ meaning, healthy: "True" }) as const;
const bad = (meaning: string) => ({ meaning, healthy: "False" }) as const;

const conditions = {
  Ready: good("The object does its job."),
  AGCAvailable: good("The gateway's AGC has a ready pod."),
  ProxyAvailable: good("A v1 gateway's proxy pool has enough ready pods."),
  Degraded: bad("Something keeps the controller from reaching the state asked for."),
  CredentialUnavailable: bad("The GitHub credential is missing or does not work."),
  RunnerGroupsDegraded: bad("A RunnerGroup of the gateway is impaired. It does not affect `Ready`."),
  RunnerSetsDegraded: bad("A RunnerSet of the gateway is impaired. It does not affect `Ready`."),
  EgressUnattributed: bad("Traffic has no address of the tenant's own. It does not affect `Ready`."),
  EgressRulesStale: bad("The NetworkPolicy may lack ranges that GitHub has added."),
  ProxyQuotaPressure: bad("The ResourceQuota would stop the pool short of `maxReplicas`."),
  ProxyQuotaExceeded: bad("The ResourceQuota is refusing proxy pods."),
  WorkerQuotaPressure: bad("The ResourceQuota would stop the workers short of their ceiling."),
  WorkerQuotaExceeded: bad("The ResourceQuota has no room for another worker."),
  WorkersUnschedulable: bad("Worker pods have waited long for a node."),
  RateLimited: bad("GitHub is limiting the AGC's requests."),
  RunnerVersionTooOld: bad("GitHub refuses the runner's version."),
  PossibleReapBlockingSidecar: bad("Worker pods may keep running after their job."),
};

export const Impairment = constants("When a set or group counts against its gateway's rollup.", {
  conditions: [
    ["Degraded", "CredentialUnavailable", "RunnerVersionTooOld", "WorkersUnschedulable"],
    "It is impaired while one of these is True.",
  ],
  passingReasons: [
    ["NoActiveSessions", "VerdictPending", "Draining"],
    "A set that is not Ready is impaired, except for these.",
  ],
});

const quotaPressure = {
  True: ["InsufficientQuotaHeadroom"],
  False: ["QuotaHeadroomSufficient", "NoQuota", "QuotaUnknown", "Superseded"],
} as const;

const pool = {
  ProxyQuotaPressure: quotaPressure,
  ProxyQuotaExceeded: { True: ["ReplicasRejected"], False: ["NoRejection"] },
  EgressRulesStale: { True: ["RefreshStalled"], False: ["RefreshCurrent", "RefreshPending"] },
} as const;

const workers = {
  Degraded: { True: ["Unauthorized"], False: ["SessionAuthorized"] },
  CredentialUnavailable: { True: ["TokenUnavailable"], False: ["CredentialAvailable"] },
  RateLimited: { True: ["SustainedRateLimit"], False: ["PollingHealthy"] },
  RunnerVersionTooOld: { True: ["VersionTooOld"], False: ["VersionAccepted"] },
  WorkerQuotaPressure: quotaPressure,
  WorkerQuotaExceeded: { True: ["QuotaExhausted"], False: ["NoRejection"] },
  WorkersUnschedulable: { True: ["PodsUnschedulable"], False: ["WorkersSchedulable"] },
} as const;

const workerWarnings = [
  "NoActiveSessions",
  "TokenUnavailable",
  "AgentPoolError",
  "AgentDeregistrationFailed",
  "ListenerStartFailed",
  "SessionUnauthorized",
  "RunnerVersionTooOld",
  "JobAcquisitionFailed",
  "EvictionRetriesExhausted",
  "RerunSkipped",
  "RerunFailed",
  "QuotaRetriesExhausted",
  "WorkerPodStuckPending",
  "WorkersUnschedulable",
  "FinalizerRemoved",
] as const;

const EgressUnattributed = { True: ["DirectEgress"], False: ["ProxiedEgress"] } as const;
const proxyBlockers = ["ProxyNotFound", "ProxyShareNotGranted", "ProxyBypassesGitHub"] as const;

const sharedBlockers = [...proxyBlockers, "CABundleNotFound", "CABundleInvalid"] as const;
const gatewayBlockers = [...sharedBlockers, "NotAllowed", "ProvisioningFailed"] as const;

/** What the GMC decides about a set, and its AGC reports. */
export const verdictRefusals = [...sharedBlockers, "RunnerLabelConflict"] as const;

export const Verdicts = constants("The GMC's verdicts.", {
  refusals: [verdictRefusals, "The reasons for which a verdict refuses a set."],
});

const setBlockers = [
  ...verdictRefusals,
  "ProxyDeleted",
  "GatewayNotFound",
  "TemplateNotFound",
  "TemplateDeleted",
  "AmbiguousDefault",
  "RunnerGroupNotFound",
  "VerdictPending",
  "AgentProvisioningFailed",
  "WorkerCreateFailed",
] as const;

export const status = statusVocabulary({
  conditions,
  reasons,
  objects: {
    ActionsGateway: {
      conditions: {
        Ready: { True: ["Ready"], False: ["AGCNotReady", "SecretNotFound", "Draining", ...gatewayBlockers] },
        AGCAvailable: { True: ["AGCReady"], False: ["AGCNotReady"] },
        Degraded: { True: gatewayBlockers, False: ["ReconcileSucceeded"] },
        CredentialUnavailable: { True: ["SecretNotFound"], False: ["ReconcileSucceeded"] },
        RunnerSetsDegraded: { True: ["RunnerSetsImpaired"], False: ["AllRunnerSetsHealthy"] },
        EgressUnattributed,
        EgressRulesStale: pool.EgressRulesStale,
      },
      events: {
        Normal: [
          "Provisioning",
          "Draining",
          "MetricsCertificateIssued",
          "Ready",
          "ReconcileSucceeded",
          "AllRunnerSetsHealthy",
        ],
        Warning: [
          "AGCNotReady",
          "SecretNotFound",
          ...gatewayBlockers,
          "RunnerSetsImpaired",
          "TeardownIncomplete",
          "ServiceMonitorCRDMissing",
        ],
      },
    },
    RunnerSet: {
      conditions: {
        Ready: {
          True: ["ListenerActive"],
          False: [...setBlockers, "TokenUnavailable", "ListenerStartFailed", "NoActiveSessions", "Draining"],
        },
        ...workers,
        EgressUnattributed,
        PossibleReapBlockingSidecar: { True: ["ReapBlockingSidecar"], False: ["NoReapBlockingSidecar"] },
      },
      events: {
        Normal: ["ListenerActive", "JobRerun"],
        Warning: [...setBlockers, ...workerWarnings, "ScaleSetListenerStartFailed", "ReapBlockingSidecar"],
      },
    },
    Template: { conditions: { Ready: { True: ["Ready"], False: ["AmbiguousDefault"] } } },
    EgressProxy: {
      conditions: {
        Ready: { True: ["ProxyReady"], False: ["ProxyNotReady", "NotAllowed", "ProvisioningFailed"] },
        Degraded: { True: ["NotAllowed", "ProvisioningFailed"], False: ["ReconcileSucceeded"] },
        ...pool,
      },
      events: {
        Normal: ["ProxyCertificateIssued", "MetricsCertificateIssued", "ProxyReady", "ReconcileSucceeded"],
        Warning: ["ProxyNotReady", "NotAllowed", "ProvisioningFailed", "ServiceMonitorCRDMissing"],
      },
    },
    V1Gateway: {
      conditions: {
        Ready: { True: ["AllAvailable"], False: ["AllAvailable", "CredentialUnavailable", "Degraded", "Draining"] },
        ProxyAvailable: { True: ["ProxyReady"], False: ["ProxyReady"] },
        AGCAvailable: { True: ["AGCReady"], False: ["AGCReady"] },
        Degraded: { True: ["ProvisioningFailed", "GatewayConflict", "NotAllowed"], False: ["ReconcileSucceeded"] },
        CredentialUnavailable: { True: ["SecretNotFound"], False: ["SecretFound"] },
        RunnerGroupsDegraded: { True: ["RunnerGroupsImpaired"], False: ["AllRunnerGroupsHealthy"] },
        ...pool,
      },
      events: {
        Normal: ["Draining"],
        Warning: ["TeardownIncomplete", "ServiceMonitorCRDMissing", "NamespaceMarkerMissing", "PSALabelsOverridden"],
      },
    },
    RunnerGroup: {
      conditions: { Ready: { True: ["ListenerActive"], False: ["NoActiveSessions", "Draining"] }, ...workers },
      events: { Normal: ["ListenerActive", "JobRerun"], Warning: workerWarnings },
    },
    Namespace: { events: { Warning: ["NamespaceMarkerMissing", "PSALabelsOverridden"] } },
  },
});
