import { sleep } from "../process/backoff.ts";
import { withDeadline } from "./deadline.ts";
import { Cooldown } from "./pace.ts";
import type { Roster, Runner } from "./roster.ts";
import type { Backend, Policy, PolledInventory, Worker } from "./types.ts";

interface InventoryHost<W extends Worker> {
  source: Backend<W>["inventory"];
  roster: Roster<W>;
  policy(): Policy;
  died(runners: Runner<W>[]): void;
  listed(): void;
  failed(error: unknown): void;
}

/** Feeds a backend's workers to the roster, and knows whether that picture can be acted on. */
export class Inventory<W extends Worker> {
  fresh = false;
  readonly #host: InventoryHost<W>;
  #doubtedAt = 0;
  #nap = new AbortController();

  constructor(host: InventoryHost<W>) {
    this.#host = host;
  }

  /** How long a new worker may be missing from it. */
  get lagMs(): number {
    return "lagMs" in this.#host.source ? this.#host.source.lagMs : 0;
  }

  /** Reads a watched inventory. A polled one is kept up by `run`. */
  update(): void {
    const { source, roster } = this.#host;
    if (!("current" in source)) return;
    const workers = source.current();
    this.fresh = workers !== undefined;
    if (workers) this.#host.died(roster.observe(workers, roster.mark(), Date.now()));
  }

  /** After a failed operation nothing is certain until a listing that began later. */
  doubt(): void {
    this.fresh = false;
    this.#doubtedAt = this.#host.roster.mark();
    this.#nap.abort();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { source } = this.#host;
    if (!("list" in source)) return;
    const cooldown = new Cooldown();
    signal.addEventListener("abort", () => this.#nap.abort());
    while (!signal.aborted) {
      this.#nap = new AbortController();
      const startedAt = Date.now();
      try {
        await this.#list(source, signal);
        cooldown.succeed(startedAt);
        await sleep(source.intervalMs, this.#nap.signal);
      } catch (error) {
        if (signal.aborted) return;
        this.fresh = false;
        cooldown.fail(startedAt, Date.now(), this.#host.policy().retry, error);
        this.#host.failed(error);
        await sleep(cooldown.until - Date.now(), signal);
      }
    }
  }

  async #list(source: PolledInventory<W>, signal: AbortSignal): Promise<void> {
    const { roster } = this.#host;
    const mark = roster.mark();
    const workers = await withDeadline(this.#host.policy().operationTimeoutMs, signal, (limit) => source.list(limit));
    this.#host.died(roster.observe(workers, mark, Date.now()));
    this.fresh = mark > this.#doubtedAt;
    this.#host.listed();
  }
}
