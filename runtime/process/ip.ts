import { isIP } from "node:net";

/** Both families share one number line, far enough apart that no range of one touches the other. */
const IPV6 = 1n << 128n;
const MAPPED = 0xffffn;

export interface AddressRange {
  first: bigint;
  last: bigint;
}

const ipv4Value = (text: string): number => text.split(".").reduce((sum, part) => sum * 256 + Number(part), 0);

function ipv6Value(text: string): bigint {
  const digits = (groups: string): string =>
    groups
      .split(":")
      .map((group) => (group.includes(".") ? ipv4Value(group).toString(16).padStart(8, "0") : group.padStart(4, "0")))
      .join("");
  const [head = "", tail = ""] = text.split("::");
  return BigInt(`0x${digits(head).padEnd(32, "0")}`) | BigInt(`0x${digits(tail)}`);
}

/** An address as a number, or undefined for other text. `::ffff:a.b.c.d` is `a.b.c.d`, as it is to a socket. */
export function parseIp(text: string): bigint | undefined {
  const family = text.includes("%") ? 0 : isIP(text);
  if (family === 0) return undefined;
  if (family === 4) return BigInt(ipv4Value(text));
  const value = ipv6Value(text);
  return value >> 32n === MAPPED ? BigInt.asUintN(32, value) : IPV6 + value;
}

export function formatIp(address: bigint): string {
  if (address < IPV6) return [24n, 16n, 8n, 0n].map((shift) => (address >> shift) & 255n).join(".");
  const groups = address.toString(16).slice(1).match(/.{4}/g) ?? [];
  return new URL(`http://[${groups.join(":")}]`).hostname.slice(1, -1);
}

/** Bits past the prefix are ignored. Throws for anything but `address/length`. */
export function parseCidr(text: string): AddressRange {
  const [, host = "", length] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const address = parseIp(host);
  const hostBits = (host.includes(":") ? 128 : 32) - Number(length);
  if (address === undefined || hostBits < 0 || (address < IPV6 && hostBits > 32)) {
    throw new Error(`${JSON.stringify(text)} is not a CIDR range such as 192.0.2.0/24`);
  }
  const mask = (1n << BigInt(hostBits)) - 1n;
  return { first: address & ~mask, last: address | mask };
}

/** Every address in some CIDR ranges. A lookup takes logarithmic time. */
export class AddressSet {
  /** Sorted, with a gap between any two. */
  readonly #ranges: AddressRange[] = [];

  constructor(cidrs: Iterable<string>) {
    for (const range of Array.from(cidrs, parseCidr).sort((a, b) => (a.first < b.first ? -1 : 1))) {
      const previous = this.#ranges.at(-1);
      if (!previous || range.first > previous.last + 1n) this.#ranges.push(range);
      else if (range.last > previous.last) previous.last = range.last;
    }
  }

  /** Whether the set holds this address, or all from `first` to `last`. */
  has(first: bigint, last = first): boolean {
    for (let low = 0, high = this.#ranges.length; low < high;) {
      const middle = (low + high) >>> 1;
      const range = this.#ranges[middle] as AddressRange;
      if (first < range.first) high = middle;
      else if (first > range.last) low = middle + 1;
      else return last <= range.last;
    }
    return false;
  }

  covers(cidr: string): boolean {
    const { first, last } = parseCidr(cidr);
    return this.has(first, last);
  }

  /** The fewest ranges that hold exactly these addresses, in order, IPv4 first. */
  toCidrs(): string[] {
    const cidrs: string[] = [];
    for (const { first, last } of this.#ranges) {
      const width = first < IPV6 ? 32 : 128;
      for (let start = first; start <= last;) {
        let size = 1n;
        let length = width;
        for (; length > 0 && (start & size) === 0n && start + 2n * size - 1n <= last; length--) size *= 2n;
        cidrs.push(`${formatIp(start)}/${length}`);
        start += size;
      }
    }
    return cidrs;
  }
}

export const mergeCidrs = (cidrs: Iterable<string>): string[] => new AddressSet(cidrs).toCidrs();

/** The range that holds this address alone. */
export const hostCidr = (address: string): string => `${address}/${address.includes(":") ? 128 : 32}`;

/** A host as URLs and `NO_PROXY` spell it. */
export const bracketed = (host: string): string => (isIP(host) === 6 ? `[${host}]` : host);

/** A host as sockets take it. */
export const unbracketed = (host: string): string => (host.startsWith("[") ? host.slice(1, -1) : host);
