import { IncusGuest } from "../../../generated/constants.ts";
import { type IncusGuestStatus, validateIncusGuestStatus } from "../../../generated/formats/incus-guest-status.ts";
import { parseJson, valid } from "../documents.ts";
import type { Incus } from "./client.ts";

export interface Guest {
  /** `waiting` has no status file yet. `abandoned` never will, because its controller died before sending the payload. */
  state?: IncusGuestStatus["state"] | "waiting" | "abandoned";
  /** Why the last read failed, and since when reads have. */
  unreadable?: { error: unknown; since: number };
}

export interface Probe {
  name: string;
  guest: Guest & { nextReadAt?: number; reading?: boolean };
  /** This process did not create it, so no payload is on its way. */
  adopted: boolean;
  /** Its runner is deregistered, so it is about to end. */
  ending?: boolean;
}

const MAX_STATUS_BYTES = 64 << 10;
const READ_TIMEOUT_MS = 5000;
const PARALLEL_READS = 16;
/** A read that takes longer goes on by itself, and lets the next one start. */
const TURN_MS = 250;
/** Each read costs Incus milliseconds, and a running guest seldom has news: a large fleet is read less often. */
const READ_SPACING_MS = 500;
/** Within the 30 s that an ended guest waits for its console to be read. */
const LONGEST_GAP_MS = 20_000;

export const hasEnded = ({ state }: Guest): boolean =>
  state === "exited" || state === "failed" || state === "abandoned";

async function readState(incus: Incus, { name, adopted, guest }: Probe): Promise<Guest["state"]> {
  const read = (path: string) => incus.readFile(name, path, { maxBytes: MAX_STATUS_BYTES, timeoutMs: READ_TIMEOUT_MS });
  const status = async () => {
    const bytes = await read(IncusGuest.status);
    return bytes && valid("the guest's status", validateIncusGuestStatus(parseJson("the guest's status", bytes))).state;
  };
  const state = await status();
  if (state) return state;
  const neverReported = guest.state === undefined || guest.state === "waiting";
  if (!neverReported) throw new Error("the guest's status file is gone");
  // A guest writes its status before it deletes the marker, so in this order both are missing only if neither came.
  if (!adopted || (await read(IncusGuest.payloadReady))) return "waiting";
  return (await status()) ?? "abandoned";
}

/** Reads guests' status files, so that a dead agent or a garbled file is the problem of that guest alone. */
export class GuestReader {
  readonly #incus: Incus;
  readonly #onUnreadable: (name: string, error: unknown) => void;
  readonly #queue: Probe[] = [];
  readonly #readers = new Set<Promise<void>>();

  constructor(incus: Incus, onUnreadable: (name: string, error: unknown) => void) {
    this.#incus = incus;
    this.#onUnreadable = onUnreadable;
  }

  /** Updates each probe's `guest`. Resolves when all have had their turn, or after `patienceMs`. */
  async refresh(probes: Probe[], patienceMs: number): Promise<void> {
    const now = Date.now();
    const gap = Math.min(probes.length * READ_SPACING_MS, LONGEST_GAP_MS);
    for (const probe of probes) {
      const { guest } = probe;
      const isSettled = guest.state === "running" && !probe.ending && now < (guest.nextReadAt ?? 0);
      if (guest.reading || hasEnded(guest) || isSettled) continue;
      guest.reading = true;
      guest.nextReadAt = now + gap * (1 - Math.random() / 2);
      this.#queue.push(probe);
    }
    while (this.#queue.length > 0 && this.#readers.size < PARALLEL_READS) {
      const reader = this.#drain().finally(() => this.#readers.delete(reader));
      this.#readers.add(reader);
    }
    await atMost(patienceMs, Promise.all(this.#readers));
  }

  async #drain(): Promise<void> {
    for (let probe = this.#queue.shift(); probe; probe = this.#queue.shift()) await atMost(TURN_MS, this.#read(probe));
  }

  async #read(probe: Probe): Promise<void> {
    const { guest, name } = probe;
    const startedAt = Date.now();
    try {
      guest.state = await readState(this.#incus, probe);
      guest.unreadable = undefined;
    } catch (error) {
      // An agent that has never answered is only booting.
      if (!guest.unreadable && guest.state !== undefined) this.#onUnreadable(name, error);
      guest.unreadable = { error, since: guest.unreadable?.since ?? startedAt };
    }
    guest.reading = false;
  }
}

/** Waits for `work`, but no longer than `ms`. */
export async function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, ms)))]).finally(() =>
    clearTimeout(timer),
  );
}
