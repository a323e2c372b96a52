import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { parseManifests } from "../../codegen/manifests/index.ts";
import { toYaml } from "../../codegen/manifests/write.ts";
import { tool } from "../testbed/tools.ts";

/** Helm orders objects by kind. */
export const sorted = (objects) =>
  objects.toSorted((a, b) => (`${a.kind} ${a.metadata.name}` < `${b.kind} ${b.metadata.name}` ? -1 : 1));

/** What `helm template` makes of a chart: its objects, or its error. `dir` is scratch space. */
export async function helmTemplate(
  dir: string,
  chart: string,
  values: object,
  release = { name: "demo", namespace: "demo" },
) {
  const file = join(dir, "given.yaml");
  writeFileSync(file, toYaml(values));
  const args = ["template", release.name, chart, "--namespace", release.namespace, "--values", file];
  const { stdout, stderr, exitCode } = await execa(tool("helm"), args, {
    reject: false,
    env: { HOME: dir, KUBECONFIG: "" },
  });
  return exitCode === 0 ? { objects: sorted(parseManifests(stdout)) } : { error: stderr };
}
