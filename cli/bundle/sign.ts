import { createHash, type KeyObject, sign } from "node:crypto";
import { type Bundle, bundleToJSON, toMessageSignatureBundle } from "@sigstore/bundle";
import { hintOf } from "./keys.ts";

const serialize = (bundle: Bundle): string => `${JSON.stringify(bundleToJSON(bundle))}\n`;

/** A Sigstore bundle for these bytes, made offline. */
export function signWithKey(bytes: Buffer, key: KeyObject): string {
  const digest = createHash("sha256").update(bytes).digest();
  return serialize(toMessageSignatureBundle({ digest, signature: sign("sha256", bytes, key), keyHint: hintOf(key) }));
}

export interface Services {
  fulcio?: string;
  rekor?: string;
}

/** A Sigstore bundle under a short-lived certificate for the CI job's identity, recorded in the transparency log. */
export async function signKeyless(bytes: Buffer, { fulcio, rekor }: Services): Promise<string> {
  const { CIContextProvider, FulcioSigner, MessageSignatureBundleBuilder, RekorWitness } = await import(
    "@sigstore/sign"
  );
  const token = await new CIContextProvider().getToken().catch(() => {
    throw new Error(
      "there is no identity to sign as. Pass --key, run in GitHub Actions with id-token: write, or set SIGSTORE_ID_TOKEN",
    );
  });
  const builder = new MessageSignatureBundleBuilder({
    signer: new FulcioSigner({ fulcioBaseURL: fulcio, identityProvider: { getToken: () => Promise.resolve(token) } }),
    witnesses: [new RekorWitness({ rekorBaseURL: rekor })],
  });
  return serialize(await builder.create({ data: bytes }));
}
