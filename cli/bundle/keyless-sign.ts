import { CIContextProvider, FulcioSigner, MessageSignatureBundleBuilder, RekorWitness } from "@sigstore/sign";
import { serialize } from "./sign.ts";

export interface Services {
  fulcio?: string;
  rekor?: string;
}

/** A Sigstore bundle under a short-lived certificate for the CI job's identity, recorded in the transparency log. */
export async function signKeyless(bytes: Buffer, { fulcio, rekor }: Services): Promise<string> {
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
