import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it, onTestFinished } from "vitest";
import { parseManifests } from "../../codegen/manifests/index.ts";
import { startSigstore } from "../fakes/sigstore.ts";
import { ag, scratch, writeFiles } from "../support/cli.ts";
import { describeWith } from "../testbed/suite.ts";
import { tool } from "../testbed/tools.ts";

const env = { COSIGN_PASSWORD: "open sesame" };

function pem(type: "ec" | "rsa") {
  const { privateKey, publicKey } = generateKeyPairSync(
    type as "ec",
    { namedCurve: "P-256", modulusLength: 2048 } as never,
  );
  return {
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
    pub: publicKey.export({ type: "spki", format: "pem" }),
  };
}

describe("ag bundle build", () => {
  it("gives the same bytes every time, with the webhook in the given namespace", async () => {
    const cwd = scratch();
    await ag(["bundle", "build", "-n", "runners"], { cwd });
    const text = readFileSync(join(cwd, "actions-gateway-crds-v2.yaml"), "utf8");
    expect(`${(await ag(["bundle", "build", "-n", "runners", "--out", "-"])).stdout}\n` === text).toBe(true);
    const webhooks = parseManifests(text).map(({ spec }) => spec.conversion?.webhook?.clientConfig.service.namespace);
    expect(webhooks.filter(Boolean)).toEqual(["runners"]);
    expect(webhooks).toHaveLength(5);
    expect(await ag(["bundle", "build", "-n", "No Good"], { cwd })).toMatchObject({ exitCode: 2 });
  });
});

it("downloads through the proxy that the environment names", async () => {
  const asked = new Set<string>();
  const proxy = createServer().on("connect", (request, socket) => {
    asked.add(request.url);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const variables = { https_proxy: `http://127.0.0.1:${proxy.address().port}`, no_proxy: "other.test" };
  const args = ["bundle", "verify", "https://releases.test/crds.yaml", "--key", "pub"];
  const { exitCode } = await ag(args, { cwd: scratch({ pub: pem("ec").pub }), env: variables });
  expect([exitCode, [...asked]]).toEqual([2, ["releases.test:443"]]);
});

describeWith(["cosign"], "signatures by key", () => {
  const offline = ["--trusted-root", "root.json"];
  async function workshop() {
    const cwd = scratch({ f: "kind: A\n" });
    const cosign = (...args: string[]) => execa(tool("cosign"), args, { cwd, env });
    await cosign("trusted-root", "create", "--out", "root.json");
    const bundle = (...args: string[]) => ag(["bundle", ...args], { cwd, env });
    const cosignVerify = (key: string) =>
      cosign("verify-blob", "--key", key, ...offline, "--insecure-ignore-tlog", "--bundle", "f.sigstore.json", "f");
    return { cwd, cosign, bundle, cosignVerify };
  }

  it("pass both ways between ag and cosign, and fail for an altered byte, another key or an attestation", async () => {
    const { cwd, cosign, bundle, cosignVerify } = await workshop();
    await cosign("generate-key-pair");
    await cosign("signing-config", "create", "--out", "config.json");
    expect(await bundle("verify", "f", "--key", "cosign.pub")).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining("not signed"),
    });
    expect((await bundle("sign", "f", "--key", "cosign.key")).exitCode).toBe(0);
    expect((await cosignVerify("cosign.pub")).stderr).toContain("Verified OK");

    const signing = ["--key", "cosign.key", "--signing-config", "config.json", ...offline];
    await cosign("sign-blob", ...signing, "--bundle", "theirs.json", "f");
    const verify = (key: string, signature = "theirs.json") =>
      bundle("verify", "f", "--key", key, "--bundle", signature);
    expect((await verify("cosign.pub")).exitCode).toBe(0);
    writeFiles(cwd, { "other.pub": pem("ec").pub, "predicate.json": "{}" });
    expect(await verify("other.pub")).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining("not signed with the key"),
    });
    await cosign("attest-blob", ...signing, "--predicate", "predicate.json", "--bundle", "attestation.json", "f");
    expect(await verify("cosign.pub", "attestation.json")).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining("attestation"),
    });
    writeFiles(cwd, { f: "kind: B\n" });
    expect(await verify("cosign.pub")).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining("not the file that was signed"),
    });

    const wrong = await ag(["bundle", "sign", "f", "--key", "cosign.key"], { cwd, env: { COSIGN_PASSWORD: "guess" } });
    expect(wrong).toMatchObject({
      exitCode: 2,
      stderr: "ag: cannot decrypt cosign.key: set COSIGN_PASSWORD to its password",
    });
  });

  it.each(["ec", "rsa"] as const)("can be made with a plain %s key from the environment", async (type) => {
    const { cwd, bundle, cosignVerify } = await workshop();
    const { key, pub } = pem(type);
    writeFiles(cwd, { pub: `\uFEFF${String(pub).replaceAll("\n", "\r\n")}`, "clean.pub": pub });
    await ag(["bundle", "sign", "f", "--key", "env://SIGNING_KEY"], { cwd, env: { SIGNING_KEY: String(key) } });
    expect((await cosignVerify("clean.pub")).stderr).toContain("Verified OK");
    expect((await bundle("verify", "f", "--key", "pub")).exitCode).toBe(0);
  });
});

describeWith(["cosign"], "keyless signatures", () => {
  const identity = "https://github.com/acme/gateway/.github/workflows/release.yaml@refs/tags/v1.0.0";
  const issuer = "https://token.actions.githubusercontent.com";

  it("hold only for exactly the required identity and issuer, under a root that trusts the authority", async () => {
    const [sigstore, stranger] = [await startSigstore(), await startSigstore()];
    for (const { close } of [sigstore, stranger]) onTestFinished(() => void close());
    const cwd = scratch({ f: "kind: A\n", "root.json": sigstore.trustedRoot, "stranger.json": stranger.trustedRoot });
    const signed = await ag(
      ["bundle", "sign", "f", "--keyless", "--fulcio-url", sigstore.url, "--rekor-url", sigstore.url],
      {
        cwd,
        env: { SIGSTORE_ID_TOKEN: sigstore.token(identity, issuer), ACTIONS_ID_TOKEN_REQUEST_URL: "" },
      },
    );
    expect(signed).toMatchObject({ exitCode: 0, stderr: "" });

    const required = {
      "certificate-identity": identity,
      "certificate-oidc-issuer": issuer,
      "trusted-root": "root.json",
    };
    const flags = (changes = {}) =>
      Object.entries({ ...required, ...changes }).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
    const verify = async (changes = {}) => (await ag(["bundle", "verify", "f", ...flags(changes)], { cwd })).exitCode;
    const matching = (pattern: string) => ({ "certificate-identity": "", "certificate-identity-regexp": pattern });
    expect(await verify()).toBe(0);
    expect(await verify(matching("https://github.com/acme/gateway/.*@refs/tags/v.*"))).toBe(0);
    expect(await verify(matching("acme/gateway"))).toBe(1);
    expect(await verify({ "certificate-identity": identity.slice(0, -2) })).toBe(1);
    expect(await verify({ "certificate-oidc-issuer": "https://example.com" })).toBe(1);
    expect(await verify({ "trusted-root": "stranger.json" })).toBe(1);
    expect(await verify({ "certificate-oidc-issuer": "" })).toBe(2);
    expect(
      (await execa(tool("cosign"), ["verify-blob", ...flags(), "--bundle", "f.sigstore.json", "f"], { cwd })).stderr,
    ).toContain("Verified OK");
  });
});
