import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach } from "vitest";
import { type ControlPlane, startControlPlane } from "../testbed/control-plane.ts";
import { type GmcOptions, startGmc, startMeta } from "../testbed/gmc.ts";
import { GMC_USER, type InstallOptions, install } from "../testbed/install.ts";
import type { Daemon } from "../testbed/process.ts";

interface SuiteOptions extends InstallOptions {
  args?: string[];
  /** For kube-controller-manager, which runs only when some are named. */
  controllers?: string[];
}

/** A control plane with the charts installed, and the built GMC running under its own RBAC and the policies. */
export function useGmc({ args, controllers, ...installOptions }: SuiteOptions = {}) {
  const dir = mkdtempSync(join(tmpdir(), "ag-audit-"));
  const audit = join(dir, "audit.log");
  let installed: Awaited<ReturnType<typeof install>>;
  const suite = {
    cluster: undefined as unknown as ControlPlane,
    meta: undefined as unknown as Awaited<ReturnType<typeof startMeta>>,
    gmc: undefined as unknown as Daemon,
    options: undefined as unknown as GmcOptions,
    async restart(changes: Partial<GmcOptions> = {}) {
      await suite.gmc?.stop();
      suite.gmc = await startGmc({ ...suite.options, ...changes });
    },
    /** Every request that the GMC has made, by the API server's own record. */
    requests: () =>
      readFileSync(audit, "utf8")
        .split("\n")
        .slice(0, -1)
        .map((line) => JSON.parse(line))
        .map(({ verb, requestURI, objectRef, responseStatus }) => ({
          verb,
          uri: requestURI,
          ...objectRef,
          code: responseStatus?.code,
        })),
    writes: () => suite.requests().filter(({ verb }) => !["get", "list", "watch"].includes(verb)),
  };
  beforeAll(async () => {
    const rules = [{ level: "Metadata", users: [GMC_USER], omitStages: ["RequestReceived"] }];
    writeFileSync(join(dir, "policy.json"), JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules }));
    suite.cluster = await startControlPlane({
      apiServerArgs: [`--audit-policy-file=${dir}/policy.json`, `--audit-log-path=${audit}`],
    });
    suite.meta = await startMeta();
    installed = await install(suite.cluster, installOptions);
    if (controllers) suite.cluster.startControllerManager(controllers);
    suite.options = { kubeconfig: await installed.kubeconfigOf(), metaUrl: suite.meta.url, args };
    await suite.restart();
  });
  beforeEach(({ onTestFailed }) =>
    onTestFailed(() =>
      console.error(
        suite.gmc
          .log()
          .split("\n")
          .filter((line) => !line.includes('"info"'))
          .slice(-15)
          .join("\n"),
      ),
    ),
  );
  afterAll(async () => {
    await suite.gmc?.stop();
    suite.meta?.close();
    await installed?.stop();
    await suite.cluster?.stop();
    rmSync(dir, { recursive: true, force: true });
  });
  return suite;
}
