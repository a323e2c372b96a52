import type { Caller, CallOptions } from "./caller.ts";
import { absent, failedAs, GitHubError } from "./errors.ts";
import { type Fields, unreadable } from "./fields.ts";
import type { ActionsService } from "./service.ts";
import { readSession, SCALE_SETS, Session } from "./session.ts";

export interface ScaleSet {
  id: number;
  name: string;
  groupId: number;
  labels: string[];
  disableUpdate: boolean;
}

export interface ScaleSetRef {
  /** Also the set's one label, which workflows name in `runs-on`. */
  name: string;
  /** A runner group's name or id. The default group when absent. */
  group?: string | number;
}

export interface RunnerRecord {
  id: number;
  name: string;
  scaleSetId: number;
}

export interface JitConfig {
  runner: RunnerRecord;
  /** A secret, good for one job. */
  encoded: string;
}

const AGENTS = "/_apis/distributedtask/pools/0/agents";
const DEFAULT_GROUP_ID = 1;

const readScaleSet = (set: Fields): ScaleSet => ({
  id: set.number("id"),
  name: set.string("name"),
  groupId: set.number("runnerGroupId", DEFAULT_GROUP_ID),
  labels: set.objects("labels").map((label) => label.string("name", "")),
  disableUpdate: set.has("runnerSetting") && set.object("runnerSetting").boolean("disableUpdate"),
});

const readRunner = (runner: Fields): RunnerRecord => ({
  id: runner.number("id"),
  name: runner.string("name"),
  scaleSetId: runner.number("runnerScaleSetId", 0),
});

const ignore = () => {};

/** Scale sets, their sessions and their runners' registrations. */
export class ScaleSets {
  readonly #service: ActionsService;
  readonly #newQueue: () => Caller;

  constructor(service: ActionsService, newQueue: () => Caller) {
    this.#service = service;
    this.#newQueue = newQueue;
  }

