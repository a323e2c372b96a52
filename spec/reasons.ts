import { Annotations, Markers } from "./constants.ts";

const problem = (meaning: string, remedy: string) => ({ meaning, remedy });
const fine = (meaning: string) => ({ meaning });

const gateway = {
  Ready: fine("The object is ready for use."),
  AllAvailable: fine("A v1 gateway is provisioned; the status says whether its pods are up."),
  Provisioning: fine("The GMC began to create the gateway's children."),
  ReconcileSucceeded: fine("Every child matches the spec."),
  ProvisioningFailed: problem(
    "A child could not be written.",
    "Read the API server's refusal in the message; a quota or a missing tenant marker is the usual cause.",
  ),
  Degraded: problem("The `Degraded` condition is True.", "Follow the message of the `Degraded` condition."),
  AGCReady: fine("The status says whether the AGC has a ready pod."),
  AGCNotReady: problem("The AGC has no ready pod.", "Describe the AGC's pod and read its log."),
  SecretFound: fine("The credential Secret exists."),
  SecretNotFound: problem(
    "The credential Secret does not exist.",
    "Create it beside the gateway, with the keys appId, installationId and privateKey.",
  ),
  CredentialUnavailable: problem(
    "The `CredentialUnavailable` condition is True.",
    "Follow the message of the `CredentialUnavailable` condition.",
  ),
  CABundleNotFound: problem(
    "The ConfigMap of `githubCABundleRef` does not exist.",
    "Create it beside the gateway, with the key ca.crt.",
  ),
  CABundleInvalid: problem(
    "The ConfigMap of `githubCABundleRef` holds no certificate.",
    "Put PEM certificates under its key ca.crt.",
  ),
  GatewayConflict: problem(
    "An older v1 gateway is in the same namespace.",
    "Delete one of them, or move to v2, which allows several.",
  ),
  AllRunnerGroupsHealthy: fine("No RunnerGroup of the gateway is impaired."),
  RunnerGroupsImpaired: problem("Some RunnerGroups cannot serve jobs.", "Look at the groups that the message names."),
  AllRunnerSetsHealthy: fine("No RunnerSet of the gateway is impaired."),
  RunnerSetsImpaired: problem("Some RunnerSets cannot serve jobs.", "Look at the sets that the message names."),
  MetricsCertificateIssued: fine("The metrics certificates were issued or renewed."),
  Draining: fine("It is being deleted, and takes no more jobs while the running ones finish."),
  TeardownIncomplete: problem(
    "A child of a deleted gateway is still there.",
    "Remove whatever holds the child that the message names, often another controller's finalizer.",
  ),
  FinalizerRemoved: problem(
    "No AGC was left to clean up, so the GMC removed the AGC's finalizer.",
    "Remove leftover runners and scale sets in GitHub's settings.",
  ),
  ServiceMonitorCRDMissing: problem(
    "ServiceMonitors are enabled, but the cluster has no such kind.",
    "Install the Prometheus Operator, or set the chart's metrics.serviceMonitor.enabled to false.",
  ),
  NamespaceMarkerMissing: problem(
    "The namespace is not marked as a tenant, so the GMC may not write there.",
    `Have an administrator label it ${Markers.tenant.key}=${Markers.tenant.value}.`,
  ),
  PSALabelsOverridden: problem(
    "Someone else set the namespace's Pod Security labels, and the GMC replaced them.",
    "Choose the level through the security profile instead.",
  ),
};

const egress = {
  ProxyReady: fine("The status says whether the pool has `minReplicas` ready pods."),
  ProxyNotReady: problem(
    "The pool has fewer than `minReplicas` ready pods.",
    "Describe the pool's pods; each needs its own node.",
  ),
  ProxyNotFound: problem("The referenced EgressProxy does not exist.", "Create it, or correct the reference."),
  ProxyDeleted: problem("The EgressProxy in use was deleted.", "Create it again, or refer to another."),
  ProxyShareNotGranted: problem(
    "The EgressProxy is in another namespace and is not shared with this one.",
    "Ask its owner to add this namespace to spec.sharing.allowedNamespaces.",
  ),
  ProxyBypassesGitHub: problem(
    "An entry of the proxy's `noProxyCIDRs` covers the gateway's GitHub host.",
    "Remove the entry, or make it narrower.",
  ),
  NotAllowed: problem(
    "The spec asks for something that the platform's allowlists do not hold.",
    "Remove what the message names, or ask an administrator to allow it in the chart's values.",
  ),
  ProxyCertificateIssued: fine("The pool's certificate was issued or renewed."),
  ProxiedEgress: fine("Traffic leaves through an EgressProxy."),
  DirectEgress: fine("Traffic leaves from the nodes' addresses, still limited to GitHub."),
  RefreshCurrent: fine("GitHub's address ranges are up to date."),
  RefreshPending: fine("GitHub's address ranges have not been fetched yet, or are not needed."),
  RefreshStalled: problem(
    "GitHub's address ranges could not be refreshed for two days.",
    "Let the GMC reach api.github.com; its log has the error.",
  ),
};

const QUOTA_REMEDY = "Raise the namespace's ResourceQuota, or lower the ceiling or the pods' requests.";

