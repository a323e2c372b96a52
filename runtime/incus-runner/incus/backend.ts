import { randomUUID } from "node:crypto";
import { IncusGuest, IncusKeys, IncusRunner } from "../../../generated/constants.ts";
import type { IncusGuestPayload } from "../../../generated/formats/incus-guest-payload.ts";
import { orAbort } from "../../github/retry.ts";
import type { RunnerRecord } from "../../github/scale-sets.ts";
import { backoffDelay, retry, sleep } from "../../process/backoff.ts";
import type { Logger } from "../../process/logger.ts";
import { withDeadline } from "../../scaler/deadline.ts";
import { type Backend, CreateRefused, type Launch, type PolledInventory } from "../../scaler/types.ts";
import { type Diagnostics, MAX_CONSOLE_BYTES } from "../diagnostics.ts";
import { type Incus, IncusError, instancePath, missing, type Settings } from "./client.ts";
import { goJson, type LaunchInput, launchDigest } from "./digests.ts";
import { Fleet, type Machine } from "./fleet.ts";
import { atMost, GuestReader } from "./guests.ts";
import { type Identity, isRunning, type Ownership, uuidOf } from "./ownership.ts";
import { driftedProfile } from "./preflight.ts";

export interface BackendOptions {
  incus: Incus;
  ownership: Ownership;
  launch: LaunchInput;
  imageReference: string;
  bootstrapMs: number;
  intervalMs: number;
  diagnostics: Diagnostics | undefined;
  log: Logger;
}

const PUSH_RETRY = { initialMs: 20, maxMs: 250 };
const CONSOLE_RETRY = { initialMs: 100, maxMs: 1000, tries: 5 };
/** A booting VM holds its place among the concurrent operations this long. One with a dead agent then lets go of it. */
const BOOT_TURN_MS = 15_000;
const GUEST_PATIENCE_MS = 1000;

export class IncusBackend implements Backend<Machine> {
  readonly fleet: Fleet;
  readonly inventory: PolledInventory<Machine>;
  /** The pinned profile that has changed. It pauses new capacity. */
  drift: string | undefined;
  readonly #options: BackendOptions;
  readonly #deliveries = new Map<string, { stop: AbortController; done: Promise<void> }>();

