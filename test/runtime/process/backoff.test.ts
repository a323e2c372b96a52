import { expect, it } from "vitest";
import { backoffDelay, retry } from "../../../runtime/process/backoff.ts";

it("doubles up to the limit, however many failures there were", () => {
  for (const [failures, most] of Object.entries({ 1: 100, 3: 400, 5: 1000, 5000: 1000 })) {
    const delay = backoffDelay(Number(failures), { initialMs: 100, maxMs: 1000 });
    expect(delay).toBeLessThanOrEqual(most);
    expect(delay).toBeGreaterThanOrEqual(most * 0.8);
  }
});

it("retries until the attempt works", async () => {
  let calls = 0;
  const attempt = async () => (++calls < 3 ? Promise.reject(new Error("no")) : calls);
  expect(await retry(attempt, { initialMs: 1, maxMs: 1 })).toBe(3);
});

it("stops waiting when aborted", async () => {
  const stop = new AbortController();
  const onError = () => void setImmediate(() => stop.abort(new Error("stopped")));
  const options = { initialMs: 1e12, maxMs: 1e12, signal: stop.signal, onError };
  await expect(retry(() => Promise.reject(new Error("no")), options)).rejects.toThrow("stopped");
});
