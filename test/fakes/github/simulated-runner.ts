import { runnerInJitConfig } from "./jit.ts";
import type { Job, Runner } from "./model.ts";
import type { World } from "./world.ts";

export interface RunnerBehaviour {
  /** `never-connects` and `hangs-after-job` keep the process up, and so does `ignores-dismissal` when deregistered. */
  flaw?: "never-connects" | "hangs-after-job" | "ignores-dismissal";
  connectMs?: number;
}

export interface RunnerExit {
  why: "job-ended" | "deregistered" | "killed" | "stopped";
  jobId?: string;
}

/** A runner process without the process: it connects, works for its job's `durationMs`, and exits. */
export class SimulatedRunner {
  readonly name: string;
  readonly exited: Promise<RunnerExit>;
  readonly #world: World;
  readonly #runner: Runner | undefined;
  #resolve!: (exit: RunnerExit) => void;
  #cancelTimer: () => void;
  #job: Job | undefined;

  constructor(world: World, jitConfig: string, { flaw, connectMs = 0 }: RunnerBehaviour) {
    const { id, name } = runnerInJitConfig(jitConfig);
    const runner = world.runners.get(id);
    this.name = name;
    this.#world = world;
    this.#runner = runner;
    this.exited = new Promise((resolve) => {
      this.#resolve = resolve;
    });
    this.#cancelTimer = world.clock.after(connectMs, () => {
      if (flaw === "never-connects") return;
      if (!runner || !world.runners.has(id)) return this.#exit("deregistered");
      world.connect(runner, {
        start: (job) => {
          const { durationMs = 0, result = "succeeded" } = job.spec;
          this.#job = job;
          this.#cancelTimer();
          // A live runner keeps renewing its lock.
          job.cancelTimer?.();
          if (durationMs >= 0) this.#cancelTimer = world.clock.after(durationMs, () => world.complete(job, result));
        },
        cancel: (job) => world.complete(job, "canceled"),
        dismiss: () => {
          if (flaw !== (this.#job ? "hangs-after-job" : "ignores-dismissal")) {
            this.#exit(this.#job ? "job-ended" : "deregistered");
          }
        },
      });
    });
  }

  /** SIGKILL: GitHub hears nothing, and fails a running job only when its lock lapses. */
  kill() {
    const job = this.#interrupt("killed");
    if (job) this.#world.renewLock(job);
  }

  /** SIGTERM: a running job fails at once. */
  stop() {
    const job = this.#interrupt("stopped");
    if (job) this.#world.complete(job, "failed");
  }

  #interrupt(why: RunnerExit["why"]) {
    const job = this.#runner?.job;
    if (job) job.interrupted = true;
    if (this.#runner) this.#world.disconnect(this.#runner);
    this.#exit(why);
    return job;
  }

  #exit(why: RunnerExit["why"]) {
    this.#cancelTimer();
    this.#resolve({ why, jobId: this.#job?.id });
  }
}
