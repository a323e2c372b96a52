import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished, test } from "vitest";
import manifest from "../../package.json";
import { NO_FINDINGS } from "../fakes/github/index.ts";
import { BUNDLE, incusRunner, startGitHubFor } from "../runtime/incus-runner/program.ts";
import { ROOT, scratch } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import {
  addDevice,
  addGuestImage,
  addSystemdImage,
  forwardPort,
  type IncusBed,
  mountInto,
  PROJECT,
  startIncus,
} from "../testbed/incus.ts";
import { eventually } from "../testbed/process.ts";

let bed: IncusBed;
beforeAll(async () => {
  bed = await startIncus();
});
afterAll(() => bed?.stop());

test("GitHub's runner runs a job under our guest files, its proof verifies, and nothing is left", async () => {
  const dir = scratch();
  const { github, ca, configure, start, run, verify } = await startGitHubFor(dir, bed.socket);
  const shared = join(bed.dir, "shared");
  fs.mkdirSync(shared);
  fs.chmodSync(shared, 0o777);
  addGuestImage(bed, ca);
  forwardPort(bed, "guest", github.port);
  mountInto(bed, "guest", shared, "/shared", false);
  configure({
    incus: { image: "guest", profiles: ["guest"], instance_type: "container", diagnostics_dir: join(dir, "logs") },
    job_proof: { host_id: "host-1", signing_key_file: join(dir, "proof.key") },
    reconcile_interval: "500ms",
  });
  // As the systemd unit runs it.
  const controller = start({ NODE_OPTIONS: "--jitless" });
  onTestFinished(() => void controller.stop());
  onTestFailed(() => console.log(controller.log(), github.requestCounts()));

  const script = `unset LD_LIBRARY_PATH
    id -un >/shared/user
    if ls /run/incus-gh-runner; then exit 1; fi
    incus-gh-runner-proof --output /shared/proof.json
    touch /shared/waiting
    until [ -e /shared/go ]; do sleep 0.1; done`;
  const job = github.queueJob({ labels: "incus", script });
  await eventually(() => fs.existsSync(join(shared, "waiting")), 90_000);

  const [instance] = await bed.instances();
  await eventually(async () => {
    const { runners } = JSON.parse((await run("status", "-o", "json")).stdout);
    expect(runners).toMatchObject([{ name: instance.name, state: "busy", job: `acme/app run ${job.runId}: build` }]);
  });
  const listener = execFileSync("pgrep", ["-af", "Runner.Listener"], { encoding: "utf8" });
  const jitConfig = /--jitconfig (\S+)/.exec(listener)?.[1] as string;
  expect(bed.incus("exec", instance.name, "--", "ls", "/run/incus-gh-runner")).toBe("status.json\n");
  fs.writeFileSync(join(shared, "go"), "");

  await eventually(async () => (await bed.instances()).length === 0);
  expect(github.job(job.id)).toMatchObject({ result: "succeeded", starts: [instance.name] });
  expect(fs.readFileSync(join(shared, "user"), "utf8")).toBe("actions-runner\n");
  await eventually(() => expect(github.findings()).toEqual(NO_FINDINGS));

  const verified = await verify(join(shared, "proof.json"));
  expect(verified.stderr).toBe("");
  expect(JSON.parse(verified.stdout)).toMatchObject({
    github: { job_id: job.id, runner_name: instance.name, repository: "app", scale_set_name: "incus" },
    machine: { instance_uuid: instance.config["volatile.uuid"], profiles: [{ name: "guest" }] },
  });
  expect(fs.statSync(join(shared, "proof.json")).mode & 0o777).toBe(0o600);

  const consoleLog = fs.readFileSync(join(dir, "logs", `${instance.name}.console.log`), "utf8");
  expect(consoleLog).toMatch(
    /state=starting[^]*state=running[^]*state=exited[^]*action=poweroff exit_code=0 grace_seconds=30/,
  );
  expect(await controller.stop("SIGTERM")).toBe(0);
  expect(github.scaleSets()).toMatchObject([{ sessionOwner: undefined }]);
  const visible = [controller.log(), consoleLog, JSON.stringify(instance)].join();
  expect([jitConfig.slice(-60), ...github.secrets()].filter((secret) => visible.includes(secret))).toEqual([]);
});

