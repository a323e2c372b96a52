import type { Json } from "../json/value.ts";

const ESCAPES: Record<string, string> = {
  "\x07": "\\a",
  "\b": "\\b",
  "\f": "\\f",
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  "\v": "\\v",
  '"': '\\"',
  "\\": "\\\\",
};

const hex = (code: number, width: number): string => code.toString(16).padStart(width, "0");

/** Go's `%q`. */
export function goQuote(text: string): string {
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (char) => {
    const code = char.codePointAt(0) ?? 0;
    if (code < 0x80) return ESCAPES[char] ?? `\\x${hex(code, 2)}`;
    return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
  });
  return `"${escaped}"`;
}

/** Go's `%v` of a float64. */
export function goFloat(value: number): string {
  const [digits = "", exponent = "0"] = value.toExponential().split("e");
  const power = Number(exponent);
  if (power >= -4 && power < 6) return String(value);
  return `${digits}e${power < 0 ? "-" : "+"}${String(Math.abs(power)).padStart(2, "0")}`;
}

/** Whether the API server's JSON decoder holds this as an int64 rather than a float64. */
export function isInt64(value: unknown): value is number | bigint {
  if (typeof value === "bigint") return BigInt.asIntN(64, value) === value;
  return Number.isInteger(value) && Math.abs(value as number) < 2 ** 63;
}

/** A scalar as Go prints it in a field error. */
export function goValue(value: string | number | bigint | boolean): string {
  if (typeof value === "string") return goQuote(value);
  if (typeof value === "boolean") return String(value);
  return isInt64(value) ? String(value) : goFloat(Number(value));
}

/** Go's `%v` of decoded JSON. */
export function goPrint(value: Json | undefined): string {
  if (typeof value !== "object") return typeof value === "string" ? value : goValue(value ?? "");
  if (value === null) return "<nil>";
  if (Array.isArray(value)) return `[${value.map(goPrint).join(" ")}]`;
  const entries = Object.keys(value)
    .sort()
    .map((key) => `${key}:${goPrint(value[key])}`);
  return `map[${entries.join(" ")}]`;
}

/** Go's `json.Marshal`: sorted keys, and HTML characters escaped. */
export function goJson(value: Json | undefined): string {
  if (typeof value === "string") {
    return JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, (char) => `\\u${hex(char.charCodeAt(0), 4)}`);
  }
  if (typeof value !== "object" || value === null) return String(value ?? null);
  if (Array.isArray(value)) return `[${value.map(goJson).join(",")}]`;
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${goJson(key)}:${goJson(value[key])}`)
    .join()}}`;
}
