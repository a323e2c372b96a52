import { checkOptions, choices } from "../options.ts";
import { SpecError } from "../origin.ts";

/** Turns any text into a DNS label. A hash of the original keeps different texts apart. */
export interface Slug {
  /** How many characters of the cleaned text stay. */
  keep: number;
  /** How many hex digits of SHA-256 follow. */
  digits: number;
  /** Stands in for a text with no usable character. */
  fallback: string;
}

/** A longer name is cut to end in a dash and hex digits of its SHA-256. A name that fits is left alone. */
export interface Limit {
  length: number;
  digits: number;
}

export interface NameOptions {
  /** The parameters that hold arbitrary text. */
  slugs?: Readonly<Record<string, Slug>>;
  limit?: Limit;
}

export interface NameTemplate extends NameOptions {
  template: string;
  description: string;
  /** The text around the parameters: one piece more than there are parameters. */
  literals: readonly string[];
  parameters: readonly string[];
}

/** A name made from others, such as `{gateway}-agc`. It becomes a function with one argument per parameter. */
export function derivedName(template: string, description: string, options: NameOptions = {}): NameTemplate {
  checkOptions("a derived name", options, [], ["slugs", "limit"]);
  const pieces = template.split(/\{([a-z][A-Za-z0-9]*)\}/);
  const literals = pieces.filter((_, index) => index % 2 === 0);
  const parameters = pieces.filter((_, index) => index % 2 === 1);
  if (literals.some((literal) => /[{}]/.test(literal))) {
    throw new SpecError(`the name "${template}" has a stray brace`, "Write a parameter as {camelCase}.");
  }
  const unknown = Object.keys(options.slugs ?? {}).find((parameter) => !parameters.includes(parameter));
  if (unknown)
    throw new SpecError(`the name "${template}" has no parameter {${unknown}}`, choices(unknown, parameters));
  if (options.limit && options.limit.length < options.limit.digits + 2) {
    throw new SpecError(`the limit of "${template}" leaves no room before the hash`, "Use fewer digits.");
  }
  return { ...options, template, description, literals, parameters };
}
