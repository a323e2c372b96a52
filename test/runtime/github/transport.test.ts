import { once } from "node:events";
import { createServer } from "node:https";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { createGitHub } from "../../../runtime/github/client.ts";
import { bypassMatcher, proxyFromEnv } from "../../../runtime/github/proxy.ts";
import { createTransport, type TransportOptions } from "../../../runtime/github/transport.ts";
import { startFakeGitHub } from "../../fakes/github/index.ts";
import { selfSigned } from "../../support/certificates.ts";
import { eventually } from "../../testbed/process.ts";

/** The fake as ghes.test, a name that only this TLS proxy can reach. */
async function behindProxy(http2 = false) {
  const [tls, proxyTls] = await Promise.all([selfSigned("ghes.test"), selfSigned("127.0.0.1")]);
  const fake = await startFakeGitHub({ origin: "https://ghes.test", tls, http2 });
  const proxy = { tunnels: [] as string[], allow: true, ca: proxyTls.cert };
  const server = createServer(proxyTls).on("connect", ({ url }, socket) => {
    socket.on("error", () => {});
    if (!proxy.allow) return void socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    proxy.tunnels.push(url as string);
    const upstream = connect(fake.port, "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
    socket.pipe(upstream.on("error", () => {})).pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `https://127.0.0.1:${server.address().port}`;
  onTestFinished(async () => {
    server.close();
    await fake.stop();
  });
  const options = { ca: () => tls.cert, proxy: { url, ca: () => proxy.ca } };
  return {
    fake,
    proxy,
    server,
    options,
    find: (changes: TransportOptions = {}) => finder(fake, { ...options, ...changes }),
  };
}

function finder(fake, options: TransportOptions, timeoutMs = 30_000) {
  const transport = createTransport(options);
  onTestFinished(() => transport.close());
  const policy = { retries: 0, initialMs: 0, maxMs: 0, timeoutMs };
  const { scaleSets } = createGitHub({
    url: fake.url,
    credentials: fake.tokenCredentials(),
    transport,
    userAgent: "t",
    policy,
  });
  return () => scaleSets.find({ name: "linux" });
}

test("every call goes through the TLS proxy, on one kept-alive tunnel", async () => {
  const { proxy, find, fake } = await behindProxy();
  const call = find();
  for (let i = 0; i < 5; i++) await call();
  expect(proxy.tunnels).toEqual(["ghes.test:443"]);
  expect(fake.requests()).toHaveLength(7);
});

test("the proxy's 403 is not taken for GitHub's", async () => {
  const { proxy, find } = await behindProxy();
  proxy.allow = false;
  await expect(find()()).rejects.toMatchObject({
    kind: "unavailable",
    message: expect.stringContaining("refused the tunnel to ghes.test:443 with status 403"),
  });
});

test("neither an unknown proxy nor an unknown server is trusted, and a renewed certificate is", async () => {
  const { proxy, server, find, fake } = await behindProxy();
  await expect(find({ ca: () => proxy.ca })()).rejects.toThrow("self-signed");
  const renewed = await selfSigned("127.0.0.1");
  server.setSecureContext(renewed);
  const call = find();
  await expect(call()).rejects.toThrow(/proxy .*self-signed/);
  expect(fake.requests()).toEqual([]);
  proxy.ca = renewed.cert;
  await call();
});

test("a server that never answers, or resets, is an error and not a hang", async () => {
  const fake = await startFakeGitHub();
  onTestFinished(() => fake.stop());
  fake.inject({ route: "registration-token", fault: "hang" });
  await expect(finder(fake, {}, 50)()).rejects.toThrow("no answer within 0.05 s");
  fake.chaos({ rate: 1, faults: ["reset"] });
  await expect(finder(fake, {})()).rejects.toThrow("socket hang up");
});

async function sharing(http2: boolean) {
  const { fake, proxy, options } = await behindProxy(http2);
  const transport = createTransport(options);
  onTestFinished(() => transport.close());
  const request = { method: "GET", url: `${fake.api}/meta`, headers: { "user-agent": "t" }, multiplex: true };
  fake.world.options.metaSize = 1;
  return { fake, proxy, send: (more = {}) => transport.send({ ...request, timeoutMs: 30_000, ...more }) };
}

test("requests that may share a connection do so by the hundred, and one can be broken off alone", async () => {
  const { fake, proxy, send } = await sharing(true);
  fake.inject({ route: "meta", fault: "hang", times: 150 });
  const leave = Array.from({ length: 150 }, () => new AbortController());
  const held = leave.map(({ signal }) => send({ signal }).catch((error) => error));
  await eventually(() => fake.requests("meta").length === 150);
  for (const controller of leave) controller.abort("left");
  expect(new Set(await Promise.all(held))).toEqual(new Set(["left"]));
  await eventually(() => fake.requests("meta").every(({ status }) => status === 0));
  expect(JSON.parse((await send()).text)).toHaveProperty("actions");
  expect(proxy.tunnels).toEqual(["ghes.test:443", "ghes.test:443"]);
});

test("a shared connection fails as others do, and is not used again after a timeout", async () => {
  const { fake, proxy, send } = await sharing(true);
  proxy.allow = false;
  await expect(send()).rejects.toThrow("refused the tunnel");
  proxy.allow = true;
  fake.inject({ route: "meta", fault: "reset" });
  await expect(send()).rejects.toThrow(/stream/i);
  fake.inject({ route: "*", fault: "hang" });
  await expect(send({ timeoutMs: 50 })).rejects.toThrow("no answer within 0.05 s");
  await eventually(() => fake.requests("meta").length === 2);
  expect([(await send()).status, proxy.tunnels.length]).toEqual([200, 2]);
  await expect(send({ url: "https://other.test/" })).rejects.toThrow("does not match certificate");
});

test("a server without HTTP/2 is asked once, and then served by HTTP/1.1", async () => {
  const { proxy, send } = await sharing(false);
  expect([(await send()).status, (await send()).status, proxy.tunnels.length]).toEqual([200, 200, 2]);
});

test.each([
  ["https://vault.vault.svc.cluster.local:8200", true],
  ["https://localhost", true],
  ["https://10.100.3.4", true],
  ["https://[fd00::1]", true],
  ["https://corp.test:8443", true],
  ["https://corp.test", false],
  ["https://notsvc.cluster.local", false],
  ["https://10.200.0.1", false],
])("NO_PROXY covers %s: %s", (url, expected) => {
  const { bypass } =
    proxyFromEnv({
      https_proxy: "p:1",
      NO_PROXY: ".svc.cluster.local, LOCALHOST,10.96.0.0/12,fd00::1,corp.test:8443",
    }) ?? {};
  expect(bypassMatcher(bypass)(new URL(url))).toBe(expected);
});
