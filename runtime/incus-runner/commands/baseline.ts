import { overrides, validateIncusHost } from "../../../generated/formats/incus-host.ts";
import { parseSettings } from "../../process/settings.ts";
import { buildBaseline } from "../baseline/build.ts";
import { failWith } from "../documents.ts";

export function baseline(args: string[]): void {
  const { value, problems } = validateIncusHost(parseSettings(overrides, args, {}));
  const asFlag = ({ path, message }: { path: string; message: string }) => ({
    path: `--${path.replaceAll("_", "-")}`,
    message,
  });
  if (problems) failWith("cannot write a baseline", problems.map(asFlag));
  process.stdout.write(`${JSON.stringify(buildBaseline(value), undefined, 2)}\n`);
}
