/** The fake's own time, which a test can push ahead of the real clock. */
export class Clock {
  #offset: number;
  readonly #timers = new Set<{ at: number; fire: () => void; handle?: NodeJS.Timeout }>();

  constructor(skewMs = 0) {
    this.#offset = skewMs;
  }

  now() {
    return Date.now() + this.#offset;
  }

  /** Gives the way to cancel. */
  after(ms: number, action: () => void): () => void {
    const cancel = () => {
      clearTimeout(timer.handle);
      this.#timers.delete(timer);
    };
    const fire = () => {
      cancel();
      action();
    };
    const timer = { at: this.now() + ms, fire, handle: ms < 2 ** 31 ? setTimeout(fire, ms).unref() : undefined };
    this.#timers.add(timer);
    return cancel;
  }

  advance(ms: number) {
    this.#offset += ms;
    for (const timer of [...this.#timers].sort((a, b) => a.at - b.at)) {
      if (!this.#timers.has(timer)) continue;
      clearTimeout(timer.handle);
      const left = timer.at - this.now();
      if (left <= 0) timer.fire();
      else if (left < 2 ** 31) timer.handle = setTimeout(timer.fire, left).unref();
    }
  }

  stop() {
    for (const { handle } of this.#timers) clearTimeout(handle);
    this.#timers.clear();
  }
}

/** Mulberry32: numbers in [0, 1) that a seed repeats. */
export function seededRandom(seed: number) {
  let state = seed >>> 0;
  const next = () => {
    state = (state + 0x6d2b79f5) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  return Object.assign(next, { pick: <T>(items: readonly T[]) => items[Math.floor(next() * items.length)] });
}

export type Random = ReturnType<typeof seededRandom>;
