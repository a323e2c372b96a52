import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { PRELUDE, SCALE_SET_COMMAND } from "../../../runtime/agc/launcher.ts";
import { scratch, writeFiles } from "../../support/cli.ts";
import { eventually, startDaemon } from "../../testbed/process.ts";

/** Runs a worker's command with this in place of GitHub's run.sh. */
function launch(script: string, env = (_home: string) => ({})) {
  const home = scratch();
  writeFiles(home, { "run.sh": `#!/bin/bash\n${script}\n`, jitconfig: "the config", roots: "ROOTS", proxy: "PROXY" });
  chmodSync(join(home, "run.sh"), 0o755);
  const unset = { PROXY_CA_CERT_PATH: "", GITHUB_CA_CERT_PATH: "", NODE_EXTRA_CA_CERTS: "" };
  const worker = startDaemon("/bin/sh", ["-c", PRELUDE, "runner", ...SCALE_SET_COMMAND], {
    env: { ...unset, RUNNER_HOME_DIR: home, PAYLOAD_SECRET_PATH: home, ...env(home) },
  });
  onTestFinished(() => void worker.stop());
  return { ...worker, home, started: () => eventually(() => existsSync(join(home, "up"))) };
}

test("the runner gets its configuration outside its arguments, and its exit code is passed on", async () => {
  const worker = launch('echo "$# $ACTIONS_RUNNER_INPUT_JITCONFIG"; exit 7');
  expect([await worker.exited, worker.log()]).toEqual([7, "0 the config\n"]);
});

test("the proxy's certificate joins the image's roots, and one that cannot be read stops the worker", async () => {
  const trusting = (file: string) => (home: string) => ({
    SSL_CERT_FILE: join(home, "roots"),
    PROXY_CA_CERT_PATH: join(home, file),
  });
  const worker = launch('cat "$SSL_CERT_FILE" "$NODE_EXTRA_CA_CERTS"', trusting("proxy"));
  expect([await worker.exited, worker.log()]).toEqual([0, "ROOTS\nPROXY\n".repeat(2)]);
  const broken = launch("touch up", trusting("missing"));
  expect([await broken.exited, existsSync(join(broken.home, "up"))]).toEqual([1, false]);
});

test("SIGTERM reaches the runner, which can pass it on as SIGINT and is waited for", async () => {
  const worker = launch(
    "trap 'kill -INT $$' TERM; trap 'sleep 0.2; echo clean >end; exit 3' INT; touch up; while :; do sleep 0.05; done",
  );
  await worker.started();
  expect(await worker.stop("SIGTERM")).toBe(3);
  expect(readFileSync(join(worker.home, "end"), "utf8")).toBe("clean\n");
});

test("a runner that ignores SIGTERM is killed after WORKER_SHUTDOWN_GRACE", async () => {
  const worker = launch("trap '' TERM; touch up; while :; do sleep 0.05; done", () => ({
    WORKER_SHUTDOWN_GRACE: "0.2s",
  }));
  await worker.started();
  expect(await worker.stop("SIGTERM")).toBe(137);
});
