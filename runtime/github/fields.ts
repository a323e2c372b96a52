import { GitHubError } from "./errors.ts";

/** Reads a JSON object as the Actions service writes it: keys in any case, numbers perhaps quoted. */
export class Fields {
  readonly #values = new Map<string, unknown>();
  readonly #source: string;

  constructor(value: unknown, source: string) {
    this.#source = source;
    if (typeof value !== "object" || value === null) throw unreadable(source, "is not an object");
    for (const [key, each] of Object.entries(value)) this.#values.set(key.toLowerCase(), each);
  }

  static parse(text: string, source: string): Fields {
    return new Fields(parseJson(text, source), source);
  }

  #get(key: string): unknown {
    return this.#values.get(key.toLowerCase()) ?? undefined;
  }

  #missing(key: string): never {
    throw unreadable(this.#source, `has no ${key}`);
  }

  has(key: string): boolean {
    return this.#get(key) !== undefined;
  }

  /** Required and not empty, unless there is a fallback. */
  string(key: string, fallback?: string): string {
    const value = this.#get(key);
    return (typeof value === "string" && value) || (fallback ?? this.#missing(key));
  }

  number(key: string, fallback?: number): number {
    const value = this.#get(key);
    const number = typeof value === "string" && value !== "" ? Number(value) : value;
    return typeof number === "number" && Number.isFinite(number) ? number : (fallback ?? this.#missing(key));
  }

  boolean(key: string): boolean {
    const value = this.#get(key);
    return value === true || (typeof value === "string" && value.toLowerCase() === "true");
  }

  /** Epoch milliseconds. GitHub writes "never" as year 1. */
  time(key: string): number | undefined {
    const time = Date.parse(this.string(key, ""));
    return time > 0 ? time : undefined;
  }

  object(key: string): Fields {
    return new Fields(this.#get(key) ?? this.#missing(key), this.#source);
  }

  list(key: string): unknown[] {
    const value = this.#get(key);
    return Array.isArray(value) ? value : [];
  }

  objects(key: string): Fields[] {
    return this.list(key).map((each) => new Fields(each, this.#source));
  }
}

export function unreadable(source: string, problem: string): GitHubError {
  return new GitHubError(`${source}: the answer ${problem}`, { kind: "unavailable" });
}

export function parseJson(text: string, source: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    // The parser's message quotes the text, which may hold a token.
    throw unreadable(source, "is not JSON");
  }
}
