import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { eventually, startDaemon } from "./process.ts";

export const GMC_BUNDLE = join(import.meta.dirname, "../../dist/gmc.js");
export const IMAGE = `example.test/actions-gateway@sha256:${"a".repeat(64)}`;

/** An address in each of the stand-in's ranges. */
export const GITHUB_ADDRESS = "140.82.112.3";
export const RANGES = { api: ["140.82.112.0/21"], actions: ["20.1.0.0/16", "2a01:111::/36"], web: ["140.82.120.0/21"] };

/** Stands in for GitHub's meta endpoint. Set `answer` to a body, or to a status to fail with. */
export async function startMeta(answer: object | number = RANGES, host = "127.0.0.1") {
  const meta = { answer, requests: 0, url: "", close: () => server.close().closeAllConnections() };
  const server = createServer((_, response) => {
    meta.requests++;
    if (typeof meta.answer === "number") response.writeHead(meta.answer).end();
    else response.end(JSON.stringify(meta.answer));
  }).listen(0, host);
  await once(server, "listening");
  meta.url = `http://${host}:${(server.address() as AddressInfo).port}/meta`;
  return meta;
}

export interface GmcOptions {
  /** From `kubeconfigOf()`, so that it runs under its own RBAC. */
  kubeconfig: string;
  metaUrl: string;
  args?: string[];
  env?: NodeJS.ProcessEnv;
}

/** The built GMC as a local process that listens on nothing, unless `args` say otherwise. */
export function spawnGmc({ kubeconfig, metaUrl, args = [], env }: GmcOptions) {
  const quiet = ["--health-probe-bind-address=0", "--webhook-bind-address=0"];
  const defaults = quiet.filter((flag) => !args.some((given) => given.startsWith(flag.slice(0, -1))));
  return startDaemon(
    process.execPath,
    [GMC_BUNDLE, `--kubeconfig=${kubeconfig}`, `--github-meta-url=${metaUrl}`, ...defaults, ...args],
    {
      env: {
        AGC_IMAGE: IMAGE,
        PROXY_IMAGE: IMAGE,
        KUBERNETES_SERVICE_HOST: "10.96.0.1",
        KUBERNETES_SERVICE_PORT: "443",
        ...env,
      },
    },
  );
}

/** Resolves once it is reconciling. */
export async function startGmc(options: GmcOptions) {
  const gmc = spawnGmc(options);
  await eventually(() => !gmc.running() || gmc.log().includes('"reconciling"'), 120_000);
  if (!gmc.running()) throw new Error(`the GMC exited:\n${gmc.log()}`);
  return gmc;
}
