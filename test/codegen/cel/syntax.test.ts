import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  children,
  compile,
  type Expr,
  escapeName,
  parse,
  print,
  ruleEnvironment,
  unescapeName,
} from "../../../codegen/cel/index.ts";
import { DATA, expressions, SCHEMA } from "./expressions.ts";

const canonical = (source: string) => print(parse(source).ast);
const nodes = (expr: Expr): Expr[] => [expr, ...children(expr).flatMap(nodes)];
const samples = expressions(5, 400);
const environment = ruleEnvironment(SCHEMA);

describe("printing", () => {
  test.each([
    ['( self.a=="x" )&&(b&&  c) // why', "self.a == 'x' && b && c"],
    ["(a || b) && c", "(a || b) && c"],
    ["a - (b - c) - (d * e)", "a - (b - c) - d * e"],
    ["(a ? b : c) ? (d ? e : f) : (g ? h : i)", "(a ? b : c) ? (d ? e : f) : g ? h : i"],
    ["!(!a) || !!b || -(1) < -(-1)", "!(!a) || b || -(1) < -(-1)"],
    [String.raw`r"\d'" + """a` + '\n"""', String.raw`'\\d\'' + 'a\n'`],
    [String.raw`[0x10, 1e2, 3U, b'é\0001', ?a.?b[?0],]`, String.raw`[16, 100.0, 3u, b'\xc3\xa9\x001', ?a.?b[?0]]`],
  ])("%s has one spelling", (source, expected) => {
    expect(canonical(source)).toBe(expected);
  });

  test("a printed rule prints the same again, and gives the same result", () => {
    for (const source of samples) {
      const printed = canonical(source);
      expect(canonical(printed)).toBe(printed);
      const [before, after] = [source, printed].map((text) => {
        const compiled = compile(`'%s'.format([${text}])`, environment);
        return compiled.ok && compiled.run({ self: DATA }).value;
      });
      expect(after).toEqual(before);
    }
  });

  test("any string survives being printed", async () => {
    const place = { at: 0, start: 0, end: 0 };
    await fc.assert(
      fc.property(fc.string({ unit: "binary" }), (value) => {
        const literal = { type: "string", value } as const;
        expect(parse(print({ ...place, kind: "literal", literal })).ast).toMatchObject({ literal });
      }),
      { seed: 1 },
    );
  });
});

test("every node's range holds exactly that node", () => {
  for (const source of samples.slice(0, 150)) {
    for (const node of nodes(parse(source).ast))
      expect(canonical(source.slice(node.start, node.end))).toBe(print(node));
  }
});

test("an escaped property name leads back to the property", async () => {
  const pieces = fc.constantFrom("a", "B", "1", "-", ".", "/", "__", "if", "dash");
  await fc.assert(
    fc.property(fc.string({ unit: pieces, minLength: 1 }), (name) => {
      expect(unescapeName(escapeName(`x${name}`))).toBe(`x${name}`);
    }),
    { seed: 1 },
  );
  expect(["if", "a b", "1a", ""].map(escapeName)).toEqual(["__if__", undefined, undefined, undefined]);
});

describe("hostile input", () => {
  const messageOf = (source: string) => {
    const compiled = compile(source, environment);
    return compiled.ok ? "ok" : compiled.issues[0].message;
  };

  test.each([
    ["long text", `'${"a".repeat(100_000)}'`, "expression code point size exceeds limit: size: 100002, limit 100000"],
    ["249 brackets", `${"[".repeat(249)}1${"]".repeat(249)}`, "ok"],
    ["250 brackets", `${"[".repeat(250)}1${"]".repeat(250)}`, "expression recursion limit exceeded: 250"],
    ["unclosed brackets", "(".repeat(90_000), "expression recursion limit exceeded: 250"],
    ["250 sums", `1${"+1".repeat(250)}`, "ok"],
    ["251 sums", `1${"+1".repeat(251)}`, "max recursion depth exceeded"],
    ["endless fields", `self${".a".repeat(49_000)}`, "max recursion depth exceeded"],
    ["a long conjunction", `true${"&&true".repeat(16_000)}`, "ok"],
    ["many negations", `${"!".repeat(99_000)}true`, "ok"],
    ["chained optMap", `self.?s${".optMap(x, x)".repeat(60)}`, "expression expands to more than 120000 terms"],
    ["a doubling type", `[1]${".map(x, {x: x})".repeat(60)}`, "expression's type is too complex"],
  ])("%s is answered at once", (_, source, expected) => {
    expect(messageOf(source)).toBe(expected);
  });
});
