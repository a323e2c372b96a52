import RandExp from "randexp";
import { unescapeName } from "../cel/index.ts";
import type { Json } from "../json/value.ts";
import type { Schema } from "../schema/types.ts";
import { canonical, nodesOf } from "./canonical.ts";

/** A witness with a longer string would not be a small object. */
const LONGEST = 2100;

/** A repeatable source of choices, so that the same two APIs always give the same witnesses. */
export class Dice {
  private state = 1;

  /** An integer from 0 up to, but not including, `limit`. */
  below(limit: number): number {
    this.state = (this.state * 48_271) % 2_147_483_647;
    return Math.floor((this.state / 2_147_483_647) * limit);
  }

  chance(probability: number): boolean {
    return this.below(1000) < probability * 1000;
  }

  pick<T>(items: readonly T[]): T | undefined {
    return items[this.below(items.length)];
  }
}

/** What some expressions mention, which is where their truth is likely to turn. */
export interface Hints {
  fields: Set<string>;
  strings: string[];
  numbers: number[];
  patterns: string[];
}

export function hintsIn(expressions: readonly string[]): Hints {
  const hints: Hints = { fields: new Set(), strings: [], numbers: [], patterns: [] };
  for (const node of expressions.flatMap((source) => [...nodesOf(canonical(source))])) {
    if (node.kind === "select") hints.fields.add(unescapeName(node.field) ?? node.field);
    const pattern = node.kind === "call" && node.name === "matches" ? node.args.at(-1) : undefined;
    if (pattern?.kind === "literal" && pattern.literal.type === "string") hints.patterns.push(pattern.literal.value);
    const value = node.kind === "literal" ? node.literal.value : undefined;
    if (typeof value === "string") hints.strings.push(value);
    if (typeof value === "number" || typeof value === "bigint") hints.numbers.push(Number(value));
  }
  return hints;
}

const BY_FORMAT: Record<string, string[]> = {
  "date-time": ["2020-01-01T00:00:00Z", "2030-01-01T00:00:00Z"],
  date: ["2020-01-01"],
  duration: ["0s", "1s", "1h"],
  byte: ["YQ=="],
  email: ["a@example.com"],
  hostname: ["example.com"],
  ipv4: ["192.0.2.1"],
  ipv6: ["2001:db8::1"],
  cidr: ["192.0.2.0/24"],
  mac: ["00:00:5e:00:53:01"],
  quantity: ["1", "100m", "64Gi"],
  uri: ["https://example.com/a"],
  uuid: ["00000000-0000-4000-8000-000000000000"],
};

const ORDINARY = [
  "a",
  "b",
  "example",
  "",
  "A",
  "1",
  "a-b",
  "a.b",
  "a_b",
  "a b",
  "a/b",
  "-",
  "0s",
  "1ms",
  "1s",
  "1m",
  "1h",
  "9999h",
];
const ASSORTED = [...ORDINARY, ...Object.values(BY_FORMAT).flat(), "http://example.com"];

/** Text that a pattern is likely to match. The generator reads JavaScript's syntax, which is nearly RE2's. */
function matching(pattern: string, dice: Dice): string | undefined {
  try {
    const generator = new RandExp(pattern.replace(/^\(\?[ims]+\)/, "").replaceAll("(?P<", "(?<"));
    generator.max = 1 + dice.below(4);
    generator.randInt = (from, to) => from + dice.below(to - from + 1);
    return generator.gen();
  } catch {
    return undefined;
  }
}

export const around = (limits: readonly (number | undefined)[], step = 1): number[] =>
  limits.flatMap((limit) => (limit === undefined ? [] : [limit, limit + step, limit - step]));

function someString(schemas: readonly Schema[], hints: Hints, dice: Dice): string {
  const [{ format = "", pattern } = {}] = schemas;
  const patterns = [...(pattern ? [pattern] : []), ...hints.patterns];
  const mentioned = dice.chance(0.5) ? dice.pick(hints.strings) : undefined;
  const text =
    (mentioned !== undefined && dice.chance(0.3) ? dice.pick([`${mentioned}a`, `a${mentioned}`]) : mentioned) ??
    (Object.hasOwn(BY_FORMAT, format) ? dice.pick(BY_FORMAT[format] ?? []) : undefined) ??
    (patterns.length > 0 && dice.chance(0.7) ? matching(dice.pick(patterns) ?? "", dice) : undefined) ??
    dice.pick(dice.chance(0.5) ? ORDINARY.slice(0, 3) : ASSORTED) ??
    "";
  const lengths = around([
    ...schemas.slice(1).flatMap(({ minLength, maxLength }) => [minLength, maxLength]),
    schemas[0]?.minLength,
    ...hints.numbers,
  ]);
  const length = dice.chance(0.35) ? dice.pick(lengths.filter((n) => n >= 0 && n <= LONGEST)) : undefined;
  return length === undefined
    ? text
    : text.padEnd(length, dice.chance(0.5) ? "a" : (text.at(-1) ?? "a")).slice(0, length);
}

function someNumber(schemas: readonly Schema[], hints: Hints, dice: Dice): number {
  const isInteger = schemas[0]?.type !== "number";
  const limits = [
    ...schemas.flatMap(({ minimum, maximum, multipleOf }) => [minimum, maximum, multipleOf]),
    ...hints.numbers,
  ];
  const narrower = schemas[1]?.format === "int32" ? [2 ** 31] : [];
  const all = [...around(limits), ...(isInteger ? [] : around([...limits, 0], 0.5)), 0, 1, 2, -1, 100, ...narrower];
  return dice.pick(all.filter((n) => (isInteger ? Number.isSafeInteger(n) : Number.isFinite(n)))) ?? 0;
}

/** A value that may fit the first schema, drawn from near the edges of all of them. */
export function someScalar(schemas: readonly Schema[], hints: Hints, dice: Dice): Json {
  const [schema = {}] = schemas;
  if (schema.enum?.length) return dice.pick(schema.enum) ?? null;
  const untyped = schema["x-kubernetes-int-or-string"] ? ["integer", "string"] : ["integer", "string", "boolean"];
  const type = schema.type ?? (schema.format === "quantity" ? "string" : dice.pick(untyped));
  if (type === "boolean") return dice.chance(0.5);
  return type === "string" ? someString(schemas, hints, dice) : someNumber(schemas, hints, dice);
}
