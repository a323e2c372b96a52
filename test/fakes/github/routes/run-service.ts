import { createHash, randomUUID } from "node:crypto";
import type { Context } from "../context.ts";
import { jsonBody, Refusal, type Request, route } from "../http.ts";
import type { Job, Result } from "../model.ts";

const CONCLUSIONS = ["succeeded", "succeededwithissues", "failed", "canceled", "skipped", "abandoned"];
const RESULTS: Result[] = ["succeeded", "succeeded", "failed", "canceled", "succeeded", "failed"];

function runError(status: number, errorMessage: string): never {
  throw new Refusal({ status, body: { source: "actions-run-service", statusCode: status, errorMessage } });
}

const dictionary = (entries: object) => ({ t: 2, d: Object.entries(entries).map(([k, v]) => ({ k, v })) });
const literal = (lit: string) => ({ type: 0, lit });

/** The jobs of one attempt at a run share their plan. */
const planOf = ({ run, attempt }: Job) =>
  createHash("sha256")
    .update(`${run.id}.${attempt}`)
    .digest("hex")
    .replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");

/** The least that makes a real runner execute one script step. Its token is for the job, or for one delivery. */
export function jobPayload({ origin, bases, tokens }: Context, job: Job, holder = job.id) {
  const { owner, repository, id, attempt } = job.run;
  const name = job.spec.name ?? "build";
  const authorization = { scheme: "OAuth", parameters: { AccessToken: tokens.issue("job", holder).token } };
  const github = {
    repository: `${owner}/${repository}`,
    run_id: String(id),
    run_attempt: String(attempt),
    workflow: "ci",
    server_url: origin,
    api_url: bases.api,
    event: dictionary({}),
  };
  return {
    messageType: "RunnerJobRequest",
    jobId: job.id,
    jobName: "__default",
    jobDisplayName: name,
    requestId: 0,
    plan: { planType: "actions", planId: planOf(job), version: 0 },
    timeline: { id: randomUUID() },
    variables: {
      "system.github.job": { value: name },
      "system.orchestrationId": { value: `${planOf(job)}.${name}._${job.run.jobs.indexOf(job)}` },
    },
    mask: [],
    fileTable: [".github/workflows/ci.yml"],
    resources: {
      endpoints: [{ name: "SystemVssConnection", url: `${bases.run}/${job.number}/`, data: {}, authorization }],
    },
    contextData: { github: dictionary(github) },
    steps: [
      {
        type: "action",
        reference: { type: "script" },
        id: randomUUID(),
        name: "__run",
        contextName: "__run",
        condition: "success()",
        inputs: { type: 2, map: [{ Key: literal("script"), Value: literal(job.spec.script ?? "echo hello") }] },
      },
    ],
  };
}

function resultOf({ conclusion = 0 }) {
  // A missing conclusion reads as success.
  const index = typeof conclusion === "number" ? conclusion : CONCLUSIONS.indexOf(String(conclusion).toLowerCase());
  return RESULTS[index] ?? runError(400, "Unknown conclusion");
}

export function runServiceRoutes(context: Context) {
  const { world, tokens, classic } = context;

  /** A Classic delivery's token also serves under that delivery's own id, which leaves the job itself alone. */
  function lockOf(request: Request, number: string) {
    const holder = tokens.check(request, "job");
    const delivery = classic.deliveries.get(holder);
    const job = delivery?.job ?? world.jobs.get(holder);
    const { jobId, planId } = jsonBody(request);
    const wholeJob = jobId === job?.id;
    const open = wholeJob ? job?.state === "running" : jobId === delivery?.id && delivery?.state === "acquired";
    if (!open || job?.number !== Number(number) || planId !== planOf(job)) runError(404, "Job not found");
    return { job, delivery, wholeJob };
  }

  return [
    route("acquire-job", "run", "POST /(\\d+)/acquirejob", (request, number) => {
      const runnerId = Number(tokens.check(request, "runner"));
      const { jobMessageId } = jsonBody(request);
      const delivery = classic.deliveries.get(jobMessageId);
      if (delivery?.runner.id === runnerId && delivery.job.number === Number(number)) {
        const refusal = classic.acquire(delivery);
        if (refusal) runError(refusal, refusal === 404 ? "Job not found" : "The job is already acquired");
        return { status: 200, body: jobPayload(context, delivery.job, delivery.id) };
      }
      const job = world.jobs.get(jobMessageId);
      if (job?.number !== Number(number) || job.state !== "running") runError(404, "Job not found");
      if (job.runner?.id !== runnerId) runError(409, "The job has another runner");
      return { status: 200, body: jobPayload(context, job) };
    }),

    route("renew-job", "run", "POST /(\\d+)/renewjob", (request, number) => {
      const { job, delivery, wholeJob } = lockOf(request, number);
      if (wholeJob) world.renewLock(job);
      if (delivery) classic.renew(delivery, wholeJob);
      return { status: 200, body: { lockedUntil: new Date(world.clock.now() + world.timings.jobLock).toISOString() } };
    }),

    route("complete-job", "run", "POST /(\\d+)/completejob", (request, number) => {
      const { job, delivery, wholeJob } = lockOf(request, number);
      const report = jsonBody(request);
      const result = resultOf(report);
      if (wholeJob) job.report = report;
      // A real worker is seen only when it reports its steps.
      if (delivery && report.stepResults?.length > 0) job.starts.push(delivery.runner.name);
      if (delivery) classic.complete(delivery, result, wholeJob);
      else world.complete(job, result);
      return { status: 204 };
    }),
  ];
}
