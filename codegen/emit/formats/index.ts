import type { SchemaObject } from "ajv";
import type { Finding } from "../../compile/diagnostic.ts";
import type { Model } from "../../compile/model.ts";
import { pointerTo } from "../../compile/pointer.ts";
import type { Format, Override } from "../../spec/format.ts";
import type { Emitted, GeneratedFile } from "../emitter.ts";
import { blocks, code, prose, table } from "../markdown.ts";
import { FieldTables } from "../reference/fields.ts";
import { declareType } from "../types/declare.ts";
import { Shapes } from "../types/shapes.ts";
import { docComment, literal, pascalCase } from "../typescript.ts";
import { filledIn, toJsonSchema } from "./json-schema.ts";
import { SUPPORT, validatorCompiler } from "./validator.ts";

/** The schema without its prose, which the validator would carry for nothing, and the titles of its patterns. */
function bare(schema: SchemaObject): { checks: SchemaObject; titles: [string, string][] } {
  const titles = new Map<string, string>();
  const text = JSON.stringify(schema, function (this: SchemaObject, key, value: unknown) {
    if (typeof value !== "string" || this.type === undefined) return value;
    if (key === "title" && typeof this.pattern === "string") titles.set(this.pattern, value);
    return key === "title" || key === "description" ? undefined : value;
  });
  return { checks: JSON.parse(text) as SchemaObject, titles: [...titles] };
}

function overridesSource(overrides: Override[]): string {
  if (overrides.length === 0) return "";
  const lines = overrides.map(({ path, schema, env, flag }) => {
    // A boolean is read as text, so that "false" can be told from unset.
    const type = {
      integer: { type: "integer" },
      array: { type: "list" },
      boolean: { type: "string", values: ["true", "false"] },
    };
    const kind = Object.entries(type).find(([name]) => name === schema.type)?.[1] ?? { type: "string" };
    const fallback = typeof schema.default === "object" ? "" : String(schema.default ?? "");
    const description = `${schema.description ?? ""}${fallback && ` Default: ${fallback}.`}`.trim();
    return `  ${literal(path)}: ${literal({ ...kind, flag, env, description })},\n`;
  });
  return `/** The flags and variables that override fields, by path. */\nexport const overrides = {\n${lines.join("")}} as const;\n`;
}

function section({ name, schema, overrides }: Format): string {
  const rows = overrides.map(({ path, env, flag }) => [
    code(path),
    env ? code(env) : "",
    flag ? code(`--${flag}`) : "",
  ]);
  return blocks(
    `## ${name}`,
    prose(schema.description ?? ""),
    `JSON Schema: ${code(`generated/formats/${name}.schema.json`)}.`,
    new FieldTables().describe(JSON.parse(JSON.stringify(schema)) as typeof schema).fields,
    table(["Field", "Variable", "Flag"], rows),
  );
}

/** For each format: a type, a validator that needs no package, a JSON Schema and a section of one reference page. */
export default async function emitFormats({ project }: Model): Promise<Emitted> {
  const { formats = [], formatsReference = "generated/formats.md" } = project.options;
  if (formats.length === 0) return { files: [] };
  const compile = validatorCompiler();
  const findings: Finding[] = formats
    .filter((format, index) => formats.findIndex(({ name }) => name === format.name) < index)
    .map(({ name, site }) => ({
      code: "format",
      severity: "error",
      message: `two formats are named ${name}`,
      fix: "Rename one.",
      at: { site },
    }));
  const files: GeneratedFile[] = [
    { path: "generated/formats/support.ts", content: SUPPORT },
    { path: formatsReference, content: `${blocks("# File formats", ...formats.map(section))}\n` },
  ];
  for (const { name, schema, overrides } of formats) {
    const json = toJsonSchema(schema, (node, keyword, message, fix) => {
      const at = pointerTo(node, [keyword]);
      findings.push({ code: "format", severity: "error", message, fix, subject: `the format ${name}`, at });
    });
    if (findings.length > 0) continue;
    const type = pascalCase(name);
    const { checks, titles } = bare(json);
    const source = [
      "/* oxlint-disable */\n// @ts-nocheck: the last part is JavaScript compiled by ajv.",
      'import { characters, isDeepStrictEqual, type Result, validator } from "./support.ts";\n',
      docComment(schema.description) + (await declareType(type, new Shapes().body(filledIn(schema)))),
      overridesSource(overrides),
      compile(checks),
      "/** Checks a parsed document, and fills its defaults in. */",
      `export const validate${type}: (data: unknown) => Result<${type}> = validator(check, new Map(${literal(titles)}));\n`,
    ];
    const document = { $schema: "http://json-schema.org/draft-07/schema#", title: name, ...json };
    files.push(
      { path: `generated/formats/${name}.ts`, content: source.filter(Boolean).join("\n") },
      { path: `generated/formats/${name}.schema.json`, content: `${JSON.stringify(document, undefined, 2)}\n` },
    );
  }
  return { files, findings };
}
