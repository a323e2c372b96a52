import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseGoDuration, parseSchemaDuration } from "../../../codegen/text/duration.ts";
import { isBase64, isDateTime } from "../../../codegen/text/formats.ts";
import { formatIp, type IpAddress, parseCidr, parseIp } from "../../../codegen/text/ip.ts";
import { dns1123LabelErrors, qualifiedNameErrors } from "../../../codegen/text/names.ts";
import { compareQuantities, formatQuantity, parseQuantity, type Quantity } from "../../../codegen/text/quantity.ts";
import { suggest } from "../../../codegen/text/suggest.ts";
import { formatRfc3339, parseRfc3339 } from "../../../codegen/text/time.ts";
import { parseUrl } from "../../../codegen/text/url.ts";

const quantity = (text: string) => parseQuantity(text) as Quantity;

test("a suggestion is made only for a near miss", () => {
  const fields = ["replicas", "runnerLabels", "id"];
  const typed = ["replcias", "runner_labels", "replicas", "image", "ip"];
  expect(typed.map((word) => suggest(word, fields))).toEqual([
    "replicas",
    "runnerLabels",
    undefined,
    undefined,
    undefined,
  ]);
});

test("a schema's duration takes words that Go's does not", () => {
  expect(["1h30m", "2 days", "1w 1 hour", "soon"].map(parseSchemaDuration)).toEqual([
    5_400_000_000_000n,
    172_800_000_000_000n,
    608_400_000_000_000n,
    undefined,
  ]);
  expect(["2 days", "", "1", "-0"].map(parseGoDuration)).toEqual([undefined, undefined, undefined, 0n]);
});

test.each([
  ["1.5Gi", "1536Mi"],
  ["0.5", "500m"],
  ["1000", "1k"],
  ["1024", "1024"],
  ["0.5Ki", "512"],
  ["1200e2", "120e3"],
  ["0.0000000001", "1n"],
  ["-0", "0"],
  ["16Ei", "9223372036854775807"],
])("the quantity %s is stored as %s", (written, stored) => {
  expect(formatQuantity(quantity(written))).toBe(stored);
});

test("quantities with absurd exponents still compare at once", () => {
  expect(compareQuantities(quantity("1e2000000000"), quantity("1e-2000000000"))).toBe(1);
});

test("addresses and times read back as they were written", async () => {
  const groups = fc.array(fc.constantFrom(0n, 0n, 1n, 0xabcdn), { minLength: 8, maxLength: 8 });
  await fc.assert(
    fc.property(groups, (parts) => {
      const address: IpAddress = { bits: 128, value: parts.reduce((all, part) => (all << 16n) | part), zone: "" };
      expect(parseIp(formatIp(address))).toEqual(address);
    }),
    { seed: 1 },
  );
  await fc.assert(
    fc.property(fc.bigInt(-(10n ** 19n), 10n ** 20n), fc.integer({ min: -900, max: 900 }), (nanos, offset) => {
      expect(parseRfc3339(formatRfc3339({ nanos, offset }))).toEqual({ nanos, offset });
    }),
    { seed: 1 },
  );
});

const READERS = [
  parseSchemaDuration,
  parseQuantity,
  parseIp,
  parseCidr,
  parseUrl,
  parseRfc3339,
  isDateTime,
  isBase64,
  dns1123LabelErrors,
  qualifiedNameErrors,
].map((reader) => (text: string) => reader(text));

test("no text makes a reader throw", async () => {
  const unit = fc.constantFrom(...Array.from("019af.:/%-+[]@#?eEiKhmT Z\0é😀"), "::", "http://", "%25");
  await fc.assert(
    fc.property(fc.string({ unit, size: "medium" }), (text) => {
      for (const reader of READERS) expect(() => reader(text)).not.toThrow();
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each(["1", "a", ":", "1.", "a-", "a.", "1s", "%41", "/"])("a megabyte of %s is read in linear time", (piece) => {
  const text = piece.repeat(1_000_000 / piece.length);
  for (const reader of READERS)
    for (const each of [`${text}!`, `http://${text}!`]) expect(() => reader(each)).not.toThrow();
});