  #findOne<T>(
    what: string,
    path: string,
    query: Record<string, string>,
    read: (item: Fields) => T,
    options?: CallOptions,
  ) {
    return this.#service.call(`find ${what}`, { ...options, method: "GET", path, query }, (list): T | undefined => {
      if (!list.has("count") && !list.has("value")) throw unreadable(`find ${what}`, "is not a list");
      const found = list.objects("value");
      if (found.length > 1) throw new GitHubError(`find ${what}: ${found.length} have that name`, { kind: "refused" });
      return found[0] && read(found[0]);
    });
  }

  async groupId(group: ScaleSetRef["group"], options?: CallOptions): Promise<number> {
    if (typeof group === "number") return group;
    if (!group || group.toLowerCase() === "default") return DEFAULT_GROUP_ID;
    const what = `runner group "${group}"`;
    const path = "/_apis/runtime/runnergroups/";
    const id = await this.#findOne(what, path, { groupName: group }, (found) => found.number("id"), options);
    if (id === undefined) throw new GitHubError(`${what} does not exist`, { kind: "not-found" });
    return id;
  }

  async find({ name, group }: ScaleSetRef, options?: CallOptions): Promise<ScaleSet | undefined> {
    const query = { runnerGroupId: String(await this.groupId(group, options)), name };
    return this.#findOne(`scale set "${name}"`, SCALE_SETS, query, readScaleSet, options);
  }

  /** Adopts the scale set of that name, or creates it. */
  async ensure({ name, group }: ScaleSetRef, options?: CallOptions): Promise<ScaleSet> {
    const ref = { name, group: await this.groupId(group, options) };
    const found = await this.find(ref, options);
    if (found) return found;
    const body = {
      name,
      runnerGroupId: ref.group,
      labels: [{ type: "System", name }],
      RunnerSetting: { disableUpdate: true },
    };
    try {
      const call = { ...options, method: "POST", path: SCALE_SETS, body };
      return await this.#service.call(`create scale set "${name}"`, call, readScaleSet);
    } catch (error) {
      // An attempt whose answer was lost may have made it.
      const made = error instanceof GitHubError && (await this.find(ref, { ...options, retries: 0 }).catch(ignore));
      if (made) return made;
      throw error;
    }
  }

  /** Moves a set to another runner group, keeping its queue and runners. */
  async move(id: number, group: ScaleSetRef["group"], options?: CallOptions): Promise<ScaleSet> {
    const body = { runnerGroupId: await this.groupId(group, options) };
    const call = { ...options, method: "PATCH", path: `${SCALE_SETS}/${id}`, body };
    return this.#service.call("move a scale set", call, readScaleSet);
  }

  async delete(id: number, options?: CallOptions): Promise<void> {
    const call = { ...options, method: "DELETE", path: `${SCALE_SETS}/${id}` };
    await this.#service.call("delete a scale set", call, ignore).catch(absent);
  }

  /** Fails with `conflict` while any other session is open, even a dead process's, which lapses in about 90 s. */
  async openSession(scaleSetId: number, ownerName: string, options?: CallOptions): Promise<Session> {
    const call = { ...options, method: "POST", path: `${SCALE_SETS}/${scaleSetId}/sessions`, body: { ownerName } };
    const state = await this.#service.call("open a session", call, readSession);
    return new Session(this.#service, this.#newQueue(), scaleSetId, state);
  }

  async closeSession(session: { scaleSetId: number; id: string }, options?: CallOptions): Promise<void> {
    const path = `${SCALE_SETS}/${session.scaleSetId}/sessions/${encodeURIComponent(session.id)}`;
    await this.#service.call("close the session", { ...options, method: "DELETE", path }, ignore).catch(absent);
  }

  /** Registers a runner, offline until it starts. An unused record of that name in the same set is replaced. */
  async registerRunner(scaleSetId: number, name: string, options?: CallOptions): Promise<JitConfig> {
    const path = `${SCALE_SETS}/${scaleSetId}/generatejitconfig`;
    const call = { ...options, method: "POST", path, body: { name, workFolder: "_work" } };
    const mint = () =>
      this.#service.call("register a runner", call, (answer) => ({
        runner: { ...readRunner(answer.object("runner")), scaleSetId },
        encoded: answer.string("encodedJITConfig"),
      }));
    try {
      return await mint();
    } catch (error) {
      if (!failedAs(error, "conflict")) throw error;
      const holder = await this.findRunner(name, options);
      if (holder && (holder.scaleSetId !== scaleSetId || (await this.removeRunner(holder.id, options)) === "busy")) {
        throw error;
      }
      return mint();
    }
  }

  getRunner(id: number, options?: CallOptions): Promise<RunnerRecord | undefined> {
    const call = { ...options, method: "GET", path: `${AGENTS}/${id}` };
    return this.#service.call("read a runner", call, readRunner).catch(unknownRunner);
  }

  findRunner(name: string, options?: CallOptions): Promise<RunnerRecord | undefined> {
    return this.#findOne(`runner "${name}"`, AGENTS, { agentName: name }, readRunner, options);
  }

  /** After `removed` the runner can get no job. GitHub answers `busy`, and keeps it, while it has one. */
  async removeRunner(id: number, options?: CallOptions): Promise<"removed" | "busy"> {
    try {
      await this.#service.call("remove a runner", { ...options, method: "DELETE", path: `${AGENTS}/${id}` }, ignore);
    } catch (error) {
      if (error instanceof GitHubError && error.typeName.includes("JobStillRunningException")) return "busy";
      unknownRunner(error);
    }
    return "removed";
  }
}

/** Only the service's own word counts: a bare 404 from something in between must not pass for a removed runner. */
function unknownRunner(error: unknown): undefined {
  if (!(error instanceof GitHubError && error.typeName.includes("AgentNotFoundException"))) throw error;
}
