import * as fc from "fast-check";

export const SCALARS = String.raw`
  a | b c | a:b | a#b | a - b | é😀 | http://x/y?z=1 | -x | :x | ?x | a,b | a[0] | x{y} | a'b | a"b | = | <<
  y | Y | yes | Yes | yEs | n | NO | on | Off | true | TRUE | tRue | ~ | null | Null | nULL
  0 | -0 | +1 | 007 | 0777 | 089 | 0o17 | 0O17 | 0x1F | -0x1f | 0X1f | 0b101 | -0b11 | 0b-1 | 0x | 0_7
  1_000 | 1__0 | _1 | 1_ | +_1 | 1.0 | 1.5 | -0.0 | 1. | .5 | -.5 | ._5 | .5_5 | 1e3 | 1E-3 | 1e | 1e400
  1_0.5 | 1e18 | 1.5e19 | 1e21 | 123456.7 | 1234567.8 | 0.00001 | 3.14159265358979 | 1.2.3 | 0x1p2 | . | + | 1,000
  9007199254740993 | 9223372036854775807 | -9223372036854775808 | 9223372036854775808 | 18446744073709551616
  0xFFFFFFFFFFFFFFFF | 12:30 | 1:2:3 | 2001-12-14 | 2001-12-14T21:59:43Z | 2001-12-14 21:59:43.10 -5
  "" | '' | "yes" | '1' | 'it''s' | "a\tb\n" | "\u00e9\x41\U0001F600" | "\e\0\_\N\L" | "a\'b" | "\/" | "<<"
  !!str 1 | !!int '7' | !!int x | !!float 1 | !!float '1.5' | !!bool yes | !!null '' | ! 1 | !own 1
  !!binary aGk= | !!binary '*' | !!timestamp 2001-12-14 | !<tag:yaml.org,2002:int> '3' | "\ud83d\ude00"`
  .trim()
  .split(/ \| |\n +/);

const pick = <T>(...values: T[]) => fc.constantFrom(...values);
const word = pick("a", "b", "c", "name", "b c", "constructor", "__proto__", "'q'", '"r"');
const scalar = fc.oneof({ arbitrary: word, weight: 2 }, pick(...SCALARS));
const key = fc.oneof({ arbitrary: fc.stringMatching(/^[d-m]{2}$/), weight: 5 }, word, scalar);
const rarely = (...values: string[]) => fc.oneof({ arbitrary: fc.constant(""), weight: 8 }, pick(...values));
const lineEnd = rarely(" ", " # note", "\n", "\n# note", "\n      # note", "\n   ", "\t", "#note");
const some = <T>(item: fc.Arbitrary<T>, minLength = 1) => fc.array(item, { minLength, maxLength: 3 });
const pad = (columns: number) => " ".repeat(columns);

function flow(depth: number): fc.Arbitrary<string> {
  if (depth === 0) return scalar;
  const gap = rarely(" ", "\n", "\n  ", "\n            ", " # note\n    ", "\t");
  const collection = (open: string, item: fc.Arbitrary<string>, close: string) =>
    fc
      .tuple(some(item, 0), gap, gap, rarely(","))
      .map(([items, a, b, c]) => open + a + items.join(`, ${a}`) + c + b + close);
  const pair = fc.tuple(key, flow(depth - 1)).map(([k, v]) => `${k}: ${v}`);
  return fc.oneof(scalar, collection("[", flow(depth - 1), "]"), collection("{", pair, "}"));
}

function blockScalar(column: number) {
  const line = pick("text", "more text", "  deeper", "", " ", "      ", "# no comment", "k: v", "tab\there", "end ");
  return fc
    .tuple(pick("|", "|", "|-", "|+", ">", ">-", ">+", "|2", "| # note"), some(line, 0))
    .map(([header, lines]) => header + lines.map((text) => `\n${text && pad(column + 2)}${text}`).join(""));
}

function foldedScalar(column: number) {
  return fc
    .tuple(pick("", '"', "'"), pick("\n", "\n\n", " \n", "\\\n"), pick(0, column, column + 2))
    .map(([quote, gap, margin]) => `${quote}one${gap}${pad(margin)}two${quote}`);
}

/** What follows `key:` or `-` in a block collection at this column. */
function value(column: number, depth: number, afterDash: boolean): fc.Arbitrary<string> {
  const inline = fc.oneof(
    { arbitrary: scalar, weight: 8 },
    { arbitrary: flow(2), weight: 2 },
    { arbitrary: blockScalar(column), weight: 2 },
    foldedScalar(column),
    pick(
      "",
      "*base",
      "*list",
      "&own x",
      "{<<: *base, b: 3}",
      "{b: 3, <<: *base}",
      "{<<: [*base, {b: 4, z: 5}]}",
      "{<<: *list}",
    ),
  );
  const leaf = fc.tuple(inline, lineEnd).map(([text, end]) => ` ${text}${end}`);
  if (depth === 0) return leaf;
  const nested = pick(0, 1, 2, 2, 4).chain((step) =>
    fc
      .tuple(block(column + step, depth - 1), rarely(" &own", " !!map", " # note"), fc.boolean())
      .map(([text, mark, compact]) => {
        return afterDash && compact && step > 1 ? pad(step - 1) + text : `${mark}\n${pad(column + step)}${text}`;
      }),
  );
  return fc.oneof(leaf, nested);
}

function block(column: number, depth: number): fc.Arbitrary<string> {
  const entry = fc.tuple(key, rarely(" "), value(column, depth, false)).map(([k, gap, v]) => `${k}${gap}:${v}`);
  const item = value(column, depth, true).map((text) => `-${text}`);
  return fc.oneof(some(entry), some(entry), some(item)).map((lines) => lines.join(`\n${pad(column)}`));
}

/** A `spec` in every style of YAML, often faulty. Its aliases need `ANCHORS` before it. */
export const specText = block(2, 2).map((text) => `spec:\n  ${text}\n`);

export const ANCHORS = "base: &base {a: 1, b: 2}\nlist: &list [1, 2]\n";

/** `specText` with one slip of the finger. */
export const slippedText = fc
  .tuple(specText, fc.nat(), pick(0, 1), pick("", ...Array.from(" \n\t:-#,?'\"[]{}|>&*!%\\")))
  .map(([text, place, removed, typed]) => {
    const characters = Array.from(text);
    characters.splice(6 + (place % (characters.length - 7)), removed, typed);
    return characters.join("");
  });

const awkwardText = fc.oneof(
  pick(...SCALARS, "k".repeat(1500)),
  fc.string({
    unit: pick(...Array.from("a1 \n\n\t\r:#-.'\"\\|>{[é😀\0\x7f\u0085\u00a0\u2028\ufeff"), "---", "..."),
    maxLength: 6,
  }),
);

/** JSON data full of strings that look like other things. */
export const awkwardJson = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    awkwardText,
    pick<unknown>(null, true, 0, -7, 0.5, 1e-7, 1e21, 2n ** 63n - 1n),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.array(fc.tuple(awkwardText, tie("value")), { maxLength: 3 }).map(Object.fromEntries),
  ),
})).value;
