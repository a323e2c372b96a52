export type Random = ReturnType<typeof seeded>;

/** Repeatable choices. Each name gives its own stream, so one scenario's draws never shift another's. */
export function seeded(seed: number, name: string) {
  let state = seed;
  for (const char of name) state = Math.imul(state ^ char.charCodeAt(0), 0x01000193);
  function next() {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  }
  const int = (low: number, high: number) => low + Math.floor(next() * (high - low + 1));
  const chance = (probability: number) => next() < probability;
  const some = <T>(choices: readonly T[], probability = 0.5) => choices.filter(() => chance(probability));
  return {
    int,
    chance,
    some,
    pick: <T>(choices: readonly T[]): T => structuredClone(choices[int(0, choices.length - 1)]),
    times: <T>(low: number, high: number, make: (index: number) => T) =>
      Array.from({ length: int(low, high) }, (_, index) => make(index)),
    /** Each of these fields, or not. */
    maybe: (fields: object, probability = 0.5) =>
      structuredClone(Object.fromEntries(some(Object.entries(fields), probability))),
  };
}
