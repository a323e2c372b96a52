import { getKey, setKey } from "../json/index.ts";
import { isObject, type Json, type JsonObject } from "../json/value.ts";
import { validateLists } from "../schema/lists.ts";
import { prune } from "../schema/prune.ts";
import { validateRules } from "../schema/rules.ts";
import type { Schema } from "../schema/types.ts";
import { validateValue } from "../schema/validate.ts";
import { around, Dice, type Hints, hintsIn, someScalar } from "./scalars.ts";

const MOST_ITEMS = 130;
const DEEPEST = 24;

/** A value that must stand at a path, where `*` is a list's first item or a map's key `key`. */
export interface Fixed {
  path: readonly string[];
  value: Json;
}

export const MAP_KEY = "key";

const ANY: Schema = {};

const elementOf = ({ additionalProperties }: Schema): Schema =>
  typeof additionalProperties === "object" ? additionalProperties : ANY;

export const childOf = (schema: Schema, key: string): Schema =>
  schema.items ?? getKey(schema.properties ?? {}, key) ?? elementOf(schema);

const ownHints = new WeakMap<Schema, Hints>();

/** What a node's own rules mention. */
function hintsOf(schema: Schema): Hints {
  const hints = ownHints.get(schema) ?? hintsIn(schema["x-kubernetes-validations"]?.map(({ rule }) => rule) ?? []);
  ownHints.set(schema, hints);
  return hints;
}

const joined = (a: Hints, b: Hints): Hints => ({
  fields: new Set([...a.fields, ...b.fields]),
  strings: [...a.strings, ...b.strings],
  numbers: [...a.numbers, ...b.numbers],
  patterns: [...a.patterns, ...b.patterns],
});

/** Draws small values that a schema admits. Each node retries on its own, so one hard rule does not spoil the rest. */
export class Sampler {
  readonly dice = new Dice();
  /** Bounds the work of one search, however hard the schema is to satisfy. */
  private fuel: number;
  /** Built-in kinds have no rules, and the server's handwritten checks ask for more than their schemas do. */
  private readonly isBuiltin: boolean;

  constructor(fuel: number, isBuiltin = false) {
    this.fuel = fuel;
    this.isBuiltin = isBuiltin;
  }

  get isSpent(): boolean {
    return this.fuel <= 0;
  }

  admits(schema: Schema, value: Json, old?: Json): boolean {
    if (this.isBuiltin) return true;
    const read = (given: Json): Json => prune(schema, given, { defaults: true }).value;
    const stored = read(value);
    if (validateValue(schema, stored).length > 0 || validateLists(schema, stored).length > 0) return false;
    return validateRules(schema, stored, { old: old === undefined ? old : read(old) }).errors.length === 0;
  }

  /** A value that the schema admits, or failing that the last one tried. */
  valid(schema: Schema, hints: Hints, fixed?: Fixed, depth = 0): Json {
    if (fixed?.path.length === 0) return fixed.value;
    for (let attempt = 0; ; attempt++) {
      const value = this.draw(schema, hints, { fixed, depth, spread: Math.min(attempt / 8, 0.5) });
      if (attempt >= 24 || this.isSpent || this.admits(schema, value)) return value;
    }
  }

  /** One value. `spread` is how likely a field is to be set when nothing calls for it. */
  draw(
    schema: Schema,
    outer: Hints,
    options: { other?: Schema; fixed?: Fixed; depth?: number; spread?: number } = {},
  ): Json {
    const { other, fixed, depth = 0, spread = 0 } = options;
    this.fuel--;
    const hints = schema["x-kubernetes-validations"] ? joined(outer, hintsOf(schema)) : outer;
    const [step, ...path] = fixed?.path ?? [];
    const child = (node: Schema, isFixed: boolean): Json =>
      this.valid(node, hints, isFixed && fixed ? { ...fixed, path } : undefined, depth + 1);
    const schemas = other ? [schema, other] : [schema];
    const { dice } = this;
    if (!fixed && other && schema.nullable && dice.chance(0.1)) return null;

    if (schema.type === "array") {
      const length = this.count(
        schemas.map(({ minItems, maxItems }) => [minItems, maxItems]),
        hints,
        other !== undefined,
        fixed ? 1 : 0,
      );
      const items = Array.from({ length: depth > DEEPEST ? 0 : length }, (_, i) => child(schema.items ?? ANY, i === 0));
      return other && items.length > 1 && dice.chance(0.3) ? items.with(1, items[0] ?? null) : items;
    }
    if (schema.type !== "object" && !fixed) return someScalar(schemas, hints, dice);

    const object: JsonObject = schema["x-kubernetes-embedded-resource"] ? { apiVersion: "v1", kind: "ConfigMap" } : {};
    for (const [name, field] of Object.entries(schema.properties ?? {})) {
      const isNeeded =
        name === step ||
        schema.required?.includes(name) ||
        (this.isBuiltin && ["image", "spec", "template"].includes(name));
      // Only the scalars among unmentioned fields, so that a pod's schema does not make a huge object.
      const likelihood = hints.fields.has(name) ? 0.65 : field.properties && depth > 2 ? 0 : spread;
      if (isNeeded || (depth < DEEPEST && !this.isSpent && dice.chance(likelihood)))
        setKey<Json | undefined>(object, name, child(field, name === step));
    }
    if (step !== undefined && !getKey(schema.properties ?? {}, step))
      setKey<Json | undefined>(object, step === "*" ? MAP_KEY : step, child(elementOf(schema), true));
    if (schema.additionalProperties || (other && schema["x-kubernetes-preserve-unknown-fields"])) {
      const count = this.count(
        schemas.map(({ minProperties, maxProperties }) => [minProperties, maxProperties]),
        hints,
        other !== undefined,
        0,
      );
      for (let i = Object.keys(object).length; i < count; i++) {
        const key =
          (dice.chance(0.6) && dice.pick([...hints.strings, ...(other ? hints.fields : [])])) || `${MAP_KEY}${i + 1}`;
        if (!Object.hasOwn(object, key)) setKey<Json | undefined>(object, key, child(elementOf(schema), false));
      }
    }
    return object;
  }

  /** The value with one part of it drawn again, added or removed. */
  mutate(schema: Schema, value: Json, hints: Hints): Json {
    const { dice } = this;
    if (!isObject(value) || !schema.properties) return this.valid(schema, hints);
    const names = Object.keys(schema.properties);
    const mentioned = names.filter((name) => hints.fields.has(name) && name !== "metadata");
    const name = dice.pick(mentioned.length > 0 && dice.chance(0.8) ? mentioned : names) ?? "";
    const { [name]: current, ...rest } = value;
    const field = childOf(schema, name);
    if (current === undefined) return { ...rest, [name]: this.valid(field, hints) };
    return dice.chance(0.2) ? rest : { ...value, [name]: this.mutate(field, current, hints) };
  }

  /** How many items or keys. At the node under test, any number near a bound. */
  private count(bounds: (number | undefined)[][], hints: Hints, isTested: boolean, least: number): number {
    const [[min = 0, max = MOST_ITEMS] = []] = bounds;
    const usual = this.isBuiltin ? [1] : hints.fields.size > 0 ? [0, 1, 1, 2] : [0, 1];
    const edges =
      isTested || this.dice.chance(0.2)
        ? around([...(isTested ? bounds.slice(1).flat() : []), ...hints.numbers, 1])
        : [];
    const wanted = this.dice.pick([...usual, ...edges.filter((n) => Number.isInteger(n) && n <= MOST_ITEMS)]) ?? 0;
    return Math.min(Math.max(wanted, min, least), max, MOST_ITEMS);
  }
}
