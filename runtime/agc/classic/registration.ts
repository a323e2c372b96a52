import pLimit from "p-limit";
import { Classic, Labels } from "../../../generated/constants.ts";
import { Names } from "../../../generated/names.ts";
import { type Secret, secrets } from "../../kube/builtin.ts";
import { tolerate } from "../../kube/errors.ts";
import type { Fleet, FleetHost } from "../types.ts";
import type { Context } from "./context.ts";
import { belongsTo, fleetSecret, textOf } from "./secrets.ts";
import { type RunnerConfig, readRunnerConfig } from "./wire/jit-config.ts";
import type { Delivery } from "./wire/messages.ts";
import { Registry } from "./wire/registry.ts";

/** GitHub's secondary rate limit punishes many writes at once. */
const inTurn = pLimit(16);

/** GitHub's limit for a runner group. */
const MAX_RUNNERS = 10_000;

export const poolSize = ({ maxListeners }: Fleet): number => Math.min(maxListeners, MAX_RUNNERS);

const secretName = ({ kind, name }: Fleet, index: number) =>
  (kind === "RunnerSet" ? Names.setAgentSecret : Names.groupAgentSecret)(name, String(index));

/** What a runner is registered with. When it changes, the runner is replaced. */
export const profileOf = ({ agc, fleet }: FleetHost): string =>
  JSON.stringify([agc.github.address.url, fleet.runnerGroup, fleet.runnerLabels]);

/** The agent's place in the pool, if this is one of the fleet's agent Secrets. */
export function agentIndexOf(host: FleetHost, secret: Secret): number | undefined {
  const index = Number(secret.metadata.labels?.[Labels.agentIndex]);
  return belongsTo(host, secret) && secret.metadata.name === secretName(host.fleet, index) ? index : undefined;
}

/** One place in a pool: the runner registered for it at GitHub, and the Secret that remembers it. */
export class Registration {
  runner: RunnerConfig | undefined;
  profile = "";
  /** Stored before a job is acquired, so that a restart finds the job again. */
  delivery: Delivery | undefined;
  /** 0 for one that an earlier AGC made. */
  registeredAt = 0;
  /** The Secret does not say what this object does. */
  unsaved = false;
  readonly #context: Context;
  readonly #index: number;
  /** Of the Secret, as this AGC last wrote or read it. */
  #version: string | undefined;
  /** A lost answer or a killed AGC may have left a runner of ours that no Secret knows. */
  #mayHaveStray = true;

  constructor(context: Context, index: number, stored?: Secret) {
    this.#context = context;
    this.#index = index;
    this.#version = stored?.metadata.resourceVersion;
    if (!stored) return;
    try {
      this.runner = readRunnerConfig(textOf(stored, Classic.agentConfig));
      this.delivery = (JSON.parse(textOf(stored, Classic.agentDelivery) || "null") as Delivery | null) ?? undefined;
      this.profile = textOf(stored, Classic.agentProfile);
    } catch {
      context.host.log.warn({ secret: stored.metadata.name }, "an agent's Secret is damaged, and will be replaced");
    }
  }

  /** Registers a new runner in place of the present one. Gives false while GitHub still ties that one to a job. */
  async renew(groupId: number): Promise<boolean> {
    const { host, signal } = this.#context;
    const registry = new Registry(host.agc.github);
    const profile = profileOf(host);
    const labels = host.fleet.runnerLabels;
    const add = (name: string) =>
      registry.add(name, groupId, labels, signal).catch((error: unknown) => {
        this.#mayHaveStray = true;
        throw error;
      });
    const runner = await inTurn(async () => {
      for (const name of this.#names()) {
        const added = await add(name);
        if (added) return added;
        const outcome = await this.#clear(registry, name);
        if (outcome === "busy") return undefined;
        const second = outcome === "foreign" ? undefined : await add(name);
        if (second) return second;
      }
      throw new Error(`other runners at GitHub are using the names ${this.#names().join(" and ")}`);
    });
    if (!runner) return false;
    this.#mayHaveStray = false;
    Object.assign(this, { runner, profile, delivery: undefined, registeredAt: Date.now(), unsaved: true });
    return true;
  }

  async save(): Promise<void> {
    const { host } = this.#context;
    const { client } = host.agc;
    this.unsaved = true;
    const secret = fleetSecret(
      host,
      secretName(host.fleet, this.#index),
      { [Labels.agentIndex]: String(this.#index) },
      {
        [Classic.agentId]: this.runner?.id.toString(),
        [Classic.agentConfig]: this.runner?.encoded,
        [Classic.agentProfile]: this.profile,
        [Classic.agentDelivery]: this.delivery && JSON.stringify(this.delivery),
      },
    );
    const create = () => client.create(secrets, secret);
    const replace = () => client.replace(secrets, secret);
    const saved = this.#version
      ? ((await replace().catch(tolerate(404))) ?? (await create()))
      : ((await create().catch(tolerate(409))) ?? (await replace()));
    this.#version = saved.metadata.resourceVersion;
    this.unsaved = false;
  }

  /** Gives false while GitHub ties the runner to a job. */
  deregister(): Promise<boolean> {
    const { host, signal } = this.#context;
    const registry = new Registry(host.agc.github);
    return inTurn(async () => {
      const outcome = this.runner ? await registry.remove(this.runner.id, signal) : "absent";
      if (outcome !== "absent") return outcome === "removed";
      if (this.#mayHaveStray) for (const name of this.#names()) await this.#clear(registry, name);
      return true;
    });
  }

  /** Leaves a Secret that the set's next gateway has taken over. */
  async forget(): Promise<void> {
    const { host } = this.#context;
    const { client, config } = host.agc;
    const name = { namespace: config.namespace, name: secretName(host.fleet, this.#index) };
    const stored = await client.get(secrets, name, { metadataOnly: true });
    if (!stored || !belongsTo(host, stored)) return;
    await client.delete(secrets, name, { resourceVersion: stored.metadata.resourceVersion });
  }

  /** Names are unique in an organization, where another namespace or cluster may have a fleet of the same name. */
  #names(): string[] {
    const { fleet, agc } = this.#context.host;
    const usual = (fleet.kind === "RunnerSet" ? Names.setAgent : Names.groupAgent)(fleet.name, String(this.#index));
    const spare = Names.spareAgent(usual, [agc.config.namespace, agc.config.gateway ?? []].flat().join("/"));
    return this.runner?.name === spare ? [spare, usual] : [usual, spare];
  }

  /** Frees a name, unless its runner is someone else's. */
  async #clear(registry: Registry, name: string): Promise<"removed" | "absent" | "busy" | "foreign"> {
    const { signal } = this.#context;
    const record = await registry.find(name, signal);
    if (!record) return "absent";
    const ours = record.id === this.runner?.id || (this.#mayHaveStray && !record.inUse);
    return ours ? registry.remove(record.id, signal) : "foreign";
  }
}
