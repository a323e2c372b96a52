import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect } from "./api.ts";
import { type Daemon, eventually, freePort, startDaemon } from "./process.ts";
import { tool } from "./tools.ts";

export interface ControlPlaneOptions {
  version?: "1.31" | "1.34";
  /** Runs kube-controller-manager too: `true` for its default controllers, or a list for `--controllers`. */
  controllers?: boolean | string[];
  address?: string;
  apiServerArgs?: string[];
}

export type ControlPlane = Awaited<ReturnType<typeof startControlPlane>>;

/** A real etcd and kube-apiserver in a scratch folder. */
export async function startControlPlane(options: ControlPlaneOptions = {}) {
  const { version = "1.34", address = "127.0.0.1" } = options;
  const dir = mkdtempSync(join(tmpdir(), "ag-control-plane-"));
  const [port, etcdPort, peerPort] = [await freePort(), await freePort(), await freePort()];
  const url = `https://${address}:${port}`;
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const token = randomUUID();
  const caFile = join(dir, "certs/apiserver.crt");
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writeFileSync(join(dir, "sa.key"), privateKey.export({ type: "sec1", format: "pem" }));
  writeFileSync(join(dir, "tokens.csv"), `${token},admin,admin,system:masters\n`);

  const daemons: Daemon[] = [];
  function start(file: string, args: string[]) {
    // Less frequent collection makes the Go servers start markedly faster.
    const daemon = startDaemon(file, args, { cwd: dir, env: { GOGC: "400" } });
    daemons.push(daemon);
    return daemon;
  }
  async function stopAll() {
    await Promise.all(daemons.map((daemon) => daemon.stop()));
    rmSync(dir, { recursive: true, force: true });
  }
  async function startApiServer(probePath = "/readyz") {
    const daemon = start(tool(version === "1.31" ? "kube-apiserver-1.31" : "kube-apiserver"), [
      `--etcd-servers=${etcdUrl}`,
      "--cert-dir=certs",
      `--bind-address=${address}`,
      `--advertise-address=${address}`,
      `--secure-port=${port}`,
      "--authorization-mode=RBAC",
      "--token-auth-file=tokens.csv",
      "--allow-privileged",
      "--service-cluster-ip-range=10.96.0.0/16",
      "--service-account-issuer=https://kubernetes.default.svc",
      "--service-account-key-file=sa.key",
      "--service-account-signing-key-file=sa.key",
      ...(address === "127.0.0.1" ? ["--endpoint-reconciler-type=none"] : []),
      ...(options.apiServerArgs ?? []),
    ]);
    const ready = await eventually(async () => {
      if (!daemon.running()) return "exited";
      const probe = connect(url, readFileSync(caFile, "utf8"), token);
      return (await probe.send("GET", probePath).finally(probe.close)).ok;
    }, 150_000).catch(() => "timed out");
    if (ready === true) return daemon;
    await stopAll();
    throw new Error(`kube-apiserver ${ready}:\n${daemon.log().slice(-3000)}`);
  }

  start(tool("etcd"), [
    "--data-dir=etcd",
    "--unsafe-no-fsync",
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
    `--listen-peer-urls=http://127.0.0.1:${peerPort}`,
  ]);
  let apiServer = await startApiServer();
  const ca = readFileSync(caFile, "utf8");
  const api = connect(url, ca, token);

  /** Writes a kubeconfig that signs in with this token, and gives its path. */
  function kubeconfigFor(userToken: string) {
    const file = join(dir, `kubeconfig-${randomUUID()}`);
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster: { server: url, "certificate-authority": caFile } }],
      users: [{ name: "test", user: { token: userToken } }],
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      "current-context": "test",
    };
    writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
    return file;
  }
  const kubeconfig = kubeconfigFor(token);

  /** Call after installing CRDs: the garbage collector is slow to notice kinds that come later. */
  function startControllerManager(controllers: string[] = ["*"]) {
    return start(tool(version === "1.31" ? "kube-controller-manager-1.31" : "kube-controller-manager"), [
      `--kubeconfig=${kubeconfig}`,
      `--controllers=${controllers.join(",")}`,
      "--secure-port=0",
      "--leader-elect=false",
      "--service-account-private-key-file=sa.key",
      `--root-ca-file=${caFile}`,
      "--flex-volume-plugin-dir=flex",
    ]);
  }
  if (options.controllers) startControllerManager(options.controllers === true ? undefined : options.controllers);

  return {
    url,
    dir,
    ca,
    caFile,
    token,
    kubeconfig,
    kubeconfigFor,
    api,
    startControllerManager,
    /** Resolves once `probePath` answers. */
    async restartApiServer(probePath?: string) {
      await apiServer.stop();
      apiServer = await startApiServer(probePath);
    },
    async stop() {
      api.close();
      await stopAll();
    },
  };
}
