import * as Args from "@oclif/core/args";
import { trustFlags } from "../bundle/flags.ts";
import { describeVerification, readVerified } from "../bundle/verify.ts";
import { defineCommand } from "../command.ts";

export default defineCommand({
  usage: "FILE|URL",
  description:
    "Checks a signature made by `ag bundle sign` or `cosign sign-blob`. Exits 1 if it is missing or does not hold.",
  examples: ["ag bundle verify actions-gateway-crds-v2.yaml --key cosign.pub"],
  args: { source: Args.string({ required: true, description: "A file, a URL, or - for standard input." }) },
  flags: trustFlags,
  async run({ args: { source }, flags }) {
    const { verification } = await readVerified(source, flags);
    console.log(flags.output === "json" ? JSON.stringify(verification) : describeVerification(source, verification));
    return verification.verified ? 0 : 1;
  },
});
