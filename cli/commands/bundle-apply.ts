import * as Args from "@oclif/core/args";
import * as Flags from "@oclif/core/flags";
import { readDefinitions } from "../../codegen/definitions/files.ts";
import { stringifyJson } from "../../codegen/json/index.ts";
import type { CustomResourceDefinition } from "../../codegen/kubernetes/definitions.ts";
import { readSource, Source } from "../../codegen/manifests/index.ts";
import { printable } from "../../codegen/text/style.ts";
import { applyCrds } from "../bundle/apply.ts";
import { trustFlags } from "../bundle/flags.ts";
import { shownSource, textOf } from "../bundle/read.ts";
import { describeVerification, readVerified } from "../bundle/verify.ts";
import { clusterFlags, connect, timeoutMs } from "../cluster.ts";
import { defineCommand } from "../command.ts";

const { namespace: _, ...connectionFlags } = clusterFlags;

function crdsIn(source: string, bytes: Buffer): CustomResourceDefinition[] {
  const { definitions, others } = readDefinitions(readSource(new Source(shownSource(source), textOf(bytes))));
  const { crds, policies, bindings } = definitions;
  if (crds.length > 0 && others.length + policies.length + bindings.length === 0) return crds;
  throw new Error(`${shownSource(source)} must hold CustomResourceDefinitions and nothing else`);
}

export default defineCommand({
  usage: "FILE|URL",
  description:
    "Installs or upgrades the CRDs of a signed file, and waits until they are Established. Exits 1, with nothing changed, if the signature does not hold or stored objects would be stranded.",
  examples: ["ag bundle apply actions-gateway-crds-v2.yaml --key cosign.pub"],
  args: { source: Args.string({ required: true, description: "A file, a URL, or - for standard input." }) },
  flags: {
    ...trustFlags,
    "dry-run": Flags.boolean({ summary: "Make every check, and change nothing." }),
    timeout: Flags.string({
      helpValue: "TIME",
      default: "2m",
      summary: "How long to wait for the CRDs to be Established.",
    }),
    ...connectionFlags,
  },
  async run({ args: { source }, flags }) {
    const options = { dryRun: flags["dry-run"] === true, timeoutMs: timeoutMs(flags.timeout, "--timeout") };
    const { verification, bytes } = await readVerified(source, flags);
    if (!verification.verified) {
      console.log(
        flags.output === "json"
          ? JSON.stringify({ ...verification, crds: [] })
          : describeVerification(source, verification),
      );
      return 1;
    }
    const wanted = crdsIn(source, bytes);
    const { client, server } = await connect(flags, { json: { parse: JSON.parse, stringify: stringifyJson } });
    console.error(
      `${describeVerification(source, verification)}\nApplying to ${server}${options.dryRun ? " as a dry run" : ""}`,
    );
    const crds = await applyCrds(client, wanted, options);
    const lines = crds.flatMap(({ name, result, reasons = [] }) => [
      `${name} ${result}`,
      ...reasons.map((reason) => `  ${printable(reason)}`),
    ]);
    console.log(flags.output === "json" ? JSON.stringify({ ...verification, crds }) : lines.join("\n"));
    return crds.some(({ result }) => result === "refused") ? 1 : 0;
  },
});
