import type { CallOptions } from "./caller.ts";
import { failedAs, GitHubError } from "./errors.ts";
import { Fields, unreadable } from "./fields.ts";
import { allPages, type RestCall } from "./rest.ts";

export interface RunRef {
  owner: string;
  repository: string;
  runId: number;
}

export interface Run {
  /** `queued`, `in_progress`, `completed`... */
  status: string;
  /** `success`, `failure`, `cancelled`... and "" until the run is completed. */
  conclusion: string;
  attempt: number;
}

export interface RunJob extends Run {
  id: number;
  name: string;
  /** "" when no runner took the job. */
  runnerName: string;
}

export type RerunOutcome =
  | { outcome: "started" }
  /** The whole run must end first: ask again later. */
  | { outcome: "still-running" }
  | { outcome: "refused"; reason: string };

const path = ({ owner, repository, runId }: RunRef) => ({ owner, repo: repository, run_id: runId });

const readRun = (run: Fields): Run => ({
  status: run.string("status"),
  conclusion: run.string("conclusion", ""),
  attempt: run.number("run_attempt", 1),
});

/** Workflow runs. The credential needs the Actions permission: read to look, write to act. */
export class Runs {
  readonly #rest: RestCall;

  constructor(rest: RestCall) {
    this.#rest = rest;
  }

  get(run: RunRef, options?: CallOptions): Promise<Run> {
    const operation = "read a workflow run";
    return this.#rest(
      operation,
      async (request) => {
        const { data } = await request("GET /repos/{owner}/{repo}/actions/runs/{run_id}", path(run));
        return readRun(new Fields(data, operation));
      },
      options,
    );
  }

  /** The jobs of the latest attempt. */
  async jobs(run: RunRef, options?: CallOptions): Promise<RunJob[]> {
    const route = "GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs";
    const list = { operation: "list a run's jobs", route, parameters: path(run), key: "jobs" };
    return (await allPages(this.#rest, list, options)).map((job) => ({
      ...readRun(job),
      id: job.number("id"),
      name: job.string("name", ""),
      runnerName: job.string("runner_name", ""),
    }));
  }

  /**
   * Re-runs every failed or cancelled job of the run. Sent once, because an answer can be lost after GitHub acted:
   * after an error, compare the run's `attempt` before trying again.
   */
  async rerunFailedJobs(run: RunRef, signal?: AbortSignal): Promise<RerunOutcome> {
    try {
      const { status } = await this.#rest(
        "re-run failed jobs",
        (request) => request("POST /repos/{owner}/{repo}/actions/runs/{run_id}/rerun-failed-jobs", path(run)),
        { signal, retries: 0 },
      );
      if (status !== 201) throw unreadable("re-run failed jobs", "does not confirm it");
      return { outcome: "started" };
    } catch (error) {
      if (!(error instanceof GitHubError) || error.transient || error.status === 401) throw error;
      return /already running/i.test(error.detail)
        ? { outcome: "still-running" }
        : { outcome: "refused", reason: error.message };
    }
  }

  /** Ends the run at once, without waiting for its runners. A run that has ended is left as it is. */
  async forceCancel(run: RunRef, options?: CallOptions): Promise<void> {
    await this.#rest(
      "force-cancel a run",
      (request) => request("POST /repos/{owner}/{repo}/actions/runs/{run_id}/force-cancel", path(run)),
      options,
    ).catch((error: unknown) => {
      if (!failedAs(error, "conflict")) throw error;
    });
  }
}
