import { AddressSet, parseIp } from "../process/ip.ts";

const UNICAST = new AddressSet(["0.0.0.0/1", "128.0.0.0/2", "192.0.0.0/3", "2000::/3"]);

const INTERNAL = new AddressSet([
  "0.0.0.0/8",
  "10.0.0.0/8",
  "100.64.0.0/10",
  "127.0.0.0/8",
  // Azure's host agent, which only looks public.
  "168.63.129.16/32",
  "169.254.0.0/16",
  "172.16.0.0/12",
  "192.0.0.0/24",
  "192.168.0.0/16",
  "198.18.0.0/15",
  // Teredo and 6to4 can wrap any IPv4 address.
  "2001::/32",
  "2002::/16",
]);

const NAT64 = new AddressSet(["64:ff9b::/96"]);

/** The address that packets end up at. On an IPv6-only network, DNS64 answers with an IPv4 one inside. */
export function destinationOf(text: string): bigint | undefined {
  const address = parseIp(text);
  return address !== undefined && NAT64.has(address) ? BigInt.asUintN(32, address) : address;
}

export const isPublic = (address: bigint): boolean => UNICAST.has(address) && !INTERNAL.has(address);
