import type { RunnerSetStatus } from "../../generated/api/v2beta1.ts";
import { RunnerSetConditions, RunnerSetEvents } from "../../generated/conditions.ts";
import type { Finding } from "../kube/status.ts";
import { vocabulary } from "../kube/vocabulary.ts";
import { blockingSidecars } from "./pod.ts";
import type { Blocker, Resolution } from "./resolve.ts";
import type { Fleet, Report } from "./types.ts";
import { type HeldPod, holdsSlot } from "./worker-pod.ts";

const { yes, no } = vocabulary(RunnerSetConditions, RunnerSetEvents);

const SUSTAINED_MS = 600_000;

export interface Facts {
  now: number;
  fleet: Fleet;
  draining: boolean;
  resolution: Resolution;
  report: Report;
  workers: HeldPod[];
  /** Why the API server denies the workers' pods. */
  denial: string | undefined;
  /** Why the last sign-in failed. */
  tokenError: string | undefined;
  quota: "none" | "unknown" | "unlimited" | { pods: number; limit: string };
}

export interface Assessment {
  conditions: Finding[];
  fields: Omit<RunnerSetStatus, "conditions" | "observedGeneration">;
  /** Not Ready, for a reason that usually passes within a moment. */
  passing: boolean;
  sidecars: number;
  /** When time alone changes it. */
  changesAt: number;
}

function blockerOf({ draining, resolution, report, denial, tokenError }: Facts): Blocker | undefined {
  if (draining) return { reason: "Draining", message: "taking no more jobs, while the running ones finish" };
  if (resolution.blocker) return resolution.blocker;
  if (report.sessions > 0) return denial ? { reason: "WorkerCreateFailed", message: denial } : undefined;
  if (tokenError) return { reason: "TokenUnavailable", message: tokenError };
  return report.blocker ?? { reason: "NoActiveSessions", message: "no session with GitHub is open yet" };
}

function quotaFindings({ quota, fleet, workers }: Facts): Finding[] {
  const fine = no("WorkerQuotaExceeded", "NoRejection", "no ResourceQuota is refusing workers");
  const enough = no("WorkerQuotaPressure", "QuotaHeadroomSufficient", "the ResourceQuota has room for the ceiling");
  if (quota === "none") return [no("WorkerQuotaPressure", "NoQuota", "the namespace has no ResourceQuota"), fine];
  if (quota === "unknown") return [no("WorkerQuotaPressure", "QuotaUnknown", "the room cannot be told now"), fine];
  if (quota === "unlimited") return [enough, fine];
  if (quota.pods === 0) {
    return [
      no("WorkerQuotaPressure", "Superseded", "see WorkerQuotaExceeded"),
      yes("WorkerQuotaExceeded", "QuotaExhausted", `no room for another worker: ${quota.limit}`),
    ];
  }
  const ceiling = fleet.ceiling === Infinity ? fleet.maxListeners : fleet.ceiling;
  const fitting = quota.pods + workers.filter(holdsSlot).length;
  if (fitting >= ceiling) return [enough, fine];
  const message = `room for ${fitting} of ${ceiling} workers: ${quota.limit}`;
  return [yes("WorkerQuotaPressure", "InsufficientQuotaHeadroom", message), fine];
}

/** What only a RunnerSet reports. */
function setFindings({ resolution: { route, template } }: Facts, sidecars: string[]): Finding[] {
  const egress = route?.proxy
    ? no("EgressUnattributed", "ProxiedEgress", `workers leave through EgressProxy '${route.proxy.name}'`)
    : yes("EgressUnattributed", "DirectEgress", "workers reach GitHub from their nodes' addresses");
  const blocking =
    sidecars.length > 0
      ? yes("PossibleReapBlockingSidecar", "ReapBlockingSidecar", `may outlive the runner: ${sidecars.join(", ")}`)
      : no("PossibleReapBlockingSidecar", "NoReapBlockingSidecar", "no container outlives the runner");
  return [...(route ? [egress] : []), ...(template ? [blocking] : [])];
}

