import { chartInputs, s, text } from "actions-gateway/spec";
import { FQDN_BACKENDS } from "../components/gmc.ts";
import { LOG_LEVELS } from "../components/shared.ts";
import { Install } from "../constants.ts";

const on = s.boolean().default(true);
const off = s.boolean().default(false);
const anyMap = s.object().preserveUnknown();
const objects = s.list(anyMap);
export const noCertManager = off.doc("Must be false. The GMC issues and renews its own certificates.");

const objectNames = s.list(s.string().pattern(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/));
const cidrs = s.list(s.string().pattern(/^(([0-9]{1,3}\.){3}[0-9]{1,3}\/[0-9]{1,2}|[0-9a-fA-F:]+\/[0-9]{1,3})$/));
const domains = s.list(s.string().pattern(/^(\*?\.)?[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*\.?$/));

const imageFields = {
  repository: s.string(),
  tag: s.string(),
  digest: s.string().pattern(/^(sha256:[0-9a-f]{64})?$/),
};
const ownImage = (program: string) => s.object(imageFields).doc(`Set these to run ${program} from another image.`);

const replacedAllowlist = (replacement: string) =>
  s.object({ configMapName: s.string().doc(`Must be empty. Use ${replacement}.`) });

export const inputs = chartInputs(
  s.object({
    namePrefix: s
      .string()
      .maxLength(28)
      .pattern(/^[a-z]([-a-z0-9]*[a-z0-9])?$/)
      .default("gmc")
      .doc("Starts the names of the GMC's objects and of the policies."),

    allowedPriorityClasses: objectNames.doc("PriorityClasses that tenants may give their workers. Empty permits none."),
    allowedInfraPriorityClasses: objectNames.doc(
      "PriorityClasses that tenants may give AGC and proxy pods. None may be allowed for workers too.",
    ),
    allowedEgressFQDNs: domains.doc("Domains in or under which an EgressProxy may ask for `destinationFQDNs`."),
    allowedEgressCIDRs: cidrs.doc("Ranges within which an EgressProxy may ask for `destinationCIDRs`."),
    fqdnPolicyBackend: s
      .enum("", ...FQDN_BACKENDS)
      .doc("What enforces `egressPolicyMode: FQDN`: cilium, calico or gke. With none, that mode is refused."),
    apiServerCIDRs: cidrs.doc("Where AGCs may reach the API server. Empty means the `kubernetes` Service's endpoints."),
    admissionPolicy: s.object({
      enabled: on.doc("Installs the admission policies. Without them nothing confines the GMC or the tenants' specs."),
    }),

    image: s
      .object({
        repository: s.string().minLength(1).default("ghcr.io/actions-gateway/actions-gateway"),
        tag: imageFields.tag.doc("The chart's own version when empty. Any other needs `allowFloatingImageTags`."),
        digest: imageFields.digest.doc("Pins the image, whatever the tag. A released chart has it filled in."),
      })
      .doc("The image of the GMC, the AGCs and the proxies."),
    allowFloatingImageTags: off.doc("Accepts a tag without a digest. For development only."),
    imagePullSecrets: objects.doc("Pull Secrets of the GMC's pods."),
    tenantImagePullSecrets: objectNames.doc(
      "Names of the pull Secrets of AGC and proxy pods. Each tenant namespace needs its own copy.",
    ),
    gmc: s.object({
      image: ownImage("the GMC"),
      imagePullPolicy: s.enum("Always", "IfNotPresent", "Never").default("IfNotPresent"),
      logLevel: s.enum(...LOG_LEVELS).default("info"),
      extraArgs: s.list(s.string()).doc("Further flags."),
      extraEnv: objects.doc("Further environment variables, written as in a container."),
      extraVolumes: objects,
      extraVolumeMounts: objects,
    }),
    agc: s.object({ image: ownImage("AGCs") }),
    proxy: s.object({ image: ownImage("proxies") }),

    replicaCount: s.integer().min(0).default(2).doc("GMC pods. One leads; all serve the conversion webhook."),
    leaderElection: s.object({ enabled: on.doc("Needed for more than one replica.") }),
    podDisruptionBudget: s.object({ enabled: on.doc("Lets a drain take only one GMC pod at a time.") }),
    resources: anyMap
      .default({ requests: { cpu: "50m", memory: "128Mi" }, limits: { memory: "512Mi" } })
      .doc("The GMC's requests and limits."),
    priorityClassName: s.string().default("system-cluster-critical").doc("The GMC's PriorityClass."),
    systemCriticalPriorityQuota: s
      .object({ enabled: on, maxPods: s.integer().min(1).default(100) })
      .doc("The ResourceQuota that some clusters, such as GKE's, demand for a system PriorityClass."),
    nodeSelector: s.map(s.string()),
    tolerations: objects,
    affinity: anyMap,
    topologySpreadConstraints: s
      .object({
        enabled: on,
        maxSkew: s.integer().min(1).default(1),
        topologyKey: s.string().minLength(1).default("kubernetes.io/hostname"),
        whenUnsatisfiable: s.enum("ScheduleAnyway", "DoNotSchedule").default("ScheduleAnyway"),
      })
      .doc("Spreads the GMC's pods."),
    podAnnotations: s.map(s.string()).doc("Annotations of the GMC's pods."),
    networkPolicy: s.object({ enabled: on.doc("Lets only conversion calls and metrics scrapes reach the GMC.") }),
    metrics: s.object({
      enabled: on.doc("Serves the GMC's metrics to callers bound to the ClusterRole `<namePrefix>-metrics-reader`."),
      serviceMonitor: s.object({ enabled: off.doc("Creates ServiceMonitors for the GMC and for tenants.") }),
      tls: s.object({ certManager: s.object({ enabled: noCertManager }) }),
    }),

    priorityClassAllowlist: replacedAllowlist("`allowedPriorityClasses`"),
    egressDestinationAllowlist: replacedAllowlist("`allowedEgressFQDNs` and `allowedEgressCIDRs`"),
    certManager: s.object({
      enabled: noCertManager,
      selfSignedCertDurationDays: s.integer().min(0).default(0).doc("Must be 0. Certificates last a year."),
    }),
    wrapper: anyMap.doc("Must be empty. Workers run the runner's image as it is, and `image` holds everything else."),
    sampleGateway: s.object({ create: off.doc("Must be false. Apply a folder of `examples/`.") }),
    vpa: s.object({ enabled: off.doc("Must be false. Set `resources`.") }),
  }),
  { name: "actions-gateway", namespace: Install.namespace },
);

export const { values, release } = inputs;

export const prefixed = (name: string) => text`${values.namePrefix}-${name}`;

/** The GMC's Deployment and ServiceAccount. */
export const gmcName = prefixed("controller-manager");

/** Left by an installation that validated through webhooks. The GMC deletes it. */
export const retiredWebhooks = prefixed("validating-webhook-configuration");
