import { escapeName } from "../cel/syntax/names.ts";
import type { Json } from "../json/value.ts";
import { Deferred } from "./deferred.ts";
import { here, type Site, SpecError } from "./origin.ts";

/** A place in a `cel` template: an offset into one of the literal chunks between its placeholders. */
export interface TemplatePlace {
  site: Site;
  chunks: readonly string[];
  chunk: number;
  offset: number;
}

/** A run of CEL source, or a deferred value that will stand there as a literal. */
export type CelPart = { text: string; from?: TemplatePlace } | { deferred: Deferred; from?: TemplatePlace };

export type CelValue = Cel | Deferred | Exclude<Json, object> | readonly CelValue[] | { [key: string]: CelValue };

const ESCAPES: Record<string, string> = { "\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function quote(value: string): string {
  const escaped = value.replace(
    /[\\'\p{Cc}\u2028\u2029]/gu,
    (char) => ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return `'${escaped}'`;
}

const STRING = String.raw`(?<!\w)[bB]?[rR](?:"""[^]*?"""|'''[^]*?'''|"[^"\n]*"|'[^'\n]*')|"""(?:\\[^]|[^\\])*?"""|'''(?:\\[^]|[^\\])*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`;
const STRINGS = new RegExp(STRING, "g");
/** A string, a comment, a run of white space, or any other single character. */
const TOKENS = new RegExp(String.raw`${STRING}|//.*|\s+|[^]`, "g");

/** A CEL expression that remembers where each piece of it was written. */
export class Cel {
  readonly parts: readonly CelPart[];
  readonly site: Site;

  constructor(parts: readonly CelPart[], site: Site) {
    this.parts = parts;
    this.site = site;
  }

  /** The expression, with deferred values at their defaults. */
  get source(): string {
    return this.parts.map(partSource).join("");
  }

  /** Where the character at this offset of `source` was written. */
  placeOf(offset: number): TemplatePlace | undefined {
    let rest = offset;
    for (const [i, part] of this.parts.entries()) {
      const { length } = partSource(part);
      if (rest < length || i === this.parts.length - 1) {
        const { from } = part;
        if (!from) return undefined;
        // What was interpolated has no text of its own in the template: it is all at its placeholder.
        const end = from.chunks[from.chunk]?.length ?? 0;
        return { ...from, offset: Math.min(from.offset + rest, end) };
      }
      rest -= length;
    }
    return undefined;
  }
}

function partSource(part: CelPart): string {
  return "text" in part
    ? part.text
    : valueParts(part.deferred.preview() as CelValue)
        .map(partSource)
        .join("");
}

/** Whether an expression binds as tightly as a name does, and so needs no parentheses inside another. */
function isOperand(source: string): boolean {
  let depth = 0;
  for (const char of source.replace(STRINGS, "_").replaceAll(".?", ".")) {
    if ("([{".includes(char)) depth++;
    else if (")]}".includes(char)) depth--;
    else if (depth === 0 && !/[\w.]/.test(char)) return false;
  }
  return true;
}

function joined(open: string, items: CelPart[][], separator: string, close: string): CelPart[] {
  return [
    { text: open },
    ...items.flatMap((item, i) => (i > 0 ? [{ text: separator }, ...item] : item)),
    { text: close },
  ];
}

function valueParts(value: CelValue): CelPart[] {
  if (value instanceof Cel) {
    if (isOperand(value.source)) return [...value.parts];
    // Verbatim source may end in a comment, which would swallow the parenthesis.
    const endsInComment = /\/\/.*$/.test(value.source.replace(STRINGS, "_"));
    return [{ text: "(" }, ...value.parts, { text: endsInComment ? "\n)" : ")" }];
  }
  if (value instanceof Deferred) return [{ deferred: value }];
  if (typeof value === "string") return [{ text: quote(value) }];
  if (value === null || typeof value === "boolean" || typeof value === "bigint") return [{ text: String(value) }];
  if (typeof value === "number" && Number.isFinite(value)) return [{ text: String(value) }];
  if (Array.isArray(value)) return joined("[", value.map(valueParts), ", ", "]");
  if (typeof value === "object" && (Object.getPrototypeOf(value) ?? Object.prototype) === Object.prototype) {
    const entries = Object.entries(value).map(([key, item]) => [{ text: `${quote(key)}: ` }, ...valueParts(item)]);
    return joined("{", entries, ", ", "}");
  }
  throw new SpecError(
    `${typeof value === "number" || value === undefined ? String(value) : "this value"} cannot be written in CEL`,
    "Interpolate a string, number, boolean, null, array, plain object, chart value or another cel`…`.",
  );
}

// Stands for a placeholder while a template is split into tokens.
const HOLE = "\0";

function tag(strings: TemplateStringsArray, ...values: CelValue[]): Cel {
  const site = here();
  const chunks = strings.raw;
  const parts: CelPart[] = [];
  let [chunk, offset, gap] = [0, 0, ""];
  let run: { text: string; from: TemplatePlace } | undefined;
  for (const token of chunks.join(HOLE).match(TOKENS) ?? []) {
    const from = { site, chunks, chunk, offset };
    if (token.startsWith("//") || /^\s/.test(token)) {
      // Line breaks and comments become one space, so that the emitted rule is one line.
      gap = gap === "" && /^[ \t]+$/.test(token) ? token : " ";
      const lines = token.split(HOLE);
      chunk += lines.length - 1;
      offset = (lines.length > 1 ? 0 : offset) + (lines.at(-1)?.length ?? 0);
      continue;
    }
    if (gap !== "" && parts.length > 0) {
      if (run) run.text += gap;
      else parts.push({ text: gap, from });
    }
    gap = "";
    if (token === HOLE) {
      parts.push(...valueParts(values[chunk] as CelValue).map((part) => ({ from, ...part })));
      [chunk, offset, run] = [chunk + 1, 0, undefined];
      continue;
    }
    if (token.includes(HOLE)) {
      throw new SpecError(
        "a value is interpolated inside a CEL string",
        "Values are quoted for you. Drop the quotes, and join text with +.",
      );
    }
    // The only escapes that belong to the template rather than to CEL.
    const text = token.replace(/\\[^]/g, (pair, at: number) =>
      pair === "\\`" || token.startsWith("\\${", at) ? pair.charAt(1) : pair,
    );
    if (run && run.from.offset + run.text.length === offset) run.text += text;
    else {
      run = { text, from };
      parts.push(run);
    }
    offset += token.length;
  }
  return new Cel(parts, site);
}

function combine(operator: string, empty: string, terms: readonly Cel[]): Cel {
  const [only] = terms;
  if (only && terms.length === 1) return only;
  return new Cel(only ? joined("", terms.map(valueParts), ` ${operator} `, "") : [{ text: empty }], here());
}

/**
 * CEL in a tagged template. Backslashes are CEL's own. An interpolated value becomes a CEL literal, so text stays
 * text; an interpolated `cel` stays an expression, so long rules can be built from named parts.
 */
export const cel = Object.assign(tag, {
  /** Source kept exactly as given, line breaks and comments included. Never pass it untrusted text. */
  raw: (source: string): Cel => new Cel([{ text: source }], here()),
  all: (terms: readonly Cel[]): Cel => combine("&&", "true", terms),
  any: (terms: readonly Cel[]): Cel => combine("||", "false", terms),
  /** A field under `self`, with the escaping that names such as `x-y` need. */
  self: (...names: string[]): Cel => select("self", names),
  oldSelf: (...names: string[]): Cel => select("oldSelf", names),
});

function select(root: string, names: readonly string[]): Cel {
  const escaped = names.map((name) => {
    const identifier = escapeName(name);
    if (identifier !== undefined) return identifier;
    throw new SpecError(`CEL cannot name the field "${name}"`, "Use only letters, digits and _ . - / in its name.");
  });
  return cel.raw([root, ...escaped].join("."));
}

/** For options that take CEL, where a plain string is an easy slip. */
export function expectCel(value: Cel, what: string): Cel {
  if (value instanceof Cel) return value;
  throw new SpecError(`${what} must be CEL in a tagged template`, "Write it as cel`…`.");
}
