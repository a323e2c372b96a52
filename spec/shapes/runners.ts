import { cel, column, type ObjectField, s } from "actions-gateway/spec";
import { RunnerDefaults } from "../constants.ts";

const priorityTier = s
  .object({
    priorityClassName: s
      .string()
      .maxLength(253)
      .required()
      .doc("The PriorityClass of pods in this tier, which must be in `allowedPriorityClasses`."),
    threshold: s
      .int32()
      .min(1)
      .required()
      .doc("The number of workers, counting earlier tiers, at which this one ends."),
  })
  .named("PriorityTier");

/** What RunnerGroup and RunnerSet have in common. */
export const tuning = s
  .object({
    runnerLabels: s
      .list(
        s
          .string()
          .maxLength(256)
          .pattern(/^[^,\s]+$/),
      )
      .minItems(1)
      .required()
      .doc("What a workflow's `runs-on` must name to use these runners. A label has no commas or spaces."),
    maxWorkers: s.int32().min(1).doc("The most worker pods that may be Pending or Running at once."),
    priorityTiers: s
      .list(priorityTier)
      .maxItems(10)
      .doc(
        "Gives a new worker the class of the first tier whose threshold is above the number of workers.",
        "List them by rising threshold. Past the last, no worker is made.",
      ),
    maxEvictionRetries: s
      .int32()
      .range(0, 10)
      .assumed(RunnerDefaults.maxEvictionRetries)
      .doc("How often a workflow run is re-run because a job lost its pod. 0 turns re-runs off."),
    evictionRetryDelay: s
      .duration({ min: "1s" })
      .assumed(RunnerDefaults.evictionRetryDelay)
      .doc("The pause before such a re-run."),
    maxQuotaRetries: s
      .int32()
      .range(0, 20)
      .assumed(RunnerDefaults.maxQuotaRetries)
      .doc("How often a pod that a ResourceQuota refused is tried again."),
    quotaRetryDelay: s
      .duration({ min: "1s" })
      .assumed(RunnerDefaults.quotaRetryDelay)
      .doc("The pause between those attempts."),
    completedPodTTL: s
      .duration({ min: "0s" })
      .assumed(RunnerDefaults.completedPodTTL)
      .doc("How long a finished worker pod stays for inspection. 0s deletes it at once."),
    pendingPodDeadline: s
      .duration({ min: "1s" })
      .assumed(RunnerDefaults.pendingPodDeadline)
      .doc("How long a worker pod may stay Pending before it is deleted."),
    maxWorkerLifetime: s
      .duration({ min: "0s" })
      .assumed(RunnerDefaults.maxWorkerLifetime)
      .doc("How long a worker pod may live, even while it runs a job. 0s sets no limit."),
    scaleUp: s
      .object({
        maxPerSecond: s.int32().range(1, 10_000).required().doc("The sustained rate, in pods a second."),
        burst: s.int32().range(1, 100_000).doc("How many pods may be made at once: `maxPerSecond` when unset."),
      })
      .named("ScaleUp")
      .doc("Slows the creation of worker pods. Jobs wait; none is dropped. Without it there is no limit."),
  })
  .rule(
    cel`!has(self.maxWorkers) || !has(self.priorityTiers) || size(self.priorityTiers) == 0
      || self.maxWorkers == self.priorityTiers[size(self.priorityTiers) - 1].threshold`,
    "maxWorkers must equal the threshold of the last priority tier",
  );

export const githubRunnerGroup = s.string().length(1, 255);

export const maxListeners = s.int32().min(1);

export const activity = {
  activeSessions: s.int32().doc("Open sessions with GitHub."),
  activeJobs: s.int32().doc("Running worker pods."),
  pendingJobs: s.int32().doc("Pending worker pods."),
};

export const activityColumns = [
  column("MaxListeners", ".spec.maxListeners"),
  column("ActiveSessions", ".status.activeSessions"),
  column("ActiveJobs", ".status.activeJobs"),
  column("PendingJobs", ".status.pendingJobs"),
];

/** Pod fields newer than the compiler's Kubernetes. Stored templates may hold them, and a schema without them prunes them. */
const withNewerFields = (spec: ObjectField): ObjectField<unknown> =>
  spec
    .edit("volumes.*.projected.sources.*.podCertificate", (certificate) =>
      certificate.extend({ userAnnotations: s.map(s.string()).doc("Passed to the certificate's signer.") }),
    )
    .edit("volumes.*", (volume) => volume.named("WorkerVolume"))
    .extend({
      schedulingGroup: s
        .object({ podGroupName: s.string().doc("A PodGroup in the same namespace.") })
        .doc("The group of pods that this one is scheduled with, on clusters that support it."),
    })
    .named("WorkerPodSpec");

export const podTemplate: ObjectField = s
  .core("PodTemplateSpec")
  .edit("spec", withNewerFields)
  .edit("metadata", () => s.object().doc("Holds nothing in v1alpha1."))
  .doc(
    "The shape of worker pods. The container named `runner` runs the job, and is added when absent.",
    "The AGC sets the service account, the restart policy and the proxy variables.",
  );

export const workerImage = s
  .string()
  .doc("The image of a `runner` container that names none: GitHub's own when unset.");
