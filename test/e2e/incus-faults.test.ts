import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished, test } from "vitest";
import { IncusKeys } from "../../generated/constants.ts";
import type { Instance } from "../../runtime/incus-runner/incus/client.ts";
import { seededRandom } from "../fakes/github/clock.ts";
import { type FakeGitHub, NO_FINDINGS } from "../fakes/github/index.ts";
import { startGitHubFor } from "../runtime/incus-runner/program.ts";
import { scratch } from "../support/cli.ts";
import { type IncusBed, startIncus } from "../testbed/incus.ts";
import { eventually } from "../testbed/process.ts";

const MAX_RUNNERS = 4;
const forever = new AbortController().signal;

let bed: IncusBed;
beforeAll(async () => {
  bed = await startIncus();
});
afterAll(() => bed?.stop());

const uuidOf = (instance: Instance) => instance.config["volatile.uuid"];
const read = (name: string, file: string) =>
  bed.client.readFile(name, `/run/incus-gh-runner/${file}`, { maxBytes: 1 << 16 });

/** Plays the runner inside each tiny guest, and kills it when its instance goes. */
function playRunners(github: FakeGitHub, isOurs: (instance: Instance) => boolean) {
  const playing = new Map<string, { name: string; over: boolean; told: boolean }>();
  const seen = { peak: 0 };
  let stopped = false;
  async function look() {
    const ours = (await bed.instances()).filter(isOurs);
    seen.peak = Math.max(seen.peak, ours.length);
    for (const [uuid, { name }] of playing) {
      const instance = ours.find((each) => uuidOf(each) === uuid);
      if (!instance || instance.status === "Stopped") github.killRunner(name);
    }
    for (const instance of ours.filter(({ status }) => status === "Running")) {
      const { name } = instance;
      const known = playing.get(uuidOf(instance));
      if (known?.over && !known.told) {
        await bed.client.writeFile(name, "/run/incus-gh-runner/finish", "", "0600", forever);
        known.told = true;
      }
      const payload = known ? undefined : await read(name, "received.json");
      if (!payload) continue;
      const runner = { name, over: false, told: false };
      playing.set(uuidOf(instance), runner);
      void github.runRunner(JSON.parse(payload.toString()).jit_config).then(() => (runner.over = true));
    }
  }
  void (async () => {
    // The daemon is down now and then.
    while (!stopped) await Promise.all([look().catch(() => {}), sleep(300)]);
  })();
  onTestFinished(() => void (stopped = true));
  return seen;
}

test("a seeded run of faults touches no foreign or busy instance, and leaks none", async () => {
  const seed = Number(process.env.AG_SEED ?? 1);
  const random = seededRandom(seed);
  const timings = { pollHold: 2000, sessionLapse: 5000, jobLock: 3000 };
  const { github, configure, start } = await startGitHubFor(scratch(), bed.socket, { seed, timings });
  configure({
    incus: { instance_type: "container", bootstrap_timeout: "30s" },
    capacity: { max_runners: MAX_RUNNERS },
    reconcile_interval: "300ms",
  });

  const foreign = new Map<string, Instance>();
  const foreignNames = new Set<string>();
  async function addForeign(name: string, config: object) {
    foreignNames.add(name);
    const source = { type: "image", alias: "tiny" };
    await bed.client.change("POST", "/instances", { name, type: "container", config, source }, forever);
    await bed.client.change("PUT", `/instances/${name}/state`, { action: "start" }, forever);
    foreign.set(name, await bed.client.get<Instance>(`/instances/${name}`));
  }
  await addForeign("database", {});
  await addForeign("incus-gh-runner-of-another-controller", { [IncusKeys.owner]: "test-2" });
  bed.incus("init", "tiny", "stopped", "-c", `${IncusKeys.owner}=TEST`);
  foreignNames.add("stopped");
  foreign.set("stopped", await bed.client.get<Instance>("/instances/stopped"));

  const seen = playRunners(github, ({ name }) => !foreignNames.has(name));
  let controller = start();
  const logs: string[] = [];
  onTestFinished(() => void controller.stop());
  onTestFailed(() => console.log([...logs, controller.log()].join("\n--- restart ---\n").slice(-12_000)));
  const relaunch = () => {
    logs.push(controller.log());
    controller = start();
  };
  // systemd's part: a start that meets a fault exits.
  const supervisor = setInterval(() => controller.running() || relaunch(), 300);
  onTestFinished(() => clearInterval(supervisor));

  const faults = {
    kill: () => controller.stop(),
    restartIncus: () => bed.restart(),
    dropSession: async () => github.dropSession("incus"),
    /** With every key copied, the owner's too. */
    async replace() {
      const victim = await eventually(async () => {
        const online = new Set(github.runners().flatMap((runner) => (runner.online ? runner.name : [])));
        if (online.size === 0 && github.findings().unfinished.length === 0) queue(1);
        const found = (await bed.instances()).find(({ name }) => online.has(name) && !foreignNames.has(name));
        if (!found) return false;
        bed.incus("delete", "--force", found.name);
        return found;
      });
      await addForeign(
        victim.name,
        Object.fromEntries(Object.entries(victim.config).filter(([key]) => key.startsWith("user."))),
      );
    },
  };
  const queue = (count: number) => github.queueJobs(count, { labels: "incus", durationMs: 500 + random() * 3000 });

  await eventually(() => github.scaleSets()[0]?.polling === true);
  github.chaos({
    rate: 0.05,
    faults: ["server-error", "reset", "lost-response", "truncated", "duplicate", "unauthorized"],
  });
  const plan = (
    [
      "kill",
      "kill",
      "kill",
      "kill",
      "restartIncus",
      "restartIncus",
      "dropSession",
      "dropSession",
      "replace",
      "replace",
    ] as const
  )
    .map((fault) => ({ fault, order: random() }))
    .sort((a, b) => a.order - b.order);
  for (const { fault } of plan) {
    queue(2);
    await sleep(500 + random() * 3000);
    await faults[fault]();
  }
  github.chaos();

  // A runner that predates the session is never scaled down, so the last ones need jobs to go.
  const leftovers = async () => (await bed.instances()).filter(({ name }) => !foreignNames.has(name));
  await eventually(async () => {
    const done = github.findings().unfinished.length === 0;
    if (done && github.runners().some((runner) => runner.online)) queue(1);
    return done && (await leftovers()).length === 0 && github.runners().length === 0;
  }, 240_000);

  await eventually(() => {
    const findings = github.findings();
    const unexplained = findings.interrupted.filter((id) => !foreignNames.has(github.job(id).runnerName as string));
    expect({ ...findings, interrupted: unexplained }).toEqual(NO_FINDINGS);
  });
  expect(seen.peak).toBeLessThanOrEqual(MAX_RUNNERS);
  const summary = ({ name, status, config }: Instance) => ({ name, status, config });
  expect((await bed.instances()).map(summary)).toEqual(expect.arrayContaining([...foreign.values()].map(summary)));
  for (const name of foreignNames) expect(await read(name, "received.json"), name).toBeUndefined();
  expect(github.secrets().filter((secret) => [...logs, controller.log()].join().includes(secret))).toEqual([]);
});