test("the systemd unit and its drop-ins verify, and the controller runs under them", async () => {
  const dir = scratch();
  const { github, configure } = await startGitHubFor(dir, "/var/lib/incus/unix.socket");
  const { clientId, installationId, privateKey } = github.appCredentials();
  const settings = {
    incus: { instance_type: "container", diagnostics_dir: "/var/log/incus-gh-runner/diagnostics" },
    job_proof: { host_id: "host-1" },
    capacity: { min_runners: 1 },
    state_dir: "",
  };
  configure({ ...settings, github: { token_file: "", app: { client_id: clientId, installation_id: installationId } } });
  const deployed = (name: string) => fs.readFileSync(join(ROOT, "deploy/systemd", name), "utf8");
  const dropIns = "etc/systemd/system/incus-gh-runner.service.d";
  const installed = "usr/local/lib/node_modules/actions-gateway";
  addSystemdImage(bed, "host", (root) => {
    writeFiles(root, {
      "etc/systemd/system/incus-gh-runner.service": deployed("incus-gh-runner.service"),
      [`${installed}/package.json`]: JSON.stringify(manifest),
      [`${dropIns}/credentials.conf`]: deployed("credentials-github-app.conf"),
      [`${dropIns}/job-proof.conf`]: deployed("credentials-job-proof-file.conf"),
      "etc/incus-gh-runner/config.yaml": fs.readFileSync(join(dir, "config.yaml")),
      "etc/incus-gh-runner/github-app-private-key.pem": privateKey,
      "etc/incus-gh-runner/machine-provenance-key.pem": fs.readFileSync(join(dir, "proof.key")),
      "etc/ssl/certs/ca-certificates.crt": fs.readFileSync(join(dir, "ca.pem")),
      "var/lib/incus/.keep": "",
    });
    for (const key of ["github-app-private-key", "machine-provenance-key"]) {
      fs.chmodSync(join(root, `etc/incus-gh-runner/${key}.pem`), 0o600);
    }
    // As "npm install --global" lays it out.
    const program = join(installed, manifest.bin["incus-gh-runner"]);
    fs.cpSync(BUNDLE, join(root, program));
    fs.mkdirSync(join(root, "usr/local/bin"));
    fs.symlinkSync("/opt/node/bin/node", join(root, "usr/local/bin/node"));
    fs.symlinkSync(`/${program}`, join(root, "usr/local/bin/incus-gh-runner"));
  });
  forwardPort(bed, "host", github.port);
  mountInto(bed, "host", join(process.execPath, "../.."), "/opt/node");
  const sockets = { listen: "unix:/var/lib/incus/unix.socket", connect: `unix:${bed.socket}` };
  addDevice(bed, "host", "incus", "proxy", { bind: "instance", ...sockets, gid: 900, mode: "0660" });
  bed.incus("launch", "host", "host", "--profile", "host", "-c", "security.nesting=true");
  const inside = (command: string) => bed.incus("exec", "host", "--", "sh", "-ec", `${command} 2>&1`);
  onTestFailed(() => console.log(inside("journalctl --no-pager | tail -40")));
  await eventually(() => inside("systemctl is-active basic.target"));

  for (const name of fs.readdirSync(join(ROOT, "deploy/systemd")).filter((file) => file.startsWith("credentials-"))) {
    bed.incus("file", "push", join(ROOT, "deploy/systemd", name), `host/${dropIns}/z.conf`);
    expect(inside(`systemd-analyze verify --man=no incus-gh-runner.service 2>&1; rm /${dropIns}/z.conf`), name).toBe(
      "",
    );
  }

  inside("systemctl start incus-gh-runner");
  const status = () => inside("incus-gh-runner status");
  await eventually(() => expect(status()).toMatch(/incus-gh-runner-\S+ +ready +Running +running/));
  expect(inside("ps -o uid= -p $(systemctl show -P MainPID incus-gh-runner)").trim()).not.toBe("0");

  // The restart closes the dead process's session, where waiting for it to lapse would take 90 s.
  inside("systemctl kill --signal=KILL incus-gh-runner");
  await eventually(() => github.requests("open-session").filter((request) => request.status === 200).length === 2);
  expect(github.requests("open-session")).toHaveLength(2);
  await eventually(() => expect(status()).toContain(" ready "));
  inside("systemctl stop incus-gh-runner");
  expect(inside("systemctl show -P Result incus-gh-runner")).toBe("success\n");
  expect(github.runners()).toHaveLength(1);

  // The other two drop-ins. With no TPM here, the key is sealed to the host's own secret.
  configure({ ...settings, github: { token_file: "" } });
  const put = (path: string, text: string) => bed.run(PROJECT, ["file", "push", "-", `host/${path}`], text);
  put("etc/incus-gh-runner/config.yaml", fs.readFileSync(join(dir, "config.yaml"), "utf8"));
  put("etc/incus-gh-runner/github-token", github.tokenCredentials().token);
  put(`${dropIns}/credentials.conf`, deployed("credentials-personal-access-token.conf"));
  put(`${dropIns}/job-proof.conf`, deployed("credentials-job-proof-tpm.conf"));
  inside(`cd /etc/incus-gh-runner; mkdir -p /etc/credstore.encrypted
    systemd-creds encrypt --with-key=host --name=machine-provenance-key machine-provenance-key.pem \\
      /etc/credstore.encrypted/incus-gh-runner-machine-provenance-key.cred
    rm *.pem; systemctl daemon-reload; systemctl start incus-gh-runner`);
  await eventually(() => expect(status()).toContain(" ready "));
});

test("validate reads a real daemon, and names all that differs", async () => {
  const written = await incusRunner([
    "baseline",
    "--dns-address=192.0.2.53",
    "--proxy-address=192.0.2.10",
    "--storage-source=tank",
  ]);
  const baseline = JSON.parse(written.stdout);
  bed.run("default", ["network", "acl", "create", "runner-egress"], JSON.stringify(baseline.network_acl));
  const file = join(scratch({ "baseline.json": written.stdout }), "baseline.json");
  const { exitCode, stdout, stderr } = await incusRunner(["validate", file, "--socket", bed.socket]);
  expect([exitCode, stdout]).toEqual([1, ""]);
  expect(stderr).toContain("project drift detected: it does not exist");
  expect(stderr).toContain("storage pool drift detected: it does not exist");
  expect(stderr).not.toContain("ACL drift");
});
