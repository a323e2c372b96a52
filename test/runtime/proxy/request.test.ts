import { isIPv6 } from "node:net";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { MAX_HEADER_BYTES, RequestReader } from "../../../runtime/proxy/request.ts";

/** Feeds the text in pieces of these sizes, in rotation. `rest` is all that follows the header. */
function read(text, sizes = [Infinity]) {
  const bytes = Buffer.from(text, "latin1");
  const reader = new RequestReader();
  for (let start = 0, i = 0; start < bytes.length; i++) {
    const end = start + sizes[i % sizes.length];
    const request = reader.push(bytes.subarray(start, end));
    if (request && "status" in request) return request;
    if (request)
      return { ...request.target, rest: Buffer.concat([request.rest, bytes.subarray(end)]).toString("latin1") };
    start = end;
  }
}

it.each([
  ["CONNECT GitHub.com.:443 HTTP/1.1\r\nHost: other:1\r\n\r\n", { host: "github.com", port: 443, rest: "" }],
  ["\r\nCONNECT a_b.test:1 HTTP/1.0\n\n\x16\x03\r\n\r\n", { host: "a_b.test", port: 1, rest: "\x16\x03\r\n\r\n" }],
  ["CONNECT [2001:DB8::1]:65535 HTTP/1.1\r\nX:\r\n\r\n", { host: "2001:db8::1", port: 65535, rest: "" }],
])("reads %j", (text, expected) => expect(read(text)).toEqual(expected));

it.each([
  ["GET http://github.com/ HTTP/1.1\r\n", 405],
  ["connect github.com:443 HTTP/1.1\r\n", 405],
  ["PRI * HTTP/2.0\r\n", 505],
  ["\x16\x03\x01\n", 400],
  ["CONNECT a:1 HTTP/1.1\r\n folded\r\n", 400],
  ["CONNECT a:1 HTTP/1.1\r\nA: b\rC: d\r\n", 400],
])("answers %j with %i", (text, status) => expect(read(text)).toMatchObject({ status }));

it("refuses an authority that could be read in two ways", () => {
  const names = [
    "github.com@evil.test",
    "evil.test#.github.com",
    "evil.test/.github.com",
    "evil.test\0.github.com",
    "a..b",
    ".a",
    "a..",
    "",
    "é.test",
    "%61.test",
    "::1",
    "[fe80::1%1]",
    "[1.2.3.4]",
    `${"a".repeat(64)}.test`,
    `${"a.".repeat(127)}a`,
  ];
  const authorities = [...names.map((name) => `${name}:443`), "a", "a:", "a:0", "a:65536", "a:+1", "a:1:2", "a:https"];
  for (const each of authorities) expect(read(`CONNECT ${each} HTTP/1.1\r\n\r\n`), each).toMatchObject({ status: 400 });
});

it("limits the header but not what follows it", () => {
  const header = (size) => `${"CONNECT a:1 HTTP/1.1\r\nA: ".padEnd(size - 4, "x")}\r\n\r\n`;
  expect(read(header(MAX_HEADER_BYTES) + "y".repeat(50_000))).toMatchObject({ host: "a" });
  for (const text of [header(MAX_HEADER_BYTES + 1), "x".repeat(20_000), "\n".repeat(20_000)]) {
    expect(read(text, [7])).toMatchObject({ status: 431 });
  }
});

it("gives mutated requests one verdict however they are split, and only ever a plain host", async () => {
  const seeds = ["CONNECT api.github.com:443 HTTP/1.1\r\nHost: x\r\n\r\nhello", "CONNECT [2001:db8::1]:8 HTTP/1.0\n\n"];
  const byte = fc.oneof(fc.nat(255).map(String.fromCharCode), fc.constantFrom(..."\r\n :.[]@/%0a".split(""), ""));
  const edits = fc.array(fc.tuple(fc.nat(60), fc.nat(2), byte), { maxLength: 4 });
  const sizes = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1, maxLength: 5 });
  const verdicts = new Set();
  await fc.assert(
    fc.property(fc.constantFrom(...seeds), edits, sizes, (seed, changes, pieces) => {
      const text = changes.reduce((t, [at, cut, put]) => t.slice(0, at) + put + t.slice(at + cut), seed);
      const whole = read(text);
      expect(read(text, pieces)).toEqual(whole);
      verdicts.add(whole?.host ? "accepted" : whole?.status);
      if (!whole?.host) return;
      expect(isIPv6(whole.host) || /^[a-z0-9_.-]+$/.test(whole.host)).toBe(true);
      expect(text.toLowerCase()).toContain(whole.host);
      expect(text.endsWith(`\n${whole.rest}`)).toBe(true);
    }),
    { seed: 20, numRuns: 5000 },
  );
  expect([...verdicts]).toEqual(expect.arrayContaining(["accepted", 400, 405, undefined]));
});
