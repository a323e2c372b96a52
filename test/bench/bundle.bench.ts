import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/files.ts";
import { startControlPlane } from "../testbed/control-plane.ts";
import { tool } from "../testbed/tools.ts";
import { type Benchmark, timeAg, timeCommand } from "./harness.ts";

const benchmark: Benchmark = async ({ dir, report }) => {
  const options = { cwd: dir, env: { COSIGN_PASSWORD: "" }, runs: 5 };
  const cosign = tool("cosign");
  for (const setup of [
    "generate-key-pair",
    "signing-config create --out config.json",
    "trusted-root create --out root.json",
  ]) {
    execFileSync(cosign, setup.split(" "), { cwd: dir, env: { ...process.env, ...options.env }, stdio: "ignore" });
  }
  report({ name: "`ag bundle build`, 2.4 MB", ...timeAg(["bundle", "build", "--out", "ours"], options) });
  const ours = readFileSync(join(dir, "ours"), "utf8");
  writeFiles(dir, { small: ours.slice(0, 20_000), large: Array(10).fill(ours).join("---\n") });

  const compared = (name: string, mine: ReturnType<typeof timeAg>, peer: string, theirs: { ms: number }) =>
    report({ name, ...mine, detail: `${mine.detail}; ${(theirs.ms / mine.ms).toFixed(2)} x the speed of ${peer}` });
  for (const [file, size] of [
    ["small", "20 kB"],
    ["ours", "2.4 MB"],
    ["large", "24 MB"],
  ]) {
    const trust = ["--trusted-root", "root.json", "--bundle", "theirs.json", file];
    compared(
      `\`ag bundle sign\`, ${size}`,
      timeAg(["bundle", "sign", file, "--key", "cosign.key"], options),
      "cosign",
      timeCommand([cosign, "sign-blob", "--key", "cosign.key", "--signing-config", "config.json", ...trust], options),
    );
    compared(
      `\`ag bundle verify\`, ${size}`,
      timeAg(["bundle", "verify", file, "--key", "cosign.pub"], options),
      "cosign",
      timeCommand([cosign, "verify-blob", "--key", "cosign.pub", "--insecure-ignore-tlog", ...trust], options),
    );
  }

  const cluster = await startControlPlane();
  try {
    const connection = ["--kubeconfig", cluster.kubeconfig];
    compared(
      "`ag bundle apply`, 2.4 MB",
      timeAg(["bundle", "apply", "ours", "--key", "cosign.pub", ...connection], options),
      "`kubectl apply --server-side`",
      timeCommand(
        [tool("kubectl"), "apply", "--server-side", "-f", "ours", "--cache-dir", "cache", ...connection],
        options,
      ),
    );
  } finally {
    await cluster.stop();
  }
};

export default benchmark;
