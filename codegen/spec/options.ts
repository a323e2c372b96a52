import { suggest } from "../text/suggest.ts";
import { SpecError } from "./origin.ts";

/** Advice for a name that is not among `known`. */
export function choices(name: string, known: readonly string[]): string {
  const close = suggest(name, known);
  if (close) return `Did you mean "${close}"?`;
  return known.length > 0 ? `Use one of: ${known.join(", ")}.` : "Remove it.";
}

/** Specs run without a type check, so a misspelt option would otherwise be dropped in silence. */
export function checkOptions<T extends object>(
  builder: string,
  options: T,
  required: readonly (keyof T & string)[],
  optional: readonly (keyof T & string)[],
): void {
  const known: readonly string[] = [...required, ...optional];
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined) throw new SpecError(`${builder} has no option "${unknown}"`, choices(unknown, known));
  const missing = required.find((key) => options[key] === undefined);
  if (missing !== undefined) throw new SpecError(`${builder} needs the option "${missing}"`, `Add "${missing}".`);
}

/** Drops the keys whose value is undefined. */
export function compact<T extends object>(value: T): T {
  const kept = { ...value };
  for (const key in kept) if (kept[key] === undefined) delete kept[key];
  return kept;
}
