import { parseArgs } from "node:util";
import { IncusRunner } from "../../../generated/constants.ts";
import { checkHost } from "../baseline/host.ts";
import { checkPolicy } from "../baseline/policy.ts";
import { parseJson, readRegularFile } from "../documents.ts";
import { Incus } from "../incus/client.ts";

export async function validate(args: string[]): Promise<void> {
  const options = { socket: { type: "string", default: IncusRunner.validateSocket } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [path] = positionals;
  if (!path || positionals.length > 1) throw new Error("validate takes one baseline file");
  const baseline = checkPolicy(path, parseJson(path, readRegularFile("the baseline", path, 1 << 20)));
  const { problems, notices } = await checkHost(new Incus(values.socket, "default"), baseline);
  if (problems.length > 0) throw new Error(`the host does not match ${path}:\n  ${problems.join("\n  ")}`);
  for (const notice of notices) process.stderr.write(`NOTICE: ${notice}\n`);
  process.stdout.write(`Incus isolation baseline matches ${path}\n`);
}
