import { createHash } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Names } from "../../generated/names.ts";

const sha = (text: string, digits: number) => createHash("sha256").update(text).digest("hex").slice(0, digits);

test.each([
  ["self-hosted", "self-hosted"],
  ["Linux_X64", "linux-x64"],
  ["--a  b--", "a--b"],
  ["grün😀İ", "gr-n-i"],
  ["***", "label"],
  [`${"a".repeat(39)}-b`, "a".repeat(39)],
])("the group for the label %j is named after %j and the label's hash", (label, slug) => {
  expect(Names.runnerGroup("acme", label)).toBe(`acme-${slug}-${sha(label, 7)}`);
});

test("a migrated name is shortened only past 52 characters", () => {
  const [fits, long] = ["a".repeat(52), "a".repeat(53)];
  expect(Names.migrated(fits)).toBe(fits);
  expect(Names.migrated(long)).toBe(`${"a".repeat(45)}-${sha(long, 6)}`);
  expect(Names.migrated(`${"a".repeat(44)}.${long}`)).toMatch(/^a{44}-[0-9a-f]{6}$/);
});

test("worker pods have valid names that differ, whatever their owner and id", async () => {
  const anyText = fc.string({ unit: "binary", maxLength: 80, size: "max" });
  const owner = fc.oneof(anyText, fc.stringMatching(/^[a-z-]{30,60}$/));
  const valid = (set: string, id: string) => {
    expect(Names.workerPod(set, id)).toMatch(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])$/);
    expect(Names.workerPod(set, id)).not.toBe(Names.workerPod(set, `${id} `));
  };
  await fc.assert(fc.property(owner, anyText, valid), { seed: 1, numRuns: 300 });
});
