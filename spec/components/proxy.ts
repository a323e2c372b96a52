import { component, env } from "actions-gateway/spec";
import { Ports } from "../constants.ts";
import { buildInfo, counter, gauge, histogram, logLevel } from "./shared.ts";

const port = (value: number) => ({ type: "integer", default: value, minimum: 0, maximum: 65535 }) as const;
const duration = (value: string) => ({ type: "duration", default: value }) as const;

export const proxy = component({
  name: "proxy",
  description: "The egress proxy tunnels a tenant's HTTPS traffic to the destinations it is allowed.",
  settings: {
    port: env("PROXY_PORT", "The port for CONNECT requests.", port(Ports.proxy)),
    healthPort: env("PROXY_HEALTH_PORT", "The port for probes.", port(Ports.health)),
    metricsPort: env("PROXY_METRICS_PORT", "The port for metrics over mutual TLS.", port(Ports.metrics)),
    tlsCertFile: env("PROXY_TLS_CERT_FILE", "The proxy's certificate. Without one it speaks plain HTTP."),
    tlsKeyFile: env("PROXY_TLS_KEY_FILE", "That certificate's key."),
    metricsCertFile: env("PROXY_METRICS_TLS_CERT_FILE", "The metrics server's certificate."),
    metricsKeyFile: env("PROXY_METRICS_TLS_KEY_FILE", "That certificate's key."),
    metricsClientCaFile: env("PROXY_METRICS_CLIENT_CA_FILE", "The authority that signs scrapers' certificates."),
    allowlistFile: env("PROXY_ALLOWLIST_FILE", "A JSON file of destinations, read again when it changes."),
    allowedHostSuffixes: env("PROXY_ALLOWED_HOST_SUFFIXES", "Further domains to allow.", { type: "list" }),
    allowedCidrs: env("PROXY_ALLOWED_CIDRS", "Further ranges to allow.", { type: "cidrs" }),
    dialTimeout: env("PROXY_DIAL_TIMEOUT", "How long connecting to a destination may take.", duration("10s")),
    idleTimeout: env("PROXY_IDLE_TIMEOUT", "How long a tunnel may carry nothing.", duration("5m")),
    tunnelLifetime: env("PROXY_TUNNEL_LIFETIME", "How long a tunnel may stay open.", duration("6h")),
    maxConnections: env("PROXY_MAX_CONNECTIONS", "How many clients it serves at once. More are disconnected.", {
      type: "integer",
      default: 2048,
      minimum: 1,
    }),
    shutdownLinger: env("PROXY_SHUTDOWN_LINGER", "How long after SIGTERM it still accepts tunnels.", duration("10s")),
    shutdownDrainTimeout: env(
      "PROXY_SHUTDOWN_DRAIN_TIMEOUT",
      "How long after SIGTERM tunnels may last.",
      duration("45s"),
    ),
    logLevel,
  },
  metrics: {
    buildInfo,
    connectionsActive: gauge("proxy_connections_active", "Open tunnels."),
    connections: counter("proxy_connections_total", "Tunnels opened."),
    dialErrors: counter("proxy_dial_errors_total", "Allowed destinations that could not be reached."),
    connectDenied: counter("proxy_connect_denied_total", "Requests for a destination that is not allowed."),
    connectionsDropped: counter("proxy_connections_dropped_total", "Clients disconnected because the proxy was full."),
    tunnelDuration: histogram(
      "proxy_tunnel_duration_seconds",
      "How long tunnels stayed open.",
      [],
      [0.1, 0.5, 1, 5, 10, 60, 300, 1800, 3600, 21600],
    ),
  },
});
