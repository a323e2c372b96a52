import { createHash, verify } from "node:crypto";
import {
  type Bundle,
  type BundleWithMessageSignature,
  bundleFromJSON,
  isBundleWithMessageSignature,
} from "@sigstore/bundle";
import { printable } from "../../codegen/text/style.ts";
import { messageOf } from "../../runtime/process/errors.ts";
import { signatureOf, type TrustFlags } from "./flags.ts";
import { readPublicKey } from "./keys.ts";
import { readBytes, readIfThere, shownSource, textOf } from "./read.ts";

export type Verification =
  { verified: true; sha256: string; signer: string } | { verified: false; sha256: string; reason: string };

/** Gives the signer, or throws why the signature does not hold. */
export type Check = (bundle: BundleWithMessageSignature, bytes: Buffer) => string;

async function keyCheck(source: string): Promise<Check> {
  const key = await readPublicKey(source);
  return ({ content }, bytes) => {
    if (verify("sha256", bytes, key, content.messageSignature.signature)) return `the key ${source}`;
    throw new Error(`it was not signed with the key ${source}`);
  };
}

async function checkFor(flags: TrustFlags): Promise<Check> {
  if (flags.key === undefined) return (await import("./keyless-verify.ts")).identityCheck(flags);
  const other = Object.keys(flags).find((name) => /^certificate-(?:identity|oidc)|^trusted-root/.test(name));
  if (other) throw new Error(`--key cannot be combined with --${other}`);
  return keyCheck(flags.key);
}

function parse(signature: Buffer, name: string): BundleWithMessageSignature {
  let bundle: Bundle;
  try {
    bundle = bundleFromJSON(JSON.parse(textOf(signature)));
  } catch {
    throw new Error(`${name} is not a Sigstore bundle`);
  }
  // An attestation's signature covers its own statement, and would hold whatever the file's bytes were.
  if (isBundleWithMessageSignature(bundle)) return bundle;
  throw new Error(`${name} is an attestation, not the signature of a file`);
}

/** Reads a file or URL once and checks its signature. The bytes that it gives are the ones that were checked. */
export async function readVerified(
  source: string,
  flags: TrustFlags,
): Promise<{ verification: Verification; bytes: Buffer }> {
  const signatureSource = signatureOf(source, flags.bundle);
  const check = await checkFor(flags);
  const [bytes, signature] = await Promise.all([readBytes(source), readIfThere(signatureSource)]);
  const digest = createHash("sha256").update(bytes).digest();
  const sha256 = digest.toString("hex");
  try {
    if (!signature) throw new Error(`it is not signed: there is no ${shownSource(signatureSource)}`);
    const bundle = parse(signature, shownSource(signatureSource));
    if (!digest.equals(bundle.content.messageSignature.messageDigest.digest))
      throw new Error("it is not the file that was signed");
    return { verification: { verified: true, sha256, signer: check(bundle, bytes) }, bytes };
  } catch (error) {
    return { verification: { verified: false, sha256, reason: messageOf(error) }, bytes };
  }
}

export const describeVerification = (source: string, outcome: Verification): string =>
  printable(
    outcome.verified
      ? `${shownSource(source)} is signed by ${outcome.signer}`
      : `${shownSource(source)} is not verified: ${outcome.reason}`,
  );
