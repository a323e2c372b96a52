/** A resource quantity: `digits` times ten to the `exponent`. */
export interface Quantity {
  digits: bigint;
  exponent: number;
  notation: "binary" | "decimal" | "exponent";
  /** Whether Kubernetes holds it as a big decimal, which it never reports as an integer. */
  big: boolean;
}

const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const MAX_INT64 = 2n ** 63n - 1n;
const MOST_DIGITS = 10_000;

const MALFORMED = "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
const NOT_NUMERIC = "unable to parse numeric part of quantity";

const power = (exponent: number): bigint => 10n ** BigInt(exponent);
const abs = (value: bigint): bigint => (value < 0n ? -value : value);
const fitsInt64 = (value: bigint): boolean => BigInt.asIntN(64, value) === value;

function readSuffix(suffix: string): { notation: Quantity["notation"]; exponent: number; shift: number } | undefined {
  const decimal = DECIMAL_SUFFIXES.indexOf(suffix);
  if (decimal >= 0) return { notation: "decimal", exponent: 3 * decimal - 9, shift: 0 };
  const binary = BINARY_SUFFIXES.indexOf(suffix);
  if (binary >= 0) return { notation: "binary", exponent: 0, shift: 10 * binary };
  if (!/^[eE][+-]?\d+$/.test(suffix) || !(Math.abs(Number(suffix.slice(1))) < 2 ** 63)) return undefined;
  return { notation: "exponent", exponent: Number(BigInt.asIntN(32, BigInt(suffix.slice(1)))), shift: 0 };
}

/** The quantity, or the API server's reason for refusing it. Anything finer than a nano rounds away from zero. */
export function parseQuantity(text: string): Quantity | string {
  const parts = /^([+-]?)(\d*)(?:\.(\d*))?([eEinumkKMGTP]*)([+-]?\d*)$/.exec(text.length > MOST_DIGITS ? "!" : text);
  if (!parts || text === "") return MALFORMED;
  const [, sign, written = "", fraction = "", letters = "", tail = ""] = parts;
  const suffix = readSuffix(letters + tail);
  if (!suffix) return "unable to parse quantity's suffix";
  const whole = written.replace(/^0+/, "") || "0";
  const signed = (value: bigint): bigint => (sign === "-" ? -value : value);
  const exponent = suffix.exponent - fraction.length;
  let digits = BigInt(whole + fraction) << BigInt(suffix.shift);
  let { notation } = suffix;
  const small =
    notation === "binary"
      ? fraction === "" && whole.length + (suffix.shift * 3) / 10 <= 14
      : whole.length + fraction.length <= 18 && exponent >= -9;
  if (small) return { digits: signed(digits), exponent, notation, big: false };
  if (written + fraction === "") return NOT_NUMERIC;
  if (digits === 0n || exponent > MOST_DIGITS) return { digits: signed(digits), exponent, notation, big: true };
  if (exponent >= -9) digits *= power(exponent + 9);
  else digits = (digits - 1n) / power(Math.min(-9 - exponent, 2 * MOST_DIGITS)) + 1n;
  if (notation === "binary" && digits > MAX_INT64 * power(9)) {
    return { digits: signed(MAX_INT64), exponent: 0, notation, big: true };
  }
  if (notation === "binary" && digits < power(9)) notation = "decimal";
  return { digits: signed(digits), exponent: -9, notation, big: true };
}

/** Both sets of digits at the finer exponent. Past any real gap the coarser one is cut short, which keeps order. */
function aligned(a: Quantity, b: Quantity): [bigint, bigint] {
  const scaled = ({ digits, exponent }: Quantity): bigint =>
    digits * power(Math.min(exponent - Math.min(a.exponent, b.exponent), 3 * MOST_DIGITS));
  return [scaled(a), scaled(b)];
}

export function compareQuantities(a: Quantity, b: Quantity): number {
  const [left, right] = aligned(a, b);
  return left < right ? -1 : left > right ? 1 : 0;
}

export function addQuantities(a: Quantity, b: Quantity): Quantity {
  const big = a.big || b.big;
  if (!big && (a.digits === 0n || b.digits === 0n)) return b.digits === 0n ? a : b;
  const [left, right] = aligned(a, b);
  return {
    digits: left + right,
    exponent: Math.min(a.exponent, b.exponent),
    notation: a.digits === 0n ? b.notation : a.notation,
    big: big || ![left, right, left + right].every(fitsInt64),
  };
}

/** The int64 that Kubernetes sees in it. "1000m" and "1.0" have none: the spelling counts. */
export function quantityAsInteger({ digits, exponent, big }: Quantity): bigint | undefined {
  if (big || exponent < 0) return undefined;
  const value = digits * power(Math.min(exponent, 20));
  return fitsInt64(value) ? value : undefined;
}

/** The canonical spelling, as the API server stores it: "1.5Gi" is "1536Mi". */
export function formatQuantity(quantity: Quantity): string {
  let { digits, exponent } = quantity;
  if (digits === 0n) return "0";
  for (; digits % 10n === 0n; exponent++) digits /= 10n;
  if (quantity.notation === "binary" && exponent >= 0 && abs(digits * power(exponent)) >= 1024n) {
    let whole = digits * power(exponent);
    let step = 0;
    for (; whole % 1024n === 0n; step++) whole /= 1024n;
    return `${whole}${BINARY_SUFFIXES[step] ?? ""}`;
  }
  for (; exponent % 3 !== 0; exponent--) digits *= 10n;
  if (quantity.notation === "exponent") return exponent === 0 ? `${digits}` : `${digits}e${exponent}`;
  return `${digits}${DECIMAL_SUFFIXES[exponent / 3 + 3] ?? ""}`;
}
