import { resolvePlain } from "./scalars.ts";

/** Characters that YAML forbids in a file, or that one of its readers takes for a line break. */
const UNPRINTABLE = /[^\t\n -~\u00a0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]/u;
const NEEDS_ESCAPE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;
const WORD = /^[A-Za-z][\w./-]{5,}$/;
const STRUCTURE = /^[\s!"#%&'*,>@[\]`{|}]|^[-?:](?: |$)|^---|^\.\.\.|: | #|[\s:]$|[\t\n]/;
/** Strings to kubectl that other readers of YAML 1.1 or 1.2 take for a date, a number or a merge. */
const AMBIGUOUS =
  /^(?:\d{4}-\d\d?-\d\d?(?:[Tt ].*)?|[-+]?(?:\._*)?\d[\d_:]*(?:\.[\d_]*)?(?:[eE][-+]?\d+)?|[-+]?0[box][\da-fA-F_]+|<<|=)$/;
/** A reader gives up on finding the colon of a key that is longer than 1,024 characters. */
const LONGEST_KEY = 1000;

/** A string as one double-quoted line. */
export function quoteYaml(text: string): string {
  const json = JSON.stringify(text.replace(/\p{Surrogate}/gu, "\ufffd"));
  return json.replace(NEEDS_ESCAPE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A key or value on one line of block YAML, quoted only if it would otherwise be read as something else. */
export function yamlScalar(value: string | number | bigint | boolean | null): string {
  if (typeof value === "string") {
    if (WORD.test(value)) return value;
    const special = STRUCTURE.test(value) || UNPRINTABLE.test(value) || AMBIGUOUS.test(value);
    return special || resolvePlain(value) !== value ? quoteYaml(value) : value;
  }
  if (typeof value !== "number") return String(value);
  if (!Number.isFinite(value)) throw new Error(`${value} cannot be written to a manifest`);
  // YAML 1.1 wants a point in a number that has an exponent.
  return String(value).replace(/^(-?\d+)e/, "$1.0e");
}

/** `margin` is a line break and the indentation of the string's lines. */
function stringValue(text: string, margin: string): string {
  if (!text.includes("\n") || /^\s|[ \t]$|[ \t]\n|\n\n$/.test(text) || UNPRINTABLE.test(text)) return yamlScalar(text);
  const closed = text.endsWith("\n");
  return (closed ? "|" : "|-") + margin + (closed ? text.slice(0, -1) : text).replace(/\n(?!\n)/g, margin);
}

export interface YamlOptions {
  /** Otherwise keys keep the order they have. */
  sortKeys?: boolean;
}

/**
 * A `toYaml` that remembers the text of every object it has written, for documents that share large parts.
 * The objects must not change while the writer is in use.
 */
export function yamlWriter({ sortKeys = false }: YamlOptions = {}): (value: unknown) => string {
  const written = new Map<object, { margin: string; text: string }>();
  const keys = new Map<string, string>();

  function scalar(value: unknown, margin: string): string {
    if (typeof value === "string") return stringValue(value, margin);
    if (typeof value === "number" || typeof value === "boolean" || typeof value === "bigint") return yamlScalar(value);
    if (value === null || value === undefined) return "null";
    throw new Error(`a ${typeof value} cannot be written to a manifest`);
  }

  function keyText(key: string, margin: string): string {
    let text = keys.get(key);
    if (text === undefined) {
      text = `${yamlScalar(key)}:`;
      keys.set(key, text);
    }
    return text.length > LONGEST_KEY ? `? ${text.slice(0, -1)}${margin}:` : text;
  }

  function sequence(items: unknown[], margin: string): string {
    const inner = `${margin}  `;
    let text = "";
    for (const item of items) text += `${text && margin}- ${node(item, inner)}`;
    return text || "[]";
  }

  function mapping(object: Record<string, unknown>, margin: string): string {
    const inner = `${margin}  `;
    let text = "";
    for (const key of sortKeys ? Object.keys(object).sort() : Object.keys(object)) {
      const value = object[key];
      if (value === undefined) continue;
      const body = node(value, inner);
      // Only `{}` and `[]` are collections this short.
      const isBlock = typeof value === "object" && value !== null && body.length > 2;
      text += (text && margin) + keyText(key, margin) + (isBlock ? inner : " ") + body;
    }
    return text || "{}";
  }

  /** The value's text, with `margin` before each line but the first. */
  function node(value: unknown, margin: string): string {
    if (typeof value !== "object" || value === null) return scalar(value, margin);
    const known = written.get(value);
    if (known) return known.margin.length === margin.length ? known.text : known.text.replaceAll(known.margin, margin);
    const text = Array.isArray(value) ? sequence(value, margin) : mapping(value as Record<string, unknown>, margin);
    written.set(value, { margin, text });
    return text;
  }

  return (value) => {
    if (typeof value !== "object" || value === null) return `${scalar(value, "\n  ")}\n`;
    // Text with no indentation cannot be moved to another depth, so the root is not remembered.
    const text = node(value, "\n");
    written.delete(value);
    return `${text}\n`;
  };
}

/** JSON data as one YAML document that kubectl reads back as the same data. It has no anchors and no folded lines. */
export function toYaml(value: unknown, options?: YamlOptions): string {
  return yamlWriter(options)(value);
}

/** Documents with `---` between them. */
export function toYamlStream(values: Iterable<unknown>, options?: YamlOptions): string {
  const write = yamlWriter(options);
  return Array.from(values, (value) => write(value)).join("---\n");
}
