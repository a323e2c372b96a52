import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { IncusRunner } from "../../../generated/constants.ts";
import { type IncusProof, validateIncusProof } from "../../../generated/formats/incus-proof.ts";
import {
  type IncusProofEnvelope,
  validateIncusProofEnvelope,
} from "../../../generated/formats/incus-proof-envelope.ts";
import { parseJson, readRegularFile, textOf, valid } from "../documents.ts";
import { goJson, sha256 } from "../incus/digests.ts";

export const MAX_PROOF_BYTES = 64 << 10;
const MAX_KEY_BYTES = 16 << 10;
const MAX_STRING_BYTES = 4096;

/** One PEM block of exactly this kind, so that a private key is never taken where a public one belongs. */
export function readKey(path: string, kind: "PRIVATE" | "PUBLIC"): KeyObject {
  const what = `the proof's ${kind.toLowerCase()} key`;
  const pem = textOf(readRegularFile(what, path, MAX_KEY_BYTES)).trim();
  const wrong = new Error(`${what} must be one Ed25519 key in a PEM block named "${kind} KEY"`);
  if (!new RegExp(`^-----BEGIN ${kind} KEY-----[\\s\\w+/=]+-----END ${kind} KEY-----$`).test(pem)) throw wrong;
  try {
    const key = kind === "PRIVATE" ? createPrivateKey(pem) : createPublicKey(pem);
    if (key.asymmetricKeyType === "ed25519") return key;
  } catch {
    throw wrong;
  }
  throw wrong;
}

export const keyId = (publicKey: KeyObject): string =>
  `sha256:${sha256(publicKey.export({ type: "spki", format: "der" }))}`;

/** DSSE's pre-authentication encoding. */
const signedBytes = (payload: Buffer): Buffer =>
  Buffer.concat([
    Buffer.from(`DSSEv1 ${IncusRunner.proofType.length} ${IncusRunner.proofType} ${payload.length} `),
    payload,
  ]);

function checkPayload(payload: Buffer): IncusProof {
  const proof = valid("invalid proof", validateIncusProof(parseJson("the proof's payload", payload)));
  const { host, github, machine } = proof;
  const fields = [host, github, machine, ...machine.profiles].flatMap((part) => Object.entries<unknown>(part));
  const long = fields.find(([, value]) => typeof value === "string" && Buffer.byteLength(value) > MAX_STRING_BYTES);
  if (long) throw new Error(`invalid proof: ${long[0]} is longer than ${MAX_STRING_BYTES} bytes`);
  if (!(Date.parse(proof.issued_at) > 0)) throw new Error("invalid proof: issued_at is not a time");
  if (github.runner_name !== machine.instance_name) {
    throw new Error("invalid proof: github.runner_name is not machine.instance_name");
  }
  return proof;
}

export function signProof(proof: IncusProof, privateKey: KeyObject): string {
  const payload = Buffer.from(goJson(proof));
  checkPayload(payload);
  const sig = sign(null, signedBytes(payload), privateKey).toString("base64");
  const envelope: IncusProofEnvelope = {
    payloadType: IncusRunner.proofType,
    payload: payload.toString("base64"),
    signatures: [{ keyid: keyId(createPublicKey(privateKey)), sig }],
  };
  const text = JSON.stringify(envelope);
  if (text.length > MAX_PROOF_BYTES) throw new Error("the proof would be larger than 64 KiB");
  return text;
}

/** Gives the signed bytes and their meaning. How fresh a proof must be, and for which repository, is the caller's. */
export function verifyProof(
  bytes: Buffer,
  publicKey: KeyObject,
  hostId: string,
): { payload: Buffer; proof: IncusProof } {
  const envelope = valid("invalid proof envelope", validateIncusProofEnvelope(parseJson("the proof", bytes)));
  const payload = Buffer.from(envelope.payload, "base64");
  const [signature] = envelope.signatures;
  if (signature?.keyid !== keyId(publicKey)) throw new Error("the proof was signed with another key");
  if (!verify(null, signedBytes(payload), publicKey, Buffer.from(signature.sig, "base64"))) {
    throw new Error("the proof's signature does not match its payload");
  }
  const proof = checkPayload(payload);
  if (proof.host.id !== hostId) throw new Error("the proof is from another host than the expected one");
  return { payload, proof };
}
