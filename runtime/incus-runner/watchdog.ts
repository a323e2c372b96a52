import { timerMs } from "../process/backoff.ts";
import type { Backend, PolledInventory, Worker } from "../scaler/types.ts";

export class Wedged extends Error {}

/**
 * Every backend call is told to stop at its timeout. One that still has not returned after `limitMs` holds its slot
 * for good, so `wedged` rejects, and the process can exit for its supervisor to restart it.
 */
export function watchOver<W extends Worker>(
  backend: Required<Backend<W>> & { inventory: PolledInventory<W> },
  limitMs: number,
): { backend: Backend<W>; wedged: Promise<never> } {
  const { promise: wedged, reject: alarm } = Promise.withResolvers<never>();
  function timed<T>(what: string, call: Promise<T>): Promise<T> {
    const error = () => new Wedged(`wedged: ${what} has not ended after ${limitMs / 1000} s, and cannot be cancelled`);
    const timer = setTimeout(() => alarm(error()), timerMs(limitMs));
    return call.finally(() => clearTimeout(timer));
  }
  const { intervalMs } = backend.inventory;
  return {
    wedged,
    backend: {
      inventory: { intervalMs, list: (signal) => timed("an inventory", backend.inventory.list(signal)) },
      newName: () => backend.newName(),
      ownsName: (name) => backend.ownsName(name),
      headroom: () => backend.headroom(),
      create: (launch) => timed(`creating ${launch.name}`, backend.create(launch)),
      remove: (worker, reason, signal) => timed(`removing ${worker.name}`, backend.remove(worker, reason, signal)),
    },
  };
}
