import { createHash } from "node:crypto";
import { DiagLogLevel, diag, SpanStatusCode } from "@opentelemetry/api";
import { OTLPTraceExporter as GrpcExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { OTLPTraceExporter as HttpExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  RandomIdGenerator,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import { settings } from "../../generated/components/agc.ts";
import { Managers } from "../../generated/constants.ts";
import { describeError, type Logger } from "../process/logger.ts";
import { VERSION } from "../process/metrics.ts";
import type { Agc } from "./types.ts";

export interface Tracing {
  trace: Agc["trace"];
  /** Sends what is still buffered. */
  stop(): Promise<void>;
}

/** No span here has a parent, so each sampler comes down to a share. OpenTelemetry takes a bad ratio for 1. */
function sampledShare({ tracesSampler = "", tracesSamplerArg = "" }: Agc["config"]): number {
  if (tracesSampler.endsWith("always_off")) return 0;
  const ratio = tracesSampler.endsWith("traceidratio") ? Number.parseFloat(tracesSamplerArg) : 1;
  return ratio >= 0 && ratio <= 1 ? ratio : 1;
}

/** OTLP over gRPC, or over HTTP when the endpoint has a path. The SDK reads the attributes by itself. */
export function startTracing(endpoint: string, config: Agc["config"], log: Logger): Tracing {
  const url = URL.parse(endpoint.includes("://") ? endpoint : `http${config.tracesInsecure ? "" : "s"}://${endpoint}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Error(`${settings.tracesEndpoint.env} is neither host:port nor an http(s) URL`);
  }
  const complain = (message: string) => log.warn({ source: "opentelemetry" }, message.slice(0, 500));
  const ignore = () => {};
  diag.setLogger({ error: complain, warn: complain, info: ignore, debug: ignore, verbose: ignore }, DiagLogLevel.WARN);

  const random = new RandomIdGenerator();
  let traceId: string | undefined;
  const provider = new TracerProvider({
    sampler: new TraceIdRatioBasedSampler(sampledShare(config)),
    resource: resourceFromAttributes({
      "service.name": Managers.agc,
      "service.version": VERSION,
      "k8s.namespace.name": config.namespace,
    }).merge(detectResources({ detectors: [envDetector] })),
    idGenerator: {
      generateTraceId: () => traceId ?? random.generateTraceId(),
      generateSpanId: () => random.generateSpanId(),
    },
    spanProcessors: [
      new BatchSpanProcessor({ exporter: new (url.pathname === "/" ? GrpcExporter : HttpExporter)({ url: url.href }) }),
    ],
  });
  const tracer = provider.getTracer(Managers.agc, VERSION);
  return {
    trace(name, { from, to = Date.now(), fleet, pod, run, result, error }) {
      const repository = run && `${run.owner}/${run.repository}`;
      // One trace for each workflow run, across its jobs, their re-runs and restarts of the AGC.
      traceId = run && createHash("sha256").update(`${repository}/${run.runId}`).digest("hex").slice(0, 32);
      const attributes = {
        "actions_gateway.runner_group": fleet,
        "k8s.pod.name": pod,
        "vcs.repository.name": repository,
        "cicd.pipeline.run.id": run && String(run.runId),
        "cicd.pipeline.task.run.result": result,
      };
      const span = tracer.startSpan(name, { startTime: new Date(from), attributes });
      if (error !== undefined) span.setStatus({ code: SpanStatusCode.ERROR, message: describeError(error) });
      span.end(new Date(Math.max(from, to)));
    },
    stop: () => provider.shutdown().catch((err: unknown) => log.warn({ err }, "could not send the last traces")),
  };
}
