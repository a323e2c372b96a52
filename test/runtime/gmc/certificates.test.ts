import "reflect-metadata";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { connect, createServer } from "node:tls";
import * as x509 from "@peculiar/x509";
import { expect, test } from "vitest";
import {
  decode,
  encode,
  isCurrent,
  issueMetricsPair,
  renewSelfSigned,
  serviceHosts,
  tlsFacts,
} from "../../../runtime/gmc/certificates.ts";
import { DAY_MS, issue } from "../../../runtime/gmc/x509.ts";

const hosts = serviceHosts("pool-proxy", "team");
const pair = (data) => ({ cert: decode(data["tls.crt"]), key: decode(data["tls.key"]) });

/** Resolves with what the server sends once both sides have accepted the other. */
async function handshake(serverOptions, clientOptions) {
  const server = createServer(serverOptions, (socket) => socket.end("hello")).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  try {
    return (await connect({ port, host: "127.0.0.1", servername: hosts[3], ...clientOptions }).toArray()).join("");
  } finally {
    server.close();
  }
}

test("over three years, whoever read the trust within the last six days knows the certificate in use", () => {
  const start = Date.UTC(2030, 0);
  let data = renewSelfSigned(undefined, hosts, start);
  let facts = tlsFacts(data);
  const published: string[] = [];
  const served = new Set<string>();
  for (let day = 0; day < 3 * 365; day++) {
    const now = start + day * DAY_MS;
    if (!isCurrent(facts, hosts, now)) {
      data = renewSelfSigned(data, hosts, now);
      facts = tlsFacts(data);
      expect(isCurrent(facts, hosts, now)).toBe(true);
      expect(Date.parse(new X509Certificate(pair(data).cert).validTo) - now).toBeGreaterThan(20 * DAY_MS);
    }
    published.push(facts.trust);
    served.add(pair(data).cert);
    expect(published.slice(-7).every((trust) => trust.includes(pair(data).cert))).toBe(true);
  }
  expect(served.size).toBe(4);
});

test("during a renewal a TLS client accepts both certificates, which are P-256", async () => {
  const now = Date.now();
  const old = renewSelfSigned(undefined, hosts, now - 340 * DAY_MS);
  const both = renewSelfSigned(old, hosts, now);
  const next = renewSelfSigned(both, hosts, now + 8 * DAY_MS);
  expect([pair(both), pair(next)]).toEqual([pair(old), expect.not.objectContaining(pair(old))]);
  for (const data of [both, next]) expect(await handshake(pair(data), { ca: tlsFacts(both).trust })).toBe("hello");
  expect(new X509Certificate(pair(next).cert).publicKey.asymmetricKeyDetails).toEqual({ namedCurve: "prime256v1" });
});

test("a certificate that is expired, broken, an authority or for other names is replaced at once", () => {
  const now = Date.now();
  const good = renewSelfSigned(undefined, hosts, now);
  const authority = issue({ commonName: "ca", role: "authority" }, now);
  const faulty = [
    renewSelfSigned(undefined, hosts, now - 400 * DAY_MS),
    renewSelfSigned(undefined, [...hosts, "github.com"], now),
    { "tls.crt": encode(authority.certificate), "tls.key": encode(authority.key) },
    { ...good, "tls.key": encode(authority.key) },
    { ...good, "tls.crt": encode("garbage") },
  ];
  for (const data of faulty) {
    expect(isCurrent(tlsFacts(data), hosts, now)).toBe(false);
    const renewed = renewSelfSigned(data, hosts, now);
    expect(isCurrent(tlsFacts(renewed), hosts, now)).toBe(true);
    expect(renewed["tls.crt"]).not.toBe(data["tls.crt"]);
  }
  const smuggled = { ...good, "tls.crt": encode(pair(good).cert + authority.certificate) };
  expect(tlsFacts(smuggled).trust).toBe(pair(good).cert);
});

test("metrics admit the owner's scraper and no other owner's", async () => {
  const [mine, theirs] = [issueMetricsPair(hosts, Date.now()), issueMetricsPair(hosts, Date.now())];
  const ca = decode(mine.server["ca.crt"]);
  const server = { ...pair(mine.server), ca, requestCert: true };
  expect(await handshake(server, { ...pair(mine.client), ca })).toBe("hello");
  expect(await handshake(server, { ...pair(theirs.client), ca }).catch(() => "")).toBe("");
  expect(new X509Certificate(pair(mine.client).cert).subject).toBe("CN=actions-gateway-metrics-scraper");
});

test("another X.509 implementation reads the same names, dates and constraints", () => {
  const now = Date.UTC(2049, 5, 1, 12);
  const names = ["a.test", "192.0.2.1", "2001:db8::1"];
  const certificate = new x509.X509Certificate(
    issue({ commonName: "leaf", role: "server", hosts: names }, now).certificate,
  );
  expect(
    certificate
      .getExtension(x509.SubjectAlternativeNameExtension)
      .names.toJSON()
      .map(({ value }) => value),
  ).toEqual(names);
  expect(certificate.getExtension(x509.BasicConstraintsExtension)).toMatchObject({ ca: false, critical: true });
  expect([certificate.subject, certificate.notBefore, certificate.notAfter]).toEqual([
    "CN=leaf",
    new Date(now - 3_600_000),
    new Date(now + 365 * DAY_MS),
  ]);
});
