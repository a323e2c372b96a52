import { canonicalJson } from "../json/index.ts";
import type { Json } from "../json/value.ts";
import { formatCheck } from "../schema/formats.ts";
import { validateLists } from "../schema/lists.ts";
import type { Schema } from "../schema/types.ts";
import { validateValue } from "../schema/validate.ts";
import { differs, type Finding, finding, type Severity, shown, type ValueProbe } from "./change.ts";
import { isWithin } from "./implies.ts";
import type { Pair } from "./knowledge.ts";

type Keyword = keyof Schema;

const isRefused = (schema: Schema, value: Json): boolean =>
  validateValue(schema, value).length > 0 || validateLists(schema, value).length > 0;

/** A probe for values that the old node takes, but not with these keywords of the new one. */
function keywordProbe({ before, after }: Pair, ...keywords: Keyword[]): ValueProbe {
  const changed: Schema = { ...before, ...Object.fromEntries(keywords.map((keyword) => [keyword, after[keyword]])) };
  return { schema: before, other: after, refuses: (value) => isRefused(changed, value) };
}

function describe(keyword: string, before: unknown, after: unknown): string {
  if (before === undefined) return `${keyword} ${shown(after)} is new`;
  return after === undefined
    ? `${keyword} ${shown(before)} was removed`
    : `${keyword} went from ${shown(before)} to ${shown(after)}`;
}

/** A narrowing, unless the old values can be listed and all of them still pass. */
function narrowing(pair: Pair, severity: Severity, keywords: [Keyword, ...Keyword[]], message: string): Finding {
  const probe = keywordProbe(pair, ...keywords);
  const [code] = keywords;
  if (pair.before.enum?.every((value) => !probe.refuses(value) || isRefused(pair.before, value))) {
    return finding("safe", code, `${message}, which every allowed value satisfies`);
  }
  return finding(severity, code, message, { probe, detail: keywords.map((keyword) => pair.after[keyword]) });
}

const BOUNDS = [
  ["minimum", "exclusiveMinimum"],
  ["maximum", "exclusiveMaximum"],
  ["minLength"],
  ["maxLength"],
  ["minItems"],
  ["maxItems"],
  ["minProperties"],
  ["maxProperties"],
] as const;

function* diffBounds(pair: Pair): Generator<Finding> {
  for (const [keyword, exclusive] of BOUNDS) {
    const isUpper = keyword.startsWith("max");
    const [before, after] = [pair.before, pair.after].map((schema) => {
      const given = schema[keyword];
      const isStrict = exclusive !== undefined && schema[exclusive] === true && given !== undefined;
      const limit = given ?? (isUpper ? Infinity : exclusive ? -Infinity : 0);
      const text = given === undefined ? undefined : `${given}${isStrict ? " (exclusive)" : ""}`;
      // Among integers, below 5 is at most 4.
      const closed = isStrict && schema.type === "integer" && Number.isInteger(limit);
      return { text, isUpper, isStrict: isStrict && !closed, limit: closed ? limit + (isUpper ? -1 : 1) : limit };
    });
    if (!before || !after || before.text === after.text) continue;
    const message = describe(keyword, before.text, after.text).replaceAll("`", "");
    yield isWithin(before, after)
      ? finding("safe", keyword, message)
      : narrowing(pair, "breaking", exclusive ? [keyword, exclusive] : [keyword], message);
  }
}

function* diffEnum(pair: Pair, isStatus: boolean): Generator<Finding> {
  const [before, after] = [pair.before.enum, pair.after.enum].map((values) => (values?.length ? values : undefined));
  const missing = (values: Json[], from: Json[]): string => {
    const kept = new Set(from.map(canonicalJson));
    return values
      .filter((value) => !kept.has(canonicalJson(value)))
      .map(shown)
      .join(", ");
  };
  // A program that reads a status may not expect a value that is new to it.
  const widening = isStatus ? "review" : "safe";
  if (before && after) {
    const [removed, added] = [missing(before, after), missing(after, before)];
    if (removed) yield narrowing(pair, "breaking", ["enum"], `no longer allows ${removed}`);
    if (added) yield finding(widening, "enum", `now also allows ${added}`);
  } else if (after) yield narrowing(pair, "breaking", ["enum"], `now allows only ${missing(after, [])}`);
  else if (before) yield finding(widening, "enum", "is no longer limited to a list of values");
}

