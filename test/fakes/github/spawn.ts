import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import type { Controls, FakeGitHub } from "./fake.ts";
import type { ServerOptions } from "./server.ts";

type Calls = Controls & { peers(): string[] };
type Remote = { [K in keyof Calls]: (...args: Parameters<Calls[K]>) => Promise<Awaited<ReturnType<Calls[K]>>> };
export type RemoteFakeGitHub = Remote & FakeGitHub["addresses"] & { port: number; pid: number; stop(): Promise<void> };

/** The fake as a process of its own, so that its work does not slow the test down. It ends with its parent. */
export async function spawnFakeGitHub(options: ServerOptions = {}): Promise<RemoteFakeGitHub> {
  const child = fork(join(import.meta.dirname, "main.ts"), {
    cwd: import.meta.dirname,
    execArgv: [],
    serialization: "advanced",
  });
  const exited = once(child, "exit");
  child.send(options);
  const [started] = await Promise.race([once(child, "message"), exited]);
  if (!started?.port) throw new Error("the fake GitHub did not start");

  const pending = new Map<number, { resolve(value: unknown): void; reject(error: unknown): void }>();
  let lastId = 0;
  child.on("message", ({ id, result, error }) => {
    if (error) pending.get(id)?.reject(error);
    else pending.get(id)?.resolve(result);
    pending.delete(id);
  });
  const call =
    (method: string) =>
    (...args: unknown[]) =>
      new Promise((resolve, reject) => {
        pending.set(++lastId, { resolve, reject });
        child.send({ id: lastId, method, args });
      });
  async function stop() {
    child.kill();
    await exited;
  }
  return new Proxy(
    { ...started, pid: child.pid, stop },
    { get: (own, key) => (key in own || key === "then" || typeof key === "symbol" ? own[key] : call(key)) },
  );
}
