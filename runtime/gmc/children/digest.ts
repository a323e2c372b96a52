import { createHash } from "node:crypto";

/** GitHub's thousands of ranges are one frozen list that many policies share, and it is spelt out once. */
const spelt = new WeakMap<object, string>();

/** The server drops these from what it stores, or adds them to it. */
const isBlank = (value: unknown) => value == null || (Array.isArray(value) && value.length === 0);

function spell(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "null";
  if (Array.isArray(value)) {
    const text = spelt.get(value) ?? `[${value.map(spell).join()}]`;
    if (Object.isFrozen(value)) spelt.set(value, text);
    return text;
  }
  let text = "{";
  for (const key of Object.keys(value).sort()) {
    const member = (value as Record<string, unknown>)[key];
    if (!isBlank(member)) text += `${JSON.stringify(key)}:${spell(member)},`;
  }
  return `${text}}`;
}

/** Equal for a value and for the API server's copy of it, whatever the order of keys. */
export const digestOf = (value: unknown): string =>
  createHash("sha256").update(spell(value)).digest("base64").slice(0, 22);
