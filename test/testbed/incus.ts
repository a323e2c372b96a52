import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Incus, type Instance } from "../../runtime/incus-runner/incus/client.ts";
import { writeFiles } from "../support/files.ts";
import { eventually, startDaemon } from "./process.ts";
import { tool } from "./tools.ts";

const INCUSD = "/usr/libexec/incus/incusd";
const DEPLOY = join(import.meta.dirname, "../../deploy");

export const PROJECT = "runners";

/** A guest that follows the contract with no runner. It exits when a test pushes `finish`, and shows its payload. */
const TINY_INIT = `#!/bin/sh
export PATH=/bin
mount -t tmpfs tmpfs /run
mkdir -m 755 /run/incus-gh-runner-proof
mkdir -m 700 /run/incus-gh-runner
cd /run/incus-gh-runner
report() { echo "{\\"version\\":1,\\"state\\":\\"$1\\"}" >new; mv new status.json; echo "incus-gh-runner-guest state=$1" >/dev/console; }
until [ -e payload.ready ]; do sleep 0.2; done
report starting
mv payload.json received.json
rm payload.ready
report running
until [ -e finish ]; do sleep 0.5; done
report exited
sleep 30
`;

export type IncusBed = Awaited<ReturnType<typeof startIncus>>;

/** A real Incus that runs containers. Needs the namespaces of node/isolate.sh, and .ci/install-incus. */
export async function startIncus() {
  if (!process.env.AG_ISOLATED) throw new Error("Incus needs private namespaces: use `make e2e`");
  if (!fs.existsSync(INCUSD)) throw new Error("Incus is not installed: run .ci/install-incus");
  execFileSync("mount", ["-t", "sysfs", "sysfs", "/sys"]);
  execFileSync("mount", ["-t", "cgroup2", "cgroup2", "/sys/fs/cgroup"]);
  const dir = fs.mkdtempSync(join(tmpdir(), "i"));
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=3g,mode=755", "tmpfs", dir]);
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=64m,mode=755", "tmpfs", "/run"]);
  // Incus would load kernel modules, which no namespace holds.
  const stubs = join(dir, "stubs");
  fs.mkdirSync(stubs);
  fs.symlinkSync("/bin/false", join(stubs, "modprobe"));
  const socket = join(dir, "unix.socket");
  const PATH = [stubs, dirname(INCUSD), process.env.PATH].join(":");
  const env = { INCUS_DIR: dir, INCUS_SOCKET: socket, INCUS_CONF: join(dir, "client"), PATH };
  const client = new Incus(socket, PROJECT);
  const run = (project: string, args: string[], input = "") =>
    execFileSync("incus", args, {
      env: { ...process.env, ...env, INCUS_PROJECT: project },
      encoding: "utf8",
      input,
      stdio: "pipe",
    });
  const incus = (...args: string[]) => run(PROJECT, args);

  async function boot() {
    const started = startDaemon(INCUSD, [], { env });
    await eventually(() => new Incus(socket, "default").get("/profiles/default"));
    return started;
  }
  let daemon = await boot();
  run("default", ["config", "set", "images.auto_update_interval=0"]);
  run("default", ["storage", "create", "pool", "dir"]);
  // A restricted project refuses privileged containers, so no guest's root is this machine's.
  const allowed = ["containers.lowlevel", "containers.nesting", "devices.disk", "devices.proxy"];
  const restrictions = ["restricted=true", ...allowed.map((what) => `restricted.${what}=allow`)];
  run("default", ["project", "create", PROJECT, ...restrictions.map((setting) => `--config=${setting}`)]);
  incus("profile", "device", "add", "default", "root", "disk", "path=/", "pool=pool");

  function addImage(alias: string, fill: (root: string) => void) {
    const image = join(dir, `image-${alias}`);
    writeFiles(image, {
      "metadata.yaml": `architecture: ${process.arch === "x64" ? "x86_64" : "aarch64"}\ncreation_date: 1\n`,
    });
    for (const folder of ["dev", "proc", "sys", "run", "etc"])
      fs.mkdirSync(join(image, "rootfs", folder), { recursive: true });
    fill(join(image, "rootfs"));
    execFileSync("tar", ["-C", image, "-cf", `${image}.tar`, "metadata.yaml", "rootfs"]);
    incus("image", "import", `${image}.tar`, "--alias", alias);
    for (const path of [image, `${image}.tar`]) fs.rmSync(path, { recursive: true });
  }
  addImage("tiny", (root) => {
    fs.cpSync("/bin/busybox", join(root, "bin/busybox"));
    for (const name of ["sh", "mount", "mkdir", "mv", "rm", "sleep"])
      fs.symlinkSync("busybox", join(root, "bin", name));
    writeFiles(root, { "sbin/init": TINY_INIT });
    fs.chmodSync(join(root, "sbin/init"), 0o755);
  });

  return {
    dir,
    socket,
    client,
    incus,
    run,
    addImage,
    instances: async () => [...(await client.get<Instance[]>("/instances", undefined, { recursion: "1" }))],
    /** Containers keep running, as they do through an upgrade or a crash. */
    async restart() {
      void daemon.stop();
      await eventually(() => !daemon.running());
      daemon = await boot();
    },
    log: () => daemon.log(),
    stop: () => void daemon.stop(),
  };
}

