import * as Flags from "@oclif/core/flags";
import type { InferredFlags } from "@oclif/core/interfaces";

export const ASSET_NAME = "actions-gateway-crds-v2.yaml";

const SUFFIX = ".sigstore.json";

export const signatureFlag = Flags.string({
  helpValue: "FILE",
  summary: `The Sigstore bundle: the signed file's name followed by ${SUFFIX} by default.`,
});

/** Where the signature of a file or URL is, unless a flag says. */
export function signatureOf(source: string, flag: string | undefined): string {
  if (flag !== undefined) return flag;
  if (source === "-") throw new Error("standard input has no name to find its signature by; pass --bundle");
  return /^https?:\/\//.test(source) ? source.replace(/(?=[?#]|$)/, SUFFIX) : source + SUFFIX;
}

/** Who must have signed, under cosign's names. */
export const trustFlags = {
  bundle: signatureFlag,
  key: Flags.string({ helpValue: "FILE", summary: "The signer's public key, in PEM." }),
  "certificate-identity": Flags.string({
    helpValue: "IDENTITY",
    summary: "For a keyless signature: exactly who signed.",
  }),
  "certificate-identity-regexp": Flags.string({
    helpValue: "PATTERN",
    summary: "Or an RE2 pattern that the whole identity matches.",
  }),
  "certificate-oidc-issuer": Flags.string({
    helpValue: "URL",
    summary: "For a keyless signature: who vouched for the identity.",
  }),
  "trusted-root": Flags.string({
    helpValue: "FILE",
    summary: "Sigstore's trusted root, in place of fetching the public one.",
  }),
};

export type TrustFlags = InferredFlags<typeof trustFlags>;
