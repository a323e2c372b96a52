import "./tuning.ts";
import { join } from "node:path";
import { metrics as descriptors, settings } from "../../generated/components/agc.ts";
import { DataKeys, Managers, Paths } from "../../generated/constants.ts";
import { orAbort } from "../github/retry.ts";
import { Client } from "../kube/client.ts";
import { defaultConnection } from "../kube/connection.ts";
import { watchCertificate } from "../process/certificates.ts";
import { addProcessMetrics, createMetrics } from "../process/metrics.ts";
import { aborted, runProgram } from "../process/program.ts";
import { healthRoutes, metricsRoutes, parseBindAddress, serve } from "../process/servers.ts";
import { Controller } from "./controller.ts";
import { connectGitHub, isMounted, steadyMessage } from "./github.ts";

await runProgram("agc", settings, async ({ settings: config, log, signal }) => {
  for (const key of ["githubTimeout", "maxBackoff", "connectTimeout", "exitGrace"] as const) {
    if (config[key] <= 0) throw new Error(`${settings[key].env} must be more than 0`);
  }
  const { namespace } = config;
  const healthAddress = parseBindAddress(config.healthAddress);
  const metricsAddress = parseBindAddress(config.metricsAddress);
  const metrics = createMetrics("agc", descriptors);
  const github = connectGitHub(config, log, (error) => {
    metrics[error ? "tokenRefreshErrors" : "tokenRefreshes"].inc({ namespace });
    controller.signedIn(error ? steadyMessage(error) : undefined);
  });
  const client = new Client(await defaultConnection(), { userAgent: Managers.agc });
  // The SDK costs memory, so it is loaded only for a collector.
  const endpoint = config.tracesEndpoint;
  const tracing = endpoint ? (await import("./tracing.ts")).startTracing(endpoint, config, log) : undefined;
  const trace = tracing?.trace ?? (() => {});
  const controller: Controller = new Controller({ config, client, github, metrics, log, trace });

  addProcessMetrics(metrics.registry);
  const scrape = metricsRoutes(metrics.registry);
  const file = (key: string) => join(config.mountRoot, Paths.metricsTls, key);
  const files = {
    certFile: file(DataKeys.certificate),
    keyFile: file(DataKeys.certificateKey),
    clientCaFile: file(DataKeys.ca),
  };
  const secure = isMounted(file(""));
  if (secure && metricsAddress) await serve(scrape, { ...metricsAddress, log, tls: watchCertificate(files, { log }) });
  let ready = false;
  const probes = healthRoutes({ ready: () => ready && !signal.aborted });
  const health = healthAddress && (await serve(secure ? probes : { ...probes, ...scrape }, { ...healthAddress, log }));

  try {
    await orAbort(controller.start(signal), signal);
    ready = true;
    log.info({ gateway: config.gateway, github: github.address.url, healthPort: health?.port }, "serving");
    await aborted(signal);
  } finally {
    await controller.stop();
    await tracing?.stop();
  }
});
