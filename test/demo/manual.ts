import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { Install } from "../../generated/constants.ts";
import { createFakeGitHub, startFakeGitHub } from "../fakes/github/index.ts";
import { selfSigned } from "../support/certificates.ts";
import type { TestNode } from "../testbed/node/index.ts";
import { eventually } from "../testbed/process.ts";
import { tool } from "../testbed/tools.ts";

const ROOT = join(import.meta.dirname, "../..");
const PAGE = readFileSync(join(ROOT, "docs/getting-started.md"), "utf8");

/** The page's one code block that holds this text. */
function block(holding: string) {
  const found = Array.from(PAGE.matchAll(/^```\w+\n(.*?)^```/gms), ([, code]) => code).filter((code) =>
    code.includes(holding),
  );
  if (found.length !== 1) throw new Error(`getting-started.md has ${found.length} code blocks with "${holding}"`);
  return found[0];
}

/**
 * Follows docs/getting-started.md on the test node, where github.com is a fake and no name leads anywhere else. It
 * departs from the page only to trust that fake, and to use the node's images.
 */
export async function followManual(node: TestNode, show: (text: string) => void = () => {}) {
  const origin = "https://github.com";
  const { hostnames } = createFakeGitHub({ origin });
  const tls = await selfSigned(...hostnames);
  const fake = await startFakeGitHub({ origin, host: node.publicAddress, port: 443, tls, metaSize: 50 });
  for (const name of hostnames) await node.addHost(name, node.publicAddress);

  const cwd = join(node.dir, "manual");
  mkdirSync(cwd);
  symlinkSync(join(ROOT, "charts"), join(cwd, "charts"));
  const { appId, installationId, privateKey } = fake.appCredentials();
  writeFileSync(join(cwd, "app.pem"), privateKey);
  const [product, runner] = [await node.image("actions-gateway"), await node.image("runner")];
  const env = {
    PATH: [dirname(tool("kubectl")), dirname(tool("helm")), process.env.PATH].join(":"),
    KUBECONFIG: node.kubeconfig,
    HOME: cwd,
    IMAGE: product.repository,
    DIGEST: product.digest,
    APP_ID: appId,
    INSTALLATION_ID: String(installationId),
    APP_KEY: "app.pem",
  };
  async function run(holding: string, edit = (commands: string) => commands) {
    show(
      block(holding)
        .trimEnd()
        .replace(/^(?=\S)/gm, "$ "),
    );
    const { all } = await execa("bash", ["-euo", "pipefail", "-c", edit(block(holding))], { cwd, env, all: true });
    show(`${all}\n`);
    return all;
  }
  const trust = (namespace: string) =>
    node.api.apply({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { namespace, name: "github-ca" },
      data: { "ca.crt": tls.cert },
    });

  await node.api.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: Install.namespace } });
  await trust(Install.namespace);
  const gmc = {
    extraEnv: [{ name: "NODE_EXTRA_CA_CERTS", value: "/github-ca/ca.crt" }],
    extraVolumes: [{ name: "github-ca", configMap: { name: "github-ca" } }],
    extraVolumeMounts: [{ name: "github-ca", mountPath: "/github-ca" }],
  };
  writeFileSync(join(cwd, "values.json"), JSON.stringify({ gmc }));
  await run("helm install", (commands) => commands.replace("--wait", "--wait --values values.json"));
  await node.restartControllerManager();
  await run("create secret");
  await trust("team-a");

  /** Two CPUs must hold two gateways, a proxy and a worker. */
  const gatewaySpec = {
    githubCABundleRef: { name: "github-ca" },
    agcResources: { requests: { cpu: "50m", memory: "128Mi" } },
  };
  const additions = Object.entries(gatewaySpec).map(([key, value]) => `  ${key}: ${JSON.stringify(value)}\n`);
  const tenant = block("kind: RunnerSet")
    .replace("  githubURL:", `${additions.join("")}  githubURL:`)
    .replace("  podTemplate:", `  workerImage: ${runner.reference}\n  podTemplate:`);
  writeFileSync(join(cwd, "tenant.yaml"), tenant);
  await run("kubectl apply -f tenant.yaml");

  const workflow = block("runs-on:");
  const [, labels = "", script = ""] = /runs-on: (\S+).*- run: ([^\n]+)/s.exec(workflow) ?? [];
  return {
    fake,
    run,
    gatewaySpec,
    workflow,
    /** Queues the page's job, or another, and waits for its end. Gives what its step printed too. */
    async runJob(this: void, spec: { labels?: string; script?: string } = {}) {
      const { id } = fake.queueJob({
        labels,
        ...spec,
        script: `exec >/proc/1/fd/1 2>&1; echo "<step>"; ${spec.script ?? script}; echo "</step>"`,
      });
      await eventually(() => fake.job(id).state === "completed", 240_000);
      const job = fake.job(id);
      const log = await node.logs("team-a", job.runnerName as string);
      const output = /^<step>\n(.*?)^<\/step>/ms.exec(log)?.[1] ?? log.slice(-3000);
      return { ...job, output: output.replace(/^\[(WORKER|RUNNER) .*\n/gm, "").trim() };
    },
  };
}
