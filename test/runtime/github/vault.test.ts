import { generateKeyPairSync, sign } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createGitHub } from "../../../runtime/github/client.ts";
import { createTransport } from "../../../runtime/github/transport.ts";
import { startFakeGitHub } from "../../fakes/github/index.ts";
import { APP } from "../../fakes/github/tokens.ts";
import { scratch } from "../../support/cli.ts";
import { eventually, freePort, startDaemon } from "../../testbed/process.ts";
import { describeWith } from "../../testbed/suite.ts";
import { tool } from "../../testbed/tools.ts";

describeWith(["vault"], "an App key in a real Vault", () => {
  test("signs in, logs in again when revoked, and reports a wrong role or a sealed Vault", async () => {
    const dir = scratch();
    const listen = `127.0.0.1:${await freePort()}`;
    const flags = [
      "-dev-tls",
      `-dev-tls-cert-dir=${dir}`,
      `-dev-listen-address=${listen}`,
      "-dev-root-token-id=root",
      "-dev-no-store-token",
    ];
    const daemon = startDaemon(tool("vault"), ["server", ...flags], { env: { CHECKPOINT_DISABLE: "1" } });
    const transport = createTransport({ ca: () => readFileSync(join(dir, "vault-ca.pem"), "utf8") });
    onTestFinished(async () => {
      transport.close();
      await daemon.stop();
    });
    async function admin(path: string, body?: object) {
      const request = { url: `https://${listen}/v1/${path}`, headers: { "x-vault-token": "root" }, timeoutMs: 60_000 };
      const { status, text } = await transport.send({
        ...request,
        method: body ? "POST" : "GET",
        body: body && JSON.stringify(body),
      });
      expect(status, text).toBeLessThan(300);
      return text && JSON.parse(text).data;
    }
    await eventually(() => admin("sys/mounts/team/transit", { type: "transit" }));
    await admin("team/transit/keys/app", { type: "rsa-2048" });
    await admin("team/transit/keys/app/rotate", {});
    await admin("sys/policies/acl/signer", { policy: 'path "team/transit/sign/app" { capabilities = ["update"] }' });

    // The JWT method takes the same login as the Kubernetes one, and needs no API server to review the token.
    const issuer = generateKeyPairSync("ed25519");
    await admin("sys/auth/kubernetes", { type: "jwt" });
    const pem = issuer.publicKey.export({ type: "spki", format: "pem" });
    await admin("auth/kubernetes/config", { jwt_validation_pubkeys: [pem], jwt_supported_algs: ["EdDSA"] });
    await admin("auth/kubernetes/role/agc", {
      role_type: "jwt",
      user_claim: "sub",
      bound_audiences: ["vault"],
      token_policies: ["signer"],
    });
    const claims = [
      { alg: "EdDSA" },
      { sub: "agc", aud: "vault", iat: Math.floor(Date.now() / 1000), exp: Math.floor(Date.now() / 1000) + 600 },
    ];
    const input = claims.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    const tokenFile = join(dir, "token");
    writeFileSync(tokenFile, `${input}.${sign(null, Buffer.from(input), issuer.privateKey).toString("base64url")}\n`);

    const fake = await startFakeGitHub({ appPublicKey: (await admin("team/transit/keys/app")).keys[2].public_key });
    onTestFinished(() => fake.stop());
    const connect = (role: string) => {
      const vault = { address: `https://${listen}`, key: "app", transitMount: "team/transit", role, tokenFile };
      const credentials = { type: "vault" as const, ...APP, vault };
      return createGitHub({ url: fake.url, credentials, transport, userAgent: "test", policy: { retries: 0 } }).runners;
    };

    const runners = connect("agc");
    await runners.list(0);
    await admin("sys/leases/revoke-prefix/auth/kubernetes/login", { sync: true });
    fake.expireTokens("installation");
    await runners.list(0);
    expect(fake.requests("installation-token").map(({ status }) => status)).toEqual([201, 201]);

    await expect(connect("other").list(0)).rejects.toMatchObject({
      kind: "unauthorized",
      message: expect.stringMatching(/log in to Vault.*role/),
    });
    await admin("sys/seal", {});
    await expect(connect("agc").list(0)).rejects.toMatchObject({
      kind: "unavailable",
      message: expect.stringContaining("sealed"),
    });
  });
});
