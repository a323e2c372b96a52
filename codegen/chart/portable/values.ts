export type Value = null | boolean | number | string | Value[] | ValueMap;

export interface ValueMap {
  [key: string]: Value;
}

/** The part of JSON Schema that chart values may use. */
export interface ValueSchema {
  type?: string;
  enum?: Value[];
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  items?: ValueSchema;
  minItems?: number;
  maxItems?: number;
  properties?: Record<string, ValueSchema>;
  additionalProperties?: ValueSchema | boolean;
  required?: string[];
  anyOf?: ValueSchema[];
}

/** A chart cannot be rendered with these values. */
export class ValuesError extends Error {
  readonly problems: readonly string[];

  constructor(chart: string, problems: readonly string[]) {
    super(`bad values for the chart ${chart}:\n${problems.map((problem) => `  ${problem}`).join("\n")}`);
    this.problems = problems;
  }
}

export function isMap(value: unknown): value is ValueMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function own<T>(map: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

/** As Helm does it: maps merge, anything else replaces the default, and null removes it. */
export function withDefaults(given: ValueMap, defaults: ValueMap): ValueMap {
  const merged = new Map(Object.entries(defaults));
  for (const [key, value] of Object.entries(given)) {
    const fallback = own(defaults, key);
    if (value === undefined) continue;
    if (value === null && fallback !== undefined) merged.delete(key);
    else merged.set(key, isMap(value) && isMap(fallback) ? withDefaults(value, fallback) : value);
  }
  return Object.fromEntries(merged);
}

function hasType(value: Value, type: string): boolean {
  if (type === "integer") return Number.isInteger(value);
  return type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

function outside(size: number, least: number | undefined, most: number | undefined): string | undefined {
  if (least !== undefined && size < least) return `at least ${least}`;
  return most !== undefined && size > most ? `at most ${most}` : undefined;
}

function* mapProblems(schema: ValueSchema, map: ValueMap, path: string): Generator<string> {
  const { properties = {}, additionalProperties = true, required = [] } = schema;
  const at = (key: string): string => (path ? `${path}.${key}` : key);
  for (const key of required) if (!Object.hasOwn(map, key)) yield `${at(key)} needs a value`;
  for (const [key, value] of Object.entries(map)) {
    const child = own(properties, key) ?? additionalProperties;
    if (child === false) yield `${at(key)} is unknown; the keys here are ${Object.keys(properties).join(", ")}`;
    else if (child !== true) yield* valueProblems(child, value, at(key));
  }
}

export function* valueProblems(schema: ValueSchema, value: Value, path = ""): Generator<string> {
  const { type, anyOf, pattern } = schema;
  if (type && !hasType(value, type)) {
    yield `${path} must be of type ${type}`;
    return;
  }
  if (anyOf?.every((choice) => !valueProblems(choice, value).next().done))
    yield `${path} has none of its allowed forms`;
  const choices = schema.enum?.map((choice) => JSON.stringify(choice));
  if (choices && !choices.includes(JSON.stringify(value))) yield `${path} must be one of ${choices.join(", ")}`;
  if (typeof value === "number") {
    const bound = outside(value, schema.minimum, schema.maximum);
    if (bound) yield `${path} must be ${bound}`;
  } else if (typeof value === "string") {
    const bound = outside(Array.from(value).length, schema.minLength, schema.maxLength);
    if (bound) yield `${path} must have ${bound} characters`;
    else if (pattern && !new RegExp(pattern, "u").test(value)) yield `${path} must match ${pattern}`;
  } else if (Array.isArray(value)) {
    const bound = outside(value.length, schema.minItems, schema.maxItems);
    if (bound) yield `${path} must have ${bound} items`;
    for (const [index, item] of value.entries()) yield* valueProblems(schema.items ?? {}, item, `${path}[${index}]`);
  } else if (isMap(value)) {
    yield* mapProblems(schema, value, path);
  }
}
