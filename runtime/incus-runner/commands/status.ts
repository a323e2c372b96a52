import { parseArgs } from "node:util";
import { IncusRunner } from "../../../generated/constants.ts";
import { parseDuration } from "../../process/duration.ts";
import { describeError } from "../../process/logger.ts";
import { loadConfig, socketPath } from "../config.ts";
import { Incus } from "../incus/client.ts";
import { Fleet } from "../incus/fleet.ts";
import { GuestReader } from "../incus/guests.ts";
import { Ownership } from "../incus/ownership.ts";
import { requireProject } from "../incus/preflight.ts";
import { isAlive, readState } from "../state-file.ts";

/** Without the controller's word, a running guest may be ready or busy. */
const STATES = { starting: "provisioning", running: "running", stopping: "terminal", ended: "terminal" };

function age(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  return seconds < 120
    ? `${seconds}s`
    : seconds < 7200
      ? `${Math.floor(seconds / 60)}m`
      : `${Math.floor(seconds / 3600)}h`;
}

function table(rows: string[][]): string {
  // A workflow chooses its job's name, so that must not steer the terminal.
  const cells = rows.map((row) => row.map((cell) => cell.replace(/\p{C}/gu, "?")));
  const widths = (cells[0] ?? []).map((_, i) => Math.max(...cells.map((row) => row[i]?.length ?? 0)));
  return cells
    .map(
      (row) =>
        `${row
          .map((cell, i) => cell.padEnd(widths[i] ?? 0))
          .join("  ")
          .trimEnd()}\n`,
    )
    .join("");
}

export async function status(args: string[]): Promise<void> {
  const options = { config: { type: "string" }, output: { type: "string", short: "o", default: "text" } } as const;
  const { values } = parseArgs({ args, options });
  if (!["text", "json"].includes(values.output)) throw new Error("--output must be text or json");
  const config = loadConfig(values.config ? ["--config", values.config] : [], process.env);
  const incus = new Incus(socketPath(config, process.env), config.incus.project);
  await requireProject(incus);
  const ownership = new Ownership(incus, config.incus.owner, config.incus.instance_type);
  const fleet = new Fleet(ownership, new GuestReader(incus, () => {}), parseDuration(config.incus.bootstrap_timeout));
  const machines = await fleet.list(undefined, 30_000);

  const saved = readState(config.state_dir || IncusRunner.stateDir, config);
  const controller = saved && isAlive(saved.pid) ? saved : undefined;
  const known = new Map(controller?.runners.map((runner) => [runner.name, runner]));
  const runners = machines
    .sort((a, b) => a.createdAt - b.createdAt)
    .map(({ name, phase, status, guest, createdAt, recordedRunnerId }) => ({
      name,
      state: known.get(name)?.state ?? (guest.state === "abandoned" ? "provisioning" : STATES[phase]),
      incusStatus: status,
      // Seen from outside the controller, a payload that is on its way looks like one that will never come.
      guestState: guest.unreadable ? "unreadable" : guest.state === "abandoned" ? "waiting" : guest.state,
      guestError: guest.unreadable && describeError(guest.unreadable.error),
      createdAt: new Date(createdAt).toISOString(),
      runnerId: recordedRunnerId,
      job: known.get(name)?.job,
    }));

  if (values.output === "json") {
    const summary = {
      controllerSeen: controller !== undefined,
      sessionOpen: controller && controller.session !== undefined,
    };
    return void process.stdout.write(`${JSON.stringify({ ...summary, runners }, undefined, 2)}\n`);
  }
  if (!controller)
    process.stderr.write("No running controller was found in state_dir, so ready and busy both show as running.\n");
  else if (!controller.session) process.stderr.write("The controller has no session with GitHub.\n");
  const rows = runners.map(({ name, state, incusStatus, guestState = "", createdAt, job = "" }) => [
    name,
    state,
    incusStatus,
    guestState,
    age(Date.now() - Date.parse(createdAt)),
    job,
  ]);
  process.stdout.write(
    rows.length > 0 ? table([["NAME", "STATE", "INCUS", "GUEST", "AGE", "JOB"], ...rows]) : "No runners.\n",
  );
}
