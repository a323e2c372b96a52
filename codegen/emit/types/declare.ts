import { compile, type JSONSchema } from "json-schema-to-typescript";

/** One exported type. It is an alias because, unlike an interface, that can be passed where JSON is expected. */
export async function declareType(name: string, schema: JSONSchema): Promise<string> {
  const options = { bannerComment: "", declarationStyle: "type", additionalProperties: false } as const;
  // The library would respell some names, so it never sees them.
  const source = await compile(schema, "Declared", options);
  return source
    .replace(/^export type Declared =/m, `export type ${name} =`)
    .replace(/\/\*\*\n *\* (.*)\n *\*\//g, "/** $1 */");
}
