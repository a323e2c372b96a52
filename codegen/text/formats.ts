import { parseDate } from "./time.ts";
import { parseRequestUri } from "./url.ts";

export const isDate = (text: string): boolean => parseDate(text) !== undefined;

/** Looser than RFC 3339, as the API server is: any case, any fraction mark, and nothing after a second "T" counts. */
export function isDateTime(text: string): boolean {
  const [date = "", time = ""] = text.toLowerCase().split("t", 2);
  return isDate(date) && /^([01]\d|2[0-3]):[0-5]\d:[0-5]\d([^\n]\d+)?(z|[+-]\d\d:\d\d)$/u.test(time);
}

export const isUuid = (text: string): boolean => /^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/i.test(text);

/** Padded, standard-alphabet and not empty. */
export const isBase64 = (text: string): boolean => text.length % 4 === 0 && /^[A-Za-z0-9+/]+={0,2}$/.test(text);

export const isRequestUri = (text: string): boolean => typeof parseRequestUri(text) !== "string";

/** Why Go cannot decode this padded base64, in its words; undefined when it can. */
export function base64Error(given: string, alphabet: "standard" | "url"): string | undefined {
  const text = given.replace(/[\r\n]/g, "");
  const at = (offset: number) => `illegal base64 data at input byte ${offset}`;
  const stop = text.search(alphabet === "url" ? /[^\w-]/ : /[^A-Za-z0-9+/]/);
  if (stop < 0) return text.length % 4 === 0 ? undefined : at(text.length - (text.length % 4));
  if (text[stop] !== "=" || stop % 4 < 2) return at(stop);
  const end = stop + 4 - (stop % 4);
  if (end > text.length) return at(text.length);
  if (text[end - 1] !== "=") return at(stop);
  return end < text.length ? at(end) : undefined;
}
