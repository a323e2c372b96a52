import assert from "node:assert/strict";
import * as fc from "fast-check";
import { compile, estimateCost, ruleEnvironment } from "../../../codegen/cel/index.ts";
import { parseGoDuration, parseSchemaDuration } from "../../../codegen/text/duration.ts";
import {
  addQuantities,
  compareQuantities,
  formatQuantity,
  parseQuantity,
  quantityAsInteger,
} from "../../../codegen/text/quantity.ts";
import { DATA, expressions, SCHEMA } from "../cel/expressions.ts";

// Run by parsers.test.ts in a process of its own, where a hang or a runaway allocation ends only that process.

const seed = Number(process.env.AG_SEED ?? 1);
const numRuns = Number(process.env.AG_CASES ?? 1000);

/** Text made of these pieces, now and then with one repeated very many times. */
function textOf(pieces: string[], most: number) {
  const times = fc.oneof(
    { weight: 30, arbitrary: fc.constant(1) },
    fc.integer({ min: 2, max: 40 }),
    fc.constantFrom(260, most),
  );
  const run = fc.tuple(fc.constantFrom(...pieces), times).map(([piece, count]) => piece.repeat(count));
  return fc.array(run, { minLength: 1, maxLength: 6 }).map((runs) => runs.join(""));
}

const NUMBERS = [
  "0",
  "1",
  "9",
  "1024",
  ".",
  ".5",
  "-",
  "+",
  "2147483647",
  "9223372036854775807",
  "9223372036854775808",
];
const durations = textOf([...NUMBERS, "ns", "µs", "ms", "s", "m", "h", "1h", " ", "days", "w"], 20_000);
const quantities = textOf([...NUMBERS, "e", "E", "e-", "n", "m", "k", "Ki", "Gi", "Ei"], 9000);

const environment = ruleEnvironment(SCHEMA);
const junk = textOf(
  [
    ..."( ) [ ] { } . , ? : ' \" \\ ! - == && || + 0 1e in null dyn( b' r' ''' .?a [?0] 😀".split(" "),
    " ",
    "\n",
    ".map(x, [x, x])",
    ".map(x, x + x)",
  ],
  5000,
);
const damaged = fc
  .tuple(fc.constantFrom(...expressions(seed, 200)), fc.nat(), fc.nat(3), junk)
  .map(
    ([source, at, cut, put]) => source.slice(0, at % source.length) + put + source.slice((at % source.length) + cut),
  );
const calls = fc.oneof(
  durations.map((text) => `string(duration(dyn('${text}')) + duration('1s'))`),
  fc.tuple(quantities, quantities).map(([a, b]) => `quantity('${a}').sub(quantity('${b}')).asApproximateFloat()`),
);

fc.configureGlobal({ seed, numRuns, endOnFailure: true });

await fc.assert(
  fc.property(fc.oneof(junk, damaged, damaged, calls), (source) => {
    const compiled = compile(source, environment);
    if (!compiled.ok)
      assert(
        compiled.issues.length > 0 && compiled.issues.every(({ start, end }) => start <= end && end <= source.length),
      );
    else assert(estimateCost(compiled).max >= 0n && compiled.run({ self: DATA }).value !== undefined);
  }),
);

await fc.assert(
  fc.property(durations, (text) => {
    const [strict, loose] = [parseGoDuration(text), parseSchemaDuration(text)];
    assert.equal(BigInt.asIntN(64, loose ?? 0n), loose ?? 0n);
    if (strict === undefined) return;
    assert.equal(loose, strict);
    assert.equal(parseGoDuration(`${strict}ns`), strict);
  }),
);

await fc.assert(
  fc.property(quantities, quantities, (...texts) => {
    const [a, b] = texts.map(parseQuantity);
    if (typeof a === "string" || typeof b === "string") return;
    assert.equal(compareQuantities(a, b) + compareQuantities(b, a), 0);
    assert.equal(compareQuantities(addQuantities(a, b), addQuantities(b, a)), 0);
    assert.equal(typeof formatQuantity(addQuantities(a, b)), "string");
    const whole = quantityAsInteger(a);
    if (whole !== undefined) assert.equal(compareQuantities(a, { ...a, digits: whole, exponent: 0 }), 0);
  }),
);

console.log(`${3 * numRuns} inputs`);
