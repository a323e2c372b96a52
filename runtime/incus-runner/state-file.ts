import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { JobMessage } from "../github/messages.ts";
import type { Logger } from "../process/logger.ts";
import type { RunnerState, RunnerSummary, SessionRef } from "../scaler/types.ts";
import type { Config } from "./config.ts";

/** What only the running controller knows. It holds no secret: a session's id is useless without a credential. */
export interface ControllerState {
  pid: number;
  session?: SessionRef;
  runners: { name: string; state: RunnerState; job?: string }[];
}

/** Controllers may share a folder, and each has an owner of its own. */
const fileIn = (dir: string, { incus }: Config) =>
  join(dir, `${encodeURIComponent(`${incus.project}/${incus.owner}`).slice(0, 200)}.json`);

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Undefined when there is none. It is only ever a hint, so a damaged one counts as none. */
export function readState(dir: string, config: Config): ControllerState | undefined {
  try {
    const state = JSON.parse(readFileSync(fileIn(dir, config), "utf8")) as ControllerState;
    return state.pid > 0 && Array.isArray(state.runners) ? state : undefined;
  } catch {
    return undefined;
  }
}

const WRITE_DELAY_MS = 200;

const describeJob = ({ owner, repository, runId, displayName }: JobMessage) =>
  `${owner}/${repository} run ${runId}: ${displayName}`;

/** Writes a new session at once, since a crash must not lose it. Runners follow a little later, out of a job's way. */
export function stateWriter(config: Config, log: Logger) {
  mkdirSync(config.state_dir, { recursive: true, mode: 0o700 });
  const file = fileIn(config.state_dir, config);
  let written = "";
  let latest: SessionRef | undefined;
  let timer: NodeJS.Timeout | undefined;

  function write(summaries: RunnerSummary<unknown>[]): void {
    const runners = summaries.map(({ name, state, job }) => ({ name, state, job: job && describeJob(job) }));
    const text = JSON.stringify({ pid: process.pid, session: latest, runners } satisfies ControllerState);
    if (text === written) return;
    written = text;
    try {
      writeFileSync(`${file}.new`, text, { mode: 0o600 });
      renameSync(`${file}.new`, file);
    } catch (err) {
      log.warn({ err }, "cannot write to state_dir");
    }
  }

  return (session: SessionRef | undefined, runners: () => RunnerSummary<unknown>[]): void => {
    const isNew = session !== latest;
    latest = session;
    if (isNew) return write(runners());
    timer ??= setTimeout(() => {
      timer = undefined;
      write(runners());
    }, WRITE_DELAY_MS);
  };
}
