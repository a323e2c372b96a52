import { TimeoutError } from "../../../runtime/github/exchange.ts";
import { orAbort } from "../../../runtime/github/retry.ts";
import type { Transport } from "../../../runtime/github/transport.ts";
import type { FakeGitHub } from "./fake.ts";

/** Reaches the fake with no I/O, so that fake timers can run hours in a moment. */
export function memoryTransport({ router }: Pick<FakeGitHub, "router">): Transport {
  return {
    async send({ method, url, headers, body = "", timeoutMs, signal }) {
      signal?.throwIfAborted();
      const connection = new AbortController();
      const leave = () => connection.abort(signal?.reason);
      const timer = setTimeout(() => connection.abort(new TimeoutError("no answer in time")), timeoutMs);
      signal?.addEventListener("abort", leave);
      try {
        const request = { method, url: new URL(url), headers, body, signal: connection.signal };
        const answer = await orAbort(router.handle(request), connection.signal);
        if (answer === "reset") throw new Error("socket hang up");
        return { ...answer, text: answer.text.replace(/^\uFEFF/, "") };
      } finally {
        clearTimeout(timer);
        signal?.removeEventListener("abort", leave);
      }
    },
    close() {},
  };
}
