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
