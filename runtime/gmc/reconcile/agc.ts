import { AppLabels, DataKeys } from "../../../generated/constants.ts";
import type { EgressRule } from "../../kube/builtin.ts";
import { keyOf } from "../../kube/objects.ts";
import type { Verdict } from "../api.ts";
import { serviceHosts } from "../certificates.ts";
import { Kinds } from "../children/kinds.ts";
import type { Owner } from "../children/owner.ts";
import { type Child, child } from "../children/writer.ts";
import type { Context } from "../context.ts";
import { type AgcInput, agcAccess, agcNames, agcPolicy, agcWorkload, vaultEgress } from "../desired/agc.ts";
import { metricsSecrets } from "../desired/secrets.ts";
import { deploymentOf, serviceOf } from "../desired/workload.ts";
import { factsIn } from "./attempt.ts";

interface AgcOptions {
  /** To GitHub or its proxy. */
  egress: EgressRule[];
  /** Leaves the Deployment as it is, or absent. */
  hold: boolean;
  /** Further names for the metrics certificate. */
  metricsHosts?: string[];
  certificatesIssued?: () => void;
  policyWritten?: () => void;
}

/** An AGC's children, for a gateway of either version. */
export function planAgc(context: Context, input: AgcInput, options: AgcOptions) {
  const { owner, spec } = input;
  const names = agcNames(owner);
  const workload = agcWorkload(input, context.config);
  const now = Date.now();
  const metrics = metricsSecrets(names, {
    labels: AppLabels.agc,
    hosts: [...serviceHosts(names.agc, owner.namespace), ...(options.metricsHosts ?? [])],
    factsOf: factsIn(context, owner.namespace).tls,
    issued: options.certificatesIssued,
    now,
  });
  const egress = [...context.apiServer.rules, ...options.egress, ...vaultEgress(spec)];
  const deployment = deploymentOf(workload);
  return {
    workload,
    /** In place before its pod starts. */
    foundations: [
      agcPolicy(workload, egress, options.policyWritten),
      ...agcAccess(owner),
      ...metrics.children,
      serviceOf(workload),
    ],
    deployment: options.hold ? { ...deployment, content: undefined } : deployment,
    againInMs: metrics.dueAt - now,
  };
}

export function verdictChild(owner: Owner, verdict: Verdict | undefined): Child {
  const content = verdict && { data: { [DataKeys.verdict]: JSON.stringify(verdict) } };
  return child(Kinds.configMap, agcNames(owner).verdict, AppLabels.agc, content);
}

export const agcSummary = (owner: Owner, ready: boolean): string =>
  `Deployment ${agcNames(owner).agc} has ${ready ? "a" : "no"} ready pod`;

/** Says so when the gateway names a credential Secret that does not exist. */
export async function missingSecretOf({ credentials }: Context, { namespace }: Owner, name: string | undefined) {
  if (name === undefined || (await credentials.get(keyOf({ namespace, name })))) return undefined;
  return `Secret '${name}' not found in namespace '${namespace}'`;
}
