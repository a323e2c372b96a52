import { createHash } from "node:crypto";
import { dns1035LabelErrors } from "../../codegen/text/names.ts";
import { Limits, V1Names } from "../../generated/constants.ts";
import { Names } from "../../generated/names.ts";

export const digestOf = (text: string, digits = 12): string =>
  createHash("sha256").update(text).digest("hex").slice(0, digits);

/** Hands out names within the limit, each once. The same requests in the same order get the same names. */
export class Namer {
  readonly #taken = new Set<string>();
  readonly #asked: ReadonlySet<string>;
  readonly #exists: (name: string) => boolean;

  /** A name in `asked` is kept for the object that has it in v1, and given to no other. */
  constructor(asked: Iterable<string> = [], exists: (name: string) => boolean = () => false) {
    this.#asked = new Set(asked);
    this.#exists = exists;
  }

  take(full: string, isUsable: (name: string) => boolean = () => true): string {
    for (let attempt = 1; ; attempt++) {
      const cut = Names.migrated(attempt === 1 ? full : `${full}-${attempt}`);
      // gag-migrate drops the hyphens that a cut exposes.
      const trimmed = cut.length < Limits.nameLength ? cut : cut.replace(/-+(?=-[0-9a-f]{6}$)/, "");
      const name = trimmed !== cut && this.#exists(trimmed) ? trimmed : cut;
      if (this.#taken.has(name) || (name !== full && this.#asked.has(name))) continue;
      if (!isUsable(name) && !this.#exists(name)) continue;
      this.#taken.add(name);
      return name;
    }
  }
}

/** A v2 gateway's name starts that of a Service, which has stricter rules than a v1 gateway's name had. */
export function serviceable(name: string): string {
  const plain = name.replaceAll(".", "-");
  return dns1035LabelErrors(plain.charAt(0)).length > 0 ? `gw-${plain}` : plain;
}

/** v1 keeps running beside v2, and its children have fixed names. */
export const sparesV1Children = (gateway: string): boolean => Names.workerAccount(gateway) !== V1Names.workerAccount;
