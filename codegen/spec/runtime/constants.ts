export type ConstantValue =
  string | number | boolean | readonly ConstantValue[] | { readonly [key: string]: ConstantValue };

/** A value and what it means. */
export type Documented<T = ConstantValue> = readonly [value: T, description: string];

export interface ConstantsDefinition {
  description: string;
  entries: Readonly<Record<string, Documented>>;
}

/** Where a group keeps its descriptions, out of the way of its own keys. */
export const DEFINITION: unique symbol = Symbol.for("actions-gateway.constants");

export interface ConstantGroup {
  readonly [DEFINITION]: ConstantsDefinition;
}

/** A group of values that the spec reads by key and that programs import from `generated/constants.ts`. */
export function constants<const Entries extends Record<string, Documented>>(
  description: string,
  entries: Entries,
): { readonly [Key in keyof Entries]: Entries[Key][0] } & ConstantGroup {
  const values = Object.fromEntries(Object.entries(entries).map(([key, [value]]) => [key, value]));
  return Object.defineProperty(values, DEFINITION, { value: { description, entries } }) as {
    [Key in keyof Entries]: Entries[Key][0];
  } & ConstantGroup;
}
