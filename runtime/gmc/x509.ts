import "reflect-metadata";
import { createPrivateKey, KeyObject, webcrypto, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";

export const DAY_MS = 86_400_000;
const LIFETIME_MS = 365 * DAY_MS;
/** Allows for clocks that run behind ours. */
const BACKDATE_MS = 3_600_000;
const P256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

export interface Issued {
  certificate: string;
  key: string;
  subject: string;
  keys: webcrypto.CryptoKeyPair;
}

export interface Request {
  commonName: string;
  role: "authority" | "server" | "client";
  hosts?: string[];
  /** Self-signed without one. */
  issuer?: Issued;
}

function extensionsFor({ role, hosts }: Request): x509.Extension[] {
  const constraints = new x509.BasicConstraintsExtension(role === "authority", undefined, true);
  if (role === "authority") return [constraints, new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true)];
  const usage = role === "server" ? x509.ExtendedKeyUsage.serverAuth : x509.ExtendedKeyUsage.clientAuth;
  const names = hosts?.map((value) => ({ type: isIP(value) ? ("ip" as const) : ("dns" as const), value }));
  // A leaf states no key usage: older OpenSSL takes a self-signed one that may not sign certificates for unsigned.
  return [
    constraints,
    new x509.ExtendedKeyUsageExtension([usage]),
    ...(names ? [new x509.SubjectAlternativeNameExtension(names)] : []),
  ];
}

/** A new ECDSA P-256 key and its certificate, good for a year. */
export async function issue(request: Request, now: number): Promise<Issued> {
  const keys = await webcrypto.subtle.generateKey(P256, true, ["sign", "verify"]);
  const subject = `CN=${request.commonName}`;
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: request.issuer?.subject ?? subject,
    publicKey: keys.publicKey,
    signingKey: (request.issuer?.keys ?? keys).privateKey,
    signingAlgorithm: P256,
    notBefore: new Date(now - BACKDATE_MS),
    notAfter: new Date(now + LIFETIME_MS),
    extensions: extensionsFor(request),
  });
  const key = KeyObject.from(keys.privateKey).export({ type: "pkcs8", format: "pem" }).toString();
  return { certificate: `${certificate.toString("pem")}\n`, key, subject, keys };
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
