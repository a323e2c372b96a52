import { once } from "node:events";
import { get } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished } from "vitest";
import { watchCertificate } from "../../../runtime/process/certificates.ts";
import { createLogger } from "../../../runtime/process/logger.ts";
import { createMetrics, VERSION } from "../../../runtime/process/metrics.ts";
import { healthRoutes, metricsRoutes, parseBindAddress, serve } from "../../../runtime/process/servers.ts";
import { selfSigned } from "../../support/certificates.ts";
import { scratch } from "../../support/cli.ts";
import { project } from "../../support/volumes.ts";
import { eventually } from "../../testbed/process.ts";

let output = "";
const log = createLogger({ component: "test" }, { write: (line) => (output += line) });

async function start(routes, tls?) {
  const server = await serve(routes, { host: "127.0.0.1", port: 0, log, tls });
  onTestFinished(() => server.close());
  return server.port;
}

function watch(dir) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const files = { certFile: join(dir, "cert"), keyFile: join(dir, "key"), clientCaFile: join(dir, "ca") };
  return watchCertificate(files, { log, intervalMs: 10, signal: stop.signal });
}

it("answers probes, and survives a handler that throws", async () => {
  const port = await start({ ...healthRoutes({ ready: () => false }), "/bad": () => Promise.reject(new Error("no")) });
  const paths = ["/bad", "/healthz?verbose", "/readyz", "/constructor"];
  const statuses = await Promise.all(
    paths.map(async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).status),
  );
  expect(statuses).toEqual([500, 200, 503, 404]);
});

it("serves metrics only to the current authority's clients, across renewals good and bad", async () => {
  const [first, second, scraper, next] = await Promise.all(
    ["127.0.0.1", "127.0.0.1", "a", "b"].map((name) => selfSigned(name)),
  );
  const dir = scratch();
  project(dir, { ...first, ca: scraper.cert });
  const buildInfo = { name: "build_info", help: "Info.", type: "gauge", labels: ["component", "version"] } as const;
  const port = await start(metricsRoutes(createMetrics("test", { buildInfo }).registry), watch(dir));
  async function scrape(server, client) {
    const request = get(`https://127.0.0.1:${port}/metrics`, { ca: server.cert, ...client, agent: false });
    return text((await once(request, "response"))[0]);
  }
  expect(await scrape(first, scraper)).toContain(`build_info{component="test",version="${VERSION}"} 1`);
  await expect(scrape(first, {})).rejects.toThrow();
  await expect(scrape(first, next)).rejects.toThrow();

  project(dir, { cert: second.cert, key: first.key, ca: next.cert });
  await eventually(() => output.includes("could not reload"));
  await scrape(first, scraper);

  project(dir, { ...second, ca: next.cert });
  await eventually(() => scrape(second, next));
  await expect(scrape(second, scraper)).rejects.toThrow();
});

it.each(["cert", "key", "ca"])("refuses to start with an empty %s", async (name) => {
  const pair = await selfSigned("a");
  expect(() => watch(scratch({ ...pair, ca: pair.cert, [name]: "" }))).toThrow("cannot serve TLS from");
});

it("reads bind addresses as Go programs take them", () => {
  expect([":8081", "[::1]:1", "0"].map(parseBindAddress)).toEqual([
    { port: 8081 },
    { host: "::1", port: 1 },
    undefined,
  ]);
  expect(() => parseBindAddress("8081")).toThrow("is not an address");
});
