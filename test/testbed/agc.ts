import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { type Tenant, tenantIn } from "../support/tenant.ts";
import { project } from "../support/volumes.ts";
import { type ControlPlaneOptions, startControlPlane } from "./control-plane.ts";
import { startGmc, startMeta } from "./gmc.ts";
import { type InstallOptions, install } from "./install.ts";
import { eventually, startDaemon } from "./process.ts";

export const AGC_BUNDLE = join(import.meta.dirname, "../../dist/agc.js");

/** Waits that suit a fake GitHub on the same machine. */
export const QUICK = { MAX_BACKOFF: "1s", GITHUB_REQUEST_TIMEOUT: "10s" };

export type Platform = Awaited<ReturnType<typeof startPlatform>>;
export type RunningAgc = Awaited<ReturnType<Platform["startAgc"]>>;

interface AgcOptions {
  /** The AGC's Deployment. */
  name: string;
  /** A fake's. It replaces the gateway's, and is reached with no proxy. */
  githubUrl: string;
  env?: NodeJS.ProcessEnv;
}

/** A control plane with the charts installed and the GMC running, but no node. */
export async function startPlatform(
  options: InstallOptions & Pick<ControlPlaneOptions, "controllers"> & { args?: string[] } = {},
) {
  const cluster = await startControlPlane();
  const meta = await startMeta();
  const installed = await install(cluster, options);
  if (Array.isArray(options.controllers)) cluster.startControllerManager(options.controllers);
  const gmc = await startGmc({ kubeconfig: await installed.kubeconfigOf(), metaUrl: meta.url, args: options.args });

  async function mountVolumes(tenant: Tenant, root: string, { volumes, containers: [{ volumeMounts }] }) {
    for (const { name, mountPath } of volumeMounts) {
      const { secret, configMap } = volumes.find((volume) => volume.name === name);
      if (name === "metrics-tls" || !(secret ?? configMap)) continue;
      const { data } = await (secret
        ? tenant.get("Secret", secret.secretName)
        : tenant.get("ConfigMap", configMap.name));
      const files = Object.entries<string>(data).map(([key, value]) => [key, secret ? atob(value) : value]);
      mkdirSync(join(root, mountPath), { recursive: true });
      project(join(root, mountPath), Object.fromEntries(files));
    }
  }

  /** Runs the built AGC as its Deployment says: with those variables, volumes and rights. Resolves once it serves. */
  async function startAgc(namespace: string, { name, githubUrl, env }: AgcOptions) {
    const tenant = tenantIn(cluster.api, namespace);
    const { spec } = (await eventually(async () => (await tenant.get("Deployment", name)) ?? false)).spec.template;
    const root = mkdtempSync(join(cluster.dir, "agc-"));
    await mountVolumes(tenant, root, spec);
    const daemon = startDaemon(process.execPath, [AGC_BUNDLE], {
      env: {
        ...Object.fromEntries(spec.containers[0].env.map((each) => [each.name, each.value])),
        KUBECONFIG: await eventually(() => installed.kubeconfigOf(namespace, spec.serviceAccountName)),
        MOUNT_ROOT: root,
        HEALTH_BIND_ADDRESS: "127.0.0.1:0",
        GITHUB_ORG_URL: githubUrl,
        HTTP_PROXY: "",
        HTTPS_PROXY: "",
        ...env,
      },
    });
    const port = await eventually(
      () => !daemon.running() || (/"healthPort":(\d+)/.exec(daemon.log())?.[1] ?? false),
      120_000,
    );
    if (!daemon.running()) throw new Error(`the AGC exited:\n${daemon.log()}`);
    await tenant.setReady(name, 1);
    const scrape = async () => (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
    return {
      ...daemon,
      scrape,
      /** As the kubelet does when a mounted Secret has changed. */
      remount: () => mountVolumes(tenant, root, spec),
      /** The sum of the series with this name, less its prefix, whose labels hold `label`. */
      async metric(metric: string, label = "") {
        const lines = (await scrape()).split("\n").filter((line) => line.startsWith(`actions_gateway_${metric}{`));
        return lines
          .filter((line) => line.includes(label))
          .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
      },
    };
  }

  return {
    cluster,
    startAgc,
    kubeconfigOf: (namespace: string, account: string) => installed.kubeconfigOf(namespace, account),
    async stop() {
      await gmc.stop();
      meta.close();
      await installed.stop();
      await cluster.stop();
    },
  };
}