  constructor(options: BackendOptions) {
    this.#options = options;
    const { incus, ownership, bootstrapMs, intervalMs, log } = options;
    const guests = new GuestReader(incus, (runner, err) => log.warn({ runner, err }, "cannot read a guest's status"));
    this.fleet = new Fleet(ownership, guests, bootstrapMs);
    const list = async (signal: AbortSignal) =>
      (await Promise.all([this.fleet.list(signal, GUEST_PATIENCE_MS), this.#checkProfiles(signal)]))[0];
    this.inventory = { intervalMs, list };
  }

  newName(): string {
    return IncusRunner.namePrefix + randomUUID();
  }

  ownsName(name: string): boolean {
    return name.startsWith(IncusRunner.namePrefix);
  }

  headroom(): number {
    return this.drift === undefined ? Infinity : 0;
  }

  async create({ name, register, signal }: Launch): Promise<Machine> {
    const { incus, launch } = this.#options;
    await this.#checkProfiles(signal);
    if (this.drift !== undefined) throw new CreateRefused(`the profile "${this.drift}" has changed since the start`);

    const known = this.fleet.expect(name);
    try {
      const source = { type: "image", fingerprint: launch.fingerprint };
      const config = { ...launch.config, ...this.#marks(name) };
      const body = { name, type: launch.instanceType, profiles: [], config, devices: launch.devices, source };
      await incus.change("POST", "/instances", body, signal);
      const { runner, encoded } = await register();
      const { instance, binding } = await this.#bind(known, runner, signal);
      await incus.change("PUT", `${instancePath(name)}/state`, { action: "start", timeout: -1 }, signal);
      await atMost(BOOT_TURN_MS, orAbort(this.#deliver(known, binding, encoded), signal));
      return this.fleet.describe({ ...instance, status: "Running" }, known);
    } finally {
      known.noticedAt = Date.now();
    }
  }

  /** Incus takes no precondition on a stop or a delete, so the instance is fetched again before each step. */
  async remove(machine: Machine, _reason: string, signal: AbortSignal): Promise<undefined> {
    const { incus, ownership, log } = this.#options;
    const { name } = machine;
    const isStopped = async () => ((await ownership.fetch(machine, signal))?.status ?? "Stopped") === "Stopped";
    this.#deliveries.get(name)?.stop.abort();
    if (!(await isStopped())) {
      const stop = { action: "stop", force: true, timeout: -1 };
      await incus.change("PUT", `${instancePath(name)}/state`, stop, signal).catch(async (error: unknown) => {
        if (!(await isStopped())) throw error;
      });
    }
    await this.#keepConsole(machine, signal).catch((err: unknown) =>
      log.warn({ runner: name, err }, "cannot keep the console log"),
    );
    if (await ownership.fetch(machine, signal)) {
      await incus.change("DELETE", instancePath(name), undefined, signal).catch(missing);
    }
  }

  /** Lets payloads that are still on their way arrive. */
  async settle(): Promise<void> {
    await Promise.allSettled(Array.from(this.#deliveries.values(), ({ done }) => done));
  }

  async #keepConsole(machine: Machine, signal: AbortSignal): Promise<void> {
    const { incus, ownership, diagnostics } = this.#options;
    if (!diagnostics) return;
    const read = async () =>
      (await ownership.fetch(machine, signal)) && incus.readConsole(machine.name, MAX_CONSOLE_BYTES, signal);
    const captured = await retry(read, {
      ...CONSOLE_RETRY,
      signal,
      onError(error, failures) {
        // A guest that powers itself off shows as stopped a moment before its console can be read.
        if (!(error instanceof IncusError && error.status === 500) || failures === CONSOLE_RETRY.tries) throw error;
      },
    });
    if (captured) await diagnostics.save(machine.name, captured);
  }

  async #checkProfiles(signal: AbortSignal): Promise<void> {
    const { incus, launch, log } = this.#options;
    const profile = await driftedProfile(incus, launch, signal);
    if (profile === this.drift) return;
    if (profile === undefined) log.info("the profiles are as they were, so new capacity resumes");
    else
      log.error({ profile }, "a profile has changed, so new capacity is paused: restore it, or restart to accept it");
    this.drift = profile;
  }

  #marks(name: string): Record<string, string> {
    const { ownership, launch, imageReference } = this.#options;
    return {
      [IncusKeys.owner]: ownership.owner,
      [IncusKeys.correlationId]: name.slice(IncusRunner.namePrefix.length),
      [IncusKeys.createdAt]: new Date().toISOString(),
      [IncusKeys.image]: launch.fingerprint,
      [IncusKeys.imageReference]: imageReference,
      [IncusKeys.profiles]: goJson(launch.profiles),
      [IncusKeys.launchDigest]: launchDigest(launch),
    };
  }

  /** Records the registration on the stopped instance, which is what a proof later rests on. */
  async #bind(identity: Identity, runner: RunnerRecord, signal: AbortSignal) {
    const { incus, ownership } = this.#options;
    const before = await ownership.require({ name: identity.name, uuid: identity.uuid || undefined }, signal);
    identity.uuid = uuidOf(before);
    if (before.status !== "Stopped" || !before.etag) throw new Error(`${identity.name} was started by something else`);
    const binding = {
      [IncusKeys.runnerId]: String(runner.id),
      [IncusKeys.runnerName]: runner.name,
      [IncusKeys.scaleSetId]: String(runner.scaleSetId),
      [IncusKeys.instanceUuid]: identity.uuid,
    };
    await incus.change("PATCH", instancePath(identity.name), { config: binding }, signal, before.etag);
    return { instance: { ...before, config: { ...before.config, ...binding } }, binding };
  }

  /** Pushes the payload and then its marker, as soon as the guest takes them. It may outlast `create`. */
  #deliver(identity: Identity, binding: Settings, jitConfig: string): Promise<void> {
    const { incus, ownership, bootstrapMs, log } = this.#options;
    const { name } = identity;
    const payload: IncusGuestPayload = { version: 1, jit_config: jitConfig };
    const stop = new AbortController();

    async function push(signal: AbortSignal): Promise<void> {
      let hasPayload = false;
      let cause: unknown;
      for (let tries = 1; ; await sleep(backoffDelay(tries++, PUSH_RETRY), signal)) {
        if (signal.aborted) throw new Error(`${name} did not take its payload`, { cause });
        try {
          // The secret must not go to an instance that took the name meanwhile.
          const instance = await ownership.fetch(identity, signal);
          if (!instance || instance.status === "Stopped" || instance.status === "Error") break;
          if (Object.entries(binding).some(([key, value]) => instance.config[key] !== value)) break;
          if (!isRunning(instance)) continue;
          // Once is enough: after a marker whose answer was lost, the guest has deleted it and must not get it back.
          if (!hasPayload) await incus.writeFile(name, IncusGuest.payload, JSON.stringify(payload), "0600", signal);
          hasPayload = true;
          return await incus.writeFile(name, IncusGuest.payloadReady, "", "0600", signal);
        } catch (error) {
          if (!signal.aborted) cause = error;
        }
      }
      throw new Error(`${name} stopped, was replaced or lost its registration keys before it took its payload`);
    }

    const done = withDeadline(bootstrapMs, stop.signal, push).finally(() => this.#deliveries.delete(name));
    done.catch((err: unknown) => log.warn({ runner: name, err }, "cannot deliver the payload"));
    this.#deliveries.set(name, { stop, done });
    return done;
  }
}
