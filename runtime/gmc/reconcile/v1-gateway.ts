import { ActionsGatewayDefaults } from "../../../generated/api/v1alpha1.ts";
import { EgressProxyDefaults } from "../../../generated/api/v2beta1.ts";
import { V1GatewayConditions, V1GatewayEvents } from "../../../generated/conditions.ts";
import { AppLabels, Finalizers, Markers, V1Names } from "../../../generated/constants.ts";
import { Names } from "../../../generated/names.ts";
import type { Outcome } from "../../kube/queue.ts";
import type { Finding } from "../../kube/status.ts";
import { enterpriseHost } from "../addresses/enterprise.ts";
import type { GatewaySpec, V1Gateway } from "../api.ts";
import { Kinds } from "../children/kinds.ts";
import { type Owner, ownerOf } from "../children/owner.ts";
import { type Child, child } from "../children/writer.ts";
import type { Context } from "../context.ts";
import { isolate, v1Workloads } from "../desired/network.ts";
import { isPending, proxyWay } from "../routes.ts";
import { bypassingEntry } from "../scope.ts";
import { grantsPrivileged, isTenant, statedProfile } from "../state.ts";
import { agcSummary, missingSecretOf, planAgc, verdictChild } from "./agc.ts";
import { attempt, finish, monitors, notATenant, removableChildren } from "./attempt.ts";
import { type Blocker, IN_SYNC, impairedAmong, some, vocabulary } from "./findings.ts";
import { isAgcReady, retire, sweep } from "./lifecycle.ts";
import { ensurePodSecurity } from "./pod-security.ts";
import { planPool } from "./pool.ts";

const { yes, no, notice } = vocabulary(V1GatewayConditions, V1GatewayEvents);

type Spec = NonNullable<V1Gateway["spec"]>;

interface Situation {
  blocker?: Blocker<(typeof V1GatewayConditions.Degraded.True)[number]>;
  missingSecret?: string;
  draining?: string;
  /** Absent for a gateway that has no children. */
  pool?: ReturnType<Awaited<ReturnType<typeof planPool>>["observe"]>;
}

function readiness({ blocker, missingSecret, draining }: Situation, parts: Finding[]): Finding {
  if (draining) return no("Ready", "Draining", draining);
  if (missingSecret) return no("Ready", "CredentialUnavailable", missingSecret);
  if (blocker) return no("Ready", "Degraded", blocker.message);
  const waiting = parts.filter(({ status }) => !status).map(({ message }) => message);
  return waiting.length > 0
    ? no("Ready", "AllAvailable", waiting.join("; "))
    : yes("Ready", "AllAvailable", "the AGC and the proxies are ready");
}

async function report(context: Context, gateway: V1Gateway, situation: Situation): Promise<void> {
  const { blocker, missingSecret, pool } = situation;
  const owner = ownerOf("v1", gateway);
  const agcReady = !!pool && isAgcReady(context, owner);
  const proxies = pool?.summary ?? "the pool is not provisioned";
  const agc = agcSummary(owner, agcReady);
  const parts = [
    pool?.available ? yes("ProxyAvailable", "ProxyReady", proxies) : no("ProxyAvailable", "ProxyReady", proxies),
    agcReady ? yes("AGCAvailable", "AGCReady", agc) : no("AGCAvailable", "AGCReady", agc),
  ];
  const groups = pool ? context.state.groupsIn(owner.namespace) : [];
  const impaired = impairedAmong(groups);
  const conditions = [
    readiness(situation, parts),
    ...parts,
    blocker ? yes("Degraded", blocker.reason, blocker.message) : no("Degraded", "ReconcileSucceeded", IN_SYNC),
    missingSecret
      ? yes("CredentialUnavailable", "SecretNotFound", missingSecret)
      : no("CredentialUnavailable", "SecretFound", "no credential is missing"),
    impaired.length > 0
      ? yes("RunnerGroupsDegraded", "RunnerGroupsImpaired", `impaired RunnerGroups: ${some(impaired)}`)
      : no("RunnerGroupsDegraded", "AllRunnerGroupsHealthy", "no RunnerGroup is impaired"),
    ...(pool?.findings ?? []),
  ];
  const activeSessions = groups.reduce((sum, { status }) => sum + (status?.activeSessions ?? 0), 0);
  const fields = { proxyReadyReplicas: pool?.ready ?? 0, activeSessions };
  await context.write.v1Gateways.status(gateway, { conditions, fields });
}

/** What the admission policies refuse, for a gateway that predates them or has lost its grant. */
function notAllowed({ state }: Context, owner: Owner, spec: Spec): string | undefined {
  if (spec.securityProfile === "privileged" && !grantsPrivileged(state.namespaces.get(owner.namespace))) {
    return `securityProfile privileged needs the namespace label ${Markers.privilegedGrantV1.key}=${Markers.privilegedGrantV1.value}`;
  }
  const entry = bypassingEntry(spec.proxy?.noProxyCIDRs ?? [], spec.gitHubURL);
  return entry && `proxy.noProxyCIDRs has '${entry}', which covers GitHub's host`;
}

