import { Classic } from "./classic.ts";
import type { Context } from "./context.ts";
import type { Chaos, Injection } from "./faults.ts";
import { basesOf } from "./http.ts";
import { describeJob, describeSet, findings } from "./ledger.ts";
import type { Result } from "./model.ts";
import type { FakeOptions, JobSpec } from "./options.ts";
import { Router } from "./router.ts";
import { brokerRoutes } from "./routes/broker.ts";
import { queueRoutes } from "./routes/queue.ts";
import { restRoutes } from "./routes/rest.ts";
import { runServiceRoutes } from "./routes/run-service.ts";
import { scaleSetRoutes } from "./routes/scale-sets.ts";
import { signInRoutes } from "./routes/sign-in.ts";
import { type RunnerBehaviour, SimulatedRunner } from "./simulated-runner.ts";
import { APP, PERSONAL_TOKEN, rsaKey, type TokenKind, Tokens } from "./tokens.ts";
import { World } from "./world.ts";

const ROUTES = [signInRoutes, scaleSetRoutes, queueRoutes, restRoutes, brokerRoutes, runServiceRoutes];

function need<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`the fake GitHub has no ${what}`);
  return value;
}

/** What a test does to the fake. Arguments and results are JSON, so the same calls work on a fake in another process. */
function controls({ world, tokens, classic }: Context, router: Router) {
  const simulated = new Map<string, SimulatedRunner>();
  const jobOf = (id: string) => need(world.jobs.get(id), `job ${id}`);
  const findSet = (name: string) => [...world.sets.values()].find((set) => set.name === name);
  const queueJob = (spec: JobSpec) => describeJob(world.queue({ ...spec }));
  return {
    appCredentials: () => ({
      type: "app" as const,
      ...APP,
      privateKey: rsaKey("app").privateKey.export({ type: "pkcs1", format: "pem" }).toString(),
    }),
    tokenCredentials: () => ({ type: "token" as const, token: PERSONAL_TOKEN }),
    /** Every token issued so far, to search logs for. */
    secrets: () => tokens.all(),

    queueJob,
    queueJobs: (count: number, spec: JobSpec) => Array.from({ length: count }, () => queueJob(spec)),
    /** `silent` sends no JobCompleted. With `keepRunner` its runner lives on and may take another job. */
    finishJob: (id: string, result: Result = "succeeded", how: { silent?: boolean; keepRunner?: boolean } = {}) =>
      world.complete(jobOf(id), result, how),
    /** As a person would. */
    cancelRun: (runId: number, force = false) => world.cancel(need(world.runs.get(runId), `run ${runId}`), force),

    /** Starts a simulated runner, and resolves when it exits. */
    async runRunner(jitConfig: string, behaviour: RunnerBehaviour = {}) {
      const runner = new SimulatedRunner(world, jitConfig, behaviour);
      simulated.set(runner.name, runner);
      return runner.exited.finally(() => simulated.delete(runner.name));
    },
    killRunner: (name: string) => simulated.get(name)?.kill(),
    stopRunner: (name: string) => simulated.get(name)?.stop(),

    /** Starts a simulated Runner.Worker on a Classic payload, and gives the exit code of the entry around it. */
    runWorker: (name: string, payload: string) => classic.runWorker(name, payload, tokens),
    signalWorker: (name: string, signal: "cancel" | "stop" | "kill") => classic.signalWorker(name, signal),
    /** Every acquisition by a Classic runner, and how it ended. */
    deliveries: () => classic.history(),
    /** The Classic runners that would be offered a job now. */
    asking: () => classic.asking(),
    /** Sends a message of any type to a runner's session. */
    tellRunner: (name: string, messageType: string, body: object = {}) =>
      need(classic.sessionOf(name), `session of ${name}`).send(messageType, body),
    dropRunnerSession: (name: string) => need(classic.sessionOf(name), `session of ${name}`).end(),
    removeRunner: (id: number) => world.removeRunner(need(world.runners.get(id), `runner ${id}`)),

    inject(injection: Injection) {
      if (injection.route !== "*" && !router.has(injection.route)) need(undefined, `route ${injection.route}`);
      router.faults.injections.push({ ...injection });
    },
    /** Random faults from now on. With no argument, ends them and all injections. */
    chaos(chaos?: Chaos) {
      router.faults.chaos = chaos;
      if (!chaos) router.faults.injections = [];
    },
    setLatency(ms: number) {
      router.latencyMs = ms;
    },
    /** Moves the fake's clock, which a client sees as skew. */
    advance: (ms: number) => world.clock.advance(ms),
    expireTokens: (kind: TokenKind) => tokens.expire(kind),
    dropSession: (name: string) => world.endSession(need(findSet(name), `scale set ${name}`)),
    deleteScaleSet: (name: string) => world.deleteSet(need(findSet(name), `scale set ${name}`)),

    job: (id: string) => describeJob(jobOf(id)),
    /** Every attempt of every job. */
    jobs: () => [...world.jobs.values()].map(describeJob),
    scaleSets: () => [...world.sets.values()].map((set) => describeSet(world, set)),
    runners: () =>
      [...world.runners.values()].map(({ id, name, set, agent, job, labels }) => ({
        id,
        name,
        labels,
        scaleSet: set?.name,
        online: agent !== undefined,
        jobId: job?.id,
      })),
    reruns: () => world.reruns,
    requests: (route?: string) => router.log.filter((entry) => (route ?? entry.route) === entry.route),
    requestCounts: () => ({ ...router.counts }),
    /** Compare with NO_FINDINGS. */
    findings: () => findings(world, router.violations),
  };
}

export type Controls = ReturnType<typeof controls>;

/** A fake with no socket. Reach it through `memoryTransport`, or serve it with `startFakeGitHub`. */
export function createFakeGitHub(options: FakeOptions = {}) {
  const origin = options.origin ?? "https://github.example";
  const world = new World(options);
  const context: Context = {
    world,
    classic: new Classic(world),
    tokens: new Tokens(world),
    origin,
    bases: basesOf(origin),
  };
  const router = new Router(context);
  for (const routes of ROUTES) router.add(routes(context));
  const addresses = {
    origin,
    /** The organization that jobs belong to by default. */
    url: `${origin}/acme`,
    api: context.bases.api,
    /** The names that must lead to the fake, and be in its certificate. */
    hostnames: [...new Set([origin, ...Object.values(context.bases)].map((base) => new URL(base).hostname))],
  };
  return { ...controls(context, router), ...addresses, addresses, world, router };
}

export type FakeGitHub = ReturnType<typeof createFakeGitHub>;
