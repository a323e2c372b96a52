/**
 * Values that count until a while after they were last seen. An API server that restarts and a name that rotates
 * among addresses would otherwise rewrite every policy twice, and cut connections in between.
 */
export class Recent {
  readonly #keepMs: number;
  readonly #goneSince = new Map<string, number | undefined>();

  constructor(keepMs: number) {
    this.#keepMs = keepMs;
  }

  /** Takes what is there now and gives what counts, in order. Seeing nothing forgets nothing. */
  update(present: string[], now: number): string[] {
    for (const [value, since = now] of present.length > 0 ? this.#goneSince : []) {
      if (now - since >= this.#keepMs) this.#goneSince.delete(value);
      else this.#goneSince.set(value, since);
    }
    for (const value of present) this.#goneSince.set(value, undefined);
    return [...this.#goneSince.keys()].sort();
  }
}