/** Of entries with the same first label, and so the same name, the last holds. */
function runnerGroups({ name }: Owner, spec: Spec): Child[] {
  const named = new Map(
    spec.runnerGroups?.map((group) => [Names.runnerGroup(name, group.runnerLabels[0] ?? ""), group]),
  );
  return [...named].map(([groupName, group]) => child(Kinds.runnerGroup, groupName, AppLabels.agc, { spec: group }));
}

async function provision(context: Context, stored: V1Gateway, spec: Spec, draining?: string): Promise<Outcome> {
  const { state, children, write } = context;
  const owner = ownerOf("v1", stored);
  const secret = spec.gitHubAppRef.name;
  const missingSecret = await missingSecretOf(context, owner, secret);
  const problem = notAllowed(context, owner, spec);
  const blocker = problem ? { reason: "NotAllowed" as const, message: problem } : undefined;
  const blocked = !!(blocker ?? missingSecret);
  if (blocked && removableChildren(context, owner).length === 0)
    return report(context, stored, { blocker, missingSecret, draining });
  const gateway = await write.v1Gateways.addFinalizer(stored, Finalizers.gatewayV1);
  if (!gateway) return;

  const { logLevel = ActionsGatewayDefaults.spec.logLevel, gitHubURL: githubURL, tracing } = spec;
  const host = enterpriseHost(githubURL);
  const pool = await planPool(context, {
    owner,
    spec: { ...EgressProxyDefaults.spec, ...ActionsGatewayDefaults.spec.proxy, ...spec.proxy, logLevel },
    enforcement: "cidr",
    clients: [{ podSelector: v1Workloads }],
    enterprise: host ? [host] : [],
  });
  const exempt = spec.proxy?.noProxyCIDRs?.filter((entry) => !bypassingEntry([entry], githubURL));
  const way = proxyWay(context, owner, owner, exempt);
  const asV2: GatewaySpec = {
    githubURL,
    logLevel,
    tracing,
    credentials: { type: "GitHubApp", githubApp: { name: secret } },
  };
  const securityProfile = statedProfile(state, owner.namespace) ?? ActionsGatewayDefaults.spec.securityProfile;
  const agc = planAgc(
    context,
    { owner, spec: asV2, securityProfile, route: way.route },
    { egress: way.toProxy ?? [], hold: blocked || isPending(way), metricsHosts: pool.hosts },
  );
  const monitoring = monitors(context, owner, [agc.workload, pool.workload], V1Names.metricsClient);
  const verdict = { draining: draining !== undefined, route: way.route.id, routes: [way.route], sets: [] };
  const failure = await attempt(() =>
    children.sync(
      owner,
      // First, because it is the second owner of the others.
      [
        child(
          Kinds.networkPolicy,
          V1Names.workloadPolicy,
          AppLabels.agc,
          isolate(v1Workloads, { egress: way.toProxy }),
        ),
      ],
      [...(way.trust ? [way.trust] : []), ...pool.foundations, ...agc.foundations],
      () => ensurePodSecurity(context, owner.namespace),
      [
        verdictChild(owner, isPending(way) ? undefined : verdict),
        agc.deployment,
        ...pool.running,
        ...runnerGroups(owner, spec),
        ...monitoring.children,
      ],
    ),
  );
  const failed = failure && { reason: "ProvisioningFailed" as const, message: failure.message };
  await report(context, gateway, { blocker: blocker ?? failed, missingSecret, draining, pool: pool.observe() });
  return finish(failure, pool.againInMs, agc.againInMs, monitoring.againInMs);
}

export async function reconcileV1Gateway(context: Context, key: string): Promise<Outcome> {
  const { state, write, memory } = context;
  const gateway = state.v1Gateways.get(key);
  if (!gateway) return sweep(context, "v1", key);
  const { spec, metadata } = gateway;
  const owner = ownerOf("v1", gateway);
  const incumbent = state.v1GatewayOf(owner.namespace)?.metadata.name;
  if (metadata.deletionTimestamp) {
    // The namespace's children and workers are the incumbent's.
    if (incumbent !== owner.name) {
      await write.v1Gateways.removeFinalizer(gateway, Finalizers.gatewayV1);
      return;
    }
    return retire(context, owner, write.v1Gateways, Finalizers.gatewayV1, async (waitingFor) =>
      spec ? provision(context, gateway, spec, waitingFor) : undefined,
    );
  }
  const namespace = state.namespaces.get(owner.namespace);
  if (!namespace || namespace.metadata.deletionTimestamp) return;
  if (incumbent !== owner.name) {
    const message = `ActionsGateway '${incumbent}' has this namespace, which can hold only one v1 gateway`;
    return report(context, gateway, { blocker: { reason: "GatewayConflict", message } });
  }
  if (spec && isTenant(namespace)) return provision(context, gateway, spec);
  const message = spec ? notATenant(owner.namespace) : "the gateway has no spec";
  if (spec && memory.isNews(metadata.uid, "marker", message))
    write.v1Gateways.event(gateway, notice("NamespaceMarkerMissing", message));
  return report(context, gateway, { blocker: { reason: "ProvisioningFailed", message } });
}
