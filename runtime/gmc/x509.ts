import { createPrivateKey, generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import * as asn1 from "asn1js";
import { parseIp } from "../process/ip.ts";

// Keys and signatures are Node's, and the encoding is asn1js's. A general X.509 library costs several times the CPU
// for each certificate, and as much as all else that a new gateway needs.

export const DAY_MS = 86_400_000;
const LIFETIME_MS = 365 * DAY_MS;
/** Allows for clocks that run behind ours. */
const BACKDATE_MS = 3_600_000;

export interface Issued {
  certificate: string;
  key: string;
  commonName: string;
  signingKey: KeyObject;
}

export interface Request {
  commonName: string;
  role: "authority" | "server" | "client";
  hosts?: string[];
  /** Self-signed without one. */
  issuer?: Issued;
}

type Node = asn1.BaseBlock;

const oid = (value: string) => new asn1.ObjectIdentifier({ value });
const sequence = (...value: Node[]) => new asn1.Sequence({ value });
const CONTEXT = 3;
const explicit = (tagNumber: number, value: Node) =>
  new asn1.Constructed({ idBlock: { tagClass: CONTEXT, tagNumber }, value: [value] });
const implicit = (tagNumber: number, valueHex: Uint8Array) =>
  new asn1.Primitive({ idBlock: { tagClass: CONTEXT, tagNumber }, valueHex });
const TRUE = new asn1.Boolean({ value: true });

function extension(id: string, value: Node, critical = false): Node {
  return sequence(oid(id), ...(critical ? [TRUE] : []), new asn1.OctetString({ valueHex: value.toBER() }));
}

const constraints = (...fields: Node[]) => extension("2.5.29.19", sequence(...fields), true);
const purpose = (id: string) => extension("2.5.29.37", sequence(oid(id)));
const KEY_CERT_SIGN = new asn1.BitString({ valueHex: Uint8Array.of(0b100), unusedBits: 2 });
const ECDSA_SHA256 = sequence(oid("1.2.840.10045.4.3.2"));
const COMMON_NAME = oid("2.5.4.3");
const VERSION_3 = explicit(0, new asn1.Integer({ value: 2 }));

// A leaf states no key usage: older OpenSSL takes a self-signed one that may not sign certificates for unsigned.
const EXTENSIONS = {
  authority: [constraints(TRUE), extension("2.5.29.15", KEY_CERT_SIGN, true)],
  server: [constraints(), purpose("1.3.6.1.5.5.7.3.1")],
  client: [constraints(), purpose("1.3.6.1.5.5.7.3.2")],
};

function alternativeName(host: string): Node {
  const address = parseIp(host);
  if (address === undefined) return implicit(2, Buffer.from(host));
  const digits = isIP(host) === 4 ? 8 : 32;
  return implicit(7, Buffer.from(address.toString(16).padStart(digits, "0").slice(-digits), "hex"));
}

const nameOf = (value: string) =>
  sequence(new asn1.Set({ value: [sequence(COMMON_NAME, new asn1.Utf8String({ value }))] }));

function timeOf(ms: number): Node {
  const valueDate = new Date(ms - (ms % 1000));
  return valueDate.getUTCFullYear() < 2050 ? new asn1.UTCTime({ valueDate }) : new asn1.GeneralizedTime({ valueDate });
}

/** A new ECDSA P-256 key and its certificate, good for a year. */
export function issue({ commonName, role, hosts, issuer }: Request, now: number): Issued {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const names = hosts ? [extension("2.5.29.17", sequence(...hosts.map(alternativeName)))] : [];
  const body = sequence(
    VERSION_3,
    // The first byte keeps the serial number positive and minimal.
    new asn1.Integer({ valueHex: randomBytes(17).fill(1, 0, 1) }),
    ECDSA_SHA256,
    nameOf(issuer?.commonName ?? commonName),
    sequence(timeOf(now - BACKDATE_MS), timeOf(now + LIFETIME_MS)),
    nameOf(commonName),
    asn1.fromBER(publicKey.export({ type: "spki", format: "der" })).result,
    explicit(3, sequence(...EXTENSIONS[role], ...names)),
  );
  const signature = sign("sha256", new Uint8Array(body.toBER()), issuer?.signingKey ?? privateKey);
  const der = sequence(body, ECDSA_SHA256, new asn1.BitString({ valueHex: signature })).toBER();
  const lines = Buffer.from(der)
    .toString("base64")
    .replace(/.{1,64}/g, "$&\n");
  return {
    certificate: `-----BEGIN CERTIFICATE-----\n${lines}-----END CERTIFICATE-----\n`,
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
    commonName,
    signingKey: privateKey,
  };
}

/** The certificate, if the text is one and the key belongs to it. */
export function readPair(certificate = "", key = ""): X509Certificate | undefined {
  try {
    const parsed = new X509Certificate(certificate);
    return parsed.checkPrivateKey(createPrivateKey(key)) ? parsed : undefined;
  } catch {
    return undefined;
  }
}

export function holdsCertificate(text: string): boolean {
  try {
    return !!new X509Certificate(text);
  } catch {
    return false;
  }
}

/** The names that a certificate is good for, in the form of `hostsKey`. */
export const hostsOf = (certificate: X509Certificate): string =>
  hostsKey((certificate.subjectAltName?.split(", ") ?? []).map((entry) => entry.replace(/^(DNS|IP Address):/, "")));

export const hostsKey = (hosts: string[]): string => hosts.toSorted().join();
