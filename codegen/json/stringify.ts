function write(value: unknown, sorted: boolean, step: string, margin: string): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  const inner = margin + step;
  const wrap = (open: string, parts: string[], close: string) =>
    parts.length === 0 ? open + close : open + inner + parts.join(`,${inner}`) + margin + close;
  if (Array.isArray(value)) {
    const items = value.map((item) => write(item, sorted, step, inner));
    return wrap("[", items, "]");
  }
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  if (sorted) entries.sort(([a], [b]) => (a < b ? -1 : 1));
  const colon = step ? ": " : ":";
  const members = entries.map(([key, item]) => JSON.stringify(key) + colon + write(item, sorted, step, inner));
  return wrap("{", members, "}");
}

/** `JSON.stringify` that writes a bigint as its digits. */
export function stringifyJson(value: unknown, indent = 0): string {
  try {
    return JSON.stringify(value, null, indent);
  } catch {
    // The native writer is far quicker, and refuses only the rare value that holds a bigint.
    return write(value, false, " ".repeat(indent), indent > 0 ? "\n" : "");
  }
}

/** Compact JSON with sorted keys: equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return write(value, true, "", "");
}
