import { type Metric, monitoring } from "actions-gateway/spec";
import { agc } from "./components/agc.ts";
import { gmc } from "./components/gmc.ts";
import { proxy } from "./components/proxy.ts";
import { reasons } from "./reasons.ts";

const FLEET = "{{ $labels.namespace }}/{{ $labels.runner_group }}";
const SET = "{{ $labels.namespace }}/{{ $labels.runner_set }}";
const OBJECT = "{{ $labels.namespace }}/{{ $labels.name }}";

/** Without the pod's labels, so that an alert's clock runs on across a restart. */
const level = ({ name, labels }: Metric) => `max by (${labels.join(", ")}) (${name})`;
const rises = ({ name }: Metric, window: string) => `increase(${name}[${window}]) > 0`;
/** A counter's series begins at its first count, which `increase` misses. */
const happened = (metric: Metric, window: string) =>
  `${rises(metric, window)} or (${metric.name} unless ${metric.name} offset ${window})`;

const warning = (expr: string, lasting: string, summary: string, { remedy }: { remedy: string }) =>
  ({ expr, for: lasting, severity: "warning", summary, remedy }) as const;
const critical = (...parts: Parameters<typeof warning>) => ({ ...warning(...parts), severity: "critical" }) as const;

const { metrics: own } = agc;

export const observability = monitoring({
  name: "actions-gateway",
  title: "Actions Gateway",
  alerts: {
    ActionsGatewayControllerDown: critical(
      `${level(gmc.metrics.agcAvailable)} == 0`,
      "10m",
      `The AGC of ${OBJECT} has no ready pod.`,
      reasons.AGCNotReady,
    ),
    ActionsGatewayNoSession: critical(`${level(own.activeSessions)} == 0`, "10m", `${FLEET} takes no jobs.`, {
      remedy: "Read the reason of its Ready condition. A set that is draining has no session either.",
    }),
    ActionsGatewayTokenRefreshFailing: critical(
      rises(own.tokenRefreshErrors, "5m"),
      "10m",
      "An AGC in {{ $labels.namespace }} cannot sign in to GitHub.",
      reasons.TokenUnavailable,
    ),
    ActionsGatewayWorkersNotCreated: critical(
      rises(own.scaleSetProvisionErrors, "5m"),
      "15m",
      `${SET} cannot create workers.`,
      reasons.WorkerCreateFailed,
    ),
    ActionsGatewayJobsWaiting: warning(
      `${level(own.scaleSetJobsWaiting)} > 0 unless on (namespace, runner_set) sum by (namespace, runner_set) (increase(${own.scaleSetJobsCompleted.name}[10m])) > 0`,
      "15m",
      `Jobs assigned to ${SET} get no runner.`,
      {
        remedy: "Describe its worker pods, and read their logs.",
      },
    ),
    ActionsGatewaySlowQueue: warning(
      `histogram_quantile(0.95, sum by (namespace, runner_group, le) (rate(${own.jobQueueDuration.name}_bucket[30m]))) > 600`,
      "30m",
      `Jobs of ${FLEET} wait over ten minutes.`,
      { remedy: "Raise maxWorkers or the ResourceQuota, or keep runners ready with minRunners." },
    ),
    ActionsGatewayWorkersUnschedulable: warning(
      `${level(own.workersUnschedulable)} == 1`,
      "2m",
      `Workers of ${FLEET} fit on no node.`,
      reasons.PodsUnschedulable,
    ),
    ActionsGatewayWorkerQuotaExceeded: warning(
      `${level(own.workerQuotaExceeded)} == 1`,
      "30m",
      `A quota holds ${FLEET} back.`,
      reasons.QuotaExhausted,
    ),
    ActionsGatewayRerunsExhausted: warning(
      happened(own.evictionRetriesExhausted, "30m"),
      "0s",
      `A job of ${FLEET} lost its pod and has no re-run left.`,
      reasons.EvictionRetriesExhausted,
    ),
    ActionsGatewayEgressRulesStale: warning(
      `${level(gmc.metrics.egressRulesStale)} == 1`,
      "15m",
      `The NetworkPolicy of ${OBJECT} may lack ranges of GitHub's.`,
      reasons.RefreshStalled,
    ),
    ActionsGatewayProxyQuotaExceeded: warning(
      `${level(gmc.metrics.proxyQuotaExceeded)} == 1`,
      "15m",
      `A quota is refusing proxy pods of ${OBJECT}.`,
      reasons.ReplicasRejected,
    ),
    ActionsGatewayProxyFull: warning(
      rises(proxy.metrics.connectionsDropped, "5m"),
      "10m",
      "The proxy {{ $labels.instance }} is turning clients away.",
      {
        remedy: "Raise the pool's minReplicas.",
      },
    ),
  },
});
