import { Abort } from "./values.ts";

/**
 * A list that holds itself twice, over and over, is cheap to build and takes for ever to walk. The server's cost meter
 * misses that and leaves it to the request's timeout. This count of collections walked stands in for the timeout.
 */
const MOST_EFFORT = 10_000_000;

let effort = 0;

export function resetEffort(): void {
  effort = 0;
}

export function refuseBeyondEffort(amount: number): void {
  if (amount > MOST_EFFORT) throw new Abort("operation interrupted");
}

export const spendEffort = (): void => refuseBeyondEffort(++effort);
