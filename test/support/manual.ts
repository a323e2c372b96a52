import { readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { execa } from "execa";
import type { ControlPlane } from "../testbed/control-plane.ts";
import { tool } from "../testbed/tools.ts";
import { ROOT } from "./cli.ts";

/** Runs the first shell block under a heading of the manual, exactly as it is printed, against the test's cluster. */
export function followManual(
  { kubeconfig, dir }: Pick<ControlPlane, "kubeconfig" | "dir">,
  page: string,
  heading: string,
) {
  const [, section = ""] = readFileSync(join(ROOT, "docs", page), "utf8").split(`# ${heading}\n`);
  const script = /```sh\n(.*?)```/s.exec(section)?.[1];
  if (!script) throw new Error(`docs/${page} has no commands under "${heading}"`);
  const PATH = [dirname(tool("kubectl")), dirname(tool("helm")), process.env.PATH].join(delimiter);
  return execa("bash", ["-eo", "pipefail", "-c", script], {
    cwd: ROOT,
    env: { PATH, KUBECONFIG: kubeconfig, HOME: dir },
  });
}
