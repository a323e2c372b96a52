import { createHash, createPrivateKey, createPublicKey, type KeyObject, scryptSync } from "node:crypto";
import { xsalsa20poly1305 } from "@noble/ciphers/salsa.js";
import { readBytes, textOf } from "./read.ts";

/** The JSON inside a key from `cosign generate-key-pair`. */
interface SealedKey {
  kdf: { params: { N: number; r: number; p: number }; salt: string };
  cipher: { nonce: string };
  ciphertext: string;
}

const SEALED = /-----BEGIN ENCRYPTED (?:SIGSTORE|COSIGN) PRIVATE KEY-----([^-]*)-----END/;

/** Enough for cosign's strongest setting. */
const SCRYPT_MEMORY = 512 * 2 ** 20;

const bytesOf = (base64: string): Buffer => Buffer.from(base64, "base64");

function unseal(base64: string, password: string): KeyObject {
  const { kdf, cipher, ciphertext } = JSON.parse(bytesOf(base64).toString()) as SealedKey;
  const secret = scryptSync(password, bytesOf(kdf.salt), 32, { ...kdf.params, maxmem: SCRYPT_MEMORY });
  const der = xsalsa20poly1305(secret, bytesOf(cipher.nonce)).decrypt(bytesOf(ciphertext));
  return createPrivateKey({ key: Buffer.from(der), format: "der", type: "pkcs8" });
}

/** `env://NAME` is that variable, as for cosign. */
async function keyText(source: string): Promise<string> {
  if (source.includes("-----BEGIN")) throw new Error("--key takes a file or env://NAME, not the key itself");
  const name = /^env:\/\/(.*)/.exec(source)?.[1];
  if (name === undefined) return textOf(await readBytes(source));
  const text = process.env[name];
  if (!text) throw new Error(`the environment variable ${name} holds no key`);
  return text;
}

/** cosign's default, and what this tool is tested against it with. */
function supported(key: KeyObject, source: string): KeyObject {
  if (key.asymmetricKeyType === "rsa" || key.asymmetricKeyDetails?.namedCurve === "prime256v1") return key;
  throw new Error(`${source} must be an ECDSA P-256 or RSA key`);
}

/** A key in cosign's format or in PEM, decrypted with COSIGN_PASSWORD. Errors say nothing of its content. */
export async function readPrivateKey(source: string): Promise<KeyObject> {
  const text = await keyText(source);
  const passphrase = process.env.COSIGN_PASSWORD ?? "";
  const sealed = SEALED.exec(text)?.[1];
  let key: KeyObject;
  try {
    key = sealed ? unseal(sealed, passphrase) : createPrivateKey({ key: text, passphrase });
  } catch {
    throw new Error(
      text.includes("ENCRYPTED")
        ? `cannot decrypt ${source}: set COSIGN_PASSWORD to its password`
        : `${source} is not a private key in PEM`,
    );
  }
  return supported(key, source);
}

export async function readPublicKey(source: string): Promise<KeyObject> {
  const text = await keyText(source);
  let key: KeyObject;
  try {
    key = createPublicKey(text);
  } catch {
    throw new Error(`${source} is not a public key in PEM`);
  }
  return supported(key, source);
}

/** How a Sigstore bundle names a key. */
export const hintOf = (key: KeyObject): string =>
  createHash("sha256")
    .update(createPublicKey(key).export({ type: "spki", format: "der" }))
    .digest("base64");
