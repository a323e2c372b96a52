import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { parseArgs } from "node:util";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { execa } from "execa";
import manifest from "../package.json" with { type: "json" };

const { values: flags, positionals } = parseArgs({
  options: { declarations: { type: "boolean" }, "compiler-only": { type: "boolean" } },
  allowPositionals: true,
});

const shared = {
  bundle: true,
  minify: true,
  platform: "node",
  format: "esm",
  target: "node26",
  outdir: "dist",
  logLevel: "warning",
  // CommonJS dependencies call require() for Node's own modules.
  banner: { js: 'const require=process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
} satisfies BuildOptions;

/** Leaves out every command but `generate`, so that the compiler builds without its own output. */
const compilerOnly: Plugin = {
  name: "compiler-only",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/commands\// }, ({ path }) =>
      path.endsWith("/generate.ts") ? undefined : { path, external: true },
    );
  },
};

/** `import source from "./file.ts?raw"`, as vitest reads it. */
const rawImports: Plugin = {
  name: "raw-imports",
  setup(bundler) {
    bundler.onLoad({ filter: /\/(?:codegen|cli)\// }, ({ path, suffix }) =>
      suffix === "?raw" ? { contents: readFileSync(path), loader: "text" } : undefined,
    );
  },
};

/** What these packages import for features that we never ask them for, and that every start would pay to load. */
const UNUSED_IMPORTS = {
  // We take only credentials from it, for Node's own HTTP client.
  "@kubernetes/client-node": /^undici$/,
  // We use oclif's parser, and print help and errors ourselves.
  "@oclif/core":
    /^(?:\.\/help|\.\.\/(?:help\/index|ux|logger)|\.\/errors\/pretty-print|wrap-ansi|@oclif\/core\/package\.json)$/,
};

const withoutUnusedImports: Plugin = {
  name: "without-unused-imports",
  setup(bundler) {
    for (const [name, filter] of Object.entries(UNUSED_IMPORTS)) {
      bundler.onResolve({ filter }, ({ path, importer }) =>
        importer.replaceAll("\\", "/").includes(`/node_modules/${name}/`) ? { path, namespace: "unused" } : undefined,
      );
    }
    bundler.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "module.exports = {}" }));
  },
};

/** re2js as text, which costs next to nothing until a pattern is too hard for the native matcher. */
const lazyRe2: Plugin = {
  name: "lazy-re2",
  setup(bundler) {
    bundler.onLoad({ filter: /codegen[\\/]text[\\/]re2\.ts$/ }, async () => {
      const options = { format: "iife", globalName: "library", banner: {} } as const;
      const { outputFiles } = await build({ ...shared, ...options, entryPoints: ["re2js"], write: false });
      const source = JSON.stringify(`(() => {${outputFiles[0]?.text}return library})()`);
      const contents = `let loaded; export const re2js = () => (loaded ??= process.getBuiltinModule("node:vm").runInThisContext(${source}, "re2js"));`;
      return { contents };
    });
  },
};

const DRY_RUN = "chunks/dry-run";

/** Shared with every other command, dry-run's code is cut into forty chunks, and loading them is most of a small run. */
const dryRunApart: Plugin = {
  name: "dry-run-apart",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/commands\/dry-run\.ts$/ }, () => ({ path: `./${DRY_RUN}.js`, external: true }));
  },
};

async function buildToolchain(): Promise<void> {
  const compiler = { ag: "cli/main.ts", spec: "codegen/spec/index.ts" };
  const libraries = {
    admission: "cli/admission/index.ts",
    cdk8s: "charts/cdk8s/index.ts",
    types: "generated/index.ts",
  };
  const entries = Object.entries(flags["compiler-only"] ? compiler : { ...compiler, ...libraries });
  rmSync("dist/chunks", { recursive: true, force: true });
  const plugins = [rawImports, withoutUnusedImports, lazyRe2];
  const options = {
    ...shared,
    // Each command loads only its own chunks.
    splitting: true,
    chunkNames: "chunks/[name]-[hash]",
    external: [...Object.keys(manifest.dependencies), "typescript"],
  };
  await build({
    ...options,
    entryPoints: Object.fromEntries(entries.filter(([, path]) => existsSync(path))),
    plugins: [...plugins, flags["compiler-only"] ? compilerOnly : dryRunApart],
  });
  if (!flags["compiler-only"])
    await build({
      ...options,
      entryPoints: { [DRY_RUN]: "cli/commands/dry-run.ts" },
      plugins,
    });
  chmodSync("dist/ag.js", 0o755);
}

/** Every runtime folder with a main.ts is one program. */
function programs(): string[] {
  return existsSync("runtime") ? readdirSync("runtime").filter((name) => existsSync(`runtime/${name}/main.ts`)) : [];
}

/** An `import` of one of Node's modules reads every export, which loads parts that cost megabytes and go unused. */
const lazyBuiltins: Plugin = {
  name: "lazy-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: "builtin" }));
    bundler.onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule(${JSON.stringify(path)});`,
    }));
  },
};

/** The commit and its date, which keeps a build reproducible. Outside a Git checkout both are empty. */
async function revision(): Promise<Record<string, string>> {
  const { stdout } = await execa("git", ["log", "-1", "--format=%H %cI"], { reject: false });
  const [commit = "", date = ""] = stdout.split(" ");
  return { BUILD_COMMIT: JSON.stringify(commit), BUILD_DATE: JSON.stringify(date) };
}

async function buildProgram(name: string): Promise<void> {
  await build({
    ...shared,
    entryPoints: { [name]: `runtime/${name}/main.ts` },
    plugins: [lazyBuiltins, withoutUnusedImports],
    define: await revision(),
  });
}

const everything = flags["compiler-only"] ? ["ag"] : ["ag", ...programs()];
const targets = positionals.length > 0 ? positionals : everything;
await Promise.all(targets.map((name) => (name === "ag" ? buildToolchain() : buildProgram(name))));
if (flags.declarations) await execa("tsc", ["-p", "tsconfig.build.json"], { preferLocal: true, stdio: "inherit" });