/** Whether `after` refuses nothing that `before` takes, where that is plain to see. */
const WIDENS: Partial<Record<Keyword, (pair: Pair) => boolean>> = {
  pattern: () => false,
  multipleOf: ({ before, after }) =>
    (before.multipleOf ?? (before.type === "integer" ? 1 : Number.NaN)) % (after.multipleOf ?? 1) === 0,
  format: ({ after: { type, format = "" } }) =>
    type === "string" ? formatCheck(format) === undefined : format !== "int32" && format !== "float",
  allOf: ({ before, after }) => (after.allOf ?? []).every((part) => before.allOf?.some((old) => !differs(old, part))),
  anyOf: ({ before, after }) =>
    // The pair of types that int-or-string may spell out is compared with the type.
    (after["x-kubernetes-int-or-string"] === true &&
      !differs(after.anyOf, [{ type: "integer" }, { type: "string" }])) ||
    (before.anyOf?.every((old) => after.anyOf?.some((part) => !differs(old, part))) ?? false),
  oneOf: () => false,
  not: () => false,
};

function* diffConstraints(pair: Pair): Generator<Finding> {
  for (const [name, widens] of Object.entries(WIDENS)) {
    const keyword = name as Keyword;
    const [before, after] = [pair.before[keyword] || undefined, pair.after[keyword] || undefined];
    if (!differs(before, after)) continue;
    const message = describe(keyword, before, after);
    yield after === undefined || widens(pair)
      ? finding("safe", keyword, message)
      : narrowing(pair, "tightening", [keyword], message);
  }
}

function* diffMerging(pair: Pair): Generator<Finding> {
  const [before, after] = [pair.before, pair.after].map((schema) => {
    const keys = schema["x-kubernetes-list-map-keys"]?.toSorted().join(" and ");
    if (schema.type !== "array") return schema["x-kubernetes-map-type"] ?? "granular";
    return { atomic: "an atomic list", set: "a set", map: `a list keyed by ${keys}` }[
      schema["x-kubernetes-list-type"] ?? "atomic"
    ];
  });
  if (before === after) return;
  const message = `was ${before} and is now ${after}, so server-side apply merges it differently`;
  const probe = keywordProbe(pair, "x-kubernetes-list-type", "x-kubernetes-list-map-keys");
  yield pair.after.type === "array"
    ? finding("breaking", "list-type", message, { probe })
    : finding("review", "map-type", message);
}

function* diffAbsence(pair: Pair): Generator<Finding> {
  const { before, after } = pair;
  if (differs(before.default, after.default)) {
    const message = describe("the default", before.default, after.default);
    yield before.default === undefined
      ? finding("review", "default", `${message}, and stored objects that lack the field will read with it`)
      : finding("breaking", "default", `${message}, so leaving the field out means something else`, {
          detail: after.default,
        });
  }
  if (before.nullable && !after.nullable) {
    yield finding("breaking", "nullable", "may no longer be null: a null is dropped, defaulted or refused", {
      probe: { schema: before, refuses: (value) => value === null },
    });
  } else if (after.nullable && !before.nullable) {
    yield finding(
      after.default === undefined ? "safe" : "review",
      "nullable",
      "may now be null, which is stored as it is",
    );
  }
}

/** How the keywords of one node changed, when its type did not narrow. */
export function* diffKeywords(pair: Pair, isStatus: boolean): Generator<Finding> {
  yield* diffEnum(pair, isStatus);
  yield* diffBounds(pair);
  yield* diffConstraints(pair);
  if (pair.before.type === pair.after.type) yield* diffMerging(pair);
  yield* diffAbsence(pair);
}
