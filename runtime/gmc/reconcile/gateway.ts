import { ActionsGatewayConditions, ActionsGatewayEvents } from "../../../generated/conditions.ts";
import { AppLabels, Finalizers, Install, PodSecurity } from "../../../generated/constants.ts";
import { Names } from "../../../generated/names.ts";
import { keyOf } from "../../kube/objects.ts";
import type { Outcome } from "../../kube/queue.ts";
import type { Finding } from "../../kube/status.ts";
import { type EnterpriseEgress, enterpriseHost } from "../addresses/enterprise.ts";
import { priorityClassProblem } from "../allowed.ts";
import type { Gateway, GatewaySpec, Verdict } from "../api.ts";
import { Kinds } from "../children/kinds.ts";
import { type Owner, ownerOf } from "../children/owner.ts";
import { child } from "../children/writer.ts";
import type { Context } from "../context.ts";
import { agcNames } from "../desired/agc.ts";
import { egressTo, isolate, workersOf, workloads } from "../desired/network.ts";
import { isPending } from "../routes.ts";
import { hasFinalizer, isTenant, statedProfile } from "../state.ts";
import { agcSummary, missingSecretOf, planAgc, verdictChild } from "./agc.ts";
import { attempt, countRanges, factsIn, finish, monitors, notATenant, removableChildren } from "./attempt.ts";
import { type Blocker, IN_SYNC, impairedAmong, some, staleness, vocabulary } from "./findings.ts";
import { type Judgement, judge, withoutNewClearances } from "./judge.ts";
import { isAgcReady, retire, sweep, WORKER_POLL_MS } from "./lifecycle.ts";
import { ensurePodSecurity } from "./pod-security.ts";

const { yes, no, notice } = vocabulary(ActionsGatewayConditions, ActionsGatewayEvents);

interface Situation {
  blocker?: Blocker<(typeof ActionsGatewayConditions.Degraded.True)[number]>;
  missingSecret?: string;
  /** What a deleted gateway waits for. */
  draining?: string;
  /** Present when a policy of this gateway holds GitHub's addresses. */
  enterprise?: EnterpriseEgress;
  awaitsCertificate?: boolean;
}

function readiness({ blocker, missingSecret, draining }: Situation, agc: Finding): Finding {
  if (draining) return no("Ready", "Draining", draining);
  if (missingSecret) return no("Ready", "SecretNotFound", missingSecret);
  if (blocker) return no("Ready", blocker.reason, blocker.message);
  return agc.status ? yes("Ready", "Ready", agc.message) : no("Ready", "AGCNotReady", agc.message);
}

async function report(context: Context, gateway: Gateway, situation: Situation): Promise<void> {
  const { blocker, missingSecret, enterprise, awaitsCertificate } = situation;
  const owner = ownerOf("gateway", gateway);
  const ready = isAgcReady(context, owner);
  const summary = awaitsCertificate && !ready ? "the default proxy has no certificate yet" : agcSummary(owner, ready);
  const agc = ready ? yes("AGCAvailable", "AGCReady", summary) : no("AGCAvailable", "AGCNotReady", summary);
  const impaired = impairedAmong(context.state.setsOf(keyOf(owner)));
  const proxy = gateway.spec?.defaultProxyRef?.name;
  const conditions = [
    readiness(situation, agc),
    // Ready makes this Event, when the AGC is what it waits for.
    { ...agc, event: undefined },
    blocker ? yes("Degraded", blocker.reason, blocker.message) : no("Degraded", "ReconcileSucceeded", IN_SYNC),
    missingSecret
      ? yes("CredentialUnavailable", "SecretNotFound", missingSecret)
      : no("CredentialUnavailable", "ReconcileSucceeded", "no credential is missing"),
    impaired.length > 0
      ? yes("RunnerSetsDegraded", "RunnerSetsImpaired", `impaired RunnerSets: ${some(impaired)}`)
      : no("RunnerSetsDegraded", "AllRunnerSetsHealthy", "no RunnerSet is impaired"),
    proxy
      ? no("EgressUnattributed", "ProxiedEgress", `traffic leaves through EgressProxy '${proxy}'`)
      : yes("EgressUnattributed", "DirectEgress", "traffic leaves from the nodes' addresses, and only for GitHub"),
    staleness(context.ranges, enterprise),
  ];
  await context.write.gateways.status(gateway, { conditions, fields: { proxyMode: proxy ? "Proxied" : "Direct" } });
}

