import assert from "node:assert/strict";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import manifest from "../../package.json" with { type: "json" };
import { RECIPES, writeImage } from "../testbed/node/images.ts";
import { tool } from "../testbed/tools.ts";

// Usage: rehearse.ts DIR. Makes a release offline, signed with a throwaway key, and checks it as a user would.
const out = resolve(process.argv[2]);
assert.ok(!existsSync(out) || existsSync(join(out, "cosign.pub")), `${out} exists, and is no earlier rehearsal`);
rmSync(out, { recursive: true, force: true });
mkdirSync(out, { recursive: true });
const run = execa({ env: { COSIGN_PASSWORD: "" }, preferLocal: true });
const [cosign, helm] = [tool("cosign"), tool("helm")];

await run({ cwd: out })`${cosign} generate-key-pair`;
const image = writeImage("actions-gateway", RECIPES["actions-gateway"](), join(out, "image"));
await run`node scripts/release.ts --image ${image.reference} --out ${out} --key ${join(out, "cosign.key")} --helm ${helm}`;
rmSync(join(out, "cosign.key"));

const check = run({ cwd: out });
const { name, version } = manifest;
const asset = "actions-gateway-crds-v2.yaml";
await check`${cosign} trusted-root create --out root.json`;
await check`${cosign} verify-blob --key cosign.pub --trusted-root root.json --insecure-ignore-tlog --bundle ${asset}.sigstore.json ${asset}`;
assert.ok(
  (await check`${helm} template gmc charts/${name}-${version}.tgz`).stdout.includes(image.reference),
  "the chart pins the image",
);
await check`${helm} lint charts/${name}-crds-v2-${version}.tgz`;
assert.match((await check`tar -tzf ${name}-${version}.tgz`).stdout, /^package\/dist\/ag\.js$/m);
console.log(`Rehearsed ${version} in ${out}: the package, an image, two charts and the signed CRDs`);
