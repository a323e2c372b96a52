import { cpSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { tool } from "../../testbed/tools.ts";

/** Copies conda-forge's build of GitHub's runner to `home`, since it writes beside its programs. Gives its environment. */
export function installRealRunner(home: string) {
  const lib = join(dirname(tool("actions-runner")), "../lib");
  mkdirSync(home, { recursive: true });
  cpSync(join(lib, "actions-runner"), home, { recursive: true, verbatimSymlinks: true });
  return {
    DOTNET_ROOT: join(lib, "dotnet"),
    DOTNET_LTTNG: "0",
    LD_LIBRARY_PATH: lib,
    RUNNER_ALLOW_RUNASROOT: "1",
  };
}
