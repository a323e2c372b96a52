import { Ajv, type SchemaObject } from "ajv";
import standaloneCode from "ajv/dist/standalone/index.js";

/** ajv's own helpers, replaced so that generated code needs no package. */
const HELPERS: Record<string, string> = { ucs2length: "characters", equal: "isDeepStrictEqual" };

/** Compiles schemas to source that declares `check`. ajv's meta-schemas and optimiser would double the time. */
export function validatorCompiler(): (schema: SchemaObject) => string {
  const ajv = new Ajv({
    meta: false,
    validateSchema: false,
    strict: false,
    allErrors: true,
    useDefaults: true,
    ownProperties: true,
    code: { source: true, esm: true, lines: true, optimize: false },
  });
  return (schema) =>
    standaloneCode(ajv, ajv.compile(schema))
      .replace(/^"use strict";\s*export const validate = (\w+);\s*export default \w+;/, "const check = $1;")
      .replace(/= require\("ajv\/dist\/runtime\/(\w+)"\)\.default;/g, (_, name: string) => `= ${HELPERS[name]};`);
}

export const SUPPORT = `export { isDeepStrictEqual } from "node:util";

export const characters = (text: string): number => Array.from(text).length;

/** A fault in a document. It names the field and never quotes the value, which may be a secret. */
export interface Problem {
  /** Such as \`server.ports[0]\`, or "" for the whole document. */
  path: string;
  message: string;
}

export type Result<T> = { value: T; problems?: undefined } | { value?: undefined; problems: Problem[] };

interface Failure {
  instancePath: string;
  keyword: string;
  message: string;
  params: { pattern?: string; additionalProperty?: string; missingProperty?: string; allowedValues?: unknown[] };
}

function describe({ instancePath, keyword, message, params }: Failure, titles: Map<string, string>): Problem {
  const keys = instancePath.split("/").slice(1).map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const own = params.additionalProperty ?? params.missingProperty;
  const steps = [...keys.map((key) => (/^\\d+$/.test(key) ? \`[\${key}]\` : \`.\${key}\`)), own === undefined ? "" : \`.\${own}\`];
  const path = steps.join("").replace(/^\\./, "");
  const title = titles.get(params.pattern ?? "");
  if (keyword === "additionalProperties") return { path, message: "is not a known field" };
  if (keyword === "required") return { path, message: "is required" };
  if (params.allowedValues) return { path, message: \`must be \${params.allowedValues.map(String).join(" or ")}\` };
  if (title) return { path, message: \`must be \${title}\` };
  return { path, message: message.replace(/^must be (?=[aio])/, "must be an ").replace(/^must be (?=[bns](?!ull))/, "must be a ") };
}

export function validator<T>(
  check: ((data: unknown) => boolean) & { errors?: Failure[] },
  titles: Map<string, string>,
): (data: unknown) => Result<T> {
  return (data) => (check(data) ? { value: data as T } : { problems: (check.errors ?? []).map((each) => describe(each, titles)) });
}
`;
