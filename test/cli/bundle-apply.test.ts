import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it, onTestFinished } from "vitest";
import { signWithKey } from "../../cli/bundle/sign.ts";
import { toYamlStream } from "../../codegen/manifests/index.ts";
import { crd, int, obj, str } from "../codegen/diff/cases.ts";
import { selfSigned } from "../support/certificates.ts";
import { ag, scratch, writeFiles } from "../support/cli.ts";
import { CONTROL_PLANE, describeWith, useControlPlane } from "../testbed/suite.ts";
import { tool } from "../testbed/tools.ts";

describeWith([...CONTROL_PLANE, "cosign"], "ag bundle apply", () => {
  const cluster = useControlPlane();
  const keys = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const named = (name: string) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name },
  });
  const live = async (name: string) => (await cluster.api.get(named(name))).body;

  async function apply(objects: object[], ...flags: string[]) {
    const text = toYamlStream(objects);
    const cwd = scratch({
      "b.yaml": text,
      "b.yaml.sigstore.json": signWithKey(Buffer.from(text), keys.privateKey),
      pub: keys.publicKey.export({ type: "spki", format: "pem" }),
    });
    return ag(["bundle", "apply", "b.yaml", "--key", "pub", "--kubeconfig", cluster.kubeconfig, ...flags], { cwd });
  }

  it("installs a bundle that cosign signed, refuses one altered byte, and upgrades from a URL", async () => {
    const cwd = scratch();
    const cosign = (...args: string[]) => execa(tool("cosign"), args, { cwd, env: { COSIGN_PASSWORD: "" } });
    await cosign("generate-key-pair");
    await cosign("signing-config", "create", "--out", "config.json");
    await cosign("trusted-root", "create", "--out", "root.json");
    for (const namespace of ["first", "second"]) {
      await ag(["bundle", "build", "-n", namespace, "--out", namespace], { cwd });
      await cosign(
        "sign-blob",
        "--key",
        "cosign.key",
        "--signing-config",
        "config.json",
        "--trusted-root",
        "root.json",
        "--bundle",
        `${namespace}.sigstore.json`,
        namespace,
      );
    }
    const run = (...args: string[]) =>
      ag(["bundle", "apply", ...args, "--key", "cosign.pub", "--kubeconfig", cluster.kubeconfig], { cwd });
    const sets = "runnersets.actions-gateway.com";

    writeFiles(cwd, { altered: readFileSync(join(cwd, "first"), "utf8").replace("maximum: 100\n", "maximum: 900\n") });
    expect((await run("altered", "--bundle", "first.sigstore.json")).exitCode).toBe(1);
    expect((await run("altered")).exitCode).toBe(1);
    expect((await live(sets)).code).toBe(404);

    expect((await run("first")).stdout.match(/ created$/gm)).toHaveLength(5);
    expect((await live(sets)).status.conditions).toContainEqual(
      expect.objectContaining({ type: "Established", status: "True" }),
    );

    // An injector adds its CA, and an earlier install gave another kind a webhook too.
    const caBundle = Buffer.from((await selfSigned("webhook")).cert).toString("base64");
    const { conversion } = (await live(sets)).spec;
    conversion.webhook.clientConfig.caBundle = caBundle;
    const injected = { "cert-manager.io/inject-ca-from": "gmc-system/serving-cert" };
    const metadata = { annotations: { ...injected, "controller-gen.kubebuilder.io/version": "v0.21.0" } };
    for (const name of [sets, "egressproxies.actions-gateway.com"]) {
      expect((await cluster.api.mergePatch(named(name), { metadata, spec: { conversion } })).status).toBe(200);
    }
    await cluster.api.mergePatch(named("runnertemplates.actions-gateway.com"), { metadata: { annotations: injected } });

    const server = createServer((request, response) =>
      response.end(readFileSync(join(cwd, request.url.split("?")[0]))),
    ).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const upgrade = await run(`http://127.0.0.1:${server.address().port}/second?token=hush`);
    expect(upgrade.stdout.match(/\w+$/gm).toSorted()).toEqual([
      "configured",
      "configured",
      "unchanged",
      "unchanged",
      "unchanged",
    ]);
    expect(upgrade.stderr).not.toContain("hush");
    expect((await live(sets)).spec.conversion.webhook.clientConfig).toMatchObject({
      caBundle,
      service: { namespace: "second" },
    });
    expect((await live("egressproxies.actions-gateway.com")).spec.conversion).toEqual({ strategy: "None" });
    expect((await live(sets)).metadata.annotations).not.toHaveProperty(Object.keys(injected));
    expect((await live("runnertemplates.actions-gateway.com")).metadata.annotations).toMatchObject(injected);
  });

  it("changes nothing when any CRD would strand stored objects", async () => {
    const full = crd(obj({ used: str(), unused: str() }));
    const other = crd(str(), {}, "Gadget");
    expect((await apply([full], "--dry-run")).stdout).toBe("widgets.example.com created");
    expect((await live("widgets.example.com")).code).toBe(404);
    await apply([full]);
    await cluster.api.apply({
      apiVersion: "example.com/v1",
      kind: "Widget",
      metadata: { name: "w" },
      spec: { x: { used: "yes" } },
    });

    for (const [next, reason] of [
      [crd(obj({ unused: str() })), "Widget default/w would lose spec.x.used"],
      [crd(obj({ used: int() })), "Widget default/w would lose spec.x.used"],
      [crd(obj({ used: str() }), { name: "v2" }), "objects are stored as v1"],
      [{ ...full, spec: { ...full.spec, scope: "Cluster" } }, "field is immutable"],
    ] as const) {
      expect(await apply([other, next])).toMatchObject({ exitCode: 1, stdout: expect.stringContaining(reason) });
    }
    expect((await live("gadgets.example.com")).code).toBe(404);
    expect(await apply([crd(obj({ used: str() }))])).toMatchObject({
      exitCode: 0,
      stdout: "widgets.example.com configured",
    });
  });

  it("applies nothing but CRDs", async () => {
    const result = await apply([
      crd(str(), {}, "Thing"),
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "c" } },
    ]);
    expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("and nothing else") });
  });
});
