import { existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { entryCommand, entryScript } from "../../../../runtime/agc/classic/order.ts";
import { BrokerClient } from "../../../../runtime/agc/classic/wire/broker.ts";
import { Registry } from "../../../../runtime/agc/classic/wire/registry.ts";
import { RunService } from "../../../../runtime/agc/classic/wire/run-service.ts";
import { createGitHub } from "../../../../runtime/github/client.ts";
import { createTransport } from "../../../../runtime/github/transport.ts";
import { NO_FINDINGS, startFakeGitHub } from "../../../fakes/github/index.ts";
import { installRealRunner } from "../../../fakes/github/real-runner.ts";
import { scratch } from "../../../support/cli.ts";
import { eventually, startDaemon } from "../../../testbed/process.ts";
import { describeWith } from "../../../testbed/suite.ts";
import { tool } from "../../../testbed/tools.ts";

function enter(home: string, payload: string, jitConfig: string, env = {}) {
  const files = { payload: join(home, "payload"), jitConfig: join(home, "jit"), cancelled: join(home, "cancelled") };
  writeFileSync(files.payload, payload);
  writeFileSync(files.jitConfig, jitConfig);
  writeFileSync(files.cancelled, "");
  writeFileSync(join(home, "entry.cjs"), entryScript(files));
  const [file, ...args] = entryCommand(join(home, "entry.cjs"));
  const entry = startDaemon(file, args, { cwd: home, env });
  onTestFinished(async () => {
    await entry.stop("SIGTERM");
  });
  return { ...entry, cancel: () => writeFileSync(files.cancelled, "true") };
}

function shipNode(home: string, folder: string, node: string) {
  mkdirSync(join(home, "externals", folder, "bin"), { recursive: true });
  symlinkSync(node, join(home, "externals", folder, "bin/node"));
}

describeWith(["actions-runner"], "the entry around GitHub's own Runner.Worker", () => {
  async function runJob(script: string) {
    const fake = await startFakeGitHub();
    const transport = createTransport();
    onTestFinished(() => fake.stop().finally(() => transport.close()));
    const github = createGitHub({ url: fake.url, credentials: fake.tokenCredentials(), transport, userAgent: "test" });
    const { signal } = new AbortController();
    const runner = await new Registry(github).add("real", 1, ["linux"], signal);
    const caller = github.newCaller();
    const client = new BrokerClient(runner, { caller, version: "2.335.1", owner: "test", pollTimeoutMs: 60_000 });
    const home = scratch();
    const { id } = fake.queueJob({ labels: "linux", script: `cd ${home}; ${script}` });
    await client.open(signal);
    const { delivery } = await client.poll("Online", signal);
    const { payload } = await new RunService(caller).acquire(delivery, client.token, signal);

    const env = installRealRunner(home);
    // This build links to the Node 16 of its package, which is as old as any that a runner ships.
    rmSync(join(home, "externals"), { recursive: true });
    shipNode(home, "node16", join(dirname(tool("actions-runner")), "node"));
    const entry = enter(home, payload, runner.encoded, env);
    return {
      fake,
      home,
      entry,
      job: () => fake.job(id),
      began: () => eventually(() => existsSync(join(home, "began"))),
    };
  }
  // The runner first sends SIGINT, which a step that ignored it would outlast for ten seconds.
  const UNTIL_STOPPED = "touch began; exec sleep 600";

  test("runs a step whose text is not ASCII, and exits 0", async () => {
    const { fake, home, entry, job } = await runJob("echo 'größer 🚀' > proof");
    expect(await entry.exited, entry.log()).toBe(0);
    expect(readFileSync(join(home, "proof"), "utf8")).toBe("größer 🚀\n");
    expect(statSync(join(home, ".credentials_rsaparams")).mode & 0o777).toBe(0o600);
    expect([job().result, job().starts, fake.findings()]).toEqual(["succeeded", ["real"], NO_FINDINGS]);
  });

  test("passes a cancellation on", async () => {
    const { entry, job, began } = await runJob(UNTIL_STOPPED);
    await began();
    entry.cancel();
    expect([await entry.exited, job().result]).toEqual([103, "canceled"]);
  });

  test("turns SIGTERM into a shutdown, which fails the job at once", async () => {
    const { entry, job, began } = await runJob(UNTIL_STOPPED);
    await began();
    expect([await entry.stop("SIGTERM"), job().result]).toEqual([102, "failed"]);
  });
});

const CONFIG = Buffer.from(JSON.stringify({ ".runner": "e30=", "../escape": "e30=" })).toString("base64");

function homeWith(worker?: string) {
  const home = join(scratch(), "runner");
  shipNode(home, "node20", "/bin/false");
  shipNode(home, "node24", process.execPath);
  shipNode(home, "node24_alpine", "/bin/false");
  mkdirSync(join(home, "bin"));
  if (worker) writeFileSync(join(home, "bin/Runner.Worker"), `#!/bin/sh\n${worker}`, { mode: 0o755 });
  return home;
}

test.each([
  ["exit 100", 0],
  ["exit 101", 0],
  ["exit 102", 102],
  ["exit 0", 1],
  ["kill -KILL $$", 1],
])("a worker that ends by `%s` gives exit code %i", async (worker, code) => {
  const home = homeWith(worker);
  expect(await enter(home, "x".repeat(1 << 20), CONFIG).exited).toBe(code);
  expect(existsSync(join(home, "../escape"))).toBe(false);
});

test.each([
  ["Node", () => scratch(), /no Node in .*externals/],
  ["Runner.Worker", () => homeWith(), /cannot start .*bin\/Runner.Worker/],
])("an image without %s says so", async (_, home, message) => {
  const entry = enter(home(), "{}", CONFIG);
  expect(await entry.exited).toBe(127);
  expect(entry.log()).toMatch(message);
});
