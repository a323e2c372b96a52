import { writeFileSync } from "node:fs";
import * as Args from "@oclif/core/args";
import * as Flags from "@oclif/core/flags";
import { signatureFlag, signatureOf } from "../bundle/flags.ts";
import { readPrivateKey } from "../bundle/keys.ts";
import { readBytes } from "../bundle/read.ts";
import { signWithKey } from "../bundle/sign.ts";
import { defineCommand, type ExitCode } from "../command.ts";

export default defineCommand({
  usage: "FILE",
  description:
    "Writes a Sigstore bundle that `ag bundle verify` and `cosign verify-blob` read. With --key it works offline. With --keyless it signs as the CI job, and publishes that identity and the file's digest in the transparency log.",
  examples: [
    "ag bundle sign actions-gateway-crds-v2.yaml --key cosign.key",
    "ag bundle sign actions-gateway-crds-v2.yaml --keyless",
  ],
  args: { file: Args.string({ required: true, description: "The file to sign, or - for standard input." }) },
  flags: {
    bundle: signatureFlag,
    key: Flags.string({
      helpValue: "FILE",
      summary: "A private key from cosign or in PEM, or env://NAME. Its password is COSIGN_PASSWORD.",
    }),
    keyless: Flags.boolean({ summary: "Sign as the GitHub Actions job, or with the token in SIGSTORE_ID_TOKEN." }),
    "fulcio-url": Flags.string({
      helpValue: "URL",
      dependsOn: ["keyless"],
      summary: "A private certificate authority.",
    }),
    "rekor-url": Flags.string({ helpValue: "URL", dependsOn: ["keyless"], summary: "A private transparency log." }),
  },
  async run({ args: { file }, flags }): Promise<ExitCode> {
    if ((flags.key !== undefined) === (flags.keyless === true)) throw new Error("pass one of --key and --keyless");
    const signature = signatureOf(file, flags.bundle);
    const bytes = await readBytes(file);
    const bundle =
      flags.key === undefined
        ? await (await import("../bundle/keyless-sign.ts")).signKeyless(bytes, {
            fulcio: flags["fulcio-url"],
            rekor: flags["rekor-url"],
          })
        : signWithKey(bytes, await readPrivateKey(flags.key));
    if (signature === "-") {
      process.stdout.write(bundle);
      return 0;
    }
    writeFileSync(signature, bundle);
    console.log(flags.output === "json" ? JSON.stringify({ file, signature }) : `wrote ${signature}`);
    return 0;
  },
});
