const SECOND = 1_000_000_000n;
const HOUR = 3600n * SECOND;

const GO_UNITS = new Map([
  ["ns", 1n],
  ["us", 1000n],
  ["\u00b5s", 1000n],
  ["\u03bcs", 1000n],
  ["ms", 1_000_000n],
  ["s", SECOND],
  ["m", 60n * SECOND],
  ["h", HOUR],
]);

const TERM = /(\d*)(?:\.(\d*))?([^\d.]+)/y;
const LIMIT = 2n ** 63n;

/** Nanoseconds, as Go's `time.ParseDuration` reads text such as "1h30m". */
export function parseGoDuration(text: string): bigint | undefined {
  const start = text[0] === "-" || text[0] === "+" ? 1 : 0;
  if (text.slice(start) === "0") return 0n;
  let total = 0n;
  TERM.lastIndex = start;
  do {
    const [, whole = "", fraction = "", unitName = ""] = TERM.exec(text) ?? [];
    const unit = GO_UNITS.get(unitName);
    if (unit === undefined || whole + fraction === "" || Number(whole) > 2 ** 63) return undefined;
    const digits = fraction.slice(0, 18);
    // Go takes the fraction through a float64, and the last nanosecond depends on it.
    total += BigInt(whole) * unit + BigInt(Math.trunc(Number(digits) * (Number(unit) / 10 ** digits.length)));
  } while (TERM.lastIndex < text.length);
  if (text[0] === "-") return total <= LIMIT ? -total : undefined;
  return total < LIMIT ? total : undefined;
}

const WORD_UNITS: [RegExp, bigint][] = [
  [/^(ns$|nano)/i, 1n],
  [/^(us$|\u00b5s$|micro)/i, 1000n],
  [/^(ms$|milli)/i, 1_000_000n],
  [/^(s$|sec)/i, SECOND],
  [/^(m$|min)/i, 60n * SECOND],
  [/^(h$|hr$|hour)/i, HOUR],
  [/^(d$|day)/i, 24n * HOUR],
  [/^(w$|wk$|week)/i, 168n * HOUR],
];

/** Nanoseconds for OpenAPI's `format: duration`, which also finds terms such as "3 days" anywhere in the text. */
export function parseSchemaDuration(text: string): bigint | undefined {
  let total = parseGoDuration(text);
  if (total !== undefined) return total;
  for (const [, digits = "", word] of text.matchAll(/(\d+)[\t\n\f\r ]*([A-Za-z\u00b5]+)?/g)) {
    if (word === undefined) continue;
    if (Number(digits) > 2 ** 63 || BigInt(digits) >= LIMIT) return undefined;
    const unit = WORD_UNITS.find(([pattern]) => pattern.test(word))?.[1];
    if (unit !== undefined) total = BigInt.asIntN(64, (total ?? 0n) + BigInt(digits) * unit);
  }
  return total;
}
