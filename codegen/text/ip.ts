import { goQuote } from "../schema/go-format.ts";

export interface IpAddress {
  bits: 32 | 128;
  value: bigint;
  zone: string;
}

export interface Cidr {
  address: IpAddress;
  length: number;
}

const near = (problem: string, rest: string): string => (rest ? `${problem} (at ${goQuote(rest)})` : problem);

function readIpv4(text: string): bigint | string {
  let value = 0;
  let fields = 0;
  for (let at = 0; ;) {
    const digits = /^\d*/.exec(text.slice(at, at + 4))?.[0] ?? "";
    if (digits.length > 1 && digits[0] === "0") return "IPv4 field has octet with leading zero";
    if (Number(digits) > 255) return "IPv4 field has value >255";
    value = value * 256 + Number(digits);
    fields++;
    at += digits.length;
    if (at === text.length) return fields === 4 ? BigInt(value) : "IPv4 address too short";
    if (text[at] !== ".") return near("unexpected character", text.slice(at));
    if (!digits || at === text.length - 1) return near("IPv4 field must have at least one digit", text.slice(at));
    if (fields === 4) return "IPv4 address too long";
    at++;
  }
}

function readIpv6(text: string): bigint | string {
  const groups: bigint[] = [];
  let gap = text.startsWith("::") ? 0 : -1;
  let rest = text.slice(gap === 0 ? 2 : 0);
  while (groups.length < 8 && (rest !== "" || gap < 0)) {
    const digits = /^[0-9a-f]{0,5}/i.exec(rest)?.[0] ?? "";
    if (digits.length > 4) return near("each group must have 4 or less digits", rest);
    if (!digits) return near("each colon-separated field must have at least one digit", rest);
    if (rest[digits.length] === ".") {
      if (gap < 0 && groups.length !== 6) {
        return near("embedded IPv4 address must replace the final 2 fields of the address", rest);
      }
      if (groups.length > 6) return near("too many hex fields to fit an embedded IPv4 at the end of the address", rest);
      const embedded = readIpv4(rest);
      if (typeof embedded === "string") return embedded;
      groups.push(embedded >> 16n, embedded & 0xffffn);
      rest = "";
      break;
    }
    groups.push(BigInt(`0x${digits}`));
    rest = rest.slice(digits.length);
    if (rest === "") break;
    if (rest[0] !== ":") return near("unexpected character, want colon", rest);
    if (rest === ":") return near("colon must be followed by more characters", rest);
    const isGap = rest[1] === ":";
    if (isGap && gap >= 0) return near("multiple :: in address", rest.slice(1));
    if (isGap) gap = groups.length;
    rest = rest.slice(isGap ? 2 : 1);
  }
  if (rest !== "") return near("trailing garbage after address", rest);
  if (gap < 0 && groups.length < 8) return "address string too short";
  if (gap >= 0 && groups.length === 8) return "the :: must expand to at least one field of zeros";
  const zeros = Array.from({ length: 8 - groups.length }, () => 0n);
  return groups.toSpliced(gap, 0, ...zeros).reduce((value, group) => (value << 16n) | group);
}

function readAddress(text: string): IpAddress | string {
  const mark = /[.:%]/.exec(text)?.[0];
  if (mark === undefined) return "unable to parse IP";
  if (mark === "%") return "missing IPv6 address";
  const percent = mark === ":" ? text.indexOf("%") : -1;
  if (percent === text.length - 1) return "zone must be a non-empty string";
  const value = mark === "." ? readIpv4(text) : readIpv6(percent < 0 ? text : text.slice(0, percent));
  if (typeof value === "string") return value;
  return { bits: mark === "." ? 32 : 128, value, zone: percent < 0 ? "" : text.slice(percent + 1) };
}

/** The address, or the error of Go's `netip.ParseAddr`. */
export function parseIp(text: string): IpAddress | string {
  const address = readAddress(text);
  return typeof address === "string" ? `ParseAddr(${goQuote(text)}): ${address}` : address;
}

/** The range, or the error of Go's `netip.ParsePrefix`. Host bits are kept. */
export function parseCidr(text: string): Cidr | string {
  const fail = (problem: string): string => `netip.ParsePrefix(${goQuote(text)}): ${problem}`;
  const slash = text.lastIndexOf("/");
  if (slash < 0) return fail("no '/'");
  const address = parseIp(text.slice(0, slash));
  if (typeof address === "string") return fail(address);
  if (address.zone) return fail("IPv6 zones cannot be present in a prefix");
  const length = text.slice(slash + 1);
  if (!/^(0|[1-9]\d{0,18})$/.test(length)) return fail(`bad bits after slash: ${goQuote(length)}`);
  return Number(length) > address.bits ? fail("prefix length out of range") : { address, length: Number(length) };
}

/** The canonical spelling of RFC 5952. */
export function formatIp({ bits, value }: IpAddress): string {
  if (bits === 32) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 0xffn).join(".");
  const groups = Array.from({ length: 8 }, (_, i) => ((value >> BigInt(112 - 16 * i)) & 0xffffn).toString(16));
  return new URL(`http://[${groups.join(":")}]`).hostname.slice(1, -1);
}
