import type { Context } from "../context.ts";
import { jsonBody, type Reply, type Request, refuse, route, violate } from "../http.ts";
import { jitConfig } from "../jit.ts";
import type { Runner, ScaleSet } from "../model.ts";

export const SETS = "/_apis/runtime/runnerscalesets";
const AGENTS = "/_apis/distributedtask/pools/0/agents";

export const list = (value: unknown[]): Reply => ({ status: 200, body: { count: value.length, value } });

export function ownSet({ world, tokens }: Context, request: Request, id: string) {
  const scope = tokens.check(request, "admin");
  const set = world.sets.get(Number(id));
  return set?.scope === scope ? set : refuse(404, "No runner scale set found", "RunnerScaleSetNotFoundException");
}

export const showSet = ({ world }: Context, set: ScaleSet) => ({
  id: set.id,
  name: set.name,
  runnerGroupId: set.groupId,
  runnerGroupName: world.groups[set.groupId - 1].name,
  labels: set.labels.map((name) => ({ type: "System", name })),
  RunnerSetting: { disableUpdate: set.disableUpdate },
  statistics: world.statistics(set),
});

const showRunner = ({ id, name, set }: Runner) => ({ id, name, runnerScaleSetId: set?.id ?? 0 });

export function scaleSetRoutes(context: Context) {
  const { world, tokens } = context;
  const named = (scope: string, groupId: number, name: string | null) =>
    [...world.sets.values()].filter((set) => set.scope === scope && set.groupId === groupId && set.name === name);
  const group = (id: number) =>
    world.groups[id - 1]?.id ?? refuse(400, "No such group", "RunnerGroupNotFoundException");
  const ownRunner = (request: Request, id: string) => {
    const runner = world.runners.get(Number(id));
    const scope = tokens.check(request, "admin");
    return runner?.scope === scope ? runner : refuse(404, "No agent found", "TaskAgentNotFoundException");
  };
  const ok = (set: ScaleSet) => ({ status: 200, body: showSet(context, set) });

  return [
    route("find-group", "service", "GET /_apis/runtime/runnergroups/", (request) => {
      tokens.check(request, "admin");
      const wanted = request.url.searchParams.get("groupName")?.toLowerCase();
      const found = world.groups.filter(({ name }) => name.toLowerCase() === wanted);
      return list(found.map(({ id, name }) => ({ id, name, size: 0, isDefaultGroup: id === 1 })));
    }),

    route("find-set", "service", `GET ${SETS}`, (request) => {
      const query = request.url.searchParams;
      const found = named(tokens.check(request, "admin"), Number(query.get("runnerGroupId")), query.get("name"));
      return list(found.map((set) => showSet(context, set)));
    }),

    route("create-set", "service", `POST ${SETS}`, (request) => {
      const scope = tokens.check(request, "admin");
      const { name, runnerGroupId, labels = [], RunnerSetting, runnerSetting = RunnerSetting } = jsonBody(request);
      if (!name || labels[0]?.name !== name) violate(400, "a scale set's name must be its first label");
      if (named(scope, runnerGroupId, name).length > 0) refuse(400, "It exists", "RunnerScaleSetExistsException");
      const names = labels.map((label) => label.name).slice(0, world.options.dropExtraLabels ? 1 : undefined);
      const disableUpdate = runnerSetting?.disableUpdate === true;
      return ok(world.addSet({ name, scope, groupId: group(runnerGroupId), labels: names, disableUpdate }));
    }),

    route("get-set", "service", `GET ${SETS}/(\\d+)`, (request, id) => ok(ownSet(context, request, id))),

    route("update-set", "service", `PATCH ${SETS}/(\\d+)`, (request, id) => {
      const set = ownSet(context, request, id);
      set.groupId = group(jsonBody(request).runnerGroupId ?? set.groupId);
      return ok(set);
    }),

    route("delete-set", "service", `DELETE ${SETS}/(\\d+)`, (request, id) => {
      world.deleteSet(ownSet(context, request, id));
      return { status: 204 };
    }),

    route("mint", "service", `POST ${SETS}/(\\d+)/generatejitconfig`, (request, id) => {
      const set = ownSet(context, request, id);
      const { name } = jsonBody(request);
      if (!name || name.length > 64) violate(400, "a runner's name must have 1 to 64 characters");
      if (world.findRunner(set.scope, name)) refuse(409, `A runner named ${name} exists`, "TaskAgentExistsException");
      const runner = world.addRunner(set.scope, name, set);
      return { status: 200, body: { runner: showRunner(runner), encodedJITConfig: jitConfig(context, runner) } };
    }),

    route("find-runner", "service", `GET ${AGENTS}`, (request) => {
      const runner = world.findRunner(tokens.check(request, "admin"), request.url.searchParams.get("agentName") ?? "");
      return list(runner ? [showRunner(runner)] : []);
    }),

    route("get-runner", "service", `GET ${AGENTS}/(\\d+)`, (request, id) => ({
      status: 200,
      body: showRunner(ownRunner(request, id)),
    })),

    route("remove-runner", "service", `DELETE ${AGENTS}/(\\d+)`, (request, id) => {
      const runner = ownRunner(request, id);
      if (runner.job) refuse(400, `Runner ${runner.name} is still running a job`, "TaskAgentJobStillRunningException");
      world.removeRunner(runner);
      return { status: 204 };
    }),
  ];
}
