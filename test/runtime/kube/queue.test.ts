import * as fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { type QueueOptions, WorkQueue } from "../../../runtime/kube/queue.ts";
import { recordingLog } from "./support.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const sleep = (ms: number) => new Promise<void>((done) => setTimeout(done, ms));

function started(reconcile: QueueOptions["reconcile"], options: Partial<QueueOptions> = {}) {
  const queue = new WorkQueue({ name: "test", log: recordingLog(), concurrency: 2, reconcile, ...options });
  queue.start();
  return queue;
}

test("every add is followed by a run, and no key runs twice at once", async () => {
  const adds = fc.array(fc.tuple(fc.constantFrom("a", "b", "c", "d"), fc.nat(15)), { maxLength: 30 });
  const property = fc.property(adds, async (steps) => {
    const [owed, running] = [new Set<string>(), [] as string[]];
    let overlapped = false;
    const queue = started(async (key) => {
      overlapped ||= running.includes(key) || running.length === 2;
      running.push(key);
      owed.delete(key);
      await sleep(10);
      running.splice(running.indexOf(key), 1);
    });
    for (const [key, wait] of steps) {
      owed.add(key);
      queue.add(key);
      await vi.advanceTimersByTimeAsync(wait);
    }
    await vi.advanceTimersByTimeAsync(200);
    expect({ overlapped, owed: owed.size, depth: queue.depth }).toEqual({ overlapped: false, owed: 0, depth: 0 });
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test("a failing key backs off to the cap and no further", async () => {
  const times: number[] = [];
  started(async () => {
    times.push(Date.now());
    throw new Error("no");
  }).add("a");
  await vi.advanceTimersByTimeAsync(300_000);
  const gaps = times.slice(1).map((time, i) => time - times[i]);
  expect(gaps[0]).toBeLessThan(100);
  expect(Math.max(...gaps)).toBeLessThanOrEqual(30_010);
  expect(gaps.at(-1)).toBeGreaterThan(20_000);
});

test("the retries of many keys share one rate", async () => {
  let runs = 0;
  const queue = started(() => Promise.reject(new Error(`run ${++runs}`)), { retriesPerSecond: 10, concurrency: 100 });
  for (let i = 0; i < 100; i++) queue.add(`key-${i}`);
  await vi.advanceTimersByTimeAsync(2000);
  expect(runs).toBeGreaterThan(110);
  expect(runs).toBeLessThanOrEqual(121);
});

test("the sooner of two delays holds, and a stop waits for running work and starts no more", async () => {
  const log: string[] = [];
  const queue = started(async (key) => {
    await sleep(10);
    log.push(key);
    return { againInMs: 1 };
  });
  queue.addAfter("a", 60_000);
  queue.addAfter("a", 100);
  queue.addAfter("b", 2 ** 40);
  await vi.advanceTimersByTimeAsync(105);
  void queue.stop().then(() => log.push("stopped"));
  await vi.advanceTimersByTimeAsync(100_000);
  expect(log).toEqual(["a", "stopped"]);
});
