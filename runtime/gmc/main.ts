import "./tuning.ts";
import { join } from "node:path";
import type { SecureContextOptions } from "node:tls";
import { metrics as descriptors, settings } from "../../generated/components/gmc.ts";
import { Install, Managers } from "../../generated/constants.ts";
import { Client } from "../kube/client.ts";
import { defaultConnection } from "../kube/connection.ts";
import { runElected, type Term } from "../kube/election.ts";
import { watchCertificate } from "../process/certificates.ts";
import type { Watched } from "../process/files.ts";
import { addProcessMetrics, createMetrics } from "../process/metrics.ts";
import { runProgram } from "../process/program.ts";
import { type Handler, healthRoutes, metricsRoutes, parseBindAddress, serve } from "../process/servers.ts";
import { configure } from "./config.ts";
import { runController } from "./controller.ts";
import { conversionRoutes } from "./conversion.ts";
import { authorized, measure } from "./metrics.ts";
import type { State } from "./state.ts";
import { manageCertificate, removeRetiredWebhooks } from "./webhook.ts";

await runProgram("gmc", settings, async ({ settings: given, log, signal }) => {
  const config = configure(given, process.env);
  const { namespace } = config;
  const healthAddress = parseBindAddress(config.healthAddress);
  const metricsAddress = parseBindAddress(config.metricsAddress);
  const webhookAddress = config.enableWebhooks ? parseBindAddress(config.webhookAddress) : undefined;
  const client = new Client(await defaultConnection(config.kubeconfig), { userAgent: Managers.gmc });
  const metrics = createMetrics("gmc", descriptors);
  let state: State | undefined;

  // Ready means that conversion is served. It cannot wait for the caches, whose lists may need converting.
  let ready = false;
  if (healthAddress) await serve(healthRoutes({ ready: () => ready && !signal.aborted }), { ...healthAddress, log });

  let managed: Promise<Watched<SecureContextOptions>> | undefined;
  async function certificate(folder: string | undefined, cert: string, key: string) {
    if (folder) return watchCertificate({ certFile: join(folder, cert), keyFile: join(folder, key) }, { log, signal });
    managed ??= manageCertificate(client, {
      namespace,
      log,
      signal,
      injectIntoCrd: !!webhookAddress && !config.webhookCertPath,
    });
    return managed;
  }
  if (webhookAddress) {
    const tls = await certificate(config.webhookCertPath, config.webhookCertName, config.webhookCertKey);
    await serve(conversionRoutes, { ...webhookAddress, log, tls });
  }
  if (metricsAddress) {
    addProcessMetrics(metrics.registry);
    const scrape: Handler = (request, response) => {
      measure(metrics, state);
      return metricsRoutes(metrics.registry)["/metrics"]?.(request, response);
    };
    const secure = config.metricsSecure;
    const tls = secure
      ? await certificate(config.metricsCertPath, config.metricsCertName, config.metricsCertKey)
      : undefined;
    await serve({ "/metrics": secure ? authorized(client, scrape) : scrape }, { ...metricsAddress, log, tls });
  }
  ready = true;

  function lead(term: Term): Promise<void> {
    const name = config.retiredWebhooks;
    if (name) void removeRetiredWebhooks(term.client, { name, namespace, log, signal: term.signal });
    return runController(term, {
      config,
      log,
      metrics,
      onState(now) {
        state = now;
      },
    });
  }
  if (!config.leaderElect) return lead({ client, signal });
  const election = {
    lease: { namespace, name: Install.lease },
    log,
    leaseDurationMs: config.leaseDuration,
    renewDeadlineMs: config.renewDeadline,
    retryPeriodMs: config.retryPeriod,
    release: config.releaseOnCancel,
  };
  await runElected(client, election, signal, lead);
});
