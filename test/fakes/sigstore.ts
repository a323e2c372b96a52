import { createHash, generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { fulcioHandler, initializeCA, initializeCTLog } from "@sigstore/mock/dist/fulcio/index.js";
import { initializeTLog, rekorHandler } from "@sigstore/mock/dist/rekor/index.js";

const keyPair = () => generateKeyPairSync("ec", { namedCurve: "P-256" });
const base64 = (bytes: ArrayBufferView) =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString("base64");

/** Sigstore's own mock certificate authority and transparency log, on loopback, and a root that trusts them. */
export async function startSigstore() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const certificateLog = await initializeCTLog(keyPair());
  const authority = await initializeCA(keyPair(), certificateLog);
  const log = await initializeTLog(url, keyPair());
  const handlers = [fulcioHandler(authority), rekorHandler(log)];
  server.on("request", async (request, response) => {
    const answer = await handlers.find(({ path }) => path === request.url).fn(await text(request));
    response.writeHead(answer.statusCode, { "content-type": answer.contentType ?? "text/plain" }).end(answer.response);
  });

  const validFor = { start: "2020-01-01T00:00:00Z" };
  const trusted = ({ publicKey }: { publicKey: Buffer }) => ({
    baseUrl: url,
    hashAlgorithm: "SHA2_256",
    publicKey: { rawBytes: base64(publicKey), keyDetails: "PKIX_ECDSA_P256_SHA_256", validFor },
    logId: { keyId: createHash("sha256").update(publicKey).digest("base64") },
  });
  return {
    url,
    trustedRoot: JSON.stringify({
      mediaType: "application/vnd.dev.sigstore.trustedroot+json;version=0.1",
      tlogs: [trusted(log)],
      ctlogs: [trusted(certificateLog)],
      certificateAuthorities: [
        { uri: url, validFor, certChain: { certificates: [{ rawBytes: base64(authority.rootCertificate) }] } },
      ],
    }),
    /** The mock does not check a token's signature. */
    token: (sub: string, iss: string) =>
      [{ alg: "none" }, { sub, iss }, ""]
        .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
        .join("."),
    close: () => server.close(),
  };
}
