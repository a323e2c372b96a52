import { retryDelay } from "../github/retry.ts";
import type { ScaleSets } from "../github/scale-sets.ts";
import { withDeadline } from "./deadline.ts";
import type { Step } from "./decide.ts";
import type { Inventory } from "./inventory.ts";
import { Cooldown } from "./pace.ts";
import type { Roster, Runner } from "./roster.ts";
import { type Backend, CreateRefused, type Policy, type ScalerEvent, type SessionRef, type Worker } from "./types.ts";

interface OperationsHost<W extends Worker> {
  backend: Backend<W>;
  scaleSets: Pick<ScaleSets, "registerRunner" | "findRunner" | "getRunner" | "removeRunner">;
  roster: Roster<W>;
  inventory: Inventory<W>;
  signal: AbortSignal;
  policy(): Policy;
  emit(event: ScalerEvent<W>): void;
  settled(): void;
}

/** Carries out a plan's steps, and writes each outcome into the roster. */
export class Operations<W extends Worker> {
  readonly inFlight = new Set<Promise<void>>();
  readonly createCooldown = new Cooldown();
  creating = 0;
  readonly #host: OperationsHost<W>;

  constructor(host: OperationsHost<W>) {
    this.#host = host;
  }

  create(session: SessionRef, occupied: number): void {
    const { backend, scaleSets, roster, inventory } = this.#host;
    const startedAt = Date.now();
    const runner = roster.add(backend.newName(), startedAt, session.id);
    let asked = false;
    this.creating++;
    this.#start(runner, "create", async (signal) => {
      const register = async () => {
        asked = true;
        const config = await scaleSets.registerRunner(session.scaleSetId, runner.name, { signal });
        runner.id = config.runner.id;
        return config;
      };
      try {
        const worker = await backend.create({ name: runner.name, occupied, register, signal });
        runner.worker = worker;
        runner.awaitedUntil = Date.now() + inventory.lagMs;
        this.createCooldown.succeed(startedAt);
        this.#host.emit({ type: "created", worker, durationMs: Date.now() - startedAt });
      } catch (error) {
        if (runner.activity === "idle") runner.retiring = "create-failed";
        if (!asked) runner.deregisteredAt = Date.now();
        // The order may have gone through with its answer lost.
        const uncertain = runner.id !== undefined && !(error instanceof CreateRefused);
        if (uncertain) runner.awaitedUntil = Date.now() + inventory.lagMs;
        this.createCooldown.fail(startedAt, Date.now(), this.#host.policy().retry, error);
        throw error;
      } finally {
        this.creating--;
      }
    });
  }

  perform({ operation, runner, reason }: Step<W>): void {
    runner.retiring = reason;
    this.#start(runner, operation, async (signal) => {
      if (operation === "deregister") return this.#deregister(runner, reason, signal);
      const { worker } = runner;
      if (!worker) return;
      runner.worker = await this.#host.backend.remove(worker, reason, signal);
      runner.removed = true;
      this.#host.emit({ type: "removed", worker, reason });
    });
  }

  async #deregister(runner: Runner<W>, reason: Step<W>["reason"], signal: AbortSignal): Promise<void> {
    const { scaleSets, roster } = this.#host;
    const options = { signal, retries: 0 };
    runner.id ??= (await scaleSets.findRunner(runner.name, options))?.id;
    if (runner.id !== undefined && (await scaleSets.removeRunner(runner.id, options)) === "busy") {
      roster.refused(runner, Date.now());
      return this.#postpone(runner);
    }
    // A healthy runner could take a job at any moment, so its worker goes only once the fence is seen to hold.
    if (reason === "scale-down" && runner.id !== undefined && (await scaleSets.getRunner(runner.id, options))) {
      throw new Error("GitHub still has the runner that it said it had removed");
    }
    runner.deregisteredAt = Date.now();
    runner.retiring ??= reason;
    runner.failures = runner.retryAt = 0;
    this.#host.emit({ type: "retired", name: runner.name, reason });
  }

  #postpone(runner: Runner<W>, error?: unknown): void {
    runner.retryAt = Date.now() + retryDelay(++runner.failures, this.#host.policy().retry, error);
  }

  #start(runner: Runner<W>, operation: NonNullable<Runner["operation"]>, work: (signal: AbortSignal) => Promise<void>) {
    const { roster, inventory, signal } = this.#host;
    runner.operation = operation;
    const flight = withDeadline(this.#host.policy().operationTimeoutMs, signal, work)
      .catch((error: unknown) => {
        if (operation !== "create") this.#postpone(runner, error);
        if (operation !== "deregister") inventory.doubt();
        if (!signal.aborted) this.#host.emit({ type: "failed", operation, error, name: runner.name });
      })
      .finally(() => {
        runner.operation = undefined;
        if (operation !== "deregister") runner.changedAt = roster.mark();
        this.inFlight.delete(flight);
        this.#host.settled();
      });
    this.inFlight.add(flight);
  }
}
