import * as fc from "fast-check";
import { RE2JS } from "re2js";
import { expect, test } from "vitest";
import { readPlainPattern } from "../../../codegen/text/plain-pattern.ts";
import { compilePattern, patternError } from "../../../codegen/text/regex.ts";

test.each([
  ["(a", "missing closing ): `(a`"],
  ["(?=a)", "invalid or unsupported Perl syntax: `(?=`"],
  [String.raw`(a)\1`, "invalid escape sequence: `\\1`"],
  ["[z-a]", "invalid character class range: `z-a`"],
  ["(a{100}){11}", "invalid repeat count: `{11}`"],
])("%s is refused in Go's words", (source, message) => {
  expect(patternError(source)).toBe(`error parsing regexp: ${message}`);
});

test("patterns mean what they mean to Go", () => {
  const matches = (source: string, text: string) => compilePattern(source).test(text);
  expect([matches("(?i)^abc$", "ABC"), matches("^[[:alpha:]]+\\z", "abc"), matches("^.$", "\r")]).toEqual([
    true,
    true,
    true,
  ]);
  expect([matches("^a$", "a\n"), matches("\\s", "\u00a0\v"), matches("^..$", "😀")]).toEqual([false, false, false]);
});

test.each([
  String.raw`^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`,
  String.raw`^$|^[A-Za-z0-9!#$%&'*+\-.^_|~]+$`,
  "^([0-9]{1,5}(h|m|s|ms)){1,4}$",
  "^https://",
  "^(?:[a-z0-9/]|%[0-9a-f]{2})+$",
  "needle",
])("%s runs natively", (source) => {
  expect(readPlainPattern(source).native).toBeInstanceOf(RegExp);
});

test.each([
  "^(a+)+$",
  "^(a|a)*$",
  "^(a*)*$",
  "^(a|aa)+$",
  "a+$",
  "^a*a*a*$",
  "^(a?){25}a{25}$",
  "^x|a+$",
  "^(a{2}|a)+$",
])("%s, which can backtrack, does not", (source) => {
  expect(readPlainPattern(source)).toEqual({});
  expect(compilePattern(source).test(`${"a".repeat(9000)}!`)).toBe(false);
});

test("a plain pattern is valid to RE2 and matches the same texts", async () => {
  const pieces = String.raw`a b - . ^ $ | ( ) (?: [ [^ ] [a-c] [^b] [-a] [\w-] [+--] [\]] \d \w \s \. \- \\ * + ? {2} {0,1} {2,1} {1,} {02} { } , é`;
  const source = fc.string({ unit: fc.constantFrom(...pieces.split(" ")), minLength: 1, maxLength: 7 });
  const text = fc.string({ unit: fc.constantFrom(...Array.from("aab-c1 ,.]\\\n\r\vé😀")), maxLength: 5 });
  const texts = await fc.sample(text, { seed: 1, numRuns: 60 });
  const numRuns = Number(process.env.AG_CASES ?? 2500);
  let native = 0;
  for (const each of (await fc.sample(source, { seed: 1, numRuns })).flatMap((body) => [body, `^${body}$`])) {
    const plain = readPlainPattern(each);
    const re2 = plain && RE2JS.compile(each);
    if (!plain?.native) continue;
    native++;
    expect([each, texts.filter((sample) => plain.native.test(sample) !== re2.test(sample))]).toEqual([each, []]);
  }
  expect(native).toBeGreaterThan(numRuns / 4);
});
