import { quoteYaml, yamlScalar } from "../manifests/write.ts";
import { condition, goString, operand, presence } from "./helm-expression.ts";
import type { LoweredChart } from "./lower.ts";
import type { Expression, Member } from "./portable/render.ts";
import type { Value } from "./portable/values.ts";

/** Go would read the first as an action, and Helm deletes the second from whatever it renders. */
const NOT_TEXT = /\{(?=\{)|<(?=no value>)/g;

/** Past this length, finding out whether text could go without quotes takes longer than quoting it. */
const PROSE = 60;

function scalar(value: string | number | boolean | null): string {
  if (typeof value !== "string") return yamlScalar(value);
  if (!value.includes("{{") && !value.includes("<no value>"))
    return value.length > PROSE ? quoteYaml(value) : yamlScalar(value);
  return quoteYaml(value).replace(NOT_TEXT, (character) => (character === "{" ? "\\x7b" : "\\x3c"));
}

/** `body` is a value after a space, or lines that each start with their line break. */
function entry(key: string | undefined, body: string, margin: string): string {
  if (key !== undefined) return `${margin}${key}:${body}`;
  const onSameLine = body.trimStart();
  return onSameLine.startsWith("{{-") ? `${margin}-${body}` : `${margin}- ${onSameLine}`;
}

/** A line of a template that stands for a shared part, with the part's name and indentation. */
export const INCLUDE = /\n *\{\{- include "[^".]+\.shared\.([^"]+)" \. \| nindent (\d+) \}\}/g;

/** Writes expressions as Helm templates. Each line that it gives starts with its line break. */
function helmWriter(chart: string) {
  const asJson = (value: string): string => `{{ include "${chart}.json" ${value} }}`;

  const words = new Map<string, string>();

  /** Keys and short values repeat thousands of times in a schema. */
  function word(text: string): string {
    const written = words.get(text) ?? scalar(text);
    words.set(text, written);
    return written;
  }

  function literal(value: Value, margin: string): string {
    if (typeof value === "string" && value.length <= PROSE) return ` ${word(value)}`;
    if (typeof value !== "object" || value === null) return ` ${scalar(value)}`;
    const inner = `${margin}  `;
    let lines = "";
    if (Array.isArray(value)) {
      for (const item of value) lines += entry(undefined, literal(item, inner), margin);
      return lines || " []";
    }
    for (const key of Object.keys(value)) lines += entry(word(key), literal(value[key] as Value, inner), margin);
    return lines || " {}";
  }

  function member(key: string | undefined, content: Member, margin: string): string {
    if (content[0] === "when") {
      return `${margin}{{- if ${condition(content[1])} }}${member(key, content[2], margin)}${margin}{{- end }}`;
    }
    if (content[0] === "each") {
      return `${margin}{{- range ${condition(content[1])} }}${margin}- ${asJson(".")}${margin}{{- end }}`;
    }
    return entry(key === undefined ? key : word(key), node(content, `${margin}  `), margin);
  }

  /** What follows a key or a dash: a value on the same line, or lines that start with `margin`. */
  function node(expression: Expression, margin: string): string {
    if (expression[0] === "shared") {
      return `${margin}{{- include "${chart}.shared.${expression[1]}" . | nindent ${margin.length - 1} }}`;
    }
    if (expression[0] === "literal") return literal(expression[1], margin);
    if (expression[0] !== "object" && expression[0] !== "list") return ` ${asJson(operand(expression))}`;
    const members =
      expression[0] === "object" ? expression[1] : expression[1].map((item) => [undefined, item] as const);
    const empty = expression[0] === "list" ? "[]" : "{}";
    let lines = "";
    for (const [key, content] of members) lines += member(key, content, margin);
    if (members.some(([, content]) => presence(content) === "true")) return lines;
    const any = members.map(([, content]) => presence(content)).join(" ");
    return `${lines}${margin}{{- if not (or ${any}) }}${margin}${empty}${margin}{{- end }}`;
  }

  function document(object: Member): string {
    if (object[0] === "when") return `\n{{- if ${condition(object[1])} }}${document(object[2])}\n{{- end }}`;
    return `\n---${node(object as Expression, "\n")}`;
  }

  return {
    documents: (objects: Member[]): string => `${objects.map(document).join("").slice(1)}\n`,
    /** The text of a shared part, which ends without a line break. */
    part: (expression: Expression): string => node(expression, "\n").slice(1),
  };
}

/** JSON is YAML, but for a few control characters that YAML wants escaped. */
function jsonHelper(chart: string): string {
  return String.raw`{{- define "${chart}.json" -}}
{{- $json := toJson . -}}
{{- range regexFindAll "[\\x{7f}-\\x{9f}\\x{feff}\\x{fffe}\\x{ffff}]" $json -1 -}}
{{- $json = replace . (trimAll "\"" (quote .)) $json -}}
{{- end -}}
{{- $json -}}
{{- end -}}
`;
}

export interface HelmTemplates {
  /** By path within `templates/`. */
  files: Map<string, string>;
  /** The text of each shared part. */
  parts: Map<string, string>;
}

export function helmTemplates({ inputs, files, shared, notes }: LoweredChart): HelmTemplates {
  const { chart, refusals } = inputs;
  const write = helmWriter(chart);
  const parts = new Map(Object.entries(shared).map(([name, part]) => [name, write.part(part)]));
  const texts = new Map(files.map(({ name, objects }) => [`${name}.yaml`, write.documents(objects)]));
  texts.set("_json.tpl", jsonHelper(chart));
  if (parts.size > 0) {
    const define = ([name, text]: [string, string]): string =>
      `{{- define ${goString(`${chart}.shared.${name}`)} -}}\n${text}\n{{- end }}\n`;
    texts.set("_shared.tpl", [...parts].map(define).join("\n"));
  }
  if (refusals.length > 0) {
    const refuse = ([when, message]: [Expression, Expression]): string =>
      `{{- if ${condition(when)} }}{{ fail ${operand(message)} }}{{ end }}\n`;
    texts.set("values.refused.yaml", refusals.map(refuse).join(""));
  }
  if (notes) texts.set("NOTES.txt", `{{ ${operand(notes)} }}\n`);
  return { files: texts, parts };
}
