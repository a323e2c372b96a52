import { setImmediate as realImmediate } from "node:timers";
import { pino } from "pino";
import { onTestFinished, vi } from "vitest";
import { createGitHub } from "../../../runtime/github/client.ts";
import { Scaler } from "../../../runtime/scaler/scaler.ts";
import { CreateRefused, type Policy, type Worker } from "../../../runtime/scaler/types.ts";
import { seededRandom } from "../../fakes/github/clock.ts";
import { createFakeGitHub, type FakeOptions, memoryTransport } from "../../fakes/github/index.ts";

// Bound before any test fakes the timers.
const yieldNow = realImmediate;
const after = (ms: number) => new Promise((done) => setTimeout(done, ms));

export type Flaw = "never-starts" | "never-connects" | "hangs-after-job" | "ignores-dismissal";

export interface RigOptions {
  /** Pods are `watched`, through a cache that lags. VMs are `polled`, and exist before they are registered. */
  kind?: "watched" | "polled";
  policy?: Partial<Policy>;
  github?: FakeOptions;
}

/** A scaler, the fake GitHub and a make-believe backend on virtual time. `broken` collects broken promises. */
export function createRig({ kind = "watched", policy = {}, github = {} }: RigOptions = {}) {
  vi.useFakeTimers({ now: 1_800_000_000_000 });
  const random = seededRandom(github.seed ?? 1);
  const jitter = vi.spyOn(Math, "random").mockImplementation(random);
  onTestFinished(() => {
    vi.useRealTimers();
    jitter.mockRestore();
  });
  const fake = createFakeGitHub({ latencyMs: 20, ...github });
  const workers = new Map<string, Worker>();
  const cache = new Map<string, Worker>();
  let serial = 0;
  let cut = () => {};

  const rig = {
    fake,
    random,
    workers,
    scaler: undefined as unknown as Scaler<Worker>,
    broken: [] as string[],
    events: [] as { type: string; at: number; reason?: string; operation?: string }[],
    heard: [] as { type: string; worker?: string }[],
    onJob: undefined as (() => Promise<void>) | undefined,
    policy: { maxRunners: 10, ...policy },
    quota: Infinity,
    inventoryDown: false,
    failureRate: 0,
    retainMs: undefined as number | undefined,
    bootMs: 2000,
    operationMs: 50,
    peakOperations: 0,
    nextFlaw: (): Flaw | undefined => undefined,
    count: (type: string) => rig.events.filter((event) => event.type === type).length,
    reasons: () => rig.events.filter((event) => event.type === "removed").map((event) => event.reason),
    slots: () => [...workers.values()].filter((worker) => worker.retainUntil === undefined).length,
    start,
    end,
    vanish: (name: string) => {
      fake.killRunner(name);
      publish(name, undefined);
    },
    /** SIGKILL: nothing that the scaler still tries has any effect. */
    crash() {
      cut();
      void rig.scaler.stop(0);
    },
    async run(ms: number, until = () => false) {
      let over = false;
      const timer = setTimeout(() => (over = true), ms);
      for (await new Promise(yieldNow); !over && !until(); await new Promise(yieldNow)) vi.advanceTimersToNextTimer();
      clearTimeout(timer);
    },
  };

  function publish(name: string, worker: Worker | undefined) {
    if (worker) workers.set(name, worker);
    else workers.delete(name);
    if (kind !== "watched") return;
    setTimeout(() => {
      if (worker) cache.set(name, worker);
      else cache.delete(name);
      rig.scaler.wake(name);
    }, 100);
  }

  function end(name: string) {
    const worker = workers.get(name);
    if (!worker || worker.phase === "ended") return;
    fake.killRunner(name);
    publish(name, { ...worker, phase: "ended", retainUntil: rig.retainMs && Date.now() + rig.retainMs });
  }

  function place(worker: Worker) {
    publish(worker.name, worker);
    if (rig.slots() > rig.policy.maxRunners) rig.broken.push(`${worker.name} passed the ceiling`);
  }

  async function boot(name: string, config: string) {
    const flaw = rig.nextFlaw();
    await after(rig.bootMs);
    const worker = workers.get(name);
    if (flaw === "never-starts" || worker?.phase !== "starting") return;
    publish(name, { ...worker, phase: "running" });
    await fake.runRunner(config, { flaw, connectMs: 500 });
    end(name);
  }

  function start(extra: object = {}) {
    let alive = true;
    let operations = 0;
    const link = new AbortController();
    cut = () => {
      alive = false;
      link.abort();
    };
    async function step() {
      await after(rig.operationMs / 2);
      if (!alive || random() < rig.failureRate / 2) throw new Error("the backend failed");
    }
    async function operation<T>(work: () => Promise<T>) {
      if (kind === "watched" && rig.inventoryDown) rig.broken.push("acted on a stale inventory");
      rig.peakOperations = Math.max(rig.peakOperations, ++operations);
      return work().finally(() => operations--);
    }
    const watched = { lagMs: 10_000, current: () => (rig.inventoryDown ? undefined : cache.values()) };
    const polled = {
      intervalMs: 5000,
      async list() {
        const listed = [...workers.values()];
        await step();
        if (rig.inventoryDown) throw new Error("cannot list");
        return listed;
      },
    };
    const backend = {
      inventory: kind === "watched" ? watched : polled,
      newName: () => `worker-${++serial}`,
      ownsName: (name: string) => name.startsWith("worker-"),
      headroom: () => rig.quota - rig.slots(),
      create: ({ name, register }) =>
        operation(async () => {
          const createdAt = Date.now();
          if (kind === "polled") {
            await step();
            // A VM that has not been started looks like one that has stopped.
            place({ name, phase: "ended", createdAt });
          }
          const { runner, encoded } = await register();
          await step();
          if (!workers.has(name) && rig.slots() >= rig.quota) throw new CreateRefused("exceeded quota");
          const worker: Worker = { name, phase: "starting", createdAt, runnerId: runner.id };
          place(worker);
          void boot(name, encoded);
          await step();
          return worker;
        }),
      remove: (worker: Worker) =>
        operation(async () => {
          await step();
          if (fake.world.findRunner("acme", worker.name))
            rig.broken.push(`${worker.name} was removed while registered`);
          rig.vanish(worker.name);
          await step();
          return kind === "watched" ? worker : undefined;
        }),
    };
    const transport = memoryTransport(fake);
    const client = createGitHub({
      url: fake.url,
      credentials: fake.tokenCredentials(),
      userAgent: "test",
      transport: {
        ...transport,
        send: (request) =>
          transport.send({ ...request, signal: AbortSignal.any([link.signal, request.signal ?? link.signal]) }),
      },
    });
    rig.scaler = new Scaler({
      github: client,
      findScaleSet: (signal) => client.scaleSets.ensure({ name: "linux" }, { signal }),
      owner: "test",
      backend,
      policy: rig.policy,
      log: pino({ enabled: false }),
      onEvent: (event) => alive && rig.events.push({ ...event, at: Date.now() }),
      onJob(job, worker) {
        rig.heard.push({ type: job.type, worker: worker?.name });
        return rig.onJob?.();
      },
      ...extra,
    });
    return rig.scaler;
  }

  return rig;
}
