import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createHttp2Server } from "node:http2";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { diag } from "@opentelemetry/api";
import { expect, onTestFinished, test, vi } from "vitest";
import { startTracing } from "../../../runtime/agc/tracing.ts";
import { createLogger } from "../../../runtime/process/logger.ts";
import { scratch, writeFiles } from "../../support/cli.ts";
import { AGC_BUNDLE } from "../../testbed/agc.ts";
import { startDaemon } from "../../testbed/process.ts";

test.each([
  [
    "a proxy certificate that is there but unreadable",
    { "etc/actions-gateway/proxy-ca/tls.crt": "" },
    {},
    "cannot read a certificate",
  ],
  ["workload identity without an App", {}, { CREDENTIAL_TYPE: "WorkloadIdentity" }, "needs GITHUB_APP_ID"],
  ["a wait of nothing", {}, { MAX_BACKOFF: "0s" }, "MAX_BACKOFF must be more than 0"],
])("%s stops the start", async (_, files, env, message) => {
  const root = scratch();
  writeFiles(root, files);
  const needed = {
    POD_NAMESPACE: "team",
    WORKER_SERVICE_ACCOUNT: "worker",
    GITHUB_ORG_URL: "https://github.invalid/acme",
  };
  const agc = startDaemon(process.execPath, [AGC_BUNDLE], {
    env: { ...needed, MOUNT_ROOT: root, KUBECONFIG: `${root}/none`, ...env },
  });
  expect(await agc.exited).toBe(1);
  expect(agc.log()).toContain(message);
});

/** Exports two spans of one run to a collector of this test's, and gives what arrived. */
async function exported(protocol: "grpc" | "http", env: Record<string, string> = {}, config = {}) {
  const arrived: { path: string; body: string }[] = [];
  async function collect(request, response) {
    arrived.push({ path: request.url, body: (await buffer(request)).toString("latin1") });
    if (protocol === "http") return response.end();
    response.writeHead(200, { "content-type": "application/grpc" }).addTrailers({ "grpc-status": "0" });
    response.end(Buffer.alloc(5));
  }
  const server = (protocol === "grpc" ? createHttp2Server() : createServer()).on(
    "request",
    (...args) => void collect(...(args as [never, never])),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  for (const [name, value] of Object.entries({ grpc_proxy: "", https_proxy: "", http_proxy: "", ...env }))
    vi.stubEnv(name, value);
  onTestFinished(() => void (server.close(), diag.disable(), vi.unstubAllEnvs()));
  const endpoint = `127.0.0.1:${(server.address() as AddressInfo).port}${protocol === "http" ? "/v1/traces" : ""}`;
  const tracing = startTracing(
    endpoint,
    { namespace: "team", tracesInsecure: true, ...config } as never,
    createLogger({ component: "test" }),
  );
  const run = { owner: "acme", repository: "app", runId: 7 };
  tracing.trace("queue", { from: Date.now() - 50, fleet: "linux", run });
  tracing.trace("create worker", {
    from: Date.now(),
    fleet: "linux",
    run,
    error: new Error(`bad ghs_${"x".repeat(36)}`),
  });
  await tracing.stop();
  return arrived;
}

test.each([
  ["grpc", "/opentelemetry.proto.collector.trace.v1.TraceService/Export"],
  ["http", "/v1/traces"],
] as const)("spans reach a collector over %s, with the gateway's attributes and no secret", async (protocol, path) => {
  const [only, ...others] = await exported(protocol, { OTEL_RESOURCE_ATTRIBUTES: "cost=a%2Cb" });
  expect([only.path, others]).toEqual([path, []]);
  for (const text of ["create worker", "acme/app", "a,b", "bad [redacted]"]) expect(only.body).toContain(text);
  // Each span starts with its trace id: field 1, 16 bytes, then field 2, 8 bytes.
  const [first, second] =
    Buffer.from(only.body, "latin1")
      .toString("hex")
      .match(/0a10.{32}1208/g) ?? [];
  expect(second).toBe(first ?? "a trace id");
});

test.each([
  ["always_off", undefined, 0],
  ["parentbased_always_off", "1", 0],
  ["parentbased_always_on", "0", 1],
  ["traceidratio", "0", 0],
  ["parentbased_traceidratio", "0.000001", 0],
  ["traceidratio", "0.999999", 1],
  ["traceidratio", "half", 1],
])("the sampler %s with %s sends %i batches", async (tracesSampler, tracesSamplerArg, batches) => {
  expect(await exported("http", {}, { tracesSampler, tracesSamplerArg })).toHaveLength(batches);
});
