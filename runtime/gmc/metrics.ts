import { createHash } from "node:crypto";
import type { ConditionType } from "../../generated/conditions.ts";
import type { Client } from "../kube/client.ts";
import { conditionOf } from "../kube/status.ts";
import type { Handler } from "../process/servers.ts";
import type { GmcMetrics } from "./context.ts";
import type { State } from "./state.ts";

const CONDITION_GAUGES = {
  egressRulesStale: "EgressRulesStale",
  runnerGroupsDegraded: "RunnerGroupsDegraded",
  runnerSetsDegraded: "RunnerSetsDegraded",
  agcAvailable: "AGCAvailable",
  egressUnattributed: "EgressUnattributed",
  proxyQuotaPressure: "ProxyQuotaPressure",
  proxyQuotaExceeded: "ProxyQuotaExceeded",
} satisfies Partial<Record<keyof GmcMetrics, ConditionType>>;

/** Sets the gauges from the objects as they are now, so a deleted object leaves no series. A standby has no state. */
export function measure(metrics: GmcMetrics, state: State | undefined): void {
  const gateways = state ? [...state.v1Gateways.list(), ...state.gateways.list()] : [];
  metrics.managedGateways.set(gateways.filter(({ metadata }) => !metadata.deletionTimestamp).length);
  const objects = [...gateways, ...(state?.proxies.list() ?? [])];
  for (const [key, type] of Object.entries(CONDITION_GAUGES)) {
    const gauge = metrics[key as keyof typeof CONDITION_GAUGES];
    gauge.reset();
    // A gateway and a pool can have one name, and then True wins.
    for (const status of ["False", "True"]) {
      for (const { metadata } of objects.filter((object) => conditionOf(object, type)?.status === status)) {
        gauge.set({ namespace: metadata.namespace, name: metadata.name }, Number(status === "True"));
      }
    }
  }
}

const DECISION_LIFE_MS = 60_000;
const MAX_DECISIONS = 1000;

async function decide(client: Client, token: string): Promise<200 | 401 | 403> {
  type User = { username: string; uid?: string; groups?: string[]; extra?: object };
  const review = async <T>(group: string, plural: string, spec: object) =>
    (await client.request<{ status: T }>("POST", `/apis/${group}.k8s.io/v1/${plural}`, { body: { spec } })).status;
  const { authenticated, user } = await review<{ authenticated?: boolean; user: User }>(
    "authentication",
    "tokenreviews",
    { token },
  );
  if (!authenticated) return 401;
  const { username, ...identity } = user;
  const access = { user: username, ...identity, nonResourceAttributes: { verb: "get", path: "/metrics" } };
  return (await review<{ allowed: boolean }>("authorization", "subjectaccessreviews", access)).allowed ? 200 : 403;
}

/** Lets through only callers whom the API server knows and allows to get `/metrics`. */
export function authorized(client: Client, handler: Handler): Handler {
  const decisions = new Map<string, { status: number; at: number }>();
  return async (request, response) => {
    const token = /^Bearer (\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
    if (!token) return void response.writeHead(401).end();
    const key = createHash("sha256").update(token).digest("base64");
    let decision = decisions.get(key);
    if (decision?.status !== 200 || performance.now() - decision.at > DECISION_LIFE_MS) {
      decision = { status: await decide(client, token), at: performance.now() };
      if (decisions.size >= MAX_DECISIONS) decisions.clear();
      if (decision.status === 200) decisions.set(key, decision);
    }
    if (decision.status === 200) await handler(request, response);
    else response.writeHead(decision.status).end();
  };
}
