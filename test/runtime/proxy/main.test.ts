import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { selfSigned } from "../../support/certificates.ts";
import { ROOT, scratch } from "../../support/cli.ts";
import { echo, openTunnel, readToEnd, requestTunnel, startDestination } from "../../support/tunnels.ts";
import { project } from "../../support/volumes.ts";
import { eventually, startDaemon } from "../../testbed/process.ts";

const BUNDLE = join(ROOT, "dist/proxy.js");
const PORTS = { PROXY_PORT: "0", PROXY_HEALTH_PORT: "0", PROXY_METRICS_PORT: "0" };
const LOOPBACK = '{"cidrs":["127.0.0.1/32"]}';
const pair = await selfSigned("127.0.0.1");

async function start(variables = {}) {
  const dir = scratch();
  project(dir, { ...pair, allowlist: LOOPBACK });
  const env = {
    ...PORTS,
    PROXY_TLS_CERT_FILE: "cert",
    PROXY_TLS_KEY_FILE: "key",
    PROXY_ALLOWLIST_FILE: "allowlist",
    ...variables,
  };
  const daemon = startDaemon(process.execPath, [BUNDLE], { cwd: dir, env });
  const destination = await startDestination();
  onTestFinished(async () => {
    await daemon.stop();
    destination.close();
  });
  const { port, healthPort } = await eventually(() => JSON.parse(daemon.log().split("\n")[0]));
  const proxy = { port, ca: pair.cert };
  const get = (path) => fetch(`http://127.0.0.1:${healthPort}${path}`);
  return { dir, daemon, destination, proxy, get, open: () => openTunnel(proxy, destination.authority) };
}

it("keeps each tunnel's bytes apart while slow clients share its buffer", async () => {
  const { open, get } = await start();
  const intact = await Promise.all(
    Array.from({ length: 6 }, async (_, i) => {
      const data = randomBytes(12_000_000);
      const socket = (await open()).end(data);
      await sleep(i * 60);
      return (await readToEnd(socket)).equals(data);
    }),
  );
  expect(intact).not.toContain(false);
  expect(await (await get("/metrics")).text()).toContain("\nactions_gateway_proxy_connections_total 6\n");
});

it("fails readiness at SIGTERM, still accepts for a while, and exits after its last tunnel", async () => {
  const { daemon, get, open } = await start({
    PROXY_SHUTDOWN_LINGER: "1m",
    PROXY_SHUTDOWN_DRAIN_TIMEOUT: "5m",
  });
  const held = await open();
  void daemon.stop("SIGTERM");
  do (await open()).destroy();
  while ((await get("/readyz")).ok);
  (await open()).destroy();
  expect((await get("/healthz")).ok).toBe(true);
  await sleep(2200);
  expect(await echo(held)).toBe("ping");
  held.end();
  expect(await daemon.exited).toBe(0);
  expect(daemon.log()).not.toContain("cutting");
});

it("takes a new certificate and allowlist without dropping a tunnel, and ignores a broken one", async () => {
  const { dir, daemon, destination, proxy, open } = await start();
  const held = await open();
  project(dir, { ...pair, allowlist: "{" });
  await eventually(() => daemon.log().includes("could not reload"));
  (await open()).destroy();

  const renewed = await selfSigned("127.0.0.1");
  project(dir, { ...renewed, allowlist: "{}" });
  await eventually(
    async () => (await requestTunnel({ ...proxy, ca: renewed.cert }, destination.authority)).status === 403,
  );
  expect(await echo(held)).toBe("ping");
});

it("cuts the tunnels that outlast the drain", async () => {
  const { daemon, open } = await start({ PROXY_SHUTDOWN_DRAIN_TIMEOUT: "100ms" });
  await open();
  expect(await daemon.stop("SIGTERM")).toBe(0);
  expect(daemon.log()).toContain('"tunnels":1');
});

it("keeps metrics off the health port once they have mutual TLS", async () => {
  const files = {
    PROXY_METRICS_TLS_CERT_FILE: "cert",
    PROXY_METRICS_TLS_KEY_FILE: "key",
    PROXY_METRICS_CLIENT_CA_FILE: "cert",
  };
  const { get } = await start(files);
  expect((await get("/metrics")).status).toBe(404);
});

it.each([
  [{ PROXY_DIAL_TIMEOUT: "10" }, 2, 'proxy: PROXY_DIAL_TIMEOUT: "10" is not a duration'],
  [{ PROXY_IDLE_TIMEOUT: "0" }, 1, "PROXY_IDLE_TIMEOUT must be more than 0"],
  [{ PROXY_TLS_CERT_FILE: "cert" }, 1, "set all of PROXY_TLS_CERT_FILE, PROXY_TLS_KEY_FILE, or none"],
  [{ PROXY_ALLOWLIST_FILE: "absent" }, 1, "cannot use the allowlist absent: ENOENT"],
])("does not start with %j", async (env, code, message) => {
  const daemon = startDaemon(process.execPath, [BUNDLE], { cwd: scratch(), env: { ...PORTS, ...env } });
  expect(await daemon.exited).toBe(code);
  expect(daemon.log()).toContain(message);
});
