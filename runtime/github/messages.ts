import { Fields, parseJson } from "./fields.ts";

export interface Statistics {
  /** Jobs that the set owes a runner or is running: the demand. */
  assignedJobs: number;
  runningJobs: number;
  registeredRunners: number;
  busyRunners: number;
  idleRunners: number;
}

const JOB_MESSAGE_TYPES = ["JobAvailable", "JobAssigned", "JobStarted", "JobCompleted"] as const;

/** What GitHub leaves out is "", 0 or undefined. Times are epoch milliseconds on GitHub's clock. */
export interface JobMessage {
  type: (typeof JOB_MESSAGE_TYPES)[number];
  jobId: string;
  /** Always 0 on github.com, so never a key. */
  requestId: number;
  owner: string;
  repository: string;
  runId: number;
  workflowRef: string;
  displayName: string;
  eventName: string;
  runnerId: number;
  runnerName: string;
  /** `succeeded`, `failed` or `canceled`, in a JobCompleted. */
  result: string;
  queuedAt: number | undefined;
  assignedAt: number | undefined;
  startedAt: number | undefined;
  finishedAt: number | undefined;
}

export interface Batch {
  id: number;
  statistics: Statistics | undefined;
  jobs: JobMessage[];
}

export function readStatistics(holder: Fields): Statistics | undefined {
  if (!holder.has("statistics")) return undefined;
  const statistics = holder.object("statistics");
  const count = (key: string) => Math.max(0, Math.floor(statistics.number(key, 0)));
  return {
    assignedJobs: count("totalAssignedJobs"),
    runningJobs: count("totalRunningJobs"),
    registeredRunners: count("totalRegisteredRunners"),
    busyRunners: count("totalBusyRunners"),
    idleRunners: count("totalIdleRunners"),
  };
}

function readJob(job: Fields): JobMessage[] {
  const type = JOB_MESSAGE_TYPES.find((each) => each === job.string("messageType", ""));
  if (!type) return [];
  return [
    {
      type,
      jobId: job.string("jobId", ""),
      requestId: job.number("runnerRequestId", 0),
      owner: job.string("ownerName", ""),
      repository: job.string("repositoryName", ""),
      runId: job.number("workflowRunId", 0),
      workflowRef: job.string("jobWorkflowRef", ""),
      displayName: job.string("jobDisplayName", ""),
      eventName: job.string("eventName", ""),
      runnerId: job.number("runnerId", 0),
      runnerName: job.string("runnerName", ""),
      result: job.string("result", "").toLowerCase(),
      queuedAt: job.time("queueTime"),
      assignedAt: job.time("scaleSetAssignTime"),
      startedAt: job.time("runnerAssignTime"),
      finishedAt: job.time("finishTime"),
    },
  ];
}

function readJobs(body: string, source: string): JobMessage[] {
  try {
    const jobs = parseJson(body, source);
    return Array.isArray(jobs) ? jobs.flatMap((job) => readJob(new Fields(job, source))) : [];
  } catch {
    // A whole envelope would come back unchanged and block the queue for good. Its statistics still give the demand.
    return [];
  }
}

export function readBatch(text: string, source: string): Batch {
  const envelope = Fields.parse(text, source);
  const holdsJobs = envelope.string("messageType", "") === "RunnerScaleSetJobMessages";
  return {
    id: envelope.number("messageId"),
    statistics: readStatistics(envelope),
    jobs: holdsJobs ? readJobs(envelope.string("body", "[]"), source) : [],
  };
}
