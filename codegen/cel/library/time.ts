import { goQuote } from "../../schema/go-format.ts";
import { CelError, type Duration, type Timestamp, type Value } from "../run/values.ts";
import { DURATION, INT, STRING, TIMESTAMP } from "../types.ts";
import { inUnits } from "./conversions.ts";
import { method, type Overload } from "./overload.ts";

const DAY_MILLIS = 86_400_000;
const MOST_ZONES = 1000;
const zones = new Map<string, Intl.DateTimeFormat | undefined>();

function zoneNamed(name: string): Intl.DateTimeFormat | undefined {
  if (zones.has(name)) return zones.get(name);
  let format: Intl.DateTimeFormat | undefined;
  try {
    format = new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" });
    // Go opens a file of this name, so case counts.
    const canonical = format.resolvedOptions().timeZone;
    if (!/^[A-Z]/.test(name) || (canonical !== name && canonical.toLowerCase() === name.toLowerCase()))
      format = undefined;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  if (zones.size < MOST_ZONES) zones.set(name, format);
  return format;
}

/** Seconds east of UTC, for a name such as "Europe/Paris" or an offset such as "-03:30". */
function offsetIn(zone: string, millis: number): number | CelError {
  if (zone === "" || zone === "UTC" || zone === "Local") return 0;
  const colon = zone.indexOf(":");
  if (colon >= 0) {
    const parts = [zone.slice(0, colon), zone.slice(colon + 1)];
    const bad = parts.find((part) => !/^[+-]?\d{1,6}$/.test(part));
    if (bad !== undefined) return new CelError(`strconv.Atoi: parsing ${goQuote(bad)}: invalid syntax`);
    return Number(parts[0]) * 3600 + Number(parts[1]) * (zone[0] === "-" ? -60 : 60);
  }
  const written = zoneNamed(zone)?.format(millis);
  if (written === undefined) return new CelError(`unknown time zone ${zone}`);
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(written) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

const FIELDS: Record<string, (date: Date) => number> = {
  getFullYear: (date) => date.getUTCFullYear(),
  getMonth: (date) => date.getUTCMonth(),
  getDayOfYear: (date) => (date.getTime() - new Date(date).setUTCMonth(0, 1)) / DAY_MILLIS,
  getDayOfMonth: (date) => date.getUTCDate() - 1,
  getDate: (date) => date.getUTCDate(),
  getDayOfWeek: (date) => date.getUTCDay(),
  getHours: (date) => date.getUTCHours(),
  getMinutes: (date) => date.getUTCMinutes(),
  getSeconds: (date) => date.getUTCSeconds(),
  getMilliseconds: (date) => date.getUTCMilliseconds(),
};

const UNITS = { getHours: 3600e9, getMinutes: 60e9, getSeconds: 1e9 };

export const TIME: Overload[] = [
  ...Object.entries(FIELDS).flatMap(([name, field]) => {
    const run = ({ nanos }: Timestamp, zone = "UTC"): Value => {
      const millis = Number((nanos < 0n ? nanos - 999_999n : nanos) / 1_000_000n);
      const offset = offsetIn(zone, millis);
      return offset instanceof CelError ? offset : field(new Date(millis + offset * 1000));
    };
    return [method(name, [TIMESTAMP], INT, run), method(name, [TIMESTAMP, STRING], INT, run)];
  }),
  ...Object.entries(UNITS).map(([name, unit]) =>
    method(name, [DURATION], INT, ({ nanos }: Duration) => Math.trunc(inUnits(nanos, unit)) + 0),
  ),
  method("getMilliseconds", [DURATION], INT, ({ nanos }: Duration) => Number(nanos / 1_000_000n)),
];
