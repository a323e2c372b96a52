import type { Caller } from "../../../github/caller.ts";
import { absent, serverTime } from "../../../github/errors.ts";
import { Fields, unreadable } from "../../../github/fields.ts";
import type { Lease } from "../../../github/lease.ts";
import type { HttpResponse } from "../../../github/transport.ts";
import type { JobIdentity } from "../../types.ts";
import type { Delivery } from "./messages.ts";

const ACQUIRE = "acquire a job";

export type Conclusion = "succeeded" | "failed" | "canceled" | "skipped" | "abandoned";

/** All that it takes to renew or complete one acquired delivery. */
export interface Lock {
  url: string;
  planId: string;
  jobId: string;
  billingOwnerId: string;
  token: string;
}

export interface AcquiredJob {
  /** The same for every delivery of one attempt at one job, and for nothing else. */
  key: string;
  /** As GitHub sent it. It holds secrets. */
  payload: string;
  lock: Lock;
  identity: Omit<JobIdentity, "runnerName">;
}

const optional = (fields: Fields, key: string) => (fields.has(key) ? fields.object(key) : new Fields({}, ACQUIRE));

export function readJob(payload: string, delivery: Delivery): AcquiredJob {
  const job = Fields.parse(payload, ACQUIRE);
  const endpoint = job
    .object("resources")
    .objects("endpoints")
    .find((each) => each.string("name", "").toLowerCase() === "systemvssconnection");
  if (!endpoint) throw unreadable(ACQUIRE, "has no token for the job");
  const variable = (name: string) => optional(optional(job, "variables"), name).string("value", "");
  const entries = optional(optional(job, "contextData"), "github").objects("d");
  const context = (name: string) => entries.find((entry) => entry.string("k", "") === name)?.string("v", "") ?? "";

  const planId = job.object("plan").string("planId");
  const name = job.string("jobDisplayName", "");
  const [owner = "", repository = ""] = context("repository").split("/");
  const attempt = Number(context("run_attempt")) || 1;
  // The jobs of one run share a plan, and each delivery has a request id of its own, so neither tells jobs apart.
  const place = [variable("system.orchestrationId"), variable("system.github.job"), job.string("jobName", ""), name];
  return {
    key: [planId, attempt, ...place].join("\n"),
    payload,
    lock: {
      url: delivery.runServiceUrl,
      planId,
      jobId: job.string("jobId"),
      billingOwnerId: delivery.billingOwnerId,
      token: endpoint.object("authorization").object("parameters").string("AccessToken"),
    },
    identity: {
      owner,
      repository,
      runId: Number(context("run_id")) || 0,
      attempt,
      name,
      workflow: context("workflow"),
    },
  };
}

/** Each call is one attempt. */
export class RunService {
  readonly #caller: Caller;

  constructor(caller: Caller) {
    this.#caller = caller;
  }

  async acquire(delivery: Delivery, runnerToken: Lease<string>, signal: AbortSignal): Promise<AcquiredJob> {
    const { requestId, runServiceUrl, billingOwnerId } = delivery;
    const body = { jobMessageId: requestId, runnerOS: "Linux", billingOwnerId };
    const { text } = await runnerToken.with(
      (token) => this.#post(ACQUIRE, `${runServiceUrl}/acquirejob`, token, body, signal),
      signal,
    );
    return readJob(text, delivery);
  }

  /** Gives how many milliseconds the lock now lasts, if GitHub says. */
  async renew({ url, token, planId, jobId }: Lock, signal: AbortSignal): Promise<number | undefined> {
    const operation = "renew a job's lock";
    const response = await this.#post(operation, `${url}/renewjob`, token, { planId, jobId }, signal);
    const left = (Fields.parse(response.text, operation).time("lockedUntil") ?? 0) - serverTime(response);
    return left > 0 ? left : undefined;
  }

  /** A job that has ended already is left as it is. `problem` is shown on the run's page. */
  async complete(lock: Lock, conclusion: Conclusion, signal: AbortSignal, problem?: string): Promise<void> {
    const { url, token, planId, jobId, billingOwnerId } = lock;
    const annotations = problem ? [{ level: "FAILURE", message: problem }] : undefined;
    const body = { planId, jobId, conclusion, billingOwnerId, annotations };
    const { text } =
      (await this.#post("complete a job", `${url}/completejob`, token, body, signal).catch(absent)) ?? {};
    if (text?.trimStart().startsWith("<")) throw unreadable("complete a job", "is a web page");
  }

  #post(operation: string, url: string, token: string, body: object, signal: AbortSignal): Promise<HttpResponse> {
    const headers = {
      accept: "application/json",
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
    };
    return this.#caller.send(operation, { method: "POST", url, headers, body: JSON.stringify(body), signal });
  }
}
