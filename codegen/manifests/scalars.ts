/** What a YAML scalar can mean. Infinities and NaN are here too, although JSON cannot hold them. */
export type Scalar = null | boolean | number | bigint | string;

const spellings = <T>(value: T, ...words: string[]) =>
  words.flatMap((word): [string, T][] => [
    [word, value],
    [word.toUpperCase(), value],
    [word.replace(/[a-z]/, (letter) => letter.toUpperCase()), value],
  ]);

const WORDS = new Map<string, Scalar>([
  ...spellings(true, "y", "yes", "true", "on"),
  ...spellings(false, "n", "no", "false", "off"),
  ...spellings(null, "", "~", "null"),
  ...spellings(Infinity, ".inf", "+.inf"),
  ...spellings(-Infinity, "-.inf"),
  [".nan", Number.NaN],
  [".NaN", Number.NaN],
  [".NAN", Number.NaN],
]);

const SMALL_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;
const INTEGER = /^([-+]?)(?:(0x[\da-f]+|0b[01]+|0o[0-7]+|[1-9]\d*)|0([0-7]*))$/i;
const SIGNED_BINARY = /^0b([-+])([01]+)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const FRACTION = /^\.\d+(?:_\d+)*(?:[eE][-+]?\d+(?:_\d+)*)?$/;
const INT64 = 2n ** 63n;

/** The integer that Go reads from this text, if it fits 64 bits. */
export function integerOf(text: string): bigint | undefined {
  if (!/^[-+\d]/.test(text)) return undefined;
  const plain = text.replaceAll("_", "");
  const [, sign, digits, octal] = INTEGER.exec(plain.replace(SIGNED_BINARY, "$10b$2")) ?? [];
  if (sign === undefined || plain.replace(/^[-+]?(?:0[box])?0*/i, "").length > 65) return undefined;
  const value = BigInt(digits ?? `0o0${octal}`) * (sign === "-" ? -1n : 1n);
  return value >= -INT64 && value < (sign ? INT64 : 2n * INT64) ? value : undefined;
}

/** kubectl sends a whole float as plain digits, and the server reads those as an integer if they fit one. */
export function fromFloat(value: number): number | bigint {
  if (Number.isSafeInteger(value)) return value + 0;
  return Number.isInteger(value) && Math.abs(value) < 2 ** 63 ? BigInt(String(value)) : value;
}

function fromInteger(value: bigint): number | bigint {
  const rounded = Number(value);
  return Number.isSafeInteger(rounded) || value >= INT64 ? rounded : value;
}

function resolveNumber(text: string): Scalar {
  if (SMALL_INTEGER.test(text)) return Number(text);
  const integer = integerOf(text);
  if (integer !== undefined) return fromInteger(integer);
  const plain = text.replaceAll("_", "");
  const float = (text[0] === "." ? FRACTION.test(text) : FLOAT.test(plain)) ? Number(plain) : Number.NaN;
  return Number.isFinite(float) ? fromFloat(float) : text;
}

/** What an unquoted scalar means to kubectl: YAML 1.1, but with dates and `12:30` left as strings. */
export function resolvePlain(text: string): Scalar {
  if (text.length <= 5) {
    const word = WORDS.get(text);
    if (word !== undefined) return word;
  }
  const first = text.charCodeAt(0);
  return first <= 0x39 && first >= 0x2b ? resolveNumber(text) : text;
}

/** Go's shortest `%g` for a 32-bit float, which is how kubectl spells a float that is used as a key. */
export function floatKey(value: number): string {
  const single = Math.fround(value);
  if (!Number.isFinite(single)) return Number.isNaN(single) ? ".nan" : single > 0 ? ".inf" : "-.inf";
  if (Object.is(single, -0)) return "-0";
  let digits = 0;
  while (Math.fround(Number(single.toExponential(digits))) !== single) digits++;
  const text = single.toExponential(digits);
  const exponent = Number(text.slice(text.indexOf("e") + 1));
  return exponent < -4 || exponent >= 6 ? text.replace(/(?<=e[-+])\d$/, "0$&") : String(Number(text));
}
