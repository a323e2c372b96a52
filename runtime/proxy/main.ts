import "./tuning.ts";
import { settings as described, metrics as descriptors } from "../../generated/components/proxy.ts";
import { timerMs } from "../process/backoff.ts";
import { watchCertificate } from "../process/certificates.ts";
import { watchFiles } from "../process/files.ts";
import { addProcessMetrics, createMetrics } from "../process/metrics.ts";
import { aborted, runProgram } from "../process/program.ts";
import { healthRoutes, listen, metricsRoutes, serve } from "../process/servers.ts";
import { Allowlist, readAllowlist } from "./allowlist.ts";
import { systemLookup } from "./resolver.ts";
import { ProxyServer } from "./server.ts";

type FileSetting = keyof typeof described & `${string}File`;

await runProgram("proxy", described, async ({ settings, log, signal }) => {
  /** A partial set is a mistake, and serving in plain text instead would hide it. */
  function certificate(...keys: FileSetting[]) {
    const files = keys.map((key) => settings[key]);
    if (!files.some(Boolean)) return undefined;
    const [certFile, keyFile, clientCaFile] = files;
    if (certFile && keyFile && files.every(Boolean))
      return watchCertificate({ certFile, keyFile, clientCaFile }, { log });
    throw new Error(`set all of ${keys.map((key) => described[key].env).join(", ")}, or none`);
  }
  function timeout(key: "dialTimeout" | "idleTimeout" | "tunnelLifetime"): number {
    if (settings[key] <= 0) throw new Error(`${described[key].env} must be more than 0`);
    return timerMs(settings[key]);
  }
  const tls = certificate("tlsCertFile", "tlsKeyFile");
  const metricsTls = certificate("metricsCertFile", "metricsKeyFile", "metricsClientCaFile");

  const { allowlistFile: file } = settings;
  const grants = { hosts: settings.allowedHostSuffixes, cidrs: settings.allowedCidrs };
  const fixed = { current: new Allowlist(grants) };
  const metrics = createMetrics("proxy", descriptors);
  addProcessMetrics(metrics.registry);
  const proxy = new ProxyServer({
    log,
    metrics,
    tls,
    allowlist: file ? watchFiles([file], () => readAllowlist(file, grants), { log }) : fixed,
    lookup: systemLookup,
    maxConnections: settings.maxConnections,
    headerMs: 5000,
    dialMs: timeout("dialTimeout"),
    idleMs: timeout("idleTimeout"),
    lifetimeMs: timeout("tunnelLifetime"),
  });
  const port = await listen(proxy.server, { port: settings.port }, log);

  const scrape = metricsRoutes(metrics.registry);
  const secure = metricsTls && (await serve(scrape, { port: settings.metricsPort, log, tls: metricsTls }));
  const probes = healthRoutes({ ready: () => !signal.aborted });
  const health = await serve(secure ? probes : { ...probes, ...scrape }, { port: settings.healthPort, log });
  log.info({ port, healthPort: health.port, metricsPort: (secure ?? health).port, tls: !!tls }, "listening");

  await aborted(signal);
  const cut = await proxy.drain(settings.shutdownLinger, settings.shutdownDrainTimeout);
  if (cut > 0) log.warn({ tunnels: cut }, "the time for draining is up; cutting the remaining tunnels");
});
