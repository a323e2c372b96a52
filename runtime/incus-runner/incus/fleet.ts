import { IncusKeys } from "../../../generated/constants.ts";
import type { Worker } from "../../scaler/types.ts";
import type { Instance } from "./client.ts";
import { type GuestReader, hasEnded, type Probe } from "./guests.ts";
import { type Identity, isRunning, type Ownership, uuidOf } from "./ownership.ts";

export interface Machine extends Worker, Identity {
  /** As Incus says. */
  status: string;
  guest: Probe["guest"];
  /** Not the scaler's `runnerId`: after a change of config_url it could be another runner's, which a name cannot. */
  recordedRunnerId: number | undefined;
}

interface Known extends Probe, Identity {
  noticedAt: number;
}

/** After a restart, an old instance whose agent does not answer gets this long before it counts as timed out. */
const ADOPTION_GRACE_MS = 30_000;

/** The owned instances as workers: what Incus lists, joined with what their guests say. */
export class Fleet {
  readonly #ownership: Ownership;
  readonly #guests: GuestReader;
  readonly #bootstrapMs: number;
  readonly #known = new Map<string, Known>();

  constructor(ownership: Ownership, guests: GuestReader, bootstrapMs: number) {
    this.#ownership = ownership;
    this.#guests = guests;
    this.#bootstrapMs = bootstrapMs;
  }

  /** Says that this process is creating the instance, before any listing can show it. */
  expect(name: string): Known {
    const known = { name, uuid: "", guest: {}, adopted: false, noticedAt: Infinity };
    this.#known.set(name, known);
    return known;
  }

  /** Known from its creation on, since a fast guest can take a job before any listing shows it. */
  identityOf(name: string): Identity | undefined {
    return this.#known.get(name);
  }

  /** From now on its guest is read at every inventory. */
  awaitEnd(name: string): void {
    const known = this.#known.get(name);
    if (known) known.ending = true;
  }

  async list(signal: AbortSignal | undefined, patienceMs: number): Promise<Machine[]> {
    const startedAt = Date.now();
    const instances = await this.#ownership.list(signal);
    const listed = new Set(instances.map(({ name }) => name));
    for (const { name, noticedAt } of this.#known.values()) {
      if (!listed.has(name) && noticedAt < startedAt) this.#known.delete(name);
    }
    const ours = instances.flatMap((instance) => {
      const { name } = instance;
      const known = this.#known.get(name) ?? { name, uuid: "", guest: {}, adopted: true, noticedAt: Date.now() };
      this.#known.set(name, known);
      known.uuid ||= uuidOf(instance);
      // Another instance that took the name is not ours, whatever it is marked with.
      return known.uuid === uuidOf(instance) ? [{ instance, known }] : [];
    });
    const running = ours.filter(({ instance, known }) => isRunning(instance) && known.noticedAt < Infinity);
    await this.#guests.refresh(
      running.map(({ known }) => known),
      patienceMs,
    );
    return ours.map(({ instance, known }) => this.describe(instance, known));
  }

  describe(instance: Instance, { name, uuid, guest, adopted, noticedAt }: Known): Machine {
    const { status, config } = instance;
    const createdAt = Date.parse(config[IncusKeys.createdAt] ?? "") || Date.parse(instance.created_at) || noticedAt;
    const recordedRunnerId = Number(config[IncusKeys.runnerId]) || undefined;
    const machine = { name, uuid, status, guest, createdAt, recordedRunnerId };
    if (status === "Stopped" || status === "Error" || hasEnded(guest)) return { ...machine, phase: "ended" };
    if (guest.state === "running" && isRunning(instance)) {
      // One that stops answering has the bootstrap timeout to come back.
      if (guest.unreadable) return { ...machine, phase: "starting", startingSince: guest.unreadable.since };
      return { ...machine, phase: "running" };
    }
    const isUnread = adopted && guest.state === undefined && isRunning(instance);
    const graceStart = isUnread ? noticedAt - Math.max(0, this.#bootstrapMs - ADOPTION_GRACE_MS) : 0;
    return { ...machine, phase: "starting", startingSince: Math.max(createdAt, graceStart) };
  }
}
