import { lookup } from "node:dns/promises";
import pLimit from "p-limit";

/** Short enough to follow any change of address, long enough to turn a burst of tunnels into one lookup. */
const CACHE_MS = 5000;
const CACHE_SIZE = 1024;

export type Lookup = (host: string) => Promise<string[]>;

export const systemLookup: Lookup = async (host) =>
  (await lookup(host, { all: true, verbatim: false })).map(({ address }) => address);

export class Resolver {
  readonly #lookup: Lookup;
  readonly #timeoutMs: number;
  readonly #answers = new Map<string, { addresses: Promise<string[]>; expires: number }>();
  /**
   * Lookups share half of Node's thread pool, and a job can ask for any number of names that never answer. Names that
   * are not listed get half of that half, so GitHub's always find a thread.
   */
  readonly #unlisted = pLimit(Math.ceil((Number(process.env.UV_THREADPOOL_SIZE) || 4) / 4));

  constructor(source: Lookup, timeoutMs: number) {
    this.#lookup = source;
    this.#timeoutMs = timeoutMs;
  }

  resolve(host: string, listed: boolean): Promise<string[]> {
    const known = this.#answers.get(host);
    if (known && known.expires > performance.now()) return known.addresses;
    if (this.#answers.size >= CACHE_SIZE) this.#answers.clear();
    const answer = { addresses: this.#ask(host, listed), expires: Infinity };
    this.#answers.set(host, answer);
    answer.addresses.then(
      () => (answer.expires = performance.now() + CACHE_MS),
      () => (answer.expires = 0),
    );
    return answer.addresses;
  }

  #ask(host: string, listed: boolean): Promise<string[]> {
    return new Promise((resolve, reject) => {
      let late = false;
      const timer = setTimeout(() => {
        late = true;
        reject(new Error(`looking up ${host} timed out`));
      }, this.#timeoutMs);
      const ask = async () => (late ? [] : this.#lookup(host));
      void (listed ? ask() : this.#unlisted(ask)).then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}
