import { createHash, createPrivateKey, createPublicKey, generateKeyPairSync, sign } from "node:crypto";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { launchDigest, profileDigest } from "../../../runtime/incus-runner/incus/digests.ts";
import { readKey, signProof, verifyProof } from "../../../runtime/incus-runner/proof/envelope.ts";
import { scratch } from "../../support/cli.ts";
import { proofKeys } from "./program.ts";

const TYPE = "application/vnd.meigma.incus-gh-runner.job-provenance.v1+json";
const keys = proofKeys();
const privateKey = createPrivateKey(keys["proof.key"]);
const publicKey = createPublicKey(privateKey);
const sha256 = (data: string | Buffer) => createHash("sha256").update(data).digest("hex");

const proof = () => ({
  version: 1 as const,
  claim: "github_job_started_for_jit_runner_provisioned_to_incus_vm" as const,
  issued_at: "2026-07-20T10:00:00.123456789Z",
  host: { id: "host-1", controller_version: "dev", controller_commit: "none" },
  github: {
    owner: "acme",
    repository: "app",
    workflow_ref: "acme/app/.github/workflows/é.yml@refs/heads/main",
    workflow_run_id: 7,
    job_id: "j",
    runner_request_id: 0,
    runner_id: 8,
    runner_name: "vm",
    event_name: "push",
    scale_set_id: 9,
    scale_set_name: "linux",
  },
  machine: {
    incus_project: "p",
    instance_name: "vm",
    instance_uuid: "u",
    image_fingerprint: "1".repeat(64),
    launch_configuration_sha256: "2".repeat(64),
    profiles: [],
  },
});

/** DSSE written out by hand, as another signer would. */
function envelope(payload: string) {
  const signed = Buffer.from(`DSSEv1 ${TYPE.length} ${TYPE} ${Buffer.byteLength(payload)} ${payload}`);
  const keyid = `sha256:${sha256(publicKey.export({ type: "spki", format: "der" }))}`;
  const signatures = [{ keyid, sig: sign(null, signed, privateKey).toString("base64") }];
  return { payloadType: TYPE, payload: Buffer.from(payload).toString("base64"), signatures };
}

const verify = (value: object | string) =>
  verifyProof(Buffer.from(typeof value === "string" ? value : JSON.stringify(value)), publicKey, "host-1");

test("digests equal those in existing proofs", () => {
  const config = { "limits.memory": "4GiB", "limits.cpu": "2" };
  const devices = { root: { type: "disk", path: "/", pool: "default" } };
  expect(profileDigest({ config, devices })).toBe("1bc4059154d34a9eba1e19b132ce282ac392c2e95353e9d27fb944460d11334d");
  const profiles = [{ name: "runner", sha256: "2".repeat(64) }];
  expect(
    launchDigest({ instanceType: "virtual-machine", fingerprint: "1".repeat(64), profiles, config, devices }),
  ).toBe("608ff2ca90fabbb21cc3bb5caa28e12294bfbae06afe4ad3e5aff4760b4f06cc");
});

test("digests sort keys by their bytes and escape as Go does", () => {
  const config = JSON.parse('{"😀":"","\\uff5e":"","9":"<&>\\u2028","10":"","__proto__":"x"}');
  const expected =
    '{"config":{"10":"","9":"\\u003c\\u0026\\u003e\\u2028","__proto__":"x","\uff5e":"","😀":""},"devices":null}';
  expect(profileDigest({ config, devices: null })).toBe(sha256(expected));
});

test("a proof is plain DSSE, and verifying gives back its very bytes", () => {
  expect(JSON.parse(signProof(proof(), privateKey))).toEqual(envelope(JSON.stringify(proof())));
  const exact = JSON.stringify(proof()).replace('"workflow_run_id":7', '"workflow_run_id": 9007199254740993');
  expect(verify(`\uFEFF${JSON.stringify(envelope(exact), undefined, 2)}\r\n`).payload.toString()).toBe(exact);
});

test("no changed byte of a payload verifies", async () => {
  const good = envelope(JSON.stringify(proof()));
  const property = fc.property(fc.nat(), fc.integer({ min: 1, max: 255 }), (position, flip) => {
    const payload = Buffer.from(good.payload, "base64");
    payload[position % payload.length] ^= flip;
    expect(() => verify({ ...good, payload: payload.toString("base64") })).toThrow("signature does not match");
  });
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test.each<[string, (good: ReturnType<typeof envelope>) => object | string]>([
  ["extra is not a known field", (good) => ({ ...good, extra: 1 })],
  ["payloadType must be", (good) => ({ ...good, payloadType: "text/plain" })],
  [
    "signatures must NOT have more than 1",
    (good) => ({ ...good, signatures: [...good.signatures, ...good.signatures] }),
  ],
  ["another key", (good) => ({ ...good, signatures: [{ ...good.signatures[0], keyid: "sha256:0" }] })],
  ["not valid JSON", (good) => `${JSON.stringify(good)}{}`],
])("an envelope is refused: %s", (message, change) => {
  expect(() => verify(change(envelope(JSON.stringify(proof()))))).toThrow(message);
});

test.each([
  ["host", { id: "host-2" }, "another host"],
  ["host", { extra: "x" }, "host.extra is not a known field"],
  ["github", { runner_name: "other" }, "is not machine.instance_name"],
  ["github", { runner_id: 0 }, "github.runner_id must be >= 1"],
  ["github", { owner: " " }, "github.owner must be more than white space"],
  ["github", { owner: "é".repeat(2049) }, "longer than 4096 bytes"],
  ["machine", { image_fingerprint: "A".repeat(64) }, "64 lower-case"],
])("a well-signed payload is still refused for its %s (%#)", (part, change, message) => {
  expect(() => verify(envelope(JSON.stringify({ ...proof(), [part]: { ...proof()[part], ...change } })))).toThrow(
    message,
  );
});

test("a key file holds exactly one Ed25519 key of the right kind", () => {
  const other = generateKeyPairSync("x25519").publicKey.export({ type: "spki", format: "pem" });
  const pub = keys["proof.pub"];
  const dir = scratch({
    ...keys,
    other,
    twice: pub + pub,
    large: pub.padEnd(17_000),
    saved: `\uFEFF${pub.replaceAll("\n", "\r\n")}`,
  });
  expect(readKey(join(dir, "saved"), "PUBLIC").equals(publicKey)).toBe(true);
  for (const name of ["proof.key", "other", "twice", "large", "."]) {
    expect(() => readKey(join(dir, name), "PUBLIC"), name).toThrow("the proof's public key");
  }
});
