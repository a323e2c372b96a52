import { join } from "node:path";
import { Install } from "../../../generated/constants.ts";
import { ROOT } from "../../support/cli.ts";
import { RANGES, startMeta } from "../gmc.ts";
import type { TestNode } from "./index.ts";

const CHART = join(ROOT, "charts/actions-gateway");
const IN_OWN_NAMESPACE = ["--namespace", Install.namespace];

/**
 * Installs or upgrades the main chart through Helm and then applies the v2 CRDs, as the manual says. The GMC gets its
 * ranges from a stand-in for GitHub, which this gives. `args` go to the GMC, and `agcEnv` to every AGC.
 */
export async function installCharts(
  node: TestNode,
  { values = {}, args = [] as string[], agcEnv = {} as Record<string, string> } = {},
) {
  const meta = await startMeta(RANGES, node.address);
  const { repository, digest } = await node.image("actions-gateway");
  const extraEnv = Object.entries(agcEnv).map(([name, value]) => ({ name: `AGC_EXTRA_${name}`, value }));
  const extraArgs = [
    `--github-meta-url=${meta.url}`,
    ...args,
    ...(extraEnv.length > 0 ? ["--allow-agc-extra-env"] : []),
  ];
  const input = JSON.stringify({ image: { repository, digest }, gmc: { extraArgs, extraEnv }, ...values });
  const flags = ["--install", "--create-namespace", "--wait", "--values=-"];
  await node.helm(["upgrade", "actions-gateway", CHART, ...IN_OWN_NAMESPACE, ...flags], { input });
  const { stdout: crds } = await node.helm(["template", "crds", `${CHART}-crds-v2`, ...IN_OWN_NAMESPACE]);
  await node.kubectl(["apply", "--server-side", "-f", "-"], { input: crds });
  await node.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);
  await node.restartControllerManager();
  return meta;
}
