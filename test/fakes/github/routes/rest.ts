import { type Context, SCOPE, scopeOf } from "../context.ts";
import { type Request, refuse, route } from "../http.ts";
import type { Job, Run } from "../model.ts";

const RUN = "/repos/([^/]+)/([^/]+)/actions/runs/(\\d+)";
const CONCLUSIONS = { succeeded: "success", failed: "failure", canceled: "cancelled" };
const MONTH_MS = 30 * 86_400_000;

const isOver = (run: Run) => run.jobs.every((job) => job.state === "completed");

function conclusionOf(run: Run) {
  if (!isOver(run)) return null;
  const any = (result: string) => run.jobs.some((job) => job.result === result);
  return run.cancelled ? "cancelled" : any("failed") ? "failure" : any("canceled") ? "cancelled" : "success";
}

const showJob = (job: Job) => ({
  id: job.number,
  run_id: job.run.id,
  run_attempt: job.attempt,
  name: job.spec.name ?? "build",
  status: { completed: "completed", running: "in_progress" }[job.state] ?? "queued",
  conclusion: job.result ? CONCLUSIONS[job.result] : null,
  labels: job.labels,
  runner_id: job.runner?.id ?? null,
  runner_name: job.runner?.name ?? null,
});

function page<T>({ url }: Request, key: string, items: T[], show: (item: T) => object) {
  const size = Math.min(100, Number(url.searchParams.get("per_page") ?? 30));
  const first = (Number(url.searchParams.get("page") ?? 1) - 1) * size;
  return { status: 200, body: { total_count: items.length, [key]: items.slice(first, first + size).map(show) } };
}

export function restRoutes({ world, tokens }: Context) {
  function ownRun(request: Request, owner: string, repository: string, id: string) {
    tokens.check(request, "installation");
    const run = world.runs.get(Number(id));
    return run?.owner === owner && run.repository === repository ? run : refuse(404, "Not Found");
  }
  const cancel = (name: string) =>
    route(name, "api", `POST ${RUN}/${name}`, (request, owner, repository, id) => {
      const run = ownRun(request, owner, repository, id);
      if (isOver(run)) refuse(409, "Cannot cancel a workflow run that is completed.");
      world.cancel(run, name === "force-cancel");
      return { status: 202, body: {} };
    });

  return [
    route("list-runners", "api", `GET ${SCOPE}/actions/runners`, (request, scope) => {
      tokens.check(request, "installation");
      const wanted = request.url.searchParams.get("name");
      const runners = [...world.runners.values()].filter(
        (runner) => runner.scope === scopeOf(scope) && (wanted ?? runner.name) === runner.name,
      );
      return page(request, "runners", runners, ({ id, name, agent, job }) => ({
        id,
        name,
        status: agent ? "online" : "offline",
        busy: job !== undefined,
      }));
    }),

    route("delete-runner", "api", `DELETE ${SCOPE}/actions/runners/(\\d+)`, (request, scope, id) => {
      tokens.check(request, "installation");
      const runner = world.runners.get(Number(id));
      if (runner?.scope !== scopeOf(scope)) refuse(404, "Not Found");
      if (runner.job)
        refuse(422, `Bad request - Runner ${runner.name} is currently running a job and cannot be deleted.`);
      world.removeRunner(runner);
      return { status: 204 };
    }),

    route("get-run", "api", `GET ${RUN}`, (request, owner, repository, id) => {
      const run = ownRun(request, owner, repository, id);
      const status = isOver(run) ? "completed" : run.jobs.some((job) => job.startedAt) ? "in_progress" : "queued";
      return { status: 200, body: { id: run.id, status, conclusion: conclusionOf(run), run_attempt: run.attempt } };
    }),

    route("list-jobs", "api", `GET ${RUN}/jobs`, (request, owner, repository, id) =>
      page(request, "jobs", ownRun(request, owner, repository, id).jobs, showJob),
    ),

    route("rerun", "api", `POST ${RUN}/rerun-failed-jobs`, (request, owner, repository, id) => {
      const run = ownRun(request, owner, repository, id);
      if (!isOver(run)) refuse(403, "This workflow is already running");
      if (conclusionOf(run) === "success") refuse(403, "This workflow run cannot be retried");
      if (world.clock.now() - run.createdAt > MONTH_MS) {
        refuse(403, "Unable to retry this workflow run because it was created over a month ago");
      }
      world.rerunFailed(run);
      return { status: 201, body: {} };
    }),

    cancel("cancel"),
    cancel("force-cancel"),

    // Documentation and benchmarking ranges only. One entry changes each day of the fake's clock.
    route("meta", "api", "GET /meta", () => {
      const actions = Array.from({ length: world.options.metaSize ?? 7000 }, (_, i) =>
        i % 4 === 0
          ? `2001:db8:${(i * 2).toString(16)}::/48`
          : `198.${18 + (i >> 12)}.${(i >> 4) & 255}.${(i & 15) * 16}/29`,
      );
      const daily = `198.51.100.${(Math.floor(world.clock.now() / 86_400_000) % 2) * 128}/25`;
      return { status: 200, body: { api: ["192.0.2.0/25", daily], web: ["192.0.2.0/24", "203.0.113.0/24"], actions } };
    }),
  ];
}
