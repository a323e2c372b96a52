import { posix } from "node:path";
import type { GeneratedFile } from "../emit/emitter.ts";
import { pascalCase } from "../emit/typescript.ts";
import * as builders from "../spec/index.ts";
import { type Code, name, prefixed } from "./code.ts";

const SHARED_FILE = "spec/shapes.ts";

const RESERVED = `arguments await break case catch class const continue debugger default delete do else enum eval export
exports extends false finally for function if implements import in instanceof interface let module new null package
private protected public require return static super switch this throw true try typeof undefined var void while with yield`;

const camelCase = (text: string): string =>
  pascalCase(text).replace(/^[A-Z]+?(?=[A-Z][a-z]|$)|^[A-Z]/, (start) => start.toLowerCase());

interface Constant {
  code: Code;
  /** Where it must be. Otherwise it goes to the one file that uses it, or to the shared one. */
  file?: string;
}

/** A project's constants, in the order of definition, and the files that they end up in. */
export class Modules {
  private readonly constants = new Map<string, Constant>();
  private readonly taken = new Set([...RESERVED.split(/\s/), ...Object.keys(builders)]);

  /** A free name made of as few of these words, counted from the last, as will do. */
  reserve(words: readonly string[]): string {
    const candidates = [1, 2, 3].map((count) => camelCase(words.slice(-count).join("-")).replace(/^(?=\d|$)/, "field"));
    let found = candidates.find((candidate) => !this.taken.has(candidate));
    for (let n = 2; found === undefined; n++)
      if (!this.taken.has(`${candidates[1]}${n}`)) found = `${candidates[1]}${n}`;
    this.taken.add(found);
    return found;
  }

  /** Defines a constant after all that it uses, and gives a reference to it. */
  define(identifier: string, code: Code, file?: string): Code {
    this.constants.set(identifier, { code, file });
    return name(identifier);
  }

  files(config: string, defaultExport: Code): GeneratedFile[] {
    const users = new Map<string, Set<string>>();
    const use = (file: string, { names }: Code): void => {
      for (const used of names) users.getOrInsert(used, new Set()).add(file);
    };
    use(config, defaultExport);
    const homes = new Map<string, string>();
    // A constant's users all come after it, so going backwards settles their files first.
    for (const [identifier, { code, file }] of [...this.constants].toReversed()) {
      const [only, other] = users.get(identifier) ?? [];
      const home = file ?? (only === undefined || other !== undefined ? SHARED_FILE : only);
      homes.set(identifier, home);
      use(home, code);
    }

    const statements = new Map<string, Code[]>([[config, [prefixed("export default ", defaultExport)]]]);
    for (const [identifier, { code }] of this.constants) {
      const home = homes.get(identifier) ?? SHARED_FILE;
      const isExported = [...(users.get(identifier) ?? [])].some((file) => file !== home);
      const list = statements.get(home) ?? [];
      list.push(prefixed(`${isExported ? "export " : ""}const ${identifier} = `, code));
      statements.set(home, list);
    }
    return [...statements].map(([path, codes]) => ({
      path,
      content: `${imports(path, codes, homes)}\n${codes.map((code) => `${code.print()};\n`).join("\n")}`,
    }));
  }
}

function imports(file: string, codes: readonly Code[], homes: ReadonlyMap<string, string>): string {
  const bySource = new Map<string, string[]>();
  for (const used of [...new Set(codes.flatMap(({ names }) => [...names]))].sort()) {
    const home = homes.get(used);
    if (home === file) continue;
    const source = home ? posix.relative(posix.dirname(file), home).replace(/^(?!\.)/, "./") : "actions-gateway/spec";
    bySource.getOrInsert(source, []).push(used);
  }
  return [...bySource]
    .sort(([a], [b]) => Number(a.startsWith(".")) - Number(b.startsWith(".")) || (a < b ? -1 : 1))
    .map(([source, names]) => {
      const line = `import { ${names.join(", ")} } from "${source}";\n`;
      return line.length <= 120
        ? line
        : `import {\n${names.map((each) => `  ${each},\n`).join("")}} from "${source}";\n`;
    })
    .join("");
}
