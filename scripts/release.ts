import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { execa } from "execa";
import { ASSET_NAME } from "../cli/bundle/flags.ts";

// Puts a release's npm package, charts and signed CRDs in a folder. It publishes nothing.
// Usage: release.ts --image REPOSITORY@sha256:DIGEST --out DIR [--key FILE] [--helm PATH]
const { values: flags } = parseArgs({
  options: {
    image: { type: "string" },
    out: { type: "string" },
    key: { type: "string" },
    helm: { type: "string", default: "helm" },
  },
});

const [, repository, digest] = /^([\w./:-]+)@(sha256:[0-9a-f]{64})$/.exec(flags.image ?? "") ?? [];
if (!repository || !digest || !flags.out) throw new Error("pass --image REPOSITORY@sha256:DIGEST and --out DIR");
const out = resolve(flags.out);
const run = execa({ stdio: "inherit" });

function pinned(values: string): string {
  const image = /^(image:\n {2}repository: ).*((?:\n {2}.*)*?\n {2}digest: ).*/m;
  if (!image.test(values)) throw new Error("the chart's values have no image.repository and image.digest to pin");
  return values.replace(image, `$1${repository}$2${digest}`);
}

mkdirSync(out, { recursive: true });
await run`npm pack --ignore-scripts --loglevel=warn --pack-destination ${out}`;

const staged = mkdtempSync(join(tmpdir(), "ag-release-"));
try {
  cpSync("charts/actions-gateway", staged, { recursive: true });
  writeFileSync(join(staged, "values.yaml"), pinned(readFileSync(join(staged, "values.yaml"), "utf8")));
  await run`${flags.helm} package ${staged} charts/actions-gateway-crds-v2 --destination ${join(out, "charts")}`;
} finally {
  rmSync(staged, { recursive: true });
}

const asset = join(out, ASSET_NAME);
await run`${process.execPath} dist/ag.js bundle build --out ${asset}`;
await run`${process.execPath} dist/ag.js bundle sign ${asset} ${flags.key ? ["--key", flags.key] : ["--keyless"]}`;
