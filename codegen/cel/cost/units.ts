export const LIST_COST = 10;
export const MAP_COST = 30;
export const MESSAGE_COST = 40;
export const AUTHORIZATION_COST = 350_000;
/** Of each requirement in a field or label selector, of which there may be one for every two characters. */
export const REQUIREMENT_COST = 50;

export const PER_CHARACTER = 0.1;
export const PER_PATTERN_CHARACTER = 0.25;

const FAMILIES = {
  walk: ["isSorted", "sum", "max", "min", "indexOf", "lastIndexOf"],
  copy: ["lowerAscii", "upperAscii", "substring", "trim"],
  parse: ["cidr", "isIP", "isCIDR", "quantity", "isQuantity", "semver", "isSemver"],
};

/** Functions that are priced alike go by the work they do: "@walk" a list, "@copy" or "@parse" a string. */
export function priceGroup(name: string): string {
  const family = Object.entries(FAMILIES).find(([, names]) => names.includes(name));
  return family ? `@${family[0]}` : name;
}
