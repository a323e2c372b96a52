import { propertyKey } from "../emit/typescript.ts";
import { Cel, cel } from "../spec/cel.ts";

const WIDTH = 120;
/** Leaves room on a line for its indentation. */
const TEXT_WIDTH = 96;

/** TypeScript that goes on one line when it fits, and otherwise breaks at its outermost brackets. */
export class Code {
  /** Undefined once it is too long for any line, which keeps building linear. */
  readonly flat: string | undefined;
  /** Its length on one line. */
  readonly size: number;
  /** The names that it refers to. */
  readonly names: ReadonlySet<string>;
  private readonly broken: (margin: string) => string;

  constructor(pieces: readonly (Code | string)[], broken?: (margin: string) => string, names: string[] = []) {
    const texts = pieces.map((piece) => (piece instanceof Code ? piece.flat : piece));
    this.size = pieces.reduce((sum, piece) => sum + (piece instanceof Code ? piece.size : piece.length), 0);
    this.flat = broken && (this.size > WIDTH || texts.includes(undefined)) ? undefined : texts.join("");
    this.names = new Set([...names, ...pieces.flatMap((piece) => (piece instanceof Code ? [...piece.names] : []))]);
    this.broken = broken ?? (() => texts.join(""));
  }

  /** `used` is how much of the first line is taken already. */
  print(margin = "", used = margin.length): string {
    return this.flat !== undefined && used + this.flat.length < WIDTH ? this.flat : this.broken(margin);
  }
}

export const name = (identifier: string): Code => new Code([identifier], undefined, [identifier.split(".")[0] ?? ""]);

const separated = (items: readonly Code[], separator: string): (Code | string)[] =>
  items.flatMap((item, i) => (i > 0 ? [separator, item] : [item]));

function bracketed(open: string, items: readonly Code[], close: string, padding = ""): Code {
  if (items.length === 0) return new Code([open, close]);
  return new Code([open, padding, ...separated(items, ", "), padding, close], (margin) => {
    const inner = `${margin}  `;
    return `${open}\n${items.map((item) => `${inner}${item.print(inner)},\n`).join("")}${margin}${close}`;
  });
}

export const prefixed = (prefix: Code | string, code: Code): Code => {
  const text = prefix instanceof Code ? prefix.print() : prefix;
  return new Code([prefix, code], (margin) => text + code.print(margin, margin.length + text.length));
};

const literals = new WeakSet<Code>();

function literal(code: Code): Code {
  literals.add(code);
  return code;
}

export function record(entries: readonly (readonly [string, Code])[]): Code {
  const members = entries.map(([key, code]) =>
    code.flat === key && code.names.has(key) ? code : prefixed(`${propertyKey(key)}: `, code),
  );
  return literal(bracketed("{", members, "}", " "));
}

/** A call. A last argument that is an object or array opens on the call's own line. */
export function call(callee: string, ...args: Code[]): Code {
  const head = callee.startsWith(".") ? new Code([callee]) : name(callee);
  const last = args.at(-1);
  const before = args.slice(0, -1).map(({ flat }) => flat && `${flat}, `);
  if (!last || !literals.has(last) || before.includes(undefined) || before.join("").length > 60) {
    return prefixed(head, bracketed("(", args, ")"));
  }
  return new Code(
    [head, "(", ...separated(args, ", "), ")"],
    (margin) => `${callee}(${before.join("")}${last.print(margin, WIDTH)})`,
  );
}

/** Method calls on a value, one to a line when they do not fit on one. */
export function chain(target: Code, calls: readonly Code[]): Code {
  if (calls.length === 0) return target;
  return new Code([target, ...calls], (margin) => {
    const head = target.print(margin, margin.length + 24);
    // After a closing bracket at the margin, the first call stays on its line.
    const hugs = /\n *[})\]]+$/.test(head);
    const inner = `${margin}  `;
    return (
      head +
      calls
        .map((each, i) => (hugs && i === 0 ? each.print(margin, margin.length + 4) : `\n${inner}${each.print(inner)}`))
        .join("")
    );
  });
}

/** A string, in pieces that end at its own line breaks or at spaces when it is long. */
function text(value: string): Code {
  const quoted = JSON.stringify(value);
  const pieces =
    value.match(new RegExp(`[^\\n]{0,${TEXT_WIDTH}}(?:\\n+|$)|[^\\n]{0,${TEXT_WIDTH}} |[^ \\n]+[ \\n]?`, "g")) ?? [];
  const lines = pieces.filter(Boolean).map((piece) => JSON.stringify(piece));
  return new Code([quoted], (margin) => (lines.length > 1 ? lines.join(` +\n${margin}  `) : quoted));
}

/** A `cel` template when that gives back exactly this source. */
function expression(source: string): Code {
  const raw = source.replace(/`|\$\{/g, "\\$&");
  const isExact = /^[^\0\p{Surrogate}]*[^\\\0\p{Surrogate}]$/u.test(source) && !/\\(?:`|\$\{)|[\r\n]/.test(source);
  if (isExact && cel(Object.assign([raw], { raw: [raw] })).source === source)
    return new Code([name("cel"), `\`${raw}\``]);
  if (!source.includes("\n") || /[^\P{Cc}\n\t]|\p{Surrogate}/u.test(source)) return call("cel.raw", text(source));
  return new Code([name("cel"), `.raw(\`${source.replace(/[\\`]|\$\{/g, "\\$&")}\`)`]);
}

/** Data as code. `Code` within it stays as it is, and keys whose value is undefined are left out. */
export function data(value: unknown): Code {
  if (value instanceof Code) return value;
  if (value instanceof Cel) return expression(value.source);
  if (typeof value === "string") return text(value);
  if (typeof value === "bigint") return new Code([`${value}n`]);
  if (Array.isArray(value)) return literal(bracketed("[", value.map(data), "]"));
  if (typeof value !== "object" || value === null) return new Code([JSON.stringify(value)]);
  return record(
    Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, data(item)] as const])),
  );
}
