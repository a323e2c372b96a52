import type { GitHub } from "../github/client.ts";
import { type Roster, stateOf } from "./roster.ts";
import type { Policy, Worker } from "./types.ts";

interface Audit<W extends Worker> {
  github: Pick<GitHub, "runners" | "scaleSets">;
  roster: Roster<W>;
  policy: Policy;
  /** Registrations are swept only by the holder of this set's session. */
  scaleSetId: number | undefined;
  ownsName(this: void, name: string): boolean;
  signal: AbortSignal;
}

/**
 * Compares the roster with GitHub's list of runners, to find what no message reports: a worker that never connected,
 * one whose job ended unannounced, and a registration left by a crash. It only takes notes. The removals that follow
 * go through deregistration, which GitHub refuses for a busy runner.
 */
export async function audit<W extends Worker>(context: Audit<W>): Promise<void> {
  const { github, roster, policy, scaleSetId, signal } = context;
  const { takenAt, runners: listed } = await github.runners.list(policy.auditIntervalMs / 2);
  const options = { signal, retries: 0 };

  for (const runner of Array.from(roster.runners.values())) {
    const judgeable = () =>
      ["ready", "busy"].includes(stateOf(runner)) &&
      !runner.operation &&
      runner.activityAt < takenAt &&
      (runner.runningSince ?? Infinity) + policy.connectTimeoutMs <= takenAt;
    if (!judgeable()) continue;
    const entry = listed.get(runner.name);
    if (!entry) {
      // A list read in pages can skip an entry.
      const record = await github.scaleSets.findRunner(runner.name, options);
      if (!record && judgeable()) runner.retiring = "unregistered";
    } else if (!entry.busy) {
      if (runner.activity === "busy") roster.seenIdle(runner, Date.now());
      if (!entry.online) runner.retiring = "offline";
    }
  }

  if (scaleSetId === undefined) return;
  for (const { id, name, online, busy } of listed.values()) {
    if (online || busy || !context.ownsName(name) || roster.runners.has(name)) continue;
    const record = await github.scaleSets.getRunner(id, options);
    if (record?.scaleSetId === scaleSetId && !roster.runners.has(name)) roster.add(name, Date.now()).id = id;
  }
}
