import { goQuote } from "../../schema/go-format.ts";
import { isRequestUri } from "../../text/formats.ts";
import { type Cidr, formatIp, type IpAddress, parseCidr, parseIp } from "../../text/ip.ts";
import { type GoUrl, parseQuery, parseUrl, splitHostPort } from "../../text/url.ts";
import { CelError, NO_OVERLOAD, Opaque, type Value } from "../run/values.ts";
import { BOOL, INT, listOf, makeType, mapOf, STRING } from "../types.ts";
import { fn, method, type Overload } from "./overload.ts";

const URL_TYPE = makeType("object", "kubernetes.URL");
export const IP = makeType("opaque", "net.IP");
export const CIDR = makeType("opaque", "net.CIDR");

function toUrl(text: string): Value {
  const url = parseUrl(text);
  if (typeof url === "string") return new CelError(`URL parse error during conversion from string: ${url}`);
  return new Opaque(URL_TYPE, url, (a: GoUrl, b: GoUrl) => a.identity === b.identity);
}

const urlPart = (name: string, part: (url: GoUrl) => string): Overload =>
  method(name, [URL_TYPE], STRING, ({ data }: Opaque<GoUrl>) => part(data));

const sameAddress = (a: IpAddress, b: IpAddress): boolean => a.bits === b.bits && a.value === b.value;
const sameRange = (a: Cidr, b: Cidr): boolean => a.length === b.length && sameAddress(a.address, b.address);
const ipValue = (address: IpAddress): Opaque<IpAddress> => new Opaque(IP, address, sameAddress, address.bits / 8);
const cidrValue = (range: Cidr): Opaque<Cidr> => new Opaque(CIDR, range, sameRange, Math.ceil(range.length / 8));

const isMapped = ({ bits, value }: IpAddress): boolean => bits === 128 && value >> 32n === 0xffffn;
const mappedError = (text: string): string => `IPv4-mapped IPv6 address ${goQuote(text)} is not allowed`;

function toIp(text: string): Opaque<IpAddress> | CelError {
  const address = parseIp(text);
  if (typeof address === "string") {
    return new CelError(`IP Address ${goQuote(text)} parse error during conversion from string: ${address}`);
  }
  if (address.zone) return new CelError(`IP address ${goQuote(text)} with zone value is not allowed`);
  return isMapped(address) ? new CelError(mappedError(text)) : ipValue(address);
}

function toCidr(text: string): Opaque<Cidr> | CelError {
  const prefix = "network address parse error during conversion from string: ";
  const range = parseCidr(text);
  if (typeof range === "string") return new CelError(prefix + prefix + range);
  return isMapped(range.address) ? new CelError(prefix + mappedError(text)) : cidrValue(range);
}

function masked({ address, length }: Cidr): Cidr {
  const hostBits = BigInt(address.bits - length);
  return { address: { ...address, value: (address.value >> hostBits) << hostBits }, length };
}

const holds = (range: Cidr, address: IpAddress): boolean =>
  range.address.bits === address.bits && sameRange(masked(range), masked({ address, length: range.length }));

function containsIp({ data }: Opaque<Cidr>, other: Opaque<IpAddress> | string): Value {
  const address = typeof other === "string" ? toIp(other) : other;
  // The server reports a bad address in these words.
  return address instanceof CelError ? NO_OVERLOAD : holds(data, address.data);
}

function containsCidr({ data }: Opaque<Cidr>, other: Opaque<Cidr> | string): Value {
  const range = typeof other === "string" ? toCidr(other) : other;
  return range instanceof CelError ? range : data.length <= range.data.length && holds(data, range.data.address);
}

const startsWith = ({ bits, value }: IpAddress, length: number, prefix: bigint): boolean =>
  value >> BigInt(bits - length) === prefix;
const isUnspecified = (ip: IpAddress): boolean => ip.value === 0n;
const isLoopback = (ip: IpAddress): boolean => (ip.bits === 32 ? startsWith(ip, 8, 127n) : ip.value === 1n);
const isMulticast = (ip: IpAddress): boolean => (ip.bits === 32 ? startsWith(ip, 4, 0xen) : startsWith(ip, 8, 0xffn));
const isLinkLocalUnicast = (ip: IpAddress): boolean =>
  ip.bits === 32 ? startsWith(ip, 16, 0xa9fen) : startsWith(ip, 10, 0xfe80n >> 6n);
const isLinkLocalMulticast = (ip: IpAddress): boolean =>
  ip.bits === 32 ? startsWith(ip, 24, 0xe00000n) : ((ip.value >> 112n) & 0xff0fn) === 0xff02n;
const isGlobalUnicast = (ip: IpAddress): boolean =>
  !(ip.bits === 32 && ip.value === 0xffffffffn) &&
  ![isUnspecified, isLoopback, isMulticast, isLinkLocalUnicast].some((is) => is(ip));

function isCanonical(text: string): Value {
  const address = toIp(text);
  return address instanceof CelError ? address : formatIp(address.data) === text;
}

export const NETWORK: Overload[] = [
  fn("url", [STRING], URL_TYPE, toUrl),
  fn("isURL", [STRING], BOOL, isRequestUri),
  urlPart("getScheme", (url) => url.scheme),
  urlPart("getHost", (url) => url.host),
  urlPart("getHostname", (url) => splitHostPort(url.host).hostname),
  urlPart("getPort", (url) => splitHostPort(url.host).port),
  urlPart("getEscapedPath", (url) => url.escapedPath),
  method("getQuery", [URL_TYPE], mapOf(STRING, listOf(STRING)), ({ data }: Opaque<GoUrl>) =>
    Object.fromEntries(parseQuery(data.rawQuery)),
  ),
  fn("ip", [STRING], IP, toIp),
  fn("isIP", [STRING], BOOL, (text: string) => toIp(text) instanceof Opaque),
  fn("ip.isCanonical", [STRING], BOOL, isCanonical),
  fn("string", [IP], STRING, ({ data }: Opaque<IpAddress>) => formatIp(data)),
  method("family", [IP], INT, ({ data }: Opaque<IpAddress>) => (data.bits === 32 ? 4 : 6)),
  ...Object.entries({ isUnspecified, isLoopback, isLinkLocalMulticast, isLinkLocalUnicast, isGlobalUnicast }).map(
    ([name, is]) => method(name, [IP], BOOL, ({ data }: Opaque<IpAddress>) => is(data)),
  ),
  fn("cidr", [STRING], CIDR, toCidr),
  fn("isCIDR", [STRING], BOOL, (text: string) => toCidr(text) instanceof Opaque),
  fn("string", [CIDR], STRING, ({ data }: Opaque<Cidr>) => `${formatIp(data.address)}/${data.length}`),
  method("containsIP", [CIDR, STRING], BOOL, containsIp),
  method("containsIP", [CIDR, IP], BOOL, containsIp),
  method("containsCIDR", [CIDR, STRING], BOOL, containsCidr),
  method("containsCIDR", [CIDR, CIDR], BOOL, containsCidr),
  method("ip", [CIDR], IP, ({ data }: Opaque<Cidr>) => ipValue(data.address)),
  method("prefixLength", [CIDR], INT, ({ data }: Opaque<Cidr>) => data.length),
  method("masked", [CIDR], CIDR, ({ data }: Opaque<Cidr>) => cidrValue(masked(data))),
];
