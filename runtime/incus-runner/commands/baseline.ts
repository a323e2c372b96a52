import { overrides, validateIncusHost } from "../../../generated/formats/incus-host.ts";
import { parseSettings } from "../../process/settings.ts";
import { buildBaseline } from "../baseline/build.ts";
import { checkPolicy } from "../baseline/policy.ts";
import { failWith } from "../documents.ts";

export function baseline(args: string[]): void {
  const { value, problems } = validateIncusHost(parseSettings(overrides, args, {}));
  const asFlag = ({ path, message }: { path: string; message: string }) => ({
    path: `--${path.replaceAll("_", "-")}`,
    message,
  });
  if (problems) failWith("cannot write a baseline", problems.map(asFlag));
  // Incus counts 500 MiB of state for each VM against the project's disk limit too.
  const spare = value.image_cache_gib + Math.ceil(value.max_runners / 2);
  const built = checkPolicy("the baseline", buildBaseline({ ...value, image_cache_gib: spare }));
  process.stdout.write(`${JSON.stringify(built, undefined, 2)}\n`);
}
