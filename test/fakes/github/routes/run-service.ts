import { randomUUID } from "node:crypto";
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

/** The least that makes a real runner execute one script step. */
export function jobPayload({ origin, bases, tokens }: Context, job: Job) {
  const { owner, repository, id, attempt } = job.run;
  const name = job.spec.name ?? "build";
  const authorization = { scheme: "OAuth", parameters: { AccessToken: tokens.issue("job", job.id).token } };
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
    plan: { planType: "actions", planId: job.id, version: 0 },
    timeline: { id: randomUUID() },
    variables: { "system.github.job": { value: name } },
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

export function runServiceRoutes(context: Context) {
  const { world, tokens } = context;
  function runningJob(request: Request, number: string) {
    const job = world.jobs.get(tokens.check(request, "job"));
    const matches = job?.number === Number(number) && jsonBody(request).jobId === job.id;
    return matches && job.state === "running" ? job : runError(404, "Job not found");
  }
  return [
    route("acquire-job", "run", "POST /(\\d+)/acquirejob", (request, number) => {
      const runnerId = Number(tokens.check(request, "runner"));
      const job = world.jobs.get(jsonBody(request).jobMessageId);
      if (job?.number !== Number(number) || job.state !== "running") runError(404, "Job not found");
      if (job.runner?.id !== runnerId) runError(409, "The job has another runner");
      return { status: 200, body: jobPayload(context, job) };
    }),

    route("renew-job", "run", "POST /(\\d+)/renewjob", (request, number) => {
      world.renewLock(runningJob(request, number));
      return { status: 200, body: { lockedUntil: new Date(world.clock.now() + world.timings.jobLock).toISOString() } };
    }),

    route("complete-job", "run", "POST /(\\d+)/completejob", (request, number) => {
      const job = runningJob(request, number);
      job.report = jsonBody(request);
      // A missing conclusion reads as success.
      const { conclusion = 0 } = jsonBody(request);
      const index = typeof conclusion === "number" ? conclusion : CONCLUSIONS.indexOf(conclusion.toLowerCase());
      world.complete(job, RESULTS[index] ?? runError(400, "Unknown conclusion"));
      return { status: 204 };
    }),
  ];
}
