import { TrustedRoot } from "@sigstore/protobuf-specs";
import { getTrustedRoot } from "@sigstore/tuf";
import { toSignedEntity, toTrustMaterial, Verifier } from "@sigstore/verify";
import { compilePattern } from "../../codegen/text/regex.ts";
import { messageOf } from "../../runtime/process/errors.ts";
import type { TrustFlags } from "./flags.ts";
import { followProxySettings, readBytes, textOf } from "./read.ts";
import type { Check } from "./verify.ts";

async function trustedRoot(file: string | undefined): Promise<TrustedRoot> {
  const text = file === undefined ? undefined : textOf(await readBytes(file));
  try {
    if (text !== undefined) return TrustedRoot.fromJSON(JSON.parse(text));
    followProxySettings();
    return await getTrustedRoot();
  } catch (error) {
    throw new Error(
      `cannot load ${file ?? "Sigstore's trusted root (offline, pass --trusted-root)"}: ${messageOf(error)}`,
    );
  }
}

/** Throws unless the flags name both an identity and its issuer. */
export async function identityCheck(flags: TrustFlags): Promise<Check> {
  const {
    "certificate-identity": exact,
    "certificate-identity-regexp": pattern,
    "certificate-oidc-issuer": issuer,
  } = flags;
  if (!issuer || Boolean(exact) === Boolean(pattern)) {
    throw new Error(
      "say who must have signed: --key, or --certificate-oidc-issuer with one of --certificate-identity and --certificate-identity-regexp",
    );
  }
  // Alone first, so that its own parentheses cannot escape the anchors.
  const matcher = pattern && compilePattern(pattern) && compilePattern(`^(?:${pattern})$`);
  const verifier = new Verifier(toTrustMaterial(await trustedRoot(flags["trusted-root"])));
  return (bundle, bytes) => {
    if (bundle.verificationMaterial.content.$case === "publicKey")
      throw new Error("it was signed with a key, not by an identity");
    const { subjectAlternativeName: name = "", extensions } =
      verifier.verify(toSignedEntity(bundle, bytes)).identity ?? {};
    const signer = `${name} (issuer ${extensions?.issuer})`;
    if (extensions?.issuer === issuer && (matcher ? matcher.test(name) : name === exact)) return signer;
    throw new Error(`it was signed by ${signer}`);
  };
}
