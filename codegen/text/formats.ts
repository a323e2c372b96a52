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