/** Everything that a gateway owns, given what was decided about it. */
async function plan(context: Context, owner: Owner, spec: GatewaySpec, { home, ways }: Judgement, blocked: boolean) {
  const host = enterpriseHost(spec.githubURL);
  const isDirect = ways.some(({ route }) => route.id === Install.directRoute);
  const enterprise = isDirect ? await context.enterprise.egress(host ? [host] : []) : undefined;
  const toGitHub = [...egressTo(context.ranges.peers, 443), ...(enterprise?.rules ?? [])];
  const rangesWritten = countRanges(context, owner.namespace);
  const securityProfile = statedProfile(context.state, owner.namespace) ?? PodSecurity.defaultProfile;
  const agc = planAgc(
    context,
    { owner, spec, securityProfile, route: home?.route },
    {
      egress: home ? (home.toProxy ?? toGitHub) : [],
      hold: blocked || isPending(home),
      policyWritten: home && !home.toProxy ? rangesWritten : undefined,
      certificatesIssued: () =>
        context.write.gateways.event(
          owner.object,
          notice("MetricsCertificateIssued", "issued the metrics certificates"),
        ),
    },
  );
  const routePolicies = ways
    .filter(({ route }) => route.sets.length > 0)
    .map(({ route, toProxy }) => {
      const policy = isolate(workersOf(route.sets), { egress: toProxy ?? toGitHub });
      const written = toProxy ? undefined : rangesWritten;
      return child(Kinds.networkPolicy, Names.routePolicy(owner.name, route.id), AppLabels.agc, policy, { written });
    });
  const names = agcNames(owner);
  const monitoring = monitors(context, owner, [agc.workload], names.metricsClient);
  return {
    enterprise,
    foundations: [
      child(Kinds.networkPolicy, names.workloadPolicy, AppLabels.agc, isolate(workloads)),
      ...routePolicies,
      ...ways.flatMap(({ trust }) => trust ?? []),
      ...agc.foundations,
    ],
    running: [agc.deployment, ...monitoring.children],
    waits: [agc.againInMs, monitoring.againInMs, enterprise?.refreshInMs],
  };
}

async function provision(context: Context, stored: Gateway, spec: GatewaySpec, draining?: string): Promise<Outcome> {
  const { children, write } = context;
  const owner = ownerOf("gateway", stored);
  const previous = factsIn(context, owner.namespace).verdict(agcNames(owner).verdict);
  const missingSecret = await missingSecretOf(context, owner, spec.credentials.githubApp?.name);
  const judgement = await judge(context, owner, spec, previous);
  const notAllowed = priorityClassProblem(spec.scheduling, context.config);
  const blocker =
    judgement.refusal ?? (notAllowed ? { reason: "NotAllowed" as const, message: notAllowed } : undefined);
  const blocked = !!(blocker ?? missingSecret);
  const situation = { blocker, missingSecret, draining, awaitsCertificate: isPending(judgement.home) };
  // Once a gateway has children, they are kept right even while it is blocked: a revoked grant must close its way.
  if (blocked && removableChildren(context, owner).length === 0) return report(context, stored, situation);

  const isNew = !hasFinalizer(stored, Finalizers.gateway);
  const gateway = await write.gateways.addFinalizer(stored, Finalizers.gateway);
  if (!gateway) return;
  if (isNew) write.gateways.event(gateway, notice("Provisioning", "creating the gateway's AGC and its policies"));
  const { foundations, running, enterprise, waits } = await plan(context, owner, spec, judgement, blocked);
  const verdict: Verdict = {
    draining: draining !== undefined,
    route: judgement.home?.route.id,
    routes: judgement.ways.map(({ route }) => route),
    sets: judgement.sets,
  };
  let prepared = false;
  const secure = async () => {
    await ensurePodSecurity(context, owner.namespace);
    prepared = true;
  };
  const failure = await attempt(() =>
    children.sync(owner, foundations, secure, [verdictChild(owner, verdict), ...running]),
  );
  if (!prepared && previous)
    await attempt(() => children.ensure(owner, [verdictChild(owner, withoutNewClearances(verdict, previous))]));
  const failed = failure && { reason: "ProvisioningFailed" as const, message: failure.message };
  await report(context, gateway, { ...situation, enterprise, blocker: blocker ?? failed });
  return finish(failure, ...waits, judgement.lingering ? WORKER_POLL_MS : undefined);
}

export async function reconcileGateway(context: Context, key: string): Promise<Outcome> {
  const { state, write } = context;
  const gateway = state.gateways.get(key);
  if (!gateway) return sweep(context, "gateway", key);
  const { spec, metadata } = gateway;
  if (metadata.deletionTimestamp) {
    return retire(context, ownerOf("gateway", gateway), write.gateways, Finalizers.gateway, async (waitingFor) =>
      spec ? provision(context, gateway, spec, waitingFor) : undefined,
    );
  }
  const namespace = state.namespaces.get(metadata.namespace ?? "");
  if (!namespace || namespace.metadata.deletionTimestamp) return;
  if (spec && isTenant(namespace)) return provision(context, gateway, spec);
  const message = spec ? notATenant(namespace.metadata.name) : "the gateway has no spec";
  return report(context, gateway, { blocker: { reason: "ProvisioningFailed", message } });
}
