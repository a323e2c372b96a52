import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { ROOT, scratch } from "../support/cli.ts";

it("a release can be rehearsed with no network, and leaves no private key", async () => {
  const out = join(scratch(), "release");
  await execa({ cwd: ROOT })`${process.execPath} test/release/rehearse.ts ${out}`;
  expect(readdirSync(out)).toContain("actions-gateway-crds-v2.yaml.sigstore.json");
  expect(readdirSync(out)).not.toContain("cosign.key");
});
