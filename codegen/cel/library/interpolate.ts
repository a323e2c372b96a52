import { goQuote } from "../../schema/go-format.ts";
import { findIn, isMap, keysOf } from "../run/collections.ts";
import { spendEffort } from "../run/effort.ts";
import {
  CelError,
  doubleValue,
  formatDouble,
  isList,
  itemsOf,
  type List,
  numberIn,
  typeNameOf,
  type Value,
} from "../run/values.ts";
import { DURATION, NULL, TIMESTAMP } from "../types.ts";
import { toText } from "./conversions.ts";

const WHOLE = ["int", "uint"];
const HEX = [...WHOLE, "string", "bytes"];
const FRACTIONAL = ["double", "string"];

/** The kinds of type that each verb of `format` takes. */
export const CLAUSE_KINDS = {
  s: [...HEX, "double", "bool", "list", "map", "type", "null", "duration", "timestamp"],
  d: WHOLE,
  o: WHOLE,
  b: [...WHOLE, "bool"],
  x: HEX,
  X: HEX,
  f: FRACTIONAL,
  e: FRACTIONAL,
};

type Verb = keyof typeof CLAUSE_KINDS;

const COMPLAINTS: Record<Verb, string> = {
  s: "string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, durations, and timestamps",
  d: "decimal clause can only be used on integers",
  o: "octal clause can only be used on integers",
  b: "only integers and bools can be formatted as binary",
  x: "only integers, byte buffers, and strings can be formatted as hex",
  X: "only integers, byte buffers, and strings can be formatted as hex",
  f: "fixed-point clause can only be used on doubles",
  e: "scientific clause can only be used on doubles",
};

export const clauseError = (verb: Verb, typeName: string): string => `${COMPLAINTS[verb]}, was given ${typeName}`;

interface Clause {
  verb: Verb;
  precision: number;
}

const isVerb = (text: string): text is Verb => Object.hasOwn(CLAUSE_KINDS, text);

function readClause(precision: string | undefined, verb: string): Clause | string {
  if (precision !== undefined && verb === "")
    return "error while parsing precision: could not find end of precision specifier";
  if (precision === "") {
    return 'error while parsing precision: error while converting precision to integer: strconv.Atoi: parsing "": invalid syntax';
  }
  return isVerb(verb) ? { verb, precision: Number(precision ?? 6) } : `unrecognized formatting clause "${verb}"`;
}

/** The text and clauses of a template, in order. Stop at the first error. */
export function* readFormat(template: string, argumentCount: number): Generator<string | Clause | CelError> {
  let used = 0;
  for (const [piece, precision, verb = ""] of template.matchAll(/[^%]+|%%|%(?:\.(\d*))?(.?)/gs)) {
    if (piece[0] !== "%" || piece === "%%") yield piece === "%%" ? "%" : piece;
    else if (used++ >= argumentCount) yield new CelError(`index ${used - 1} out of range`);
    else if (piece === "%") yield new CelError("unexpected end of string");
    else {
      const clause = readClause(precision, verb);
      yield typeof clause === "string" ? new CelError(`could not parse formatting clause: ${clause}`) : clause;
    }
  }
}

class Unformattable extends Error {}

const EXACT_PLACES = 100;

/** Plain digits, rounded half to even from the exact binary value. */
function fixed(value: number, precision: number): string {
  const places = Math.min(precision, EXACT_PLACES - 1);
  const size = Math.abs(value);
  const exact = size < 1e21 ? size.toFixed(EXACT_PLACES) : `${BigInt(size)}.${"0".repeat(EXACT_PLACES)}`;
  const end = exact.length - EXACT_PLACES + places;
  const down = exact.slice(0, end).replace(/\.$/, "");
  const keep = size >= 1e21 || (/^50*$/.test(exact.slice(end)) && /[02468]$/.test(down));
  return (
    (value < 0 || Object.is(value, -0) ? "-" : "") +
    (keep ? down : size.toFixed(places)) +
    "0".repeat(precision - places)
  );
}

