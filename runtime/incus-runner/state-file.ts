import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RunnerState, SessionRef } from "../scaler/types.ts";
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

/** Gives a function that writes the state when it has changed. */
export function stateWriter(config: Config): (state: ControllerState) => void {
  mkdirSync(config.state_dir, { recursive: true, mode: 0o700 });
  const file = fileIn(config.state_dir, config);
  let written = "";
  return (state) => {
    const text = JSON.stringify(state);
    if (text === written) return;
    written = text;
    writeFileSync(`${file}.new`, text, { mode: 0o600 });
    renameSync(`${file}.new`, file);
  };
}
