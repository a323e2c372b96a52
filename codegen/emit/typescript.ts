import { stringifyJson } from "../json/index.ts";

/** Data as TypeScript source. A `__proto__` key is computed, because written plainly it would set the prototype. */
export const literal = (value: unknown, indent = 0): string =>
  stringifyJson(value, indent).replace(/(?<=[{,]\s*)"__proto__":/g, '["__proto__"]:');

export const propertyKey = (key: string): string =>
  key === "__proto__" ? '["__proto__"]' : /^[A-Za-z_$][\w$]*$/.test(key) ? key : JSON.stringify(key);

/** A documentation comment and its line break, or nothing. */
export function docComment(text: string | undefined, margin = ""): string {
  if (!text) return "";
  const lines = text.replaceAll("*/", "*\\/").split(/\r\n|[\n\r\u2028\u2029]/);
  if (lines.length === 1) return `${margin}/** ${lines.join("")} */\n`;
  return `${margin}/**\n${lines.map((line) => `${`${margin} * ${line}`.trimEnd()}\n`).join("")}${margin} */\n`;
}

export const pascalCase = (text: string): string =>
  text.replace(/(?:^|[^A-Za-z0-9]+)([A-Za-z0-9]?)/g, (_, first: string) => first.toUpperCase());