const superscript = (digits: string): string => digits.replace(/./g, (char) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(char)] ?? "⁻");

/** `%f` and `%e` follow American typography: grouped digits, and powers of ten written out. */
function fraction(value: number, { verb, precision }: Clause): string {
  // The server takes the precision of `%e` for a width.
  const width = verb === "e" ? precision : 0;
  if (!Number.isFinite(value)) return (Number.isNaN(value) ? "NaN" : value > 0 ? "∞" : "-∞").padStart(width);
  if (verb === "f")
    return fixed(value + 0, precision).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
  const [mantissa, exponent = ""] = value.toExponential(6).split("e");
  const power = (exponent[0] === "-" ? "-" : "") + exponent.slice(1).padStart(2, "0");
  return `${mantissa}×10${superscript(power)}`.padStart(width);
}

function text(value: Value): string {
  spendEffort();
  if (isList(value)) return `[${itemsOf(value).map(element).join(", ")}]`;
  if (isMap(value)) {
    const entries = keysOf(value).map((key) => {
      if (!["string", "bool", ...WHOLE].includes(typeNameOf(key))) {
        throw new Unformattable(`no formatting function for map key of type ${typeNameOf(key)}`);
      }
      return [element(key), element(findIn(value, key) ?? null)] as const;
    });
    entries.sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    return `{${entries.map((entry) => entry.join(":")).join(", ")}}`;
  }
  const written = toText(value);
  if (written instanceof CelError)
    throw new Unformattable(`could not convert argument ${goQuote(written.message)} to string`);
  return written;
}

const KINDS = new Map([NULL, DURATION, TIMESTAMP].map(({ name, kind }) => [name, kind]));
const kindOf = (value: Value): string => KINDS.get(typeNameOf(value)) ?? typeNameOf(value);

/** Inside a list or map a value looks as it would in CEL source. */
function element(value: Value): string {
  const kind = kindOf(value);
  const number = doubleValue(value);
  if (number !== undefined) return Number.isFinite(number) ? fixed(number, 6) : goQuote(formatDouble(number));
  if (!CLAUSE_KINDS.s.includes(kind)) throw new Unformattable(`no formatting function for ${kind}`);
  if (kind === "duration" || kind === "timestamp") return `${kind}(${goQuote(text(value))})`;
  return kind === "string" || kind === "bytes" ? (kind === "bytes" ? "b" : "") + goQuote(text(value)) : text(value);
}

const RADIX = { d: 10, o: 8, b: 2, x: 16, X: 16 };

function formatOne(value: Value, clause: Clause): string {
  const { verb } = clause;
  const isFraction = verb === "f" || verb === "e";
  const badText = isFraction && typeof value === "string" && !["NaN", "Infinity", "-Infinity"].includes(value);
  if (badText || !CLAUSE_KINDS[verb].includes(kindOf(value)))
    throw new Unformattable(clauseError(verb, typeNameOf(value)));
  if (verb === "s") return text(value);
  if (isFraction) return fraction(doubleValue(value) ?? Number(value), clause);
  const isText = typeof value === "string" || value instanceof Uint8Array;
  const digits = isText ? Buffer.from(value).toString("hex") : (numberIn(value) ?? Number(value)).toString(RADIX[verb]);
  return verb === "X" ? digits.toUpperCase() : digits;
}

/** `template.format(list)`. */
export function interpolate(template: string, list: List): Value {
  const args = itemsOf(list);
  let result = "";
  let used = 0;
  try {
    for (const piece of readFormat(template, args.length)) {
      if (piece instanceof CelError) return piece;
      result += typeof piece === "string" ? piece : formatOne(args[used++] ?? null, piece);
    }
  } catch (error) {
    if (!(error instanceof Unformattable)) throw error;
    return new CelError(`error during formatting: ${error.message}`);
  }
  return result;
}
