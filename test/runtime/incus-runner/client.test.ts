import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Incus } from "../../../runtime/incus-runner/incus/client.ts";
import { scratch } from "../../support/cli.ts";

const state = (status_code: number, err = "") => ({ type: "sync", metadata: { status_code, err } });
const error = (message: string) => ({ type: "error", error: message, error_code: 500 });
const DEADLINE = error("context deadline exceeded");

/** Each wait is answered with HTTP 200, as Incus does whatever the outcome, and seems to take `waitMs`. */
async function change(answers: object[], waitMs: number) {
  vi.useFakeTimers({ toFake: ["Date"] });
  const socket = join(scratch(), "incus.sock");
  const server = createServer(({ method }, response) => {
    vi.setSystemTime(Date.now() + waitMs);
    response.end(
      JSON.stringify(method === "GET" ? answers.shift() : { type: "async", operation: "/1.0/operations/a" }),
    );
  });
  await once(server.listen(socket), "listening");
  onTestFinished(() => {
    vi.useRealTimers();
    server.close().closeAllConnections();
  });
  await new Incus(socket, "runners").change("POST", "/instances", {}, new AbortController().signal);
  return answers;
}

test.each([
  ["6.0", DEADLINE],
  ["7.2", state(103)],
])("an operation that outlasts a wait is waited for again (Incus %s)", async (_, unfinished) => {
  expect(await change([unfinished, unfinished, state(200)], 30_000)).toEqual([]);
});

test.each([
  [error("no space left"), "no space left"],
  [state(400, "no space left"), "no space left"],
  [state(401), "cancelled"],
  // It came before the wait was over, so it is the operation's own.
  [DEADLINE, "context deadline exceeded"],
])("a failed operation is an error: %j", async (answer, message) => {
  await expect(change([answer], 0)).rejects.toThrow(`Incus: POST /instances: ${message}`);
});
