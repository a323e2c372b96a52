import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { orAbort } from "../../github/retry.ts";
import type { Secret } from "../../kube/builtin.ts";
import type { Acquirer, FleetHost, Report, StartAcquirer } from "../types.ts";
import { Agent, type Crew } from "./agent.ts";
import { type Claim, readClaim } from "./claims.ts";
import { type Context, persist } from "./context.ts";
import { Health } from "./health.ts";
import { Jobs } from "./jobs.ts";
import { agentIndexOf, poolSize, profileOf, Registration } from "./registration.ts";
import { belongsTo, listSecrets } from "./secrets.ts";
import { tuningFor } from "./tuning.ts";
import type { BrokerOptions } from "./wire/broker.ts";
import { RunService } from "./wire/run-service.ts";

/** Keeps `maxListeners` runners registered, and decides how many of them listen. */
class Pool implements Acquirer, Crew {
  readonly context: Context;
  readonly jobs: Jobs;
  readonly health: Health;
  readonly broker: BrokerOptions;
  profile: string;
  readonly #stopped = new AbortController();
  readonly #agents = new Map<number, Agent>();
  #phase: "loading" | "running" | "stopping" = "loading";
  #settings = "";
  #group: { of: string | number; id: Promise<number> } | undefined;
  /** When each recent delivery was taken. */
  #demand: number[] = [];
  #balancing = false;
  #roomCheck: NodeJS.Timeout | undefined;

  constructor(host: FleetHost) {
    const { github, config } = host.agc;
    const tuning = tuningFor(config);
    const { signal } = this.#stopped;
    setMaxListeners(0, signal);
    const series = { namespace: config.namespace, runner_group: host.fleet.name };
    const service = () => new RunService(github.newCaller());
    this.context = { host, tuning, series, signal, runService: service(), intake: service() };
    const { pollTimeoutMs } = tuning;
    this.broker = { caller: github.newCaller(), version: config.runnerVersion, owner: hostname(), pollTimeoutMs };
    this.jobs = new Jobs(this.context);
    this.health = new Health(host);
    this.profile = profileOf(host);
    persist(this.context, "read the agents' Secrets", () => listSecrets(host.agc)).then(
      (stored) => this.#resume(stored),
      () => {},
    );
  }

  update(): void {
    const { host } = this.context;
    this.profile = profileOf(host);
    const settings = [host.mode, host.fleet.maxListeners, this.profile].join();
    if (settings !== this.#settings) {
      this.#settings = settings;
      this.jobs.wake();
      for (const agent of this.#agents.values()) agent.wake();
    }
    this.changed();
  }

  report(): Report {
    const sessions = [...this.#agents.values()].filter((agent) => agent.hasSession).length;
    const { blocker, ...health } = this.health.report();
    const empty = this.#phase === "running" && this.#agents.size === 0 && this.jobs.isEmpty;
    const drained = empty && this.context.host.mode === "drain";
    return { ...health, sessions, blocker: sessions === 0 ? blocker : undefined, drained };
  }

  async stop(): Promise<void> {
    const { stopMs } = this.context.tuning;
    const agents = [...this.#agents.values()];
    const within = (work: Promise<unknown>[]) =>
      orAbort(Promise.all(work), AbortSignal.timeout(stopMs)).catch(() => {});
    this.#phase = "stopping";
    clearTimeout(this.#roomCheck);
    for (const agent of agents) agent.leave();
    await within(agents.map((agent) => agent.done));
    this.#stopped.abort();
    this.jobs.wake();
    await within(agents.map((agent) => agent.hangUp(AbortSignal.timeout(stopMs))));
  }

  groupId(): Promise<number> {
    const { host, signal } = this.context;
    const of = host.fleet.runnerGroup;
    if (this.#group?.of !== of) {
      const group = { of, id: host.agc.github.scaleSets.groupId(of, { signal, retries: 0 }) };
      this.#group = group;
      group.id.catch(() => {
        if (this.#group === group) this.#group = undefined;
      });
    }
    return this.#group.id;
  }

  mayAsk(): boolean {
    return this.#count((agent) => agent.polling === "Online") < this.context.host.workers.room();
  }

  canSpare(asker: Agent): boolean {
    const others = this.#count((agent) => agent !== asker && agent.wanted && !agent.busy && agent.hasSession);
    return others >= Math.max(1, this.context.host.fleet.minRunners);
  }

  changed(claimed = false): void {
    if (claimed) this.#demand.push(Date.now());
    if (this.#balancing) return;
    this.#balancing = true;
    queueMicrotask(() => {
      this.#balancing = false;
      if (this.#phase === "running") this.#balance();
    });
  }

  #count(test: (agent: Agent) => boolean): number {
    let count = 0;
    for (const agent of this.#agents.values()) if (test(agent)) count++;
    return count;
  }

  #resume(stored: Secret[]): void {
    const { host } = this.context;
    if (this.#phase !== "loading") return;
    this.#phase = "running";
    const own = stored.filter((secret) => belongsTo(host, secret));
    this.jobs.resume(own.flatMap((secret) => readClaim(secret) ?? []));
    host.workers.onChange(() => this.changed());

    const claims = stored.flatMap((secret) => readClaim(secret) ?? []);
    for (const secret of own) {
      const index = agentIndexOf(host, secret);
      if (index !== undefined) this.#enlist(index, new Registration(this.context, index, secret), claims);
    }
    // Even a drain looks at every place, for a runner that was registered but never stored.
    this.#fill();
    this.#demand = [];
    this.update();
    host.changed();
  }

  #fill(): void {
    const size = poolSize(this.context.host.fleet);
    for (let index = 0; index < size; index++) {
      if (!this.#agents.has(index)) this.#enlist(index, new Registration(this.context, index));
    }
  }

  #enlist(index: number, registration: Registration, claims: Claim[] = []): void {
    const id = registration.runner?.id;
    const claim = claims.find((each) => [each, ...each.duplicates].some(({ runnerId }) => runnerId === id));
    const agent = new Agent(this, index, registration, claim && this.jobs.engagementIn(claim, id ?? 0));
    this.#agents.set(index, agent);
    void agent.done.then(() => {
      if (this.#phase === "running") this.#agents.delete(index);
      this.changed();
      this.context.host.changed();
    });
  }

  /** One listener always waits, or `minRunners`. Each job that comes adds one, so that a burst doubles them at every round. */
  #balance(): void {
    const { host, tuning } = this.context;
    if (host.mode !== "serve") return;
    this.#fill();
    this.#demand = this.#demand.filter((at) => at > Date.now() - tuning.demandWindowMs);
    const room = host.workers.room();
    const free = [...this.#agents.values()].filter(({ busy, index }) => !busy && index < poolSize(host.fleet));
    const resting = free.filter(({ wanted }) => !wanted);
    const missing =
      Math.max(1, host.fleet.minRunners, Math.min(room, this.#demand.length)) - (free.length - resting.length);
    for (const agent of resting.slice(0, Math.max(0, missing))) agent.listen();

    const waiting = free.filter(({ polling }) => polling === "Busy");
    const asking = free.filter(({ polling }) => polling === "Online").length;
    for (const agent of waiting.slice(0, Math.max(0, room - asking))) agent.askAgain();
    // Room also comes from quotas and other fleets, of which nothing tells this one.
    clearTimeout(this.#roomCheck);
    if (waiting.length > 0) this.#roomCheck = setTimeout(() => this.changed(), tuning.roomCheckMs);
  }
}

/** Obtains a fleet's jobs by posing as GitHub's runner. */
export const startClassic: StartAcquirer = (host) => new Pool(host);
