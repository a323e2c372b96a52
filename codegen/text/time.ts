import { goQuote } from "../schema/go-format.ts";

export interface Instant {
  /** Since 1970-01-01T00:00:00Z. */
  nanos: bigint;
  /** Minutes east of UTC, as written. */
  offset: number;
}

function midnightMillis(text: string): number | undefined {
  if (!/^\d{4}-\d\d-\d\d$/.test(text)) return undefined;
  const date = new Date(`${text}T00:00:00Z`);
  return date.getUTCDate() === Number(text.slice(8)) ? date.getTime() : undefined;
}

/** A calendar date such as "2024-02-29", at midnight UTC. */
export function parseDate(text: string): Instant | undefined {
  const millis = midnightMillis(text);
  return millis === undefined ? undefined : { nanos: BigInt(millis) * 1_000_000n, offset: 0 };
}

const RFC_3339 = /^(.{10})T(\d\d?):([0-5]\d):([0-5]\d)(?:[.,](\d+))?(?:Z|([+-])(\d\d):(\d\d))$/;

/** RFC 3339 with the latitude that Go's `time.Parse` allows: a one-digit hour, a comma, offsets up to 24:60. */
export function parseRfc3339(text: string): Instant | undefined {
  const [, date = "", hour, minute, second, fraction = "", sign, zoneHours = 0, zoneMinutes = 0] =
    RFC_3339.exec(text) ?? [];
  const midnight = midnightMillis(date);
  if (midnight === undefined || Number(hour) > 23 || Number(zoneHours) > 24 || Number(zoneMinutes) > 60) {
    return undefined;
  }
  const offset = (sign === "-" ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes));
  const seconds = midnight / 1000 + (Number(hour) * 60 + Number(minute) - offset) * 60 + Number(second);
  return { nanos: BigInt(seconds) * 1_000_000_000n + BigInt(fraction.slice(0, 9).padEnd(9, "0")), offset };
}

export const wholeSeconds = (nanos: bigint): bigint => (nanos < 0n ? nanos - 999_999_999n : nanos) / 1_000_000_000n;

/** Go's RFC3339Nano: the written offset, and no trailing zeros in the fraction. */
export function formatRfc3339({ nanos, offset }: Instant): string {
  const seconds = wholeSeconds(nanos);
  const clock = new Date((Number(seconds) + offset * 60) * 1000).toISOString().slice(0, -5).replace(/^\+0/, "");
  const fraction = `.${String(nanos - seconds * 1_000_000_000n).padStart(9, "0")}`.replace(/\.?0*$/, "");
  const pad = (part: number): string => String(Math.trunc(Math.abs(part))).padStart(2, "0");
  return clock + fraction + (offset === 0 ? "Z" : `${offset < 0 ? "-" : "+"}${pad(offset / 60)}:${pad(offset % 60)}`);
}

const DATE_PARTS: [string, RegExp, string?, number?][] = [
  ["2006", /\d{4}/y],
  ["-", /-/y],
  ["01", /\d\d/y, "month", 12],
  ["-", /-/y],
  ["02", /\d\d/y],
];
const LOCAL_PARTS: typeof DATE_PARTS = [
  ...DATE_PARTS,
  ["T", /T/y],
  ["15", /\d\d?/y, "hour", 23],
  [":", /:/y],
  ["04", /\d\d/y, "minute", 59],
  [":", /:/y],
  ["05", /\d\d(?:[.,]\d+)?/y, "second", 59],
];
const LAYOUTS = {
  date: DATE_PARTS,
  local: LOCAL_PARTS,
  rfc3339: [...LOCAL_PARTS, ["Z07:00", /Z|[+-]\d\d:\d\d/y]] satisfies typeof DATE_PARTS,
};

/** Why Go's `time.Parse` refuses a text that is known to be bad, in its words. */
export function timeError(text: string, layout: keyof typeof LAYOUTS): string {
  const start = `parsing time ${goQuote(text)}`;
  let at = 0;
  for (const [name, pattern, unit, most = 0] of LAYOUTS[layout]) {
    pattern.lastIndex = at;
    const found = pattern.exec(text)?.[0];
    if (found === undefined) {
      const whole = LAYOUTS[layout].map(([part]) => part).join("");
      return `${start} as "${whole}": cannot parse ${goQuote(text.slice(at))} as "${name}"`;
    }
    if (unit && (Number.parseInt(found, 10) > most || (unit === "month" && found === "00")))
      return `${start}: ${unit} out of range`;
    at += found.length;
  }
  if (at < text.length) return `${start}: extra text: ${goQuote(text.slice(at))}`;
  if (!parseDate(text.slice(0, 10))) return `${start}: day out of range`;
  return `${start}: time zone offset ${Number(text.slice(-5, -3)) > 24 ? "hour" : "minute"} out of range`;
}
