import { createHash, type KeyObject, sign } from "node:crypto";
import { type Bundle, bundleToJSON, toMessageSignatureBundle } from "@sigstore/bundle";
import { hintOf } from "./keys.ts";

export const serialize = (bundle: Bundle): string => `${JSON.stringify(bundleToJSON(bundle))}\n`;

/** A Sigstore bundle for these bytes, made offline. */
export function signWithKey(bytes: Buffer, key: KeyObject): string {
  const digest = createHash("sha256").update(bytes).digest();
  return serialize(toMessageSignatureBundle({ digest, signature: sign("sha256", bytes, key), keyHint: hintOf(key) }));
}