function setFields({ fleet, draining, resolution: { route, source, blocker } }: Facts): Assessment["fields"] {
  const { metadata, status } = fleet.object as Fleet["object"] & { status?: RunnerSetStatus };
  if (draining) return {};
  if (route) return { templateSource: source, proxyMode: route.proxy ? "Proxied" : "Direct" };
  // It stays as the evidence that a missing proxy was there once.
  const stays = blocker?.reason !== "ProxyNotFound" && status?.observedGeneration === metadata.generation;
  return { templateSource: source, proxyMode: stays ? status?.proxyMode : undefined };
}

/** A fleet's status, as a pure function of what is known. */
export function assess(facts: Facts): Assessment {
  const { now, fleet, report, workers, resolution, tokenError } = facts;
  let changesAt = Infinity;
  const due = (time: number) => {
    if (time > now) changesAt = Math.min(changesAt, time);
    return time <= now;
  };
  const isSet = fleet.kind === "RunnerSet";
  const blocker = blockerOf(facts);
  const passing =
    blocker?.reason === "VerdictPending" ||
    (blocker?.reason === "NoActiveSessions" && !resolution.blocker && !report.blocker);
  const ready = blocker
    ? no("Ready", isSet || blocker.reason === "Draining" ? blocker.reason : "NoActiveSessions", blocker.message)
    : yes("Ready", "ListenerActive", "listening for jobs");
  const stuck = workers.filter(
    ({ phase, unschedulable, createdAt }) =>
      phase === "starting" && unschedulable !== undefined && due(createdAt + fleet.pendingPodDeadlineMs / 2),
  );
  const sidecars = isSet && resolution.template ? blockingSidecars(resolution.template) : [];
  const conditions = [
    passing ? { ...ready, event: undefined } : ready,
    report.unauthorized
      ? yes("Degraded", "Unauthorized", report.unauthorized)
      : no("Degraded", "SessionAuthorized", "GitHub is refusing no session"),
    tokenError
      ? yes("CredentialUnavailable", "TokenUnavailable", tokenError)
      : no("CredentialUnavailable", "CredentialAvailable", "GitHub is refusing no credential"),
    due((report.rateLimitedSince ?? Infinity) + SUSTAINED_MS)
      ? yes("RateLimited", "SustainedRateLimit", "GitHub has limited requests for ten minutes")
      : no("RateLimited", "PollingHealthy", "GitHub is not limiting requests"),
    report.versionTooOld
      ? yes("RunnerVersionTooOld", "VersionTooOld", report.versionTooOld)
      : no("RunnerVersionTooOld", "VersionAccepted", "GitHub has not refused the runner's version"),
    stuck[0]
      ? yes("WorkersUnschedulable", "PodsUnschedulable", `${stuck.length} fit on no node: ${stuck[0].unschedulable}`)
      : no("WorkersUnschedulable", "WorkersSchedulable", "no worker has waited long for a node"),
    ...quotaFindings(facts),
    ...(isSet ? setFindings(facts, sidecars) : []),
  ];
  const live = workers.filter(({ phase }) => phase !== "ended");
  const activeJobs = live.filter(({ startedAt }) => startedAt !== undefined).length;
  const counts = { activeSessions: report.sessions, activeJobs, pendingJobs: live.length - activeJobs };
  const fields = { ...counts, ...(isSet && setFields(facts)) };
  return { conditions, fields, passing, sidecars: sidecars.length, changesAt };
}

/** The Events of conditions whose reason is not an Event's. */
export const EVENT_OF_CONDITION = {
  Degraded: "SessionUnauthorized",
  RunnerVersionTooOld: "RunnerVersionTooOld",
  WorkersUnschedulable: "WorkersUnschedulable",
} as const;
