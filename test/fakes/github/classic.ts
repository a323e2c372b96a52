import { randomUUID } from "node:crypto";
import type { Delivery, Job, Result, Runner } from "./model.ts";
import type { Tokens } from "./tokens.ts";
import type { World } from "./world.ts";

/** A runner's session at the broker. */
export interface Line {
  runner: Runner;
  send(messageType: string, body: object): void;
  offer(delivery: Delivery): void;
  end(): void;
}

const EXIT_CODES = { succeeded: 0, failed: 102, canceled: 103 };

/** How jobs reach runners that belong to no scale set: offered to those that poll, and theirs once acquired. */
export class Classic {
  readonly sessions = new Map<number, Line>();
  readonly deliveries = new Map<string, Delivery>();
  readonly #world: World;
  /** Sessions whose poll is held and would take a job. */
  readonly #asking = new Set<Line>();
  /** Jobs with an offer out. */
  readonly #offered = new Set<Job>();
  readonly #acquired = new Map<Job, Delivery[]>();
  readonly #outcomes = new Map<Delivery, string>();
  readonly #workers = new Map<string, (signal: "cancel" | "stop" | "kill") => void>();

  constructor(world: World) {
    this.#world = world;
    world.onQueued.push((job) => this.#offer(job));
    // A job that its worker completes leaves its other deliveries open. Any other end closes them.
    world.onCompleted.push((job) => {
      const deliveries = this.#acquired.get(job) ?? [];
      if (deliveries.some((each) => each.state === "closed" && each.runner === job.runner)) return;
      for (const delivery of deliveries) this.#close(delivery, "released");
    });
  }

  sessionOf(name: string) {
    return [...this.sessions.values()].find(({ runner }) => runner.name === name);
  }

  asking() {
    return [...this.#asking].map(({ runner }) => runner.name);
  }

  history() {
    return [...this.#acquired.values()].flat().map((delivery) => ({
      jobId: delivery.job.id,
      runnerName: delivery.runner.name,
      outcome: this.#outcomes.get(delivery) ?? "open",
    }));
  }

  ask(line: Line) {
    this.#asking.add(line);
    for (const job of this.#world.queued) if (this.#asking.has(line)) this.#offer(job);
  }

  stopAsking(line: Line) {
    this.#asking.delete(line);
  }

  /** Gives the status of a refusal. */
  acquire(delivery: Delivery) {
    const world = this.#world;
    const { job, runner } = delivery;
    const { duplicates, acquireOnce } = world.options.classic ?? {};
    if (delivery.state === "acquired") return acquireOnce ? 409 : undefined;
    const stale = world.clock.now() - delivery.offeredAt > world.timings.claimWindow;
    const withdrawn = job.state === "completed" && (job.starts.length === 0 || job.run.cancelled);
    if (delivery.state === "closed" || stale || withdrawn || !world.runners.has(runner.id)) return 404;
    if (runner.job || (job.state !== "queued" && !duplicates)) return 409;

    delivery.state = "acquired";
    runner.job = job;
    this.#acquired.set(job, [...(this.#acquired.get(job) ?? []), delivery]);
    this.#lapseAfter(delivery, world.timings.unstarted);
    if (job.state === "queued") {
      world.queued.delete(job);
      Object.assign(job, { state: "running", runner, startedAt: world.clock.now() });
    }
    return undefined;
  }

  renew(delivery: Delivery, wholeJob: boolean) {
    if (!wholeJob) return this.#lapseAfter(delivery, this.#world.timings.jobLock);
    delivery.cancelLapse?.();
    delivery.job.runner = delivery.runner;
  }

  complete(delivery: Delivery, result: Result, wholeJob: boolean) {
    this.#close(delivery, result);
    if (!wholeJob || delivery.job.state === "completed") return;
    delivery.job.runner = delivery.runner;
    this.#world.complete(delivery.job, result);
  }

  runWorker(name: string, payload: string, tokens: Tokens) {
    const { AccessToken } = JSON.parse(payload).resources.endpoints[0].authorization.parameters;
    const delivery = this.deliveries.get(tokens.check({ headers: { authorization: `Bearer ${AccessToken}` } }, "job"));
    const { job, runner } = delivery;
    const { durationMs = 0, result = "succeeded" } = job.spec;
    job.starts.push(runner.name);
    return new Promise<number>((resolve) => {
      const end = (outcome?: Result) => {
        cancelTimer?.();
        this.#workers.delete(name);
        if (outcome) this.complete(delivery, outcome, true);
        resolve(outcome ? EXIT_CODES[outcome] : 137);
      };
      const cancelTimer = durationMs >= 0 ? this.#world.clock.after(durationMs, () => end(result)) : undefined;
      this.#workers.set(name, (signal) => {
        if (signal !== "cancel") job.interrupted = true;
        end(({ cancel: "canceled", stop: "failed", kill: undefined } as const)[signal]);
      });
    });
  }

  signalWorker(name: string, signal: "cancel" | "stop" | "kill") {
    this.#workers.get(name)?.(signal);
  }

  #offer(job: Job) {
    const world = this.#world;
    if (job.state !== "queued" || this.#offered.has(job)) return;
    const able = [...this.#asking].filter(({ runner }) => !runner.job && world.routes(job, runner));
    if (able.length === 0) return;
    const copies = world.random() < (world.options.classic?.duplicates ?? 0) ? world.random.pick([2, 3]) : 1;
    for (let copy = 0; copy < copies && able.length > 0; copy++) {
      const [line] = able.splice(Math.floor(world.random() * able.length), 1);
      const delivery: Delivery = {
        id: randomUUID(),
        job,
        runner: line.runner,
        offeredAt: world.clock.now(),
        state: "offered",
      };
      this.deliveries.set(delivery.id, delivery);
      this.#asking.delete(line);
      line.offer(delivery);
    }
    this.#offered.add(job);
    world.clock.after(world.timings.redelivery, () => {
      this.#offered.delete(job);
      this.#offer(job);
    });
  }

  /** A delivery that is neither renewed nor completed takes its job down with it. */
  #lapseAfter(delivery: Delivery, ms: number) {
    delivery.cancelLapse?.();
    delivery.cancelLapse = this.#world.clock.after(ms, () => {
      this.#close(delivery, "lapsed");
      this.#world.complete(delivery.job, "canceled");
    });
  }

  #close(delivery: Delivery, outcome: string) {
    if (delivery.state === "closed") return;
    delivery.state = "closed";
    delivery.cancelLapse?.();
    this.#outcomes.set(delivery, outcome);
    delivery.runner.job = undefined;
    this.#world.removeRunner(delivery.runner);
  }
}
