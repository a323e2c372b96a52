import { BlockList } from "node:net";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { AddressSet, formatIp, mergeCidrs, parseCidr, parseIp } from "../../../runtime/process/ip.ts";

it("reads every spelling of an IPv6 address as a URL does", async () => {
  const canonical = (text) => new URL(`http://[${text}]`).hostname.slice(1, -1);
  await fc.assert(
    fc.property(fc.ipV6(), (text) => {
      fc.pre(!canonical(text).startsWith("::ffff:"));
      expect(formatIp(parseIp(text))).toBe(canonical(text));
    }),
    { seed: 1, numRuns: 500 },
  );
});

it("takes a mapped address for its IPv4 address, and keeps the families apart otherwise", () => {
  expect(parseIp("::ffff:a00:1")).toBe(parseIp("10.0.0.1"));
  expect(new AddressSet(["::/0"]).has(parseIp("10.0.0.1"))).toBe(false);
  expect(mergeCidrs(["::/1", "8000::/1", "128.0.0.0/1", "0.0.0.0/1"])).toEqual(["0.0.0.0/0", "::/0"]);
  expect(mergeCidrs(["::ffff:10.0.0.0/104"])).toEqual(["10.0.0.0/8"]);
});

it.each([
  "10.0.0.0",
  "10.0.0.0/33",
  "10.0.0.0/08",
  "010.0.0.0/8",
  "10.0/8",
  "::/129",
  "fe80::%eth0/64",
  "a/1",
  "",
  "::ffff:1.1.1.1/8",
])("refuses the range %j", (text) => expect(() => parseCidr(text)).toThrow("is not a CIDR range"));

it("merges ranges without gaining or losing an address", async () => {
  const cidr = fc.tuple(fc.nat(255), fc.integer({ min: 25, max: 32 }));
  await fc.assert(
    fc.property(fc.array(cidr, { maxLength: 12 }), (ranges) => {
      const oracle = new BlockList();
      for (const [last, length] of ranges) oracle.addSubnet(`192.0.2.${last}`, length);
      const given = ranges.map(([last, length]) => `192.0.2.${last}/${length}`);
      const merged = mergeCidrs(given);
      const set = new AddressSet(merged);
      const all = Array.from({ length: 256 }, (_, last) => `192.0.2.${last}`);
      expect(all.filter((text) => set.has(parseIp(text)))).toEqual(all.filter((text) => oracle.check(text)));
      expect(merged.length).toBeLessThanOrEqual(given.length);
      expect(given.every((each) => set.covers(each))).toBe(true);
    }),
    { seed: 2, numRuns: 50 },
  );
  expect(new AddressSet(["10.0.0.0/9"]).covers("10.0.0.0/8")).toBe(false);
});
