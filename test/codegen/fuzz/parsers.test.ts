import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";

const timeout = 120_000 + Number(process.env.AG_CASES ?? 0) * 20;

test("no CEL expression, duration or quantity crashes, hangs or outgrows a 128 MiB heap", {
  timeout: timeout + 10_000,
}, async () => {
  const args = ["--max-old-space-size=128", join(import.meta.dirname, "parsers.ts")];
  const { stdout } = await execa(process.execPath, args, { timeout });
  expect(stdout).toMatch(/^\d+ inputs$/);
});
