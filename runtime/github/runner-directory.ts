import type { GitHubAddress } from "./address.ts";
import { allPages, type RestCall } from "./rest.ts";

export interface ListedRunner {
  id: number;
  name: string;
  online: boolean;
  busy: boolean;
}

export interface RunnerListing {
  /** When the first page was asked for. */
  takenAt: number;
  runners: Map<string, ListedRunner>;
}

/** Holds a large organization's listings to about 600 requests an hour, however many sets ask. */
const REUSE_MS_PER_RUNNER = 60;

/** Every runner of the scope with its connection state, which only REST tells. Callers share listings. */
export class RunnerDirectory {
  readonly #rest: RestCall;
  readonly #scope: string;
  #last: RunnerListing | undefined;
  #pending: Promise<RunnerListing> | undefined;

  constructor(rest: RestCall, address: GitHubAddress) {
    this.#rest = rest;
    this.#scope = address.scope;
  }

  async list(maxAgeMs: number): Promise<RunnerListing> {
    const last = this.#last;
    const reuseMs = Math.max(maxAgeMs, ((last?.runners.size ?? 0) - 100) * REUSE_MS_PER_RUNNER);
    if (last && Date.now() - last.takenAt < reuseMs) return last;
    this.#pending ??= this.#fetch().finally(() => {
      this.#pending = undefined;
    });
    return this.#pending;
  }

  async #fetch(): Promise<RunnerListing> {
    const takenAt = Date.now();
    const list = { operation: "list runners", route: `GET ${this.#scope}/actions/runners`, key: "runners" };
    const runners = (await allPages(this.#rest, list, { retries: 0 })).map((runner) => ({
      id: runner.number("id"),
      name: runner.string("name"),
      online: runner.string("status", "") !== "offline",
      busy: runner.boolean("busy"),
    }));
    this.#last = { takenAt, runners: new Map(runners.map((runner) => [runner.name, runner])) };
    return this.#last;
  }
}
