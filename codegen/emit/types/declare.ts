import { compile, type JSONSchema } from "json-schema-to-typescript";

/** The library's own formatter would cost more than the rest of the compile, and its lines need only indenting. */
function indented(source: string): string {
  let depth = 0;
  const lines = source.split("\n").map((line) => {
    if (line.startsWith("}")) depth--;
    const margin = "  ".repeat(depth);
    if (line.startsWith("/**") || line.startsWith(" *")) return (margin + line).trimEnd();
    if (!line.endsWith("{")) return `${margin}${line.replace(/([:=]) \((.*)\)$/, "$1 $2")};`;
    depth++;
    return margin + line;
  });
  return `${lines.join("\n").replace(/\/\*\*\n *\* (.*)\n *\*\//g, "/** $1 */")}\n`;
}

/** One exported type. It is an alias because, unlike an interface, that can be passed where JSON is expected. */
export async function declareType(name: string, schema: JSONSchema): Promise<string> {
  // The library would respell some names, so it never sees them.
  const source = await compile(schema, "Declared", { bannerComment: "", format: false, additionalProperties: false });
  return indented(source.trim().replace(/^export (?:interface Declared|type Declared =)/m, `export type ${name} =`));
}
