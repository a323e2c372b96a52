import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Diagnostics, MAX_CONSOLE_BYTES } from "../../../runtime/incus-runner/diagnostics.ts";
import { watchOver } from "../../../runtime/incus-runner/watchdog.ts";
import { scratch } from "../../support/cli.ts";

const log = (text: string) => ({ body: Buffer.from(text), truncated: false });

test("a console log is private, keeps its head within the limit, and overwrites nothing", async () => {
  const dir = join(scratch(), "new/logs");
  const diagnostics = new Diagnostics(dir);
  await diagnostics.save("vm", { body: Buffer.alloc(MAX_CONSOLE_BYTES, 0xff), truncated: true });
  const saved = fs.readFileSync(join(dir, "vm.console.log"));
  expect([saved.length, saved[0]]).toEqual([1_048_576, 0xff]);
  expect(saved.toString("latin1").endsWith("\n[incus-gh-runner: console log truncated at 1048576 bytes]\n")).toBe(true);
  expect([dir, join(dir, "vm.console.log")].map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  await expect(diagnostics.save("vm", log("again"))).rejects.toThrow("EEXIST");
});

test("oversized logs go first, then the oldest, and other files stay", async () => {
  const old = Array.from({ length: 255 }, (_, i) => `old-${i}.console.log`);
  const dir = scratch({
    ...Object.fromEntries(old.map((name) => [name, ""])),
    "big.console.log": "x".repeat(MAX_CONSOLE_BYTES + 1),
    notes: "",
  });
  for (const [i, name] of old.entries()) fs.utimesSync(join(dir, name), i, i);
  const diagnostics = new Diagnostics(dir);
  await Promise.all(["a", "b", "c"].map((name) => diagnostics.save(name, log(name))));
  expect(fs.readdirSync(dir).sort()).toEqual(
    [...old.slice(2), "a.console.log", "b.console.log", "c.console.log", "notes"].sort(),
  );
});

test("a folder that others can read, or a link to one, is not written to", async () => {
  const dir = scratch();
  fs.mkdirSync(join(dir, "open"));
  fs.chmodSync(join(dir, "open"), 0o750);
  fs.symlinkSync(dir, join(dir, "link"));
  for (const name of ["open", "link", "link/"]) {
    await expect(new Diagnostics(`${dir}/${name}`).save("vm", log(""))).rejects.toThrow("mode 0700");
  }
});

test("a backend call that outlasts its cancellation counts as wedged, and one that ends does not", async () => {
  vi.useFakeTimers();
  const { backend, wedged } = watchOver(
    { inventory: { intervalMs: 1 }, create: async () => ({}), remove: () => new Promise(() => {}) },
    1000,
  );
  const alarm = vi.fn();
  wedged.catch(alarm);
  await backend.create({ name: "quick" });
  await vi.advanceTimersByTimeAsync(5000);
  void backend.remove({ name: "stuck" });
  await vi.advanceTimersByTimeAsync(1000);
  vi.useRealTimers();
  expect(alarm.mock.calls).toMatchObject([[{ message: expect.stringContaining("wedged: removing stuck") }]]);
});