const quota = {
  InsufficientQuotaHeadroom: problem("The ResourceQuota has no room for the configured ceiling.", QUOTA_REMEDY),
  QuotaHeadroomSufficient: fine("The ResourceQuota has room for the configured ceiling."),
  NoQuota: fine("The namespace has no ResourceQuota."),
  QuotaUnknown: fine("The namespace's quotas could not be read."),
  Superseded: fine("The quota is exceeded already, which another condition reports."),
  ReplicasRejected: problem("The ResourceQuota refused proxy pods.", QUOTA_REMEDY),
  QuotaExhausted: problem("The ResourceQuota has no room for one more worker.", QUOTA_REMEDY),
  QuotaRetriesExhausted: problem("A worker pod was refused by the ResourceQuota on every attempt.", QUOTA_REMEDY),
  NoRejection: fine("The ResourceQuota is refusing nothing."),
};

const PERMISSIONS_REMEDY = "Check that the GitHub App is installed there and may administer self-hosted runners.";
const VERSION_REMEDY = "Use a newer runner image.";
const SCHEDULING_REMEDY = "Describe a Pending worker pod; add nodes, or relax the template's requests and placement.";

const runners = {
  ListenerActive: fine("The AGC is listening for jobs."),
  NoActiveSessions: problem(
    "No session with GitHub is open.",
    "This passes after a start. If it stays, read the AGC's log.",
  ),
  GatewayNotFound: problem("The gateway of `gatewayRef` does not exist.", "Create it, or correct the reference."),
  TemplateNotFound: problem(
    "The referenced template does not exist, or none is named and the cluster has no default.",
    "Create the template, or set templateRef.",
  ),
  TemplateDeleted: problem("The template in use was deleted.", "Create it again, or refer to another."),
  AmbiguousDefault: problem(
    "Several ClusterRunnerTemplates claim to be the default.",
    `Leave the annotation ${Markers.defaultTemplate.key} on only one, or set templateRef.`,
  ),
  RunnerLabelConflict: problem(
    "Another RunnerSet already serves this label for the same GitHub URL.",
    "Choose another label, or delete the other set.",
  ),
  VerdictPending: problem(
    "The GMC has not yet cleared this version of the set.",
    "This passes within seconds. If it stays, check that the GMC is running.",
  ),
  RunnerGroupNotFound: problem(
    "GitHub has no runner group of that name.",
    "Create the group at GitHub, or correct runnerGroup or defaultRunnerGroup.",
  ),
  CredentialAvailable: fine("GitHub issued an installation token."),
  TokenUnavailable: problem(
    "GitHub issued no installation token.",
    "Check the App's id, installation id and key, and that the AGC can reach GitHub.",
  ),
  AgentProvisioningFailed: problem("Classic runners could not be registered.", PERMISSIONS_REMEDY),
  AgentPoolError: problem("The pool of Classic runners could not be brought up to date.", PERMISSIONS_REMEDY),
  AgentDeregistrationFailed: problem("A runner could not be removed from GitHub.", "Remove it in GitHub's settings."),
  ListenerStartFailed: problem("A Classic listener could not start.", "Read the AGC's log."),
  ScaleSetListenerStartFailed: problem("The scale set's listener could not start.", PERMISSIONS_REMEDY),
  JobAcquisitionFailed: problem("GitHub did not hand over a job that it had offered.", "Read the AGC's log."),
  SessionAuthorized: fine("GitHub accepts the sessions."),
  Unauthorized: problem("GitHub refuses the sessions.", PERMISSIONS_REMEDY),
  SessionUnauthorized: problem("GitHub refused a session.", PERMISSIONS_REMEDY),
  PollingHealthy: fine("GitHub is not limiting requests."),
  SustainedRateLimit: problem(
    "GitHub has limited requests for ten minutes.",
    "Lower maxListeners, or spread the sets over more App installations.",
  ),
  VersionTooOld: problem("GitHub no longer accepts this runner version.", VERSION_REMEDY),
  RunnerVersionTooOld: problem("GitHub refused a session because of the runner's version.", VERSION_REMEDY),
  VersionAccepted: fine("GitHub accepts this runner version."),
  WorkersSchedulable: fine("No worker pod is stuck without a node."),
  PodsUnschedulable: problem("Worker pods fit on no node.", SCHEDULING_REMEDY),
  WorkersUnschedulable: problem("Worker pods began to fit on no node.", SCHEDULING_REMEDY),
  WorkerPodStuckPending: problem("A worker pod was removed at `pendingPodDeadline`.", SCHEDULING_REMEDY),
  EvictionRetriesExhausted: problem(
    "A job lost its pod more often than `maxEvictionRetries` allows.",
    "Re-run the job by hand, and give workers a higher priority or steadier nodes.",
  ),
  JobRerun: fine("A job that lost its pod was started again."),
  RerunSkipped: problem(
    "A job lost its pod, but a re-run would also repeat a job that failed by itself or was cancelled.",
    "Re-run the job by hand if it is still wanted.",
  ),
  RerunFailed: problem(
    "A job lost its pod, and GitHub would not re-run it.",
    "Give the GitHub App write access to Actions, and re-run the job by hand.",
  ),
  WorkerCreateFailed: problem(
    "Worker pods cannot be created.",
    "Read the refusal in the message; a template that breaks the namespace's Pod Security level is the usual cause.",
  ),
  NoReapBlockingSidecar: fine("Nothing in the template outlives the runner."),
  ReapBlockingSidecar: problem(
    "A container of the template may keep the pod running after its job.",
    `Make it an init container with restartPolicy Always, or list it in the annotation ${Annotations.selfExitingSidecars}.`,
  ),
};

export const reasons = { ...gateway, ...egress, ...quota, ...runners };
