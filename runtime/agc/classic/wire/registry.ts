import type { GitHub } from "../../../github/client.ts";
import { signInFailure } from "../../../github/credentials.ts";
import { failedAs, GitHubError } from "../../../github/errors.ts";
import { Fields, unreadable } from "../../../github/fields.ts";
import { allPages } from "../../../github/rest.ts";
import { type RunnerConfig, readRunnerConfig } from "./jit-config.ts";

export interface RunnerRecord {
  id: number;
  /** Online, or tied to a job. */
  inUse: boolean;
}

/** Single-use runners at GitHub. Each call is one attempt. */
export class Registry {
  readonly #github: GitHub;
  readonly #runners: string;

  constructor(github: GitHub) {
    this.#github = github;
    this.#runners = `${github.address.scope}/actions/runners`;
  }

  /** Gives undefined when the name is taken. */
  async add(name: string, groupId: number, labels: string[], signal: AbortSignal): Promise<RunnerConfig | undefined> {
    const operation = "register a runner";
    const data = { name, runner_group_id: groupId, labels, work_folder: "_work" };
    try {
      const answer = await this.#github.rest(
        operation,
        (request) => request(`POST ${this.#runners}/generate-jitconfig`, { data }),
        { signal, retries: 0 },
      );
      return readRunnerConfig(new Fields(answer.data, operation).string("encoded_jit_config"));
    } catch (error) {
      if (failedAs(error, "conflict")) return undefined;
      return signInFailure(error, `check that the credential may manage the runners of ${this.#github.address.url}`);
    }
  }

  async find(name: string, signal: AbortSignal): Promise<RunnerRecord | undefined> {
    const list = { operation: "find a runner", route: `GET ${this.#runners}`, parameters: { name }, key: "runners" };
    const found = (await allPages(this.#github.rest, list, { signal, retries: 0 })).find(
      (runner) => runner.string("name").toLowerCase() === name.toLowerCase(),
    );
    return (
      found && { id: found.number("id"), inUse: found.string("status", "") !== "offline" || found.boolean("busy") }
    );
  }

  async remove(id: number, signal: AbortSignal): Promise<"removed" | "absent" | "busy"> {
    const operation = "remove a runner";
    try {
      const { status } = await this.#github.rest(operation, (request) => request(`DELETE ${this.#runners}/${id}`), {
        signal,
        retries: 0,
      });
      if (status !== 204) throw unreadable(operation, "does not confirm it");
      return "removed";
    } catch (error) {
      if (failedAs(error, "not-found")) return "absent";
      if (error instanceof GitHubError && error.status === 422) return "busy";
      throw error;
    }
  }
}
