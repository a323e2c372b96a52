import { createHash, randomBytes } from "node:crypto";
import { DataKeys, Install } from "../../generated/constants.ts";
import { Names } from "../../generated/names.ts";
import { DAY_MS, hostsKey, hostsOf, type Issued, issue, readPair } from "./x509.ts";

/** A Secret's `data`, in base64. */
export type SecretData = Record<string, string>;

const RENEW_BEFORE_MS = 30 * DAY_MS;
/** How long a successor is trusted before it is served. No worker pod, which reads its trust once, lives this long. */
const INTRODUCTION_MS = 7 * DAY_MS;

export const encode = (text: string): string => Buffer.from(text).toString("base64");
export const decode = (base64 = ""): string => Buffer.from(base64, "base64").toString();

const CURRENT = { certificate: DataKeys.certificate, key: DataKeys.certificateKey };
const NEXT = { certificate: DataKeys.nextCertificate, key: DataKeys.nextCertificateKey };
type Slot = typeof CURRENT | typeof NEXT;

const stored = (slot: Slot, pair: Pick<Issued, "certificate" | "key">): SecretData => ({
  [slot.certificate]: encode(pair.certificate),
  [slot.key]: encode(pair.key),
});

/** The four names by which a Service is reached. */
export function serviceHosts(service: string, namespace: string): string[] {
  const short = `${service}.${namespace}`;
  return [service, short, `${short}.svc`, Names.serviceHost(service, namespace)];
}

/** Everything about a TLS Secret that decides its renewal. It holds no key. */
export interface TlsFacts {
  hosts: string;
  /** When the Secret must next be rewritten. */
  dueAt: number;
  /** A digest of `ca.crt`, which the two metrics Secrets must share. */
  authority?: string;
  /** Without an authority: what clients must trust, which is the certificate and any successor. */
  trust?: string;
}

function readSlot(data: SecretData, slot: Slot) {
  const key = decode(data[slot.key]);
  const parsed = key ? readPair(decode(data[slot.certificate]), key) : undefined;
  // Other namespaces are told to trust this, so it must vouch for nothing but its own names.
  if (!parsed || parsed.ca) return undefined;
  return { parsed, key, hosts: hostsOf(parsed), from: Date.parse(parsed.validFrom), to: Date.parse(parsed.validTo) };
}

function readSlots(data: SecretData) {
  const current = readSlot(data, CURRENT);
  if (!current) return undefined;
  const candidate = readSlot(data, NEXT);
  const next = candidate?.hosts === current.hosts ? candidate : undefined;
  const dueAt = next ? Math.min(next.from + INTRODUCTION_MS, current.to - DAY_MS) : current.to - RENEW_BEFORE_MS;
  return { current, next, dueAt };
}

/** Gives `undefined` when the Secret holds no usable certificate. */
export function tlsFacts(data: SecretData = {}): TlsFacts | undefined {
  const slots = readSlots(data);
  if (!slots) return undefined;
  const { current, next, dueAt } = slots;
  const authority = data[DataKeys.ca];
  return authority
    ? { hosts: current.hosts, dueAt, authority: createHash("sha256").update(authority).digest("base64") }
    : { hosts: current.hosts, dueAt, trust: current.parsed.toString() + (next?.parsed.toString() ?? "") };
}

export const isCurrent = (facts: TlsFacts | undefined, hosts: string[], now: number): facts is TlsFacts =>
  facts?.hosts === hostsKey(hosts) && now < facts.dueAt;

/**
 * The next state of a self-signed certificate that clients trust directly. A successor is first published beside the
 * certificate in use and takes over a week later, so no client ever meets one that it does not know.
 */
export function renewSelfSigned(data: SecretData = {}, hosts: string[], now: number): SecretData {
  // OpenSSL finds a trusted certificate by its subject, so two that are trusted together must differ in it.
  const fresh = () =>
    issue({ commonName: `actions-gateway-${randomBytes(6).toString("hex")}`, role: "server", hosts }, now);
  const slots = readSlots(data);
  if (slots?.current.hosts !== hostsKey(hosts)) return stored(CURRENT, fresh());
  const { current, next, dueAt } = slots;
  const pairOf = ({ parsed, key }: typeof current) => ({ certificate: parsed.toString(), key });
  if (now < dueAt) return { ...stored(CURRENT, pairOf(current)), ...(next && stored(NEXT, pairOf(next))) };
  if (next) return renewSelfSigned(stored(CURRENT, pairOf(next)), hosts, now);
  if (now >= current.to - DAY_MS) return stored(CURRENT, fresh());
  return { ...stored(CURRENT, pairOf(current)), ...stored(NEXT, fresh()) };
}

/** A server and a client certificate under a new authority, whose key is then forgotten. */
export function issueMetricsPair(hosts: string[], now: number): Record<"server" | "client", SecretData> {
  const issuer = issue({ commonName: "actions-gateway-metrics-ca", role: "authority" }, now);
  const server = issue({ commonName: "actions-gateway-metrics", role: "server", hosts, issuer }, now);
  const client = issue({ commonName: Install.metricsClient, role: "client", issuer }, now);
  const authority = { [DataKeys.ca]: encode(issuer.certificate) };
  return { server: { ...stored(CURRENT, server), ...authority }, client: { ...stored(CURRENT, client), ...authority } };
}
