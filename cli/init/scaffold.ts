import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import manifest from "../../package.json" with { type: "json" };

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** What any Node project has. A folder that has its own keeps it. */
function projectFiles(dir: string): Record<string, string> {
  const { name, version, devDependencies: tools } = manifest;
  return {
    "package.json": json({
      name:
        basename(resolve(dir))
          .toLowerCase()
          .replace(/[^a-z0-9]+/g, "-")
          .replace(/^-|-$/g, "") || "api",
      private: true,
      type: "module",
      scripts: { generate: "ag generate", test: "vitest run" },
      devDependencies: {
        "@types/node": `^${tools["@types/node"]}`,
        [name]: `^${version}`,
        typescript: `^${tools.typescript}`,
        vitest: `^${tools.vitest}`,
      },
    }),
    "tsconfig.json": json({
      compilerOptions: {
        target: "esnext",
        module: "preserve",
        strict: true,
        noEmit: true,
        allowImportingTsExtensions: true,
        skipLibCheck: true,
      },
    }),
    ".gitignore": "node_modules\n",
  };
}

/** A project inside a package that has `ag` uses that copy, and a package.json of its own would ask for another. */
function isInstalledAbove(dir: string): boolean {
  const parent = dirname(dir);
  return parent !== dir && (existsSync(join(parent, "node_modules", manifest.name)) || isInstalledAbove(parent));
}

/** Writes a new project and gives the files that it made. If one of its files exists, it writes nothing. */
export function scaffold(dir: string, files: Record<string, string>): string[] {
  const taken = Object.keys(files)
    .map((name) => join(dir, name))
    .filter(existsSync);
  if (taken.length > 0) throw new Error(`nothing was written, because these files exist:\n  ${taken.join("\n  ")}`);
  const isInstalled = isInstalledAbove(resolve(dir));
  const missing = Object.entries(projectFiles(dir)).filter(
    ([name]) => !existsSync(join(dir, name)) && !(isInstalled && name === "package.json"),
  );
  return [...Object.entries(files), ...missing].map(([name, content]) => {
    const file = join(dir, name);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { flag: "wx" });
    return file;
  });
}
