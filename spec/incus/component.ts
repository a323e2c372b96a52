import { component, env, flag, metricsNamed } from "actions-gateway/spec";

const { counter, gauge, histogram } = metricsNamed("incus_gh_runner_");

export const incusRunner = component({
  name: "incus-runner",
  description: "The Incus runner gives each job a VM. Its other settings are fields of its configuration file.",
  settings: {
    config: flag("config", "The configuration file."),
    token: env("INCUS_GH_RUNNER_GITHUB_TOKEN", "A personal access token, instead of a token file or an App."),
  },
  metrics: {
    buildInfo: gauge("build_info", "Always 1; the labels say what is running.", ["component", "version"]),
    runners: gauge("runners", "Runners by state: provisioning, ready, busy or terminal.", ["state"]),
    target: gauge("target_runners", "How many runners the demand calls for."),
    assignedJobs: gauge("assigned_jobs", "Jobs that GitHub has given to the scale set, running ones included."),
    sessionOpen: gauge("session_open", "1 while the message session is open."),
    inventoryFresh: gauge("inventory_fresh", "1 while the inventory can be acted on."),
    profileDrift: gauge("profile_drift", "1 while a changed profile pauses new capacity."),
    created: counter("runners_created_total", "Instances created and started."),
    removed: counter("runners_removed_total", "Instances deleted.", ["reason"]),
    jobsCompleted: counter("jobs_completed_total", "Jobs that GitHub reported as over.", ["result"]),
    failures: counter("operation_failures_total", "Failed calls to GitHub or Incus.", ["operation"]),
    proofs: counter("job_proofs_total", "Job proofs by outcome: issued, failed or dropped.", ["outcome"]),
    createDuration: histogram(
      "create_duration_seconds",
      "How long creating and starting took.",
      [],
      [1, 2, 5, 10, 20, 40, 80, 160, 300],
    ),
    queueDuration: histogram(
      "job_queue_duration_seconds",
      "From a job's queueing to its start.",
      [],
      [1, 5, 15, 30, 60, 120, 300, 900, 3600],
    ),
  },
});
