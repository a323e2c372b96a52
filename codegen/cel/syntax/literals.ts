import type { Literal } from "./ast.ts";
import type { Token } from "./lexer.ts";

const CONTROLS: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };
const ESCAPE = /\\([0-3]..|[xX]..|u.{4}|U.{8}|.)/g;

function escapedCode(escape: string): number {
  if (escape.length === 1) return CONTROLS[escape] ?? escape.charCodeAt(0);
  return /^\d/.test(escape) ? Number.parseInt(escape, 8) : Number.parseInt(escape.slice(1), 16);
}

/** The text between the quotes, with escapes at the odd indexes. */
function pieces(text: string): string[] {
  const raw = /^r/i.test(text);
  const quoted = text.slice(raw ? 1 : 0).replace(/\r\n?/g, "\n");
  const width = quoted.length >= 6 && /^("""|''')/.test(quoted) ? 3 : 1;
  const body = quoted.slice(width, -width);
  return raw ? [body] : body.split(ESCAPE);
}

function readString(text: string): Literal | string {
  let value = "";
  for (const [i, piece] of pieces(text).entries()) {
    const code = i % 2 === 1 ? escapedCode(piece) : 0;
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return "invalid unicode code point";
    value += i % 2 === 1 ? String.fromCodePoint(code) : piece;
  }
  return { type: "string", value };
}

function readBytes(text: string): Literal | string {
  const parts = pieces(text.slice(1));
  if (parts.some((piece, i) => i % 2 === 1 && /^u/i.test(piece))) return "unable to unescape string";
  const chunks = parts.map((piece, i) => (i % 2 === 1 ? Buffer.of(escapedCode(piece)) : Buffer.from(piece)));
  return { type: "bytes", value: Buffer.concat(chunks) };
}

/** The value of a literal token, or why it has none. */
export function readLiteral({ kind, text }: Token, negative: boolean): Literal | string {
  switch (kind) {
    case "NUM_INT": {
      const value = negative ? -BigInt(text) : BigInt(text);
      return BigInt.asIntN(64, value) === value ? { type: "int", value } : "invalid int literal";
    }
    case "NUM_UINT": {
      const value = BigInt(text.slice(0, -1));
      return value < 2n ** 64n ? { type: "uint", value } : "invalid uint literal";
    }
    case "NUM_FLOAT": {
      const value = negative ? -Number(text) : Number(text);
      return Number.isFinite(value) ? { type: "double", value } : "invalid double literal";
    }
    case "STRING":
      return readString(text);
    case "BYTES":
      return readBytes(text);
    case "null":
      return { type: "null", value: null };
    default:
      return { type: "bool", value: kind === "true" };
  }
}