/**
 * An image that boots systemd, with this machine's /usr mounted read-only to spare a download, and a profile of the
 * same name. What `fill` puts in /usr/local is mounted over it.
 */
export function addSystemdImage(bed: IncusBed, alias: string, fill: (root: string) => void) {
  const local = join(bed.dir, `${alias}-local`);
  bed.addImage(alias, (root) => {
    for (const name of ["bin", "sbin", "lib", "lib64"]) fs.symlinkSync(`usr/${name}`, join(root, name));
    for (const name of ["usr/local", "tmp", "var/log", "var/tmp", "root"])
      fs.mkdirSync(join(root, name), { recursive: true });
    fs.chmodSync(join(root, "tmp"), 0o1777);
    const pam = "auth sufficient pam_rootok.so\naccount required pam_permit.so\nsession required pam_permit.so\n";
    writeFiles(join(root, "etc"), {
      passwd: "root:x:0:0::/root:/bin/bash\nactions-runner:x:1001:1001::/opt/actions-runner:/bin/bash\n",
      group: "root:x:0:\nactions-runner:x:1001:\nincus-admin:x:900:\n",
      "machine-id": "0123456789abcdef0123456789abcdef\n",
      "os-release": "ID=test\n",
      "pam.d/runuser": pam,
    });
    fs.mkdirSync(join(root, "etc/systemd/system"), { recursive: true });
    fs.symlinkSync("/usr/lib/systemd/system/multi-user.target", join(root, "etc/systemd/system/default.target"));
    fill(root);
    fs.renameSync(join(root, "usr/local"), local);
  });
  bed.incus("profile", "copy", "default", alias);
  bed.incus("profile", "set", alias, "raw.lxc=lxc.init.cmd=/usr/lib/systemd/systemd");
  mountInto(bed, alias, "/usr", "/usr");
  mountInto(bed, alias, local, "/usr/local");
}

export function addDevice(bed: IncusBed, profile: string, name: string, type: string, settings: object) {
  const pairs = Object.entries(settings).map(([key, value]) => `${key}=${value}`);
  bed.incus("profile", "device", "add", profile, name, type, ...pairs);
}

export function mountInto(bed: IncusBed, profile: string, source: string, path: string, readonly = true) {
  addDevice(bed, profile, path.slice(1).replaceAll("/", "-"), "disk", { source, path, readonly });
}

/** Lets instances with this profile reach a loopback port of the test. */
export function forwardPort(bed: IncusBed, profile: string, port: number) {
  const address = `tcp:127.0.0.1:${port}`;
  addDevice(bed, profile, `port${port}`, "proxy", { bind: "instance", listen: address, connect: address });
}

/** The image and profile `guest`: systemd, our guest files and GitHub's runner, which trusts `ca`. */
export function addGuestImage(bed: IncusBed, ca: string) {
  const lib = fs.realpathSync(join(dirname(tool("actions-runner")), "../lib"));
  addSystemdImage(bed, "guest", (root) => {
    execFileSync(join(DEPLOY, "guest/install"), [root]);
    fs.cpSync(join(lib, "actions-runner"), join(root, "opt/actions-runner"), {
      recursive: true,
      verbatimSymlinks: true,
    });
    execFileSync("chown", ["-hR", "1001:1001", join(root, "opt/actions-runner")]);
    const settings = [
      "DOTNET_ROOT=/opt/lib/dotnet",
      "DOTNET_LTTNG=0",
      "LD_LIBRARY_PATH=/opt/lib",
      "SSL_CERT_FILE=/etc/ca.pem",
    ];
    writeFiles(root, { "etc/ca.pem": ca, "etc/default/incus-gh-runner-guest": `${settings.join("\n")}\n` });
  });
  mountInto(bed, "guest", lib, "/opt/lib");
}
