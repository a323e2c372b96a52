import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createGitHub } from "../../../runtime/github/client.ts";
import { createTransport } from "../../../runtime/github/transport.ts";
import { scratch } from "../../support/cli.ts";
import { eventually, startDaemon } from "../../testbed/process.ts";
import { describeWith } from "../../testbed/suite.ts";
import { NO_FINDINGS, spawnFakeGitHub } from "./index.ts";
import { installRealRunner } from "./real-runner.ts";

describeWith(["actions-runner"], "GitHub's own runner against the fake", () => {
  async function setUp() {
    const fake = await spawnFakeGitHub();
    const transport = createTransport();
    onTestFinished(async () => {
      transport.close();
      await fake.stop();
    });
    const { scaleSets } = createGitHub({
      url: fake.url,
      credentials: await fake.tokenCredentials(),
      transport,
      userAgent: "test",
    });
    const set = await scaleSets.ensure({ name: "linux" });
    const jit = await scaleSets.registerRunner(set.id, "real");
    const home = scratch();
    const env = { ...installRealRunner(home), ACTIONS_RUNNER_INPUT_JITCONFIG: jit.encoded };
    const runner = startDaemon(join(home, "bin/Runner.Listener"), ["run"], { cwd: home, env });
    onTestFinished(() => void runner.stop());
    return { fake, scaleSets, set, jit, home, runner };
  }

  test("runs a script step, reports success and leaves no registration", async () => {
    const { fake, scaleSets, set, home, runner } = await setUp();
    const session = await scaleSets.openSession(set.id, "test");
    const job = await fake.queueJob({ labels: "linux", script: `echo "$GITHUB_REPOSITORY" > ${home}/proof` });

    const heard: string[] = [];
    for (let after = 0; !heard.includes("JobCompleted real succeeded");) {
      const batch = await session.poll({ after, capacity: 1 });
      if (!batch) throw new Error(`nothing happened: ${runner.log()}`);
      heard.push(...batch.jobs.map(({ type, runnerName, result }) => `${type} ${runnerName} ${result}`.trim()));
      after = batch.id;
      await session.acknowledge(after);
    }

    expect(await runner.exited).toBe(0);
    expect(heard).toEqual(["JobAssigned", "JobStarted real", "JobCompleted real succeeded"]);
    expect(readFileSync(join(home, "proof"), "utf8")).toBe("acme/app\n");
    expect((await fake.job(job.id)).starts).toEqual(["real"]);
    expect(await fake.findings()).toEqual(NO_FINDINGS);
  });

  test("exits by itself when its registration is removed while it is idle", async () => {
    const { fake, scaleSets, jit, runner } = await setUp();
    await eventually(async () => (await fake.runners())[0].online);
    expect(await scaleSets.removeRunner(jit.runner.id)).toBe("removed");
    await runner.exited;
    expect(runner.log()).toContain("Listening for Jobs");
  });
});
