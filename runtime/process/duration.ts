const MILLISECONDS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|[uµμ]s|ms|s|m|h)/gy;

/** Milliseconds in a duration as Go and Kubernetes write it, such as `1h30m` or `250ms`. */
export function parseDuration(text: string): number {
  const unsigned = text.replace(/^[+-]/, "");
  if (unsigned === "0") return 0;
  let total = 0;
  let length = 0;
  for (const [term, amount, unit = ""] of unsigned.matchAll(TERM)) {
    total += Number(amount) * (MILLISECONDS[unit] ?? 0);
    length += term.length;
  }
  if (length === 0 || length !== unsigned.length) {
    throw new Error(`${JSON.stringify(text)} is not a duration such as 30s or 1h30m`);
  }
  return text.startsWith("-") ? -total : total;
}
