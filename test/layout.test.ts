import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "./support/cli.ts";

const PROGRAMS = ["gmc", "agc", "proxy", "incus-runner"].map((name) => `runtime/${name}/`);

const PUBLIC = {
  "actions-gateway/spec": "codegen/spec/index.ts",
  "actions-gateway/admission": "cli/admission/index.ts",
  "actions-gateway/cdk8s": "charts/cdk8s/index.ts",
  "actions-gateway/types": "generated/index.ts",
};

/** What each folder may import, beside libraries. */
const ALLOWED = {
  spec: ["spec/", "codegen/spec/index.ts", "package.json"],
  policies: ["policies/", "spec/", "codegen/spec/index.ts"],
  codegen: ["codegen/"],
  generated: ["generated/"],
  charts: ["charts/", "generated/"],
  runtime: ["runtime/", "generated/", "package.json"],
};

function importsOf(file: string) {
  const source = readFileSync(join(ROOT, file), "utf8");
  const found = source.matchAll(
    /^(?:import|export|\}) (?:[^"`\n]* )?from "([^"]+)"|^import "([^"]+)"|\bimport\("([^"]+)"\)/gm,
  );
  return Array.from(found, (match) => match[1] ?? match[2] ?? match[3]).flatMap((path) =>
    path.startsWith(".") ? join(dirname(file), path) : (PUBLIC[path] ?? []),
  );
}

it.each(Object.entries(ALLOWED))("%s imports only what it may", (folder, allowed) => {
  const files = readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join(folder, name));
  const breaches = files.flatMap((file) =>
    importsOf(file)
      // Emitters hold the import lines of the files that they write.
      .filter((path) => !(file.startsWith("codegen/emit/") && path.includes("${")))
      .filter(
        (path) =>
          !allowed.some((prefix) => path.startsWith(prefix)) ||
          PROGRAMS.some((program) => path.startsWith(program) && !file.startsWith(program)),
      )
      .map((path) => `${file} imports ${path}`),
  );
  expect(breaches).toEqual([]);
});
