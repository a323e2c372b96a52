import { compile, estimateCost, maxCardinality, ruleEnvironment, type Unbounded } from "../../cel/index.ts";
import { getKey } from "../../json/access.ts";
import type { FieldPath } from "../../schema/field-error.ts";
import type { Schema } from "../../schema/types.ts";
import type { Related } from "../problem.ts";
import { schemaRewriter } from "../rewrite.ts";
import { isResource, lineage, type Site } from "./site.ts";

export const RULE_COST_LIMIT = 10_000_000n;
export const CRD_COST_LIMIT = 100_000_000n;

/** One expression's part of a schema's estimated cost. */
export interface Charge {
  site: Site;
  self: Schema;
  source: string;
  environment: Parameters<typeof ruleEnvironment>[1] & {};
  /** Whether it is charged for each value that it can run on. */
  repeated: boolean;
  at: FieldPath;
  cost: bigint;
}

type Keyword = Unbounded["keyword"];

/** A bound that an expression's cost depends on. `path` leads to it from `self`, unless it encloses `self`. */
interface Lever {
  keyword: Keyword;
  current: number | undefined;
  at: FieldPath;
  path?: readonly string[];
}

/** The bounds of the lists and maps around a site. */
function enclosing(site: Site): Lever[] {
  return lineage(site)
    .slice(0, -1)
    .flatMap(({ schema, at }) => {
      const isMap = schema.type === "object" && schema.additionalProperties !== undefined;
      const keyword = isMap ? "maxProperties" : schema.type === "array" ? "maxItems" : undefined;
      return keyword ? { keyword, current: schema[keyword], at } : [];
    });
}

function product(bounds: (number | undefined)[], site: Site, self: Schema): bigint {
  if (bounds.includes(undefined)) return BigInt(maxCardinality(self, isResource(site)));
  return bounds.reduce((count, bound = 0) => count * BigInt(bound < 0 ? 0 : bound), 1n);
}

/** How many values a rule can run on: by the bounds around it, or else as many as fit in a request. */
export function timesRun(site: Site, self: Schema): bigint {
  const bounds = enclosing(site).map(({ current }) => current);
  return product(bounds, site, self);
}

export function overBudget(what: string, cost: bigint, limit: bigint): { detail: string; summary: string } {
  const ratio = Number(cost) / Number(limit);
  const factor = ratio > 100 ? "more than 100" : ratio.toFixed(ratio < 1.5 ? 6 : 1);
  const summary = `${what} exceeds budget by factor of ${factor}x`;
  const hint =
    "try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared";
  return { summary, detail: `${summary} (${hint})` };
}

function stepInto(schema: Schema, step: string): Schema | undefined {
  if (step === "@items") return schema.items;
  if (step !== "@values") return getKey(schema.properties ?? {}, step);
  return typeof schema.additionalProperties === "object" ? schema.additionalProperties : undefined;
}

function stepPath(at: FieldPath, step: string): FieldPath {
  if (step === "@items") return at.child("items");
  return step === "@values" ? at.child("additionalProperties") : at.child("properties").key(step);
}

function withBound(schema: Schema, [step, ...rest]: readonly string[], keyword: Keyword, bound: number): Schema {
  if (step === undefined) return { ...schema, [keyword]: bound };
  const inner = stepInto(schema, step);
  if (!inner) return schema;
  const bounded = withBound(inner, rest, keyword, bound);
  if (step === "@items") return { ...schema, items: bounded };
  if (step === "@values") return { ...schema, additionalProperties: bounded };
  return { ...schema, properties: { ...schema.properties, [step]: bounded } };
}

const withoutBounds = schemaRewriter(({ maxItems: _a, maxLength: _b, maxProperties: _c, ...kept }) => kept);

function estimate({ source, environment }: Charge, self: Schema): ReturnType<typeof estimateCost> {
  const compiled = compile(source, ruleEnvironment(self, environment)!);
  return compiled.ok ? estimateCost(compiled) : { max: 0n, unbounded: [], unknownSizes: [] };
}

/** With every bound taken away, the estimator names all the fields whose size counts. */
function leversInside(charge: Charge): Lever[] {
  return estimate(charge, withoutBounds(charge.self)).unbounded.flatMap(({ path, keyword }) => {
    const schema = path.reduce<Schema | undefined>((node, step) => node && stepInto(node, step), charge.self);
    return schema ? { keyword, current: schema[keyword], at: path.reduce(stepPath, charge.site.at), path } : [];
  });
}

/** Bounds to try, roomiest first, as counts of entries. A string gets sixteen times as many characters. */
const LADDER = [1024, 256, 64, 32, 16, 8, 4, 2];

/** Past this many, levers are too slight to be worth a trial each. */
const MOST_LEVERS = 12;

function nameOf({ at }: Lever): string {
  const inSchema = String(at).replace(/^.*?openAPIV3Schema\.?/, "");
  return inSchema.replace(/properties\[(.*?)\]|\.(items|additionalProperties)/g, (_, name?: string) => name ?? "[*]");
}

/** Finds few and roomy bounds that bring the charge within `limit`, by estimating it again with them in place. */
export function suggestBounds(charge: Charge, limit: bigint): { fix: string; related: Related[] } {
  const outer = charge.repeated ? enclosing(charge.site) : [];
  const levers = [...leversInside(charge).slice(0, MOST_LEVERS), ...outer];
  const missing = levers.filter(({ current }) => current === undefined);
  const boundAt = (lever: Lever, rung: number) => (lever.keyword === "maxLength" ? rung * 16 : rung);

  function fits(pulled: readonly Lever[], rung: number): boolean {
    let { self } = charge;
    for (const lever of pulled) if (lever.path) self = withBound(self, lever.path, lever.keyword, boundAt(lever, rung));
    const bounds = outer.map((lever) => (pulled.includes(lever) ? boundAt(lever, rung) : lever.current));
    return estimate(charge, self).max * product(bounds, charge.site, self) <= limit;
  }

  const blame = (lever: Lever): Related => ({
    path: lever.at.steps,
    message: `${nameOf(lever)} has ${lever.current === undefined ? `no ${lever.keyword}` : `${lever.keyword} ${lever.current}`}`,
  });
  // Adding a bound that is missing comes before lowering one that the author chose.
  for (const candidates of [missing, levers]) {
    for (const rung of LADDER) {
      let pulled = candidates.filter((lever) => lever.current === undefined || lever.current > boundAt(lever, rung));
      if (pulled.length === 0 || !fits(pulled, rung)) continue;
      for (const lever of pulled.toReversed()) {
        const others = pulled.filter((each) => each !== lever);
        if (fits(others, rung)) pulled = others;
      }
      const settings = pulled.map((lever) => `${lever.keyword}: ${boundAt(lever, rung)} on ${nameOf(lever)}`);
      return { fix: `Set ${settings.join(" and ")}, or less.`, related: pulled.map(blame) };
    }
  }
  const fix = "No bound on a field makes this fit. Simplify it, or move it to a policy, whose cost is not estimated.";
  const message = "the server cannot work out the size of this, and assumes the worst";
  const unknown = estimate(charge, charge.self).unknownSizes.map((range) => ({
    path: charge.at.steps,
    range,
    message,
  }));
  return { fix, related: [...unknown, ...missing.map(blame)] };
}
