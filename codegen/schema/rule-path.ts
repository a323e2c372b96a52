import { getKey } from "../json/access.ts";
import { FieldPath } from "./field-error.ts";
import type { Schema } from "./types.ts";

const TOKEN = /[.[\]]|'(?:.*?(?<!\\)'|.*)|[^.[\]]+/gs;
const ESCAPES: Record<string, string> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "'": "'",
  "\\": "\\",
};

export type ParsedRulePath = { path: FieldPath; schema: Schema | undefined; error?: undefined } | { error: string };

/** Reads a rule's `fieldPath`, such as `.a['b.c']`, against the schema the rule is on. Errors are the server's. */
export function parseRulePath(text: string, root: Schema, { brackets = true } = {}): ParsedRulePath {
  const tokens = (text.match(TOKEN) ?? []).reverse();
  const ended = { error: "unexpected end of JSON path" };
  let path = FieldPath.root;
  let schema: Schema | undefined = root;
  for (let opener = tokens.pop(); opener !== undefined; opener = tokens.pop()) {
    if (opener !== "." && opener !== "[") return { error: `expected [ or . but got: ${opener}` };
    if (opener === "[" && !brackets) return { error: "array notation is not allowed" };
    let name = tokens.pop();
    if (name === undefined) return ended;
    if (opener === "[") {
      if (!/^'.*'$/s.test(name)) return { error: `expected single quoted string but got ${name}` };
      const bad = name
        .slice(1, -1)
        .match(/\\./g)
        ?.findLast((pair) => !getKey(ESCAPES, pair.slice(1)));
      if (bad) return { error: `invalid string literal: invalid escape char ${bad}` };
      name = name.slice(1, -1).replace(/\\(.)/g, (_, char: string) => ESCAPES[char] ?? "");
    }
    const parent: Schema = schema ?? {};
    const { properties = {}, additionalProperties: values } = parent;
    const hasFields: boolean = Object.keys(properties).length > 0;
    schema = hasFields ? getKey(properties, name) : typeof values === "object" ? values : undefined;
    if (hasFields ? !schema : values == null) return { error: "does not refer to a valid field" };
    path = hasFields ? path.child(name) : path.key(name);
    if (opener === ".") continue;
    const closer = tokens.pop();
    if (closer !== "]") return closer === undefined ? ended : { error: `expected ] but got ${closer}` };
  }
  return { path, schema };
}
